"""An edit of IR takes each form that LLVM prints, and fails on one that it does not know."""

import pickle
import re
from functools import partial
from pathlib import Path

import pytest

from offload.ir import (
    as_written,
    assembly,
    casts,
    constants,
    dialect,
    edits,
    expect,
    llvm,
    math_library,
    reflect,
    restrict,
    shifts,
    symbols,
    text,
    wrapping,
)
from offload.ir.editing import Function
from offload.ir.syntax import NotUnderstood
from offload.vendors.cuda.back_end import Libdevice
from offload.vendors.cuda.dialect import conversion

SOURCE = Path(__file__).with_name("sources") / "unusual_forms.cu"
ADDRESS = "ptrtoint (ptr getelementptr (i8, ptr @table, i64 8) to i64)"
TABLE = "@table = global [8 x i32] zeroinitializer"
DEBUG = """
    !llvm.module.flags = !{!0}
    !0 = !{i32 2, !"Debug Info Version", i32 3}
    !1 = !DISubprogram(name: "f", spFlags: DISPFlagOptimized)"""
MAXNREG = """
    @key = private constant [13 x i8] c"nvvm.maxnreg\\00", section "llvm.metadata"
    @arguments = private constant { i32 } { i32 40 }, section "llvm.metadata"
    @llvm.global.annotations = appending global [1 x { ptr, ptr, ptr, i32, ptr }]
        [{ ptr, ptr, ptr, i32, ptr } { ptr @"k$", ptr @key, ptr @key, i32 1, ptr @arguments }], section "llvm.metadata"
"""


def function(*instructions, before="", after=""):
    body = "".join(f"  {each}\n" for each in instructions)
    return f"\n{before}\ndefine void @f(ptr %p, i64 %n, float %x) {{\n{body}  ret void\n}}\n{after}\n"


def printed(ir):
    llvm.verify(module := llvm.parse(ir))
    return str(module)


def convert(ir):
    return as_written.convert_as_hardware(ir, conversion)


def supply_math(ir):
    return math_library.supply(ir, Libdevice([], fast=False))


def answer(ir):
    return reflect.answer(ir, {"A": 7}, {"__oclc_ABI_version": 600}).ir


def define_indices(ir):
    return dialect.with_index_variables(ir.encode()).decode()


def limit_restrict(ir):
    return restrict.limit_to_threads(ir, llvm.machine("nvptx64-nvidia-cuda"))


limit_registers = partial(edits.limit_amd_registers, limit=32)

