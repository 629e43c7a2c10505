"""The Steps from a unit's device IR to one self-registering object. A unit is what the runtime sees as one module."""

import dataclasses
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from offload.config.merge import Settings
from offload.jobs import AssembleAmd, AssemblePtx, Describe, DeviceLink, Embed, Reflect, Register
from offload.model import Arch, Job, OffloadError, Step, Witness
from offload.plan.context import Context
from offload.plan.front_end import Member
from offload.plan.vendor import Vendor

Witnesses = Callable[[Arch], Iterator[Witness]]
_MUST_AGREE = {"fast_math": "fast_math", "ftz": "flushes_denormals", "precise_sqrt": "exact_sqrt"}


@dataclass(frozen=True)
class _ForArch:
    """Witnesses are only ever listed after a failure."""

    witnesses: Witnesses
    arch: Arch

    def __iter__(self) -> Iterator[Witness]:
        return self.witnesses(self.arch)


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
        return OffloadError("\n".join([*lines, "Give both one value, for instance under [defaults]."]))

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


@dataclass(frozen=True, eq=False)
class Unit:
    """Each of its files is planned when it is first asked for."""

    context: Context
    vendor: Vendor
    label: str
    stem: str
    members: Sequence[Member]
    archs: Sequence[Arch]
    settings: Settings
    linked: bool
    witnesses: Witnesses
    is_narrowed: bool = False  # by its source's own `archs`
    is_loose: bool = False  # ships as a file for each image
    borrowed: Sequence[Member] = ()  # those of `members` that another unit of the program may hold too
    whole: "Unit | None" = None  # whose images this one picks from
    _parts: dict[tuple[Arch, ...], "Unit"] = field(default_factory=dict)

    def part(self, archs: Sequence[Arch]) -> "Unit":
        """The same unit with fewer images. Nothing is compiled or assembled again."""
        if (key := tuple(archs)) == tuple(self.archs):
            return self
        if key not in self._parts:
            self._parts[key] = dataclasses.replace(self, archs=key, whole=self, _parts={})
        return self._parts[key]

    def _file(self, arch: Arch, suffix: str) -> str:
        return f"{self.stem}.{arch.name}.{suffix}"

    def _own_file(self, suffix: str) -> str:
        only = "".join(f".only-{arch.name}" for arch in self.archs) if self.whole else ""
        return f"{self.stem}{only}.{suffix}"

    @cached_property
    def _roots(self) -> tuple[tuple[str, str], ...]:
        toolchain = self.context.toolchain
        return (toolchain.clang.path, "/<clang>"), (toolchain.lld.path, "/<lld>"), *self.vendor.roots

    def _add(
        self, stage: str, job: Job, inputs: Iterable[str], *outputs: str, arch: Arch | None = None, **more: Any
    ) -> str:
        label = f"{self.label} {arch.name}" if arch else self.label
        return self.context.add(Step(stage, label, job, tuple(inputs), outputs, **more))

    @cached_property
    def images(self) -> dict[Arch, str]:
        """A file for each machine code, and for each PTX, that the architectures ask for."""
        if self.whole:
            names = {arch.name for arch in self.archs}
            return {arch: file for arch, file in self.whole.images.items() if arch.name in names}
        images = {}
        for arch in self.archs:
            reflected = self._reflect(arch)
            if arch.code:
                output = self._file(arch, self.vendor.code_format)
                job, tools = self.vendor.assemble(arch, self.settings, reflected, output)
                spills = (self._file(arch, "spills.json"),) if isinstance(job, AssemblePtx) else ()
                scratch = (job.compile.output,) if isinstance(job, AssembleAmd) else ()
                images[arch._replace(ptx=False)] = self._add(
                    "assemble",
                    job,
                    [reflected],
                    output,
                    *spills,
                    arch=arch,
                    tools=tools,
                    roots=self._roots,
                    scratch=scratch,
                )
            if arch.ptx:
                images[arch._replace(code=False)] = reflected
        return images

    def _reflect(self, arch: Arch) -> str:
        settings, tools = self.settings, (self.context.toolchain.llvmlite.identity,)
        inputs = tuple(step.outputs[0] for member in self.members if (step := device_step(member, arch)))
        if self.linked:
            members = tuple((member.target, member.source.path) for member in self.members)
            outputs = self._file(arch, "ll"), self._file(arch, "origins.json")
            self._add("device-link", DeviceLink(self.label, members), inputs, *outputs, arch=arch, tools=tools)
            inputs = outputs
        contraction = [flag for flag in (*settings.flags, *settings.device_flags) if flag.startswith("-ffp-contract=")]
        numerics = {
            "__CUDA_ARCH": 0,
            "__CUDA_FTZ": int(settings.flushes_denormals),
            "__CUDA_PREC_DIV": int(not settings.fast_math),
            "__CUDA_PREC_SQRT": int(settings.exact_sqrt),
        }
        libraries, libraries_identity = self.vendor.device_libraries
        job = Reflect(
            vendor=self.vendor.name,
            unit=self.label,
            cpu=arch.name,
            opt=settings.opt,
            reflect={**numerics, **dict(sorted(settings.reflect.items()))},
            fast_math=settings.fast_math,
            precise_sqrt=settings.exact_sqrt,
            fuse=not contraction or "fast" in contraction[-1],
            linked=self.linked,
            libraries=libraries,
            llvm_options=settings.llvm_options,
        )
        work, own_tools = self.vendor.reflect(job, arch, settings)
        outputs = self._file(arch, self.vendor.reflected_suffix), self._file(arch, "symbols.json")
        used, witnesses = (*tools, *own_tools, libraries_identity), _ForArch(self.witnesses, arch)
        return self._add(
            "reflect", work, inputs, *outputs, arch=arch, tools=used, roots=self._roots, witnesses=witnesses
        )

    @cached_property
    def fatbin(self) -> str:
        output = self._own_file("fatbin")
        job, tools = self.vendor.fatbin(self.images, self.settings, output)
        return self._add("fatbin", job, self.images.values(), output, tools=tools, roots=self._roots)

    @property
    def files(self) -> list[str]:
        """What ships."""
        return list(self.images.values()) if self.is_loose else [self.fatbin]

    @cached_property
    def description(self) -> str:
        """Its part of a manifest. A node of its own, so that an edit describes one unit again and not all."""
        is_ptxas = self.vendor.code_format == "cubin"
        spills = {arch.name: self._file(arch, "spills.json") for arch in self.archs if arch.code and is_ptxas}
        path = self.members[0].source.path
        source = f"{self.members[0].target}: {os.path.basename(path)}" if os.path.isabs(path) else self.label
        job = Describe(self.label if self.linked else source, self.is_narrowed, tuple(self.files), spills)
        return self._add("describe", job, (*job.files, *spills.values()), self._own_file("images.json"))

    @cached_property
    def object(self) -> str:
        toolchain, name = self.context.toolchain, self.vendor.name
        tools = toolchain.llvmlite.identity, toolchain.lld.identity
        job = Register(
            vendor=name,
            linker=toolchain.lld.path,
            hosts={member.host: f"{member.target}: {member.source.path}" for member in self.members if member.host},
            borrowed=tuple(member.host for member in self.borrowed if member.host),
            embed=self._add("embed", Embed(name), [self.fatbin], self._own_file("embed.o"), tools=tools[:1]),
            constructor=self._own_file("register.o"),
            symbols={arch.name: self._file(arch, "symbols.json") for arch in (self.whole or self).archs},
            linked=self.linked,
            allow_missing=self.settings.allow_missing,
        )
        inputs, outputs = (job.embed, *job.hosts, *job.symbols.values()), (self._own_file("o"), self._own_file("json"))
        return self._add("register", job, inputs, *outputs, tools=tools, roots=self._roots, scratch=(job.constructor,))

    @property
    def summary(self) -> str:
        """Its kernels' stubs, and what its host side uses."""
        return self.object.removesuffix(".o") + ".json"
