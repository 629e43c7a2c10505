"""The grammar of NVIDIA's architectures, and what each serves."""

import re
from typing import ClassVar

from offload.gpus.rules import Arch, Rules
from offload.vendors.cuda import NAME, native, targets
from offload.vendors.cuda.targets import sm_of

_NUMBER = r"(?P<number>[1-9]\d{1,2}[af]?)"
_SPELLINGS = (  # pattern, machine code, PTX
    (rf"sm_?{_NUMBER}", True, False),
    (rf"(?:sm_?)?{_NUMBER}\+ptx", True, True),
    (rf"compute_?{_NUMBER}", False, True),
    (rf"{_NUMBER}-real", True, False),
    (rf"{_NUMBER}-virtual", False, True),
    (_NUMBER, True, True),
    (r"(?P<number>[1-9]\d?\.\d[af]?)", True, False),
    (r"(?P<number>[1-9]\d?\.\d[af]?)\+ptx", True, True),
)
_A_FUTURE_GPU = 9990


class NvidiaRules(Rules):
    name = NAME
    maker = "NVIDIA"
    prefixes = ("sm_",)
    examples = ("sm_90", "sm_90+PTX", "compute_90")
    code_format = "cubin"
    formats = ("fatbin", "ptx", "cubin")
    runtimes = ("static", "shared", "none")
    groups = ("all-major",)
    compilers = ("clang", "nvcc")
    aligns_every_parameter = True
    triple = "nvptx64-nvidia-cuda"
    torch_archs_variable = "TORCH_CUDA_ARCH_LIST"
    tool_keys: ClassVar = {"cuda": 'A CUDA toolkit\'s folder, or the version of our own install, such as `"12.9"`.'}

    def parse(self, word: str) -> Arch | None:
        for pattern, code, ptx in _SPELLINGS:
            if match := re.fullmatch(pattern, word.lower(), re.ASCII):
                return Arch("sm_" + match["number"].replace(".", ""), code, ptx)
        return None

    def spell(self, arch: Arch) -> str:
        if not arch.code:
            return arch.name.replace("sm_", "compute_")
        return f"{arch.name}+PTX" if arch.ptx else arch.name

    def processor(self, name: str) -> str:
        return name.rstrip("af")

    def rank(self, arch: Arch) -> int:
        return sm_of(arch)

    def serves(self, image: Arch, wanted: Arch) -> bool:
        gpus = [sm_of(wanted)]
        gpus += [sm_of(wanted) // 10 * 10 + 9] if wanted.suffix != "a" else []
        gpus += [_A_FUTURE_GPU] if wanted.ptx and not wanted.suffix else []
        return all(targets.runs_on(image, sm) for sm in gpus)

    def local_gpus(self) -> list[str]:
        return native.nvidia_gpus()


RULES = NvidiaRules()