# The edit, its input, and what LLVM then prints.
TAKEN = {
    "a shift of an address": (
        shifts.define_wide_shifts, function(f"%r = lshr i64 {ADDRESS}, %n", before=TABLE), "icmp ule i64 %n, 63"),
    "a shift by an address": (
        shifts.define_wide_shifts, function(f"%r = shl i64 {ADDRESS}, {ADDRESS}", before=TABLE),
        f"icmp ule i64 {ADDRESS}, 63"),
    "a result type with an @": (
        shifts.define_wide_shifts,
        '%"a@2" = type { i32 }\ndefine %"a@2" @f(i32 %n) {\n%r = shl i32 1, %n\nret %"a@2" poison\n}', "icmp ule"),
    "a conversion that is no tail call": (
        convert, function("%r = notail call i32 @llvm.fptosi.sat.i32.f32(float %x)"), "@llvm.nvvm.f2i.rz(float %x)"),
    "a conversion of a quoted name": (
        convert, function('%"a b" = fneg float %x', '%r = call i32 @llvm.fptosi.sat.i32.f32(float %"a b")'),
        '@llvm.nvvm.f2i.rz(float %"a b")'),
    "the zeros of an address": (
        as_written.count_zeros_of_zero, function(f"%r = call i64 @llvm.cttz.i64(i64 {ADDRESS}, i1 true)", before=TABLE),
        "i1 false)"),
    "a constant negative index": (
        as_written.allow_negative_indices,
        function("store i8 0, ptr getelementptr inbounds nuw (i32, ptr getelementptr inbounds nuw "
                 "(i8, ptr @table, i64 16), i64 -1)", before=TABLE),
        "getelementptr inbounds (i32, ptr getelementptr inbounds nuw (i8,"),
    "an index from an address": (
        as_written.allow_negative_indices,
        function(f"%r = getelementptr inbounds nuw i8, ptr %p, i64 sub (i64 0, i64 {ADDRESS})", before=TABLE),
        "%r = getelementptr inbounds i8"),
    "an atomic bool": (
        as_written.read_any_byte_as_bool,
        function("%r = load atomic i8, ptr %p monotonic, align 1, !range !{i8 0, i8 2}"), "monotonic, align 1\n"),
    "a bool with both flags": (
        as_written.read_any_byte_as_bool,
        function("%b = load i8, ptr %p, !range !{i8 0, i8 2}", "%r = trunc nuw nsw i8 %b to i1"), "icmp ne i8 %b, 0"),
    "assembly with a quoted result": (
        assembly.as_volatile_where_impure, function('%"a$" = tail call i32 asm "mov.u32 $0, %clock;", "=r"()'),
        "asm sideeffect"),
    "assembly with a keyword": (
        assembly.as_volatile_where_impure, function('%r = call i32 asm alignstack "mov.u32 $0, %clock;", "=r"()'),
        "asm sideeffect alignstack"),
    "assembly with a bundle": (
        assembly.as_volatile_where_impure,
        function('%r = call i32 asm "mov.u32 $0, %clock;", "=r"() nounwind [ "tag"(i32 1) ]'), "asm sideeffect"),
    "a division of vectors": (
        edits.approximate_division, function("%r = fdiv nnan contract <2 x float> poison, poison"), "contract afn <2"),
    "a square root with an attribute": (
        edits.approximate_sqrt, function("%r = notail call nofpclass(nan) float @llvm.sqrt.f32(float %x)"), "call afn"),
    "a kernel with no attributes": (
        limit_registers, '$k = comdat any\ndefine amdgpu_kernel void @k() unnamed_addr section "a #1" comdat {\n'
        "ret void\n}", '{ "amdgpu-num-vgpr"="32" }'),
    "a kernel with a limit of its own": (
        limit_registers, 'define amdgpu_kernel void @k() "amdgpu-num-vgpr"="64" {\nret void\n}',
        '{ "amdgpu-num-vgpr"="64" }'),
    "an annotated kernel with no attributes": (
        dialect.with_kernel_attributes, MAXNREG + 'define ptx_kernel void @"k$"() {\nret void\n}',
        '{ "nvvm.maxnreg"="40" }'),
    "a const shared array": (
        edits.join_dynamic_shared,
        function("store i8 0, ptr addrspace(3) @b", before="@a = external addrspace(3) constant [0 x i8], align 1\n"
                 "@b = external hidden addrspace(3) global [0 x i8], align 32"),
        "@a = external addrspace(3) global [0 x i8], align 32\n\n"),
    "a shared array with no alignment": (
        edits.join_dynamic_shared, "@a = external addrspace(3) global [0 x i8], !note !{}", "align 16, !note"),
    "an alias in an address space": (
        edits.resolve_aliases,
        function("store i8 0, ptr addrspace(1) @b",
                 before="@a = addrspace(1) global i8 0\n@b = alias i8, ptr addrspace(1) @a"),
        "store i8 0, ptr addrspace(1) @a"),
    "an alias of an element": (
        edits.resolve_aliases,
        function("store i8 0, ptr @b", before=f"{TABLE}\n@b = alias i8, getelementptr (i8, ptr @table, i64 4)"),
        "store i8 0, ptr getelementptr (i8, ptr @table, i64 4)"),
    "a static variable with a quoted name": (
        edits.rejoin_static_variables,
        function('store i8 0, ptr @"a$"', before='@"a$" = external global i8\n@"a$.static.1f" = global i8 0'),
        'store i8 0, ptr @"a$.static.1f"'),
    "a private copy with a quoted name": (
        constants.drop_private_copies,
        function('%r = load i8, ptr @"a$.const"',
                 before='@"a$" = addrspace(4) constant i8 1\n@"a$.const" = private constant i8 1'),
        'load i8, ptr addrspacecast (ptr addrspace(4) @"a$" to ptr)'),
    "a hidden threadIdx": (
        define_indices, "%struct.__cuda_builtin_threadIdx_t = type { i8 }\n"
        "@threadIdx = extern_weak hidden addrspace(1) global %struct.__cuda_builtin_threadIdx_t", "= internal"),
    "math with debug information": (
        supply_math, function("%r = call float @cbrtf(float %x)", after="declare !dbg !1 float @cbrtf(float)" + DEBUG),
        "@__nv_cbrtf("),
    "math with attributes": (
        supply_math,
        function("%r = call float @cbrtf(float %x)", after="declare hidden nofpclass(nan inf) float @cbrtf(float)"),
        "@__nv_cbrtf("),
    "a barrier in a function with no name": (
        limit_restrict, "define void @0(ptr noalias %p) {\nstore i8 0, ptr %p\nfence seq_cst\nret void\n}", "(ptr %p)"),
    "another way to merge the code object's version": (
        answer, "@__oclc_ABI_version = external addrspace(4) constant i32\n!llvm.module.flags = !{!0}\n"
        '!0 = !{i32 7, !"amdhsa_code_object_version", i32 500}', "constant i32 500"),
}  # fmt: skip


