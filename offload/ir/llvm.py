"""llvmlite, set up to optimise and generate code as clang's driver does."""

import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import llvmlite.binding as binding

from offload.model import OffloadError

Module = Any  # llvmlite has no type information
Machine = Any
Linkage, Visibility = binding.Linkage, binding.Visibility
HOST_TRIPLE = "x86_64-unknown-linux-gnu"

binding.initialize_all_targets()
binding.initialize_all_asmprinters()
binding.initialize_native_asmparser()
# As the driver: without it, unused device functions stay in an AMD image.
binding.set_option("offload", "-amdgpu-internalize-symbols")
# NVPTX would call a library that does not exist to convert between __int128 and floating point.
binding.set_option("offload", "-expand-fp-convert-bits=64")


def new_context() -> Any:
    """A job gets its own, since a shared one renames types after whatever ran before."""
    return binding.create_context()


def read(path: str) -> str:
    return Path(path).read_text(encoding="utf-8", errors="replace")


def parse(ir: str | bytes, context: Any = None) -> Module:
    context = context or new_context()
    try:
        module = binding.parse_assembly(ir, context) if isinstance(ir, str) else binding.parse_bitcode(ir, context)
    except RuntimeError as error:
        raise OffloadError(str(error).strip()) from None
    return module


def verify(module: Module) -> None:
    try:
        module.verify()
    except RuntimeError as error:
        raise OffloadError(f"the IR is not valid: {str(error).strip()}") from None


def verified(ir: str) -> Module:
    verify(module := parse(ir))
    return module


def machine(triple: str, cpu: str = "", features: str = "", opt: int = 2) -> Machine:
    reloc = "static" if triple.startswith("nvptx") else "pic"
    return binding.Target.from_triple(triple).create_target_machine(cpu, features, opt, reloc, codemodel="default")


@contextmanager
def short_addresses() -> Iterator[None]:
    """An NVIDIA machine that is made within this has 32-bit addresses, but for generic and global ones."""
    set_options(["-nvptx-short-ptr=1"])
    try:
        yield
    finally:
        set_options(["-nvptx-short-ptr=0"])


def set_options(options: Iterable[str]) -> None:
    """LLVM keeps them for the life of the process. They can be changed, but not unset."""
    for option in options:
        binding.set_option("offload", option)


def set_fusing(fuse: bool) -> None:
    set_options([f"-nvptx-fma-level={2 if fuse else 0}"])


def _builder(target: Machine, opt: int) -> Any:
    tuning = binding.create_pipeline_tuning_options(opt)
    tuning.loop_unrolling = tuning.loop_interleaving = opt > 1
    # NVIDIA's code gains nothing by these, and its build would pay for them.
    tuning.loop_vectorization = tuning.slp_vectorization = opt > 1 and not target.triple.startswith("nvptx")
    return binding.create_pass_builder(target, tuning)


def optimise(module: Module, target: Machine, opt: int) -> None:
    builder = _builder(target, opt)
    builder.getModulePassManager().run(module, builder)


def _run_on_functions(module: Module, target: Machine, function_names: Iterable[str], *pass_names: str) -> None:
    for name in function_names:
        passes = binding.create_new_function_pass_manager()
        for pass_name in pass_names:
            getattr(passes, f"add_{pass_name}_pass")()
        passes.run(module.get_function(name), _builder(target, 0))


def propagate_constants(module: Module, target: Machine, function_names: Iterable[str]) -> None:
    """Leaves these functions as LLVM's own reflect pass would, so the optimiser goes on as under clang's driver."""
    _run_on_functions(module, target, function_names, "sccp")


def fold_constants(module: Module, target: Machine, function_names: Iterable[str]) -> None:
    """Removes the branches that constants decide, in these functions alone, even through local variables."""
    _run_on_functions(module, target, function_names, "sroa", "sccp", "simplify_cfg")


def inline_marked(module: Module, target: Machine) -> None:
    passes = binding.create_new_module_pass_manager()
    passes.add_always_inliner_pass()
    passes.run(module, _builder(target, 0))


def optimise_again(module: Module, target: Machine, opt: int, function_names: Iterable[str]) -> None:
    for name in function_names:
        builder = _builder(target, opt)
        builder.getFunctionPassManager().run(module.get_function(name), builder)


def unroll(module: Module, target: Machine, function_names: Iterable[str]) -> None:
    _run_on_functions(module, target, function_names, "loop_unroll")


def tidy(module: Module, target: Machine, function_names: Iterable[str]) -> None:
    """Moves what it can into registers, for a small part of the cost of optimising again."""
    _run_on_functions(module, target, function_names, "sroa", "instruction_combine", "simplify_cfg")


def link_what_is_needed(module: Module, library: Module) -> None:
    """As clang does with a device library: what is taken becomes the module's own. Both must share a context."""
    own = {value.name for value in (*module.functions, *module.global_variables) if not value.is_declaration}
    for value in (*library.functions, *library.global_variables):
        if not value.is_declaration and value.linkage == Linkage.external:
            value.linkage = Linkage.linkonce_odr
    library.triple, library.data_layout = module.triple, module.data_layout
    module.link_in(library)
    for value in (*module.functions, *module.global_variables):
        if not value.is_declaration and value.name not in own and value.linkage == Linkage.linkonce_odr:
            value.linkage = Linkage.internal


def flattened(ir: str, target: Machine, function_names: Collection[str]) -> str:
    """Those functions, for study: calls are inlined, and local variables are in registers. No other store is gone."""
    module = parse(re.sub(r"(?m)^attributes .*", lambda group: re.sub(r" (?:noinline|optnone)\b", "", group[0]), ir))
    for function in module.functions:
        if not function.is_declaration:
            function.add_function_attribute("alwaysinline")
            function.linkage = Linkage.external if function.name in function_names else Linkage.internal
    passes = binding.create_new_module_pass_manager()
    passes.add_global_dead_code_eliminate_pass()
    passes.add_sroa_pass()
    passes.add_always_inliner_pass()
    # An address in one local variable hides another, until the first is in a register.
    for _ in range(2):
        passes.add_sroa_pass()
        passes.add_sccp_pass()
        passes.add_simplify_cfg_pass()
    passes.run(module, _builder(target, 0))
    return str(module)


def remove_unused(module: Module, target: Machine) -> None:
    passes = binding.create_new_module_pass_manager()
    passes.add_global_dead_code_eliminate_pass()
    passes.add_strip_dead_prototype_pass()
    passes.run(module, _builder(target, 0))


def host_object(ir: str) -> bytes:
    target = machine(HOST_TRIPLE)
    module = parse(ir)
    module.triple, module.data_layout = HOST_TRIPLE, str(target.target_data)
    verify(module)
    return bytes(target.emit_object(module))
