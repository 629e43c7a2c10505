"""A unit is what the runtime loads as one: a source, or all that are device-linked. A compiler plans its Steps."""

import dataclasses
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from offload.config.settings import Settings
from offload.gpus.registry import part_of
from offload.gpus.rules import Arch
from offload.model import Argv, OffloadError, Step, Subject, Witness, unique
from offload.plan.context import Context
from offload.plan.front_end import FrontEnd, Member
from offload.plan.sources import Source
from offload.plan.vendor import Vendor
from offload.stages.describe import Describe

WitnessesFor = Callable[[Arch], Iterator[Witness]]
Paths = tuple[str, ...]
# Adds its Step, given the files of the stage before. Returns its own.
ArchStage = Callable[["Unit", Arch, Paths], Paths]
_ONE_VALUE = "Give both one value, for instance under [defaults]."
_MUST_AGREE = {"fast_math": "fast_math", "ftz": "flushes_denormals", "precise_sqrt": "exact_sqrt"}


def device_step(member: Member, arch: Arch) -> Step | None:
    """IR for a plain processor links into any of its variants."""
    return member.device.get(arch.name) or member.device.get(arch.processor)


def agreed_settings(own: Settings | None, members: Sequence[Member]) -> Settings:
    """The linking target's settings, once all that is linked agrees with them."""
    sides = list({id(member.source.settings): (member.source.settings, member) for member in members}.values())
    first = own or sides[0][0]

    def side(settings: Settings, key: str, value: object) -> str:
        owner = next((f"{member.target} ({member.source.path})" for each, member in sides if each is settings), None)
        where = settings.places.get(key) or settings.places.get("fast_math") or "the default"
        return f"  {owner or 'the linking target'} has {str(value).lower()}, from {where}"

    def disagree(key: str, what: str, *both: tuple[Settings, object]) -> OffloadError:
        lines = [f"{what} must be the same in all device code that is linked together:"]
        lines += [side(settings, key, value) for settings, value in both]
        return OffloadError("\n".join([*lines, _ONE_VALUE]))

    answers = {name: (first, value) for name, value in first.reflect.items()}
    for settings, _ in sides:
        for key, attribute in _MUST_AGREE.items():
            if getattr(settings, attribute) != getattr(first, attribute):
                raise disagree(key, key, (first, getattr(first, attribute)), (settings, getattr(settings, attribute)))
        for name, value in settings.reflect.items():
            if answers.setdefault(name, (settings, value))[1] != value:
                raise disagree("reflect", f"reflect.{name}", answers[name], (settings, value))
    return dataclasses.replace(
        first,
        reflect={name: value for name, (_, value) in answers.items()},
        allow_missing=first.allow_missing or any(settings.allow_missing for settings, _ in sides),
    )


class OutsideLibraries(NamedTuple):
    """What the key `libs` adds to a link."""

    files: Paths = ()
    names: tuple[str, ...] = ()
    folders: Paths = ()  # searched for `names`


class Compiler(NamedTuple):
    """The stages from GPU sources to an object that registers itself. A vendor's `compiler.COMPILER` makes one."""

    # Each source's `device` Steps, and its host object if that is asked for.
    front_end: Callable[[FrontEnd, Sequence[Source], bool], list[Member]]
    # For each architecture, these start from its members' device code. The first file that they end in ships as PTX.
    to_assembly: Sequence[ArchStage]
    to_machine_code: Sequence[ArchStage]  # these follow, where machine code is wanted
    container: Callable[["Unit"], str]  # of the unit's `images`
    object: Callable[["Unit"], str]  # with a UnitSummary beside it: see `Unit.summary`
    printing_command: Callable[[Step], Argv] = lambda step: ()  # for the IR of a `device` Step: see Witness
    reports_spills: bool = False  # in `Unit.spills_file`, where machine code does not tell
    # Then a linked unit's `to_assembly` ends in machine code, and its PTX ships with each member's host object.
    links_machine_code: bool = False


def plan_members(front_end: FrontEnd, sources: Sequence[Source], with_host: bool) -> list[Member]:
    """Each GPU source goes to its own compiler."""
    assert isinstance(front_end.platform, Vendor), "portable code has no device side"
    members = {}
    for name in unique(source.compiler for source in sources):
        own = [source for source in sources if source.compiler == name]
        planned = compiler_of(front_end.platform, own[0]).front_end(front_end, own, with_host)
        members.update({member.source.path: member for member in planned})
    return [members[source.path] for source in sources]


def agreed_compiler(vendor: Vendor, members: Sequence[Member]) -> Compiler:
    sides = {member.source.compiler: member for member in reversed(members)}
    if len(sides) > 1:
        lines = [
            f"  {member.target} ({member.source.path}) has {name}, from "
            + member.source.settings.places.get("compiler", "the default")
            for name, member in sorted(sides.items())
        ]
        raise OffloadError(
            "\n".join(["compiler must be the same in all device code that is linked together:", *lines, _ONE_VALUE])
        )
    return compiler_of(vendor, members[0].source)


