"""Asks nvcc which commands it would run. Each comes back without its file names, which the stages choose."""

import os
import re
import shlex
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple

from offload import looks
from offload.model import Argv
from offload.toolchain.checks import data, program
from offload.toolchain.kits import Tool
from offload.toolchain.probes import Probe, Refused, remembered

# nvcc splits its arguments at commas and gives them to a shell, so it sees these in place of what users wrote.
HOST_FLAGS, PTXAS_FLAGS, STEM = "-DOFFLOAD_HOST_FLAGS", "-OFFLOAD_PTXAS_FLAGS", "OFFLOAD_FILE"
_NAMES_A_FILE = (
    *("-o", "--orig_src_file_name", "--orig_src_path_name", "--gen_c_file_name", "--stub_file_name"),
    *("--module_id_file_name", "--include_file_name", "--gen_device_file_name", "--host-ccbin"),
)
_OURS_TO_GIVE = re.compile(
    r"--gen_module_id_file|--(create|embedded-fatbin|image3|register-link-binaries)=.*"
    rf"|-D(__CUDA_ARCH_LIST__|FATBINFILE|REGISTERLINKBINARYFILE)=.*|{STEM}[\w.]*"
)


class Question(NamedTuple):
    nvcc: str
    host_compiler: str
    options: Argv
    archs: tuple[str, ...]
    path: str  # the one variable that nvcc gets, so NVCC_APPEND_FLAGS and its kin change nothing


class Phase(NamedTuple):
    """A command of one of the toolkit's own tools."""

    tool: Tool
    options: Argv

    @property
    def argv(self) -> Argv:
        return self.tool.path, *self.options


class ArchPhases(NamedTuple):
    preprocess: Argv
    cicc: Phase
    ptxas: Phase


class CompilePhases(NamedTuple):
    """`preprocess` and `compile` are options for the host compiler."""

    preprocess: Argv
    cudafe: Phase
    archs: dict[str, ArchPhases]
    fatbinary: Phase
    compile: Argv
    warnings: tuple[str, ...]


class LinkPhases(NamedTuple):
    nvlink: dict[str, Phase]
    fatbinary: Phase
    compile: Argv
    stub: Tool  # the source that registers a linked unit
    device_runtime: Tool | None


def _ask(probe: Probe, argv: list[str], path: str, host_compiler: str) -> dict[str, Any]:
    probe.watch(host_compiler)
    probe.watch(looks.realpath(argv[0]) + ".profile")
    printed = probe.run(argv, {"PATH": path}).splitlines()
    lines = [line.removeprefix("#$ ") for line in printed if line.startswith("#$ ")]
    settings = dict(line.split("=", 1) for line in lines if re.match(r"\w+=", line))
    return {
        "path": os.pathsep.join(settings.get(name, "").strip() for name in ("CICC_PATH", "PATH")),
        "commands": [line for line in lines if not re.match(r"\w+=|rm ", line)],
        "warnings": [line for line in printed if line.startswith("nvcc warning")],
    }


class _Plan:
    """nvcc's commands. Each is taken once, and none may be left."""

    def __init__(self, question: Question, *action: str) -> None:
        targets = (f"-gencode=arch={name.replace('sm_', 'compute_')},code={name}" for name in question.archs)
        argv = [question.nvcc, "--keep", "-ccbin", question.host_compiler, *targets, *question.options]
        answer = remembered(_ask, [*argv, *action, "-dryrun"], question.path, question.host_compiler)
        self.warnings, self._path = tuple(answer["warnings"]), answer["path"]
        self._host_compiler = os.path.basename(question.host_compiler)
        try:
            self._left = [shlex.split(line) for line in answer["commands"]]
        except ValueError:
            raise Refused("its commands have a quote that is never closed") from None

    def _take(self, name: str, *marks: str) -> list[str]:
        for words in self._left:
            if os.path.basename(words[0]) == name and set(marks) <= set(words):
                self._left.remove(words)
                return words
        raise Refused(f"it would not run `{' '.join([name, *marks])}`, and offload knows no such plan")

    def phase(self, name: str, *marks: str) -> tuple[Phase, str]:
        """Also gives the file that it reads."""
        words = self._take(name, *marks)
        if not (path := looks.which(name, self._path)):
            raise Refused(f"its toolkit has no {name}")
        source = next((word for word in words if word.endswith(".ii")), "")
        return Phase(program(looks.realpath(path)), _options(words[1:])), source

    def host(self, *marks: str) -> Argv:
        return _options(self._take(self._host_compiler, *marks)[1:])

    def finish(self) -> None:
        for words in self._left:
            raise Refused(f"it would also run `{shlex.join(words)[:200]}`, and offload knows no such plan")


def _options(words: Sequence[str]) -> Argv:
    kept = [
        _resolved(word)
        for before, word in zip(["", *words], words, strict=False)
        if before not in _NAMES_A_FILE and word not in _NAMES_A_FILE and not _OURS_TO_GIVE.fullmatch(word)
    ]
    if unknown := next((word for word in kept if STEM in word and not word.startswith("--ident=")), None):
        raise Refused(f"its commands name a file that offload does not know, in `{unknown}`")
    if redirection := next((word for word in kept if re.match(r"\d?[<>|]", word)), None):
        raise Refused(f"its commands need a shell, for `{redirection}`")
    return tuple(kept)


def _resolved(word: str) -> str:
    """nvcc spells its own folders from `bin/..`."""
    match = re.fullmatch(r"(-[IL])?(/.*/\.\./.*)", word)
    return (match[1] or "") + looks.realpath(match[2]) if match else word


@cache
def compile_phases(question: Question) -> CompilePhases:
    """Raises Refused."""
    plan = _Plan(question, "-c", f"{STEM}.cu")
    cudafe, host_text = plan.phase("cudafe++")
    archs = {}
    for name in question.archs:
        cicc, text = plan.phase("cicc", name.replace("sm_", "compute_"))
        archs[name] = ArchPhases(plan.host("-E", text), cicc, plan.phase("ptxas", f"-arch={name}")[0])
    preprocess, fatbinary = plan.host("-E", host_text), plan.phase("fatbinary")[0]
    phases = CompilePhases(preprocess, cudafe, archs, fatbinary, plan.host("-c"), plan.warnings)
    plan.finish()
    return phases


@cache
def link_phases(question: Question) -> LinkPhases:
    """Raises Refused."""
    plan = _Plan(question, "-dlink", f"{STEM}.o", "-o", f"{STEM}.linked.o")
    nvlink = {name: plan.phase("nvlink", f"--arch={name}")[0] for name in question.archs}
    fatbinary, (*compile_options, stub) = plan.phase("fatbinary")[0], plan.host("-c")
    plan.finish()
    runtime = _library("libcudadevrt.a", (word for phase in nvlink.values() for word in phase.options))
    return LinkPhases(nvlink, fatbinary, tuple(compile_options), data(looks.realpath(stub)), runtime)


def _library(name: str, options: Iterable[str]) -> Tool | None:
    paths = (os.path.join(option[2:], name) for option in options if option.startswith("-L"))
    return next((data(path) for path in paths if looks.isfile(path)), None)


def with_words(options: Argv, stand_in: str, words: Sequence[str]) -> Argv:
    """Puts back what `stand_in` stood for: as arguments, or inside one that records a command line."""
    return tuple(
        each for word in options for each in (words if word == stand_in else [word.replace(stand_in, " ".join(words))])
    )
