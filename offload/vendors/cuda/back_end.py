"""What `reflect` does for NVIDIA alone."""

from offload.clang.lowering import BackEnd
from offload.ir import assembly, atomics, edits, in_place, llvm, math_library, symbols, tuning, wrapping
from offload.ir.names import demangle
from offload.ir.tuning import addresses, unrolling
from offload.model import OffloadError

# What nvcc's --use_fast_math replaces, in single precision.
_FAST = ("cos", "exp", "exp10", "log", "log10", "log2", "pow", "sin", "sincos", "tan", "tanh")


class Libdevice(math_library.Library):
    void_operations = ("sincos",)

    def symbol(self, operation: str, real: str) -> str:
        if real == "double":
            return f"@__nv_{operation}"
        return f"@__nv_{'fast_' if self.fast and operation in _FAST else ''}{operation}f"


class Nvptx(BackEnd):
    provided_symbols = frozenset(
        {"vprintf", "malloc", "__cuda_syscall_aligned_malloc", "free", "__assertfail", "cudaGraphSetConditional"}
    )
    driver_places_managed = True

    @property
    def _is_tuned(self) -> bool:
        return self.job.opt > 1

    @property
    def math(self) -> math_library.Library:
        return Libdevice(self.job.libraries, self.job.fast_math)

    def prepared(self, ir: str) -> str:
        ir = assembly.as_volatile_where_impure(edits.resolve_aliases(ir))
        return tuning.prepared(ir) if self._is_tuned else ir

    @property
    def closes_module(self) -> bool:
        return self._is_tuned

    def optimised(self, module: llvm.Module) -> llvm.Module:
        if not self._is_tuned:
            return super().optimised(module)
        return tuning.optimised(module, self.machine, self.job.opt, self.job.llvm_options)

    def finished(self, module: llvm.Module, ir: str) -> str:
        unspellable = (name for name in symbols.linked_names(module) if not name.isascii())
        if name := next(unspellable, None):  # LLVM would abort
            raise OffloadError(f"PTX can't spell the name {demangle(name)}.\nRename it with ASCII letters alone.")
        if symbols.has_constructors(module):
            self.warnings.append("NVIDIA's runtime runs no constructor.\nCall it from a kernel.")
        ready = atomics.name_spaces(wrapping.keep_edges(in_place.keep_parameters(ir, self.machine)))
        if self._is_tuned:
            self.warnings += unrolling.unmet_pragmas(ir)
            ready, self.machine = addresses.shortened(tuning.finished(ready), self.new_machine)
        return ready

    def code(self, module: llvm.Module) -> bytes:
        return str(self.machine.emit_assembly(module)).encode()


BACK_END = Nvptx
