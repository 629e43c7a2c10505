"""An architecture, and the rules that a vendor gives for its own. They need none of its tools."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cache
from typing import ClassVar, NamedTuple

from offload.gpus.registry import VENDOR_NAMES, part_of


class Arch(NamedTuple):
    """One architecture, and what to ship for it."""

    name: str  # sm_90a, gfx90a:xnack+
    code: bool = True
    ptx: bool = False

    @property
    def rules(self) -> "Rules":
        return _owner_of_name(self.name)

    @property
    def vendor(self) -> str:
        return self.rules.name

    @property
    def processor(self) -> str:
        """The name without its suffix or features."""
        return self.rules.processor(self.name)

    @property
    def suffix(self) -> str:
        return self.name.removeprefix(self.processor)

    def __str__(self) -> str:
        return self.rules.spell(self)


class Rules(ABC):
    """A vendor's `rules.RULES`."""

    name: ClassVar[str]
    maker: ClassVar[str]
    prefixes: ClassVar[tuple[str, ...]]  # that start the names of its architectures
    examples: ClassVar[tuple[str, ...]]  # of its grammar, for messages
    code_format: ClassVar[str]  # a file of its machine code
    formats: ClassVar[tuple[str, ...]]  # for the key `format`
    runtimes: ClassVar[tuple[str, ...]] = ("none",)  # for the key `runtime`; the first is the default
    compilers: ClassVar[tuple[str, ...]] = ("clang",)  # for the key `compiler`; the first is the default
    groups: ClassVar[tuple[str, ...]] = ()  # words in `archs` that stand for several
    triple: ClassVar[str] = ""  # LLVM's name for it
    aligns_every_parameter: ClassVar[bool] = False  # whether its IR has the alignment of every struct passed
    torch_archs_variable: ClassVar[str] = ""  # in the environment, where PyTorch's users list architectures
    tool_keys: ClassVar[Mapping[str, str]] = {}  # in [toolchain], each with its help
    languages: ClassVar[Mapping[str, str]] = {}  # that it alone builds, by their sources' suffix

    @abstractmethod
    def parse(self, word: str) -> Arch | None:
        """None if the word is not this vendor's. Raises ValueError if it is, and is wrong."""

    def spell(self, arch: Arch) -> str:
        return arch.name

    def processor(self, name: str) -> str:
        return name

    def rank(self, arch: Arch) -> int:
        """Images are stored in this order, and then by name."""
        return 0

    def serves(self, image: Arch, wanted: Arch) -> bool:
        """Whether `image` runs on every GPU that `wanted` does."""
        return image.name == wanted.name

    def gpus_of(self, arch: Arch) -> list[str]:
        """The GPUs that building for `arch` aims at."""
        return [arch.processor]

    def local_gpus(self) -> list[str]:
        """Its GPUs in this machine."""
        return []


def rules_of(vendor: str) -> Rules:
    rules: Rules = part_of(vendor, "rules")
    return rules


def all_rules() -> list[Rules]:
    return [rules_of(vendor) for vendor in VENDOR_NAMES]


def owner_of_format(code_format: str) -> Rules:
    return next(rules for rules in all_rules() if rules.code_format == code_format)


@cache
def _owner_of_name(name: str) -> Rules:
    return next(rules for rules in all_rules() if name.startswith(rules.prefixes))
