"""Makes the messages of nvcc's tools speak of the user's files and keys."""

import re

from offload.engine.running import Run
from offload.ir.names import demangle
from offload.model import without_colour
from offload.stages.hints import Hint, hints_of, matching

_HINTS = (
    *(
        Hint(re.escape(flag), f'Add "{flag}" to nvcc_flags.')
        for flag in ("--extended-lambda", "--expt-relaxed-constexpr", "-allow-unsupported-compiler")
    ),
    Hint(r"requires separate compilation mode", "A launch from device code needs rdc = true on the target."),
    Hint(r"Unresolved extern ", "To use device code of another source, set rdc = true on the targets of both."),
    Hint(
        r"Undefined reference to ",
        "Define it as __device__, or name the library that has it in deps. That must be static, with rdc = true. "
        "An archive that nvcc built goes in libs.",
    ),
    Hint(
        r"Multiple definition of ",
        "Keep one definition and declare it extern elsewhere, or make each static or inline.",
    ),
)


def with_real_folders(run: Run) -> None:
    """The preprocessed text has a stand-in for each installed folder."""
    for folder, name in run.step.roots:
        run.messages[:] = [message.replace(f"{name}/", f"{folder}/") for message in run.messages]


def add_hints(run: Run) -> None:
    run.messages[:] = [re.sub(r"'(_Z[\w$]+)'", lambda name: f"'{demangle(name[1])}'", each) for each in run.messages]
    printed, subject = without_colour("".join(run.messages)), run.step.subject
    hints = [*matching(_HINTS, printed), *hints_of(subject.vendor).for_compile(printed, (), False)]
    run.messages += [f"{subject.item or subject.target}: {hint}" for hint in hints]