@pytest.mark.quick
@pytest.mark.parametrize("form", TAKEN)
def test_a_form_that_llvm_prints_is_edited(form):
    edit, ir, expected = TAKEN[form]
    assert expected in printed(edit(printed(ir)))


# The edit, and a line as some other LLVM might print it.
UNKNOWN = [
    (shifts.define_wide_shifts, "  %r = shl novel i32 1, %n"),
    (convert, "  %r = call novel i32 @llvm.fptosi.sat.i32.f32(float %x)"),
    (as_written.count_zeros_of_zero, "  %r = call i64 @llvm.ctlz.i64(i64 %n, /* poison */ i1 true)"),
    (as_written.allow_negative_indices, "  novel = getelementptr inbounds nuw i8, ptr %p, i64 %n"),
    (as_written.read_any_byte_as_bool, "  %b = load i8, ptr %p, !range !0\n  %r = trunc novel i8 %b to i1"),
    (assembly.as_volatile_where_impure, '  %r = call i32 asm "mov.u32 $0, %clock;", "=r"() novel'),
    (wrapping.keep_edges, "  %r = mul novel nsw i32 %a, %b"),
    (edits.approximate_division, "  %r = fdiv novel(1) float %x, %x"),
    (edits.approximate_sqrt, "  %r = novel call float @llvm.sqrt.f32(float %x)"),
    (edits.line_directives_only, "!1 = novel !DICompileUnit(emissionKind: FullDebug)"),
    (limit_registers, "define amdgpu_kernel void @k() { novel"),
    (edits.join_dynamic_shared, "@a = external addrspace(3) novel global [0 x i8], align 1"),
    (edits.resolve_aliases, "@a = alias i8, ptr @b, novel"),
    (edits.forget_host_references, "@llvm.used = appending global [1 x ptr] [ptr @__clang_gpu_used_external]"),
    (define_indices, "@threadIdx = extern_weak addrspace(1) novel global %struct.__cuda_builtin_threadIdx_t"),
    (dialect.with_kernel_attributes, '@llvm.global.annotations = novel\n@key = constant [6 x i8] c"nvvm.a"'),
    (constants.move_to_global_memory, "@llvm.used = appending novel global [1 x ptr] [ptr @a]"),
    (constants.move_to_global_memory, "@a = addrspace(4) novel constant i8 0"),
    (constants.registered, "@.offloading.entry.a = constant %entry { ptr @a, i32 0, ptr @name }"),
    (casts.align_to_types, "  store i8 0, ptr %p, !tbaa.novel !0"),
    (supply_math, "  %r = frem novel(1) float %x, %x"),
    (supply_math, "declare novel(1) @llvm.sin.f32(float)"),
    (answer, "  %r = novel call i32 @__nvvm_reflect(ptr @name)"),
    (answer, '!1 = !{i32 1, !"amdhsa_code_object_version", novel 500}'),
]


@pytest.mark.quick
@pytest.mark.parametrize(("edit", "lines"), UNKNOWN, ids=[lines.strip()[:40] for _, lines in UNKNOWN])
def test_a_form_that_is_not_known_is_refused(edit, lines):
    ir = function(lines[2:]) if lines.startswith("  ") else function(before=lines)
    with pytest.raises(NotUnderstood) as error:
        edit(ir + "!0 = !{i8 0, i8 2}\n")
    assert f"\n  {lines.splitlines()[0].strip()}\n" in str(error.value)
    assert "could not edit the code" not in str(error.value)


@pytest.mark.quick
def test_what_only_looks_like_an_edits_work_is_left_alone():
    quoted = " ".join(lines for _, lines in UNKNOWN).replace("\n", " ")
    spelt = text.escape(quoted.encode())
    ir = printed(
        function(
            "%flagged = shl nuw i64 1, %n",
            "%vector = shl <2 x i32> poison, poison",
            "%wide = lshr i128 1, poison",
            "%quadruple = frem fp128 poison, poison",
            "%double = fdiv double 1.0, 3.0",
            "%meant = call noundef i32 @llvm.fptosi.sat.i32.f32(float noundef %x)",
            "%byte = load i8, ptr %p, !range !{i8 0, i8 2}",
            "%low = trunc i8 3 to i1",
            "call void @f(ptr getelementptr inbounds nuw inrange(0, 8) (i8, ptr @table, i64 8), i64 %n, float %x)",
            "call void @f(ptr getelementptr inbounds nuw (i8, ptr @table, i64 8), i64 -1)",
            before=f'module asm "[]"\n{TABLE}\n@string = constant [{len(quoted)} x i8] c"{spelt}"',
        )
    )
    for edit in {edit for edit, _ in UNKNOWN} - {constants.registered}:
        assert edit(ir) == ir, edit


