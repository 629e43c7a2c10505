"""The grammar of AMD's architectures, and what each serves."""

import re
from typing import ClassVar

from offload.gpus.rules import Arch, Rules
from offload.vendors.amdgpu import NAME, native, targets

_PROCESSOR = re.compile(r"gfx(?:\d{2,3}[0-9a-f]|\d{1,2}(?:-\d)?-generic)", re.ASCII)
_FEATURES = ("sramecc", "xnack")


class AmdRules(Rules):
    name = NAME
    maker = "AMD"
    prefixes = ("gfx", "amdgcnspirv", "unknown")  # a bundle may hold the last two, which no config can name
    examples = ("gfx90a", "gfx90a:xnack+")
    code_format = "hsaco"
    formats = ("fatbin", "hsaco")
    runtimes = ("shared", "none")
    triple = "amdgcn-amd-amdhsa"
    torch_archs_variable = "PYTORCH_ROCM_ARCH"
    tool_keys: ClassVar = {
        "rocm": "The folder that holds HIP's `include` and `lib`.",
        "device_libs": "The folder that holds AMD's `ocml.bc`.",
    }
    languages: ClassVar = {".hip": "HIP"}

    def parse(self, word: str) -> Arch | None:
        processor, *features = word.lower().split(":")
        if not _PROCESSOR.fullmatch(processor):
            return None
        for feature in features:
            if feature[:-1] not in _FEATURES or feature[-1] not in "+-":
                raise ValueError(f'"{feature}" in {word} is not a feature.\nUse xnack+, xnack-, sramecc+ or sramecc-.')
            if {feature[:-1] + "+", feature[:-1] + "-"} <= set(features):
                raise ValueError(f"{word} turns {feature[:-1]} both on and off.\nKeep one, or list two architectures.")
        return Arch(":".join([processor, *sorted(set(features))]))

    def processor(self, name: str) -> str:
        return name.partition(":")[0]

    def serves(self, image: Arch, wanted: Arch) -> bool:
        return targets.runs_on(image, wanted)

    def gpus_of(self, arch: Arch) -> list[str]:
        return [member + arch.suffix for member in targets.members(arch.processor)]

    def local_gpus(self) -> list[str]:
        return native.amd_gpus()


RULES = AmdRules()