def compiler_of(vendor: Vendor, source: Source) -> Compiler:
    compiler: Compiler = part_of(vendor.name, "compiler")(vendor, source.compiler)
    return compiler


@dataclass(frozen=True, eq=False)
class Unit:
    """Each of its files is planned when it is first asked for."""

    context: Context
    vendor: Vendor
    compiler: Compiler
    subject: Subject
    stem: str
    members: Sequence[Member]
    archs: Sequence[Arch]
    settings: Settings
    linked: bool = False
    witnesses: WitnessesFor = field(default=lambda arch: iter(()))
    is_narrowed: bool = False  # by its source's own `archs`
    is_loose: bool = False  # ships as a file for each image
    borrowed: Sequence[Member] = ()  # those of `members` that another unit of the program may hold too
    outside_libraries: Callable[[], OutsideLibraries] = field(default=OutsideLibraries)  # of what it is linked for
    whole: "Unit | None" = None  # whose images this one picks from
    _parts: dict[tuple[Arch, ...], "Unit"] = field(default_factory=dict)

    def part(self, archs: Sequence[Arch]) -> "Unit":
        """The same unit with fewer images. Nothing is compiled or assembled again."""
        if (key := tuple(archs)) == tuple(self.archs):
            return self
        if key not in self._parts:
            self._parts[key] = dataclasses.replace(self, archs=key, whole=self, _parts={})
        return self._parts[key]

    @property
    def label(self) -> str:
        return str(self.subject)

    def subject_for(self, arch: Arch) -> Subject:
        return self.subject._replace(arch=arch.name)

    def spills_file(self, arch: Arch) -> str:
        return self.file(arch, "spills.json")

    def file(self, arch: Arch, suffix: str) -> str:
        return f"{self.stem}.{arch.name}.{suffix}"

    def own_file(self, suffix: str) -> str:
        only = "".join(f".only-{arch.name}" for arch in self.archs) if self.whole else ""
        return f"{self.stem}{only}.{suffix}"

    @cached_property
    def roots(self) -> tuple[tuple[str, str], ...]:
        toolchain = self.context.toolchain
        return (toolchain.clang.path, "/<clang>"), (toolchain.lld.path, "/<lld>"), *self.vendor.roots

    @cached_property
    def images(self) -> dict[Arch, str]:
        """A file for each machine code, and for each PTX, that the architectures ask for."""
        if self.whole:
            names = {arch.name for arch in self.archs}
            return {arch: file for arch, file in self.whole.images.items() if arch.name in names}
        images = {}
        for arch in self.archs:
            assembly = self._through(self.compiler.to_assembly, arch, self._device_code(arch))
            if arch.code:
                images[arch._replace(ptx=False)] = self._through(self.compiler.to_machine_code, arch, assembly[:1])[0]
            if arch.ptx and not self.unlinked_ptx:
                images[arch._replace(code=False)] = assembly[0]
        return images

    def plan_images(self) -> None:
        _ = self.images

    def _device_code(self, arch: Arch) -> Paths:
        return tuple(step.outputs[0] for member in self.members if (step := device_step(member, arch)))

    @cached_property
    def unlinked_ptx(self) -> Paths:
        """What a driver must link for itself, since the compiler can't."""
        is_apart = self.linked and self.compiler.links_machine_code
        return tuple(file for arch in self.archs if is_apart and arch.ptx for file in self._device_code(arch))

    def _through(self, stages: Sequence[ArchStage], arch: Arch, files: Paths) -> Paths:
        for stage in stages:
            files = stage(self, arch, files)
        return files

    @cached_property
    def fatbin(self) -> str:
        return self.compiler.container(self)

    @cached_property
    def object(self) -> str:
        return self.compiler.object(self)

    @property
    def files(self) -> list[str]:
        """What ships."""
        return list(self.images.values()) if self.is_loose else [self.fatbin]

    @property
    def name_in_manifest(self) -> str:
        """It holds no absolute path, and is valid Unicode."""
        path = self.subject.item
        subject = self.subject._replace(item=os.path.basename(path)) if os.path.isabs(path) else self.subject
        return str(subject).encode(errors="replace").decode()

    @cached_property
    def description(self) -> str:
        """Its part of a manifest. A node of its own, so that an edit describes one unit again and not all."""
        spills = {
            arch.name: self.spills_file(arch) for arch in self.archs if arch.code and self.compiler.reports_spills
        }
        job = Describe(self.name_in_manifest, self.is_narrowed, (*self.files, *self.unlinked_ptx), spills)
        inputs, output = (*job.files, *spills.values()), self.own_file("images.json")
        return self.context.add(Step("describe", self.subject, job, inputs, (output,)))

    @property
    def summary(self) -> str:
        """Its kernels' stubs, and what its host side uses."""
        return self.object.removesuffix(".o") + ".json"
