"""Small edits that give device IR the numerics, limits and support code that the settings ask for."""

import re
from collections.abc import Mapping

from offload.ir import expect, text
from offload.ir.editing import Function
from offload.ir.names import without_unit_suffix
from offload.ir.text import CALL, NAME, REAL, UP_TO_GLOBAL

_FENCE = "__atomic_work_item_fence"
# OpenCL's numbering, which HIP's headers pass.
_FENCE_SCOPES = {0: "singlethread", 1: "workgroup", 2: "agent", 3: "", 4: "wavefront"}
_FENCE_ORDERS = {2: "acquire", 3: "release", 4: "acq_rel", 5: "seq_cst"}

_DIVISION = re.compile(rf"(\n  %{NAME} = fdiv)((?: \w+)*? (?:<\d+ x )?({REAL})>? )")
_SQRT = re.compile(rf"(\n  %{NAME} = {CALL})( [^@\n]*float @llvm\.sqrt\.f32\()")
_UNIT = re.compile(r"(\n!\d+ = distinct !DICompileUnit\(.*emissionKind: )FullDebug")
_HEADER = re.compile(rf"\n(define {UP_TO_GLOBAL}(@{NAME})\(.* \{{)(?=\n)")
_ANY_DYNAMIC_SHARED = r" = extern[\w ]* addrspace\(3\) [\w ]*\[0 x "
_DYNAMIC_SHARED = re.compile(
    rf"\n(?P<name>@{NAME})(?P<head> = extern[\w ]* addrspace\(3\) (?:externally_initialized )?)(?:global|constant)"
    r"(?P<type> \[0 x .*?)(?:, align (?P<alignment>\d+))?(?P<tail>(?:, ![\w.]+ !\d+)*(?: #\d+)?)(?=\n)"
)
_ANY_ALIAS = r" = (?:\w+(?:\(\w+\))? )*alias "
_ALIAS = re.compile(
    rf"\n(@{NAME}) = {UP_TO_GLOBAL}, (?:ptr (?:addrspace\(\d+\) )?(@{NAME})"
    r"|((?:addrspacecast|getelementptr|inttoptr) .*\)))(?:, partition .*)?(?=\n)"
)
_USED = re.compile(r"\n(@llvm\.compiler\.used = [^\[\n]*)\[\d+ x ptr\] \[(.*)\](, section .*)")


def approximate_division(ir: str) -> str:
    """Single precision alone, and with no licence to assume that NaN and infinity are absent."""

    def approximate(match: re.Match[str]) -> str:
        return f"{match[1]} afn{match[2]}" if match[3] == "float" else match[0]

    return expect.substitute(ir, " = fdiv ", _DIVISION, approximate, "make a division approximate")


def approximate_sqrt(ir: str) -> str:
    loose = r"@llvm\.sqrt\.f32\((?!float\))"  # not its declaration
    return expect.substitute(ir, loose, _SQRT, lambda m: f"{m[1]} afn{m[2]}", "make a square root approximate")


def line_directives_only(ir: str) -> str:
    """ptxas refuses full debug information in optimised code."""
    loose, purpose = "emissionKind: FullDebug", "reduce debug information to lines"
    return expect.substitute(ir, loose, _UNIT, lambda unit: f"{unit[1]}DebugDirectivesOnly", purpose)


def add_attributes(ir: str, attributes: Mapping[str, str], purpose: str) -> str:
    """To the definitions of these @functions."""
    edited = set()

    def add(header: re.Match[str]) -> str:
        if header[2] not in attributes:
            return header[0]
        function = Function(header[1], [])
        function.add_attributes(attributes[function.name])
        edited.add(function.name)
        return f"\n{function.header}"

    result = expect.substitute(ir, r"\ndefine ", _HEADER, add, purpose)
    expect.all_edited(ir, attributes, edited, purpose)
    return result


def limit_amd_registers(ir: str, limit: int) -> str:
    purpose = "limit a kernel's registers"
    kernels = (header[2] for header in expect.matches(ir, r"\ndefine [^@%\n]*amdgpu_kernel ", _HEADER, purpose))
    return add_attributes(ir, dict.fromkeys(kernels, f'"amdgpu-num-vgpr"="{limit}"'), purpose)


