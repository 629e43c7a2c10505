"""The compilation database that editors read."""

from collections.abc import Iterable

from offload.clang.source_pass import Pass
from offload.model import Argv, Step
from offload.stages.compile import Compile
from offload.toolchain.find import Toolchain

# An editor shows one view of a source. The host pass parses device functions too, and depends on no architecture.
_PREFERENCE = {"compile": 0, "host": 0, "device": 1, "signatures": 2}


def commands(steps: Iterable[Step], toolchain: Toolchain) -> dict[str, Argv]:
    """One command for each source. Each names our clang's own headers, which an editor's clangd may lack."""
    chosen: dict[str, tuple[int, Argv]] = {}
    for step in steps:
        if isinstance(job := step.job, Compile | Pass) and step.search and step.search.source:
            rank = _PREFERENCE[step.stage]
            if step.search.source not in chosen or rank < chosen[step.search.source][0]:
                folder = toolchain.clang.resource_dir
                headers = f"-idirafter{folder}/include" if step.stage == "compile" else f"-resource-dir={folder}"
                argv = (*job.argv, *step.macro_flags, headers)
                chosen[step.search.source] = rank, (*argv, job.source, "-o", step.outputs[0])
    return {source: argv for source, (_, argv) in chosen.items()}
