"""`register`: checks a unit's kernels against its images, and joins its host code and its fatbin into one object."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from offload.binary.relocatable import LOCAL, Relocatable
from offload.engine.running import Run
from offload.ir.names import demangle
from offload.model import OffloadError, Step, abridged, unique
from offload.plan.units import Unit
from offload.vendors.cuda.nvcc import embed, register_linked
from offload.vendors.cuda.nvcc.device import registered_by
from offload.vendors.cuda.nvcc.host import UNBUILT
from offload.vendors.cuda.nvcc.objects import IS_CONSTANT, bind_to_itself, joined, write_unit

_UNBUILT_NAME = re.compile(rb"[ -~]*__wrapper__device_stub_[ -~]*\[[ -~]*")
_STATIC_PREFIX = re.compile(r"__nv_static_(\d+)_(.*)")


def plan(relocatable: bool, unit: Unit) -> str:
    embedded, outputs = embed.plan(unit, relocatable), (unit.own_file("o"), unit.own_file("json"))
    if unit.linked:
        return register_linked.plan(unit, embedded, outputs)
    [member], lld = unit.members, unit.context.toolchain.lld
    assert member.host
    stubs = {name: step.outputs[1] for name, step in member.device.items()}
    job = Register(lld.path, (member.host, embedded), stubs, relocatable, unit.settings.allow_missing)
    inputs = (*job.objects, *stubs.values())
    return unit.context.add(Step("register", unit.subject, job, inputs, outputs, (lld.identity,), roots=unit.roots))


class Register(NamedTuple):
    """Makes the object that `nvcc -c` would."""

    linker: str
    objects: tuple[str, ...]
    stubs: dict[str, str]  # by architecture; host code has the last
    relocatable: bool
    allow_missing: bool

    def carry_out(self, run: Run) -> None:
        elf = joined(self.linker, self.objects, run)
        held = {arch: registered_by(path) for arch, path in self.stubs.items()}
        kernels, variables = list(held.values())[-1]
        if not self.allow_missing:
            names = {arch: {*each.kernels, *each.variables} for arch, each in held.items()}
            _check(run.step.label, kernels, variables, names, elf)
        # nvcc gives a source's unnamed namespace a name, which another project's source may have too.
        elf.make_local(
            each
            for each in elf.symbols
            if each.section > 0 and each.binding != LOCAL and re.search(f"^{embed.FATBIN}$|_GLOBAL__N_", each.name)
        )
        if not self.relocatable:
            bind_to_itself(elf, kernels)
        write_unit(elf, kernels, dict.fromkeys(variables, run.step.subject.target), run)


def _check(
    where: str, kernels: Sequence[str], variables: Sequence[str], held: Mapping[str, set[str]], host: Relocatable
) -> None:
    errors = []
    # Device code by itself may instantiate a variable template, for some architectures alone.
    for name in (*kernels, *(each for each in variables if not IS_CONSTANT.search(each) and "<" not in _plain(each))):
        if lacking := [arch for arch, names in held.items() if name not in names]:
            what = f"{'kernel' if name in kernels else 'device variable'} {_plain(name)}"
            errors.append(f"{where}: the host refers to the {what}, but it is missing for {', '.join(lacking)}.")
    last, undefined = list(held)[-1], {symbol.name for symbol in host.symbols if not symbol.section}
    for name in sorted(undefined.intersection(set().union(*held.values())) - held[last]):
        errors.append(f"{where}: the host refers to the kernel {_plain(name)}, but it is missing for {last}.")
    if UNBUILT in undefined:
        for spelt in unique(name for section in host.sections for name in _UNBUILT_NAME.findall(section.data)):
            name = spelt.decode().replace("__wrapper__device_stub_", "").replace("&", "")
            errors.append(f"{where}: the host refers to the kernel {name}, but it is missing for {last}.")
    if errors:
        raise OffloadError(
            f"{abridged(errors)}\nDefine and instantiate it alike in every pass, with __CUDA_ARCH__ only inside "
            "bodies; or set allow_missing = true."
        )


def _plain(name: str) -> str:
    """With rdc, an internal name starts with its module's."""
    match = _STATIC_PREFIX.fullmatch(name)
    return demangle(match[2][int(match[1]) + 1 :] if match else name)