def join_dynamic_shared(ir: str) -> str:
    """All `extern __shared__` arrays are one memory, which LLVM would not know. Code casts it to any 16-byte type."""
    arrays = list(expect.matches(ir, _ANY_DYNAMIC_SHARED, _DYNAMIC_SHARED, "join the extern __shared__ arrays"))
    if not arrays:
        return ir
    first, *others = arrays
    alignment = max(16, *(int(array["alignment"] or 0) for array in arrays))
    # Never `constant`: what one array only reads, another may write.
    joined = f"\n{first['name']}{first['head']}global{first['type']}, align {alignment}{first['tail']}"
    ir = ir.replace(first[0], joined, 1)
    for array in others:
        ir = ir.replace(array[0], "", 1)
    return text.renamed(ir, {array["name"]: first["name"] for array in others}) if others else ir


def supply_amd_fence(ir: str) -> str:
    """HIP 5's `__syncthreads` calls a function that newer device libraries no longer have."""
    if _FENCE not in ir:
        return ir
    fences = {
        scope * 8 + order: "fence " + (f'syncscope("{scope_name}") ' if scope_name else "") + order_name
        for scope, scope_name in _FENCE_SCOPES.items()
        for order, order_name in _FENCE_ORDERS.items()
    }
    definition = "\n".join([
        f"\ndefine internal void @{_FENCE}(i32 %flags, i32 %order, i32 %scope) alwaysinline convergent nounwind {{",
        "  %row = shl i32 %scope, 3",
        "  %case = add i32 %row, %order",
        "  switch i32 %case, label %done [" + "".join(f" i32 {case}, label %case{case}" for case in fences) + " ]",
        *(f"case{case}:\n  {fence}\n  br label %done" for case, fence in fences.items()),
        "done:\n  ret void\n}",
    ])  # fmt: skip
    return re.sub(rf"\ndeclare [^@\n]*@{_FENCE}\(.*", lambda _: definition, ir)


def supply_virtual_traps(ir: str) -> str:
    """An abstract class's table points to these, and clang supplies them for HIP alone."""
    if "_virtual(" not in ir:
        return ir
    body = ' {\n  call void asm sideeffect "trap;", ""()\n  unreachable\n}'
    return re.sub(r"\ndeclare [^@\n]*(@__cxa_(?:pure|deleted)_virtual\(\)).*", rf"\ndefine internal void \1{body}", ir)


def resolve_aliases(ir: str) -> str:
    """PTX has no weak alias and none of a variable. Nothing outside the module can ask for one by name."""
    while " alias " in ir and (alias := next(expect.matches(ir, _ANY_ALIAS, _ALIAS, "resolve an alias"), None)):
        ir = text.renamed(ir.replace(alias[0], "", 1), {alias[1]: alias[2] or alias[3]})
    return ir


def rejoin_static_variables(ir: str) -> str:
    """clang renames a static variable once host code names it. Kernels above that place still use the old name."""
    names = {text.plain_name(name): name for name in text.variables(ir)}
    for plain, name in names.items():
        if (old := without_unit_suffix(plain)) != plain and old in names:
            ir = text.replace_variable(ir, names[old], name)
    return ir


def forget_host_references(ir: str) -> str:
    """Drops clang's list of what the host side uses: that may well live in another unit."""
    if "@__clang_gpu_used_external" not in ir:
        return ir

    def rewrite(used: re.Match[str]) -> str:
        kept = [item for item in used[2].split(", ") if "@__clang_gpu_used_external" not in item]
        return f"\n{used[1]}[{len(kept)} x ptr] [{', '.join(kept)}]{used[3]}" if kept else ""

    purpose = "drop the list of what host code uses"
    ir = expect.substitute(ir, r"\n@llvm\.compiler\.used = ", _USED, rewrite, purpose)
    ir = re.sub(r"\n@__clang_gpu_used_external = .*", "", ir)
    expect.none_left(ir, r"@__clang_gpu_used_external\b", purpose)
    return ir