@pytest.mark.quick
def test_an_annotated_declaration_is_no_miss():
    ir = printed(MAXNREG + 'declare ptx_kernel void @"k$"()')
    assert dialect.with_kernel_attributes(ir) == ir


@pytest.mark.quick
def test_a_name_that_was_not_edited_is_refused_with_its_line():
    ir = "\n@ab = global ptr @a\n@a = global i8 0\n"
    expect.all_edited(ir, ["@a"], {"@a"}, "move it")
    with pytest.raises(NotUnderstood, match=r"could not move it.*\n  @a = global i8 0\n"):
        expect.all_edited(ir, ["@ab", "@a"], {"@ab"}, "move it")


@pytest.mark.quick
def test_the_error_comes_back_from_a_worker_as_it_was():
    error = NotUnderstood("a line", "move it")
    assert str(pickle.loads(pickle.dumps(error))) == str(error)


@pytest.mark.quick
def test_a_results_type_makes_no_kernel():
    assert not Function("define %struct.ptx_kernel @f() {", []).is_kernel
    assert Function("define ptx_kernel void @f() {", []).is_kernel


@pytest.mark.quick
def test_a_copy_into_the_middle_of_a_variable_writes_it():
    middle = "ptr getelementptr (i8, ptr @table, i64 4)"
    for arguments, written in ((f"{middle}, ptr %p", ["table"]), (f"ptr %p, {middle}", [])):
        ir = function(f"call void @llvm.memcpy.p0.p0.i64({arguments}, i64 %n, i1 false)", before=TABLE)
        assert symbols.written(printed(ir), ["table"]) == written


@pytest.mark.parametrize("settings", ["rdc = true\ndebug = true", 'flags = ["-ffinite-math-only"]'])
def test_unusual_sources_keep_their_meaning(project, settings):
    project.write({
        "offload.toml": f"""
            [targets.app]
            kind = "fatbin"
            sources = ["job@2/a.cu"]
            archs = ["sm_90", "gfx90a"]
            {settings}
        """,
        "job@2/a.cu": SOURCE.read_bytes(),
    }).scons()  # fmt: skip
    ptx = next(project.product("cuda", ".work/app").glob("*.ptx")).read_text()
    ir = str(llvm.parse(next(project.product("hip", ".work/app").glob("*.gfx90a.bc")).read_bytes()))
    nvidia = dict(re.findall(r"\.entry (\w+)\((.*?)\n}", ptx, re.DOTALL))
    amd = dict(re.findall(r"amdgpu_kernel void @(\w+)\((.*?)\n}", ir, re.DOTALL))
    for kernels in (nvidia, amd):
        assert "only_read" not in kernels["shares"]
        assert all(" 1111" in kernels[name] for name in ("calls_pointer", "swaps", "constructs"))
        assert "-1235" in kernels["masks"]
        assert "constexpr$table" in kernels["reads"] and not re.search(r"table[_.$]+const", kernels["reads"])
    assert "atom.cta.global" not in ptx


def test_a_build_names_the_edit_and_the_line_and_whose_fault_it_is(project):
    failed = project.write({
        "offload.toml": 'targets.app = { kind = "fatbin", sources = ["a.ll"], archs = "sm_90" }',
        "a.ll": """
            @name = private constant [2 x i8] c"A\\00"
            declare i32 @__nvvm_reflect(ptr)
            declare i32 @personality(...)
            define ptx_kernel void @k() personality ptr @personality {
              %answer = invoke i32 @__nvvm_reflect(ptr @name) to label %done unwind label %thrown
            thrown:
              landingpad { ptr, i32 } cleanup
              br label %done
            done:
              ret void
            }
        """,
    }).fails()  # fmt: skip
    assert re.search(r"error: .*a\.ll.*could not answer __nvvm_reflect.*\n  %\w+ = invoke i32 @", failed.output)
    assert failed.output.count("This is a fault of offload. Please report it") == 1
