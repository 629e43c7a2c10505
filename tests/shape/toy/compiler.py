import json
from pathlib import Path
from typing import NamedTuple

from offload.engine.running import Command, write_file
from offload.model import Step
from offload.plan.front_end import Member
from offload.plan.units import Compiler
from offload.stages import results
from offload.stages.check_link import UnitSummary
from offload.stages.compile import Compile


def front_end(front, sources, with_host):
    members = []
    for source in sources:
        stem, device = front.stem(source), {}
        for arch in source.archs:
            output = f"{stem}.{arch.name}.txt"
            job = Command(("g++", "-E", "-P", f"-DTOY={arch.name}", "-xc++", source.path, "-o", output), output)
            device[arch.name] = Step("device", front.subject(source.path, arch.name), job, (source.path,), (output,))
            front.context.add(device[arch.name])
        job = Compile(("g++", "-c", "-xc++"), source.path)
        host = front.context.add(Step("host", front.subject(source.path), job, (source.path,), (f"{stem}.host.o",)))
        members.append(Member(front.variant.name, source, stem, host, device))
    return members


class Join(NamedTuple):
    def carry_out(self, run):
        write_file(run.step.outputs[0], b"".join(Path(path).read_bytes() for path in run.step.inputs))


def container(unit):
    return unit.context.add(Step("fatbin", unit.subject, Join(), tuple(unit.images.values()), (unit.own_file("fat"),)))


class Embed(NamedTuple):
    def carry_out(self, run):
        (images, host), (output, summary) = run.step.inputs, run.step.outputs
        write_file(f"{output}.c", f"const char *images = {json.dumps(Path(images).read_text())};".encode())
        run.command(Command(("gcc", "-r", "-nostdlib", "-fPIC", f"{output}.c", host, "-o", output), output))
        write_file(summary, results.dump(UnitSummary([], [], [], {}, [])))


def embed(unit):
    inputs, outputs = (unit.fatbin, unit.members[0].host), (unit.own_file("o"), unit.own_file("json"))
    return unit.context.add(Step("register", unit.subject, Embed(), inputs, outputs))


def compiler(vendor, name):
    return Compiler(front_end, to_assembly=[], to_machine_code=[], container=container, object=embed)


COMPILER = compiler
