"""Follows docs/tutorial.md as a reader would, and checks what it says each command prints.

The first line of a fenced block says what to do with it:

sh                      install lines, which are not run: see REPLACED
console                 runs each line that starts with `$ `; the lines below it are its output, and `...` is any text
LANGUAGE shows FILE     the file holds this text
LANGUAGE writes FILE    this text replaces the file
LANGUAGE extends FILE   this text goes at the file's end
diff edits FILE         the `+` lines replace the `-` lines

The programs that it builds run on the stand-in runtimes, which execute their kernels on the CPU. Whichever test
first needs those in a checkout also compiles them, which takes longer than all of this file.
"""

import re
import shlex
import subprocess
import sysconfig
from pathlib import Path

import pytest

from tests.support import ROOT, Project, run
from tests.support.programs import VENDORS, attempt
from tests.support.running import run_interpreted, run_on_lanes

TUTORIAL = (ROOT / "docs/tutorial.md").read_text()
BLOCKS = re.findall(r"^```([^\n]*)\n(.*?)^```$", TUTORIAL, re.MULTILINE | re.DOTALL)
SCRIPTS = Path(sysconfig.get_path("scripts"))
AMD_GPU = "gfx90a"

# These need the network, so none of them is run. The checkout's own install, which ./dev makes, replaces them.
REPLACED = [
    "python3 -m venv ~/offload-env",  # by .venv
    "source ~/offload-env/bin/activate",  # by calling the scripts in .venv
    "pip install /path/to/this/checkout",  # by the editable install there
    "offload toolchain install",  # ./dev has run the same command
    "sudo apt-get install libamdhip64-dev",  # ./dev has installed it, unless the machine had HIP
]
# The commands that the tutorial shows being refused: a line of each one's output, and its exit status.
REFUSALS = {"sm_75: no (": 4, "would not run on sm_75": 2}


def run_program(program, folder):
    if program.parent.name == "hip":
        return run_on_lanes([program], folder / "build", AMD_GPU, stderr=subprocess.STDOUT)
    return run_interpreted([program], stderr=subprocess.STDOUT)


def matches(shown, printed):
    """`...` is any lines where it stands alone, and any text within a line elsewhere."""
    if "..." not in shown:  # the order of a build's steps depends on how long each took before
        return sorted(shown.splitlines()) == sorted(printed.splitlines())
    pattern = "".join(
        r"(?:.*\n)*" if line == "..." else ".*".join(map(re.escape, line.split("..."))) + r"\n"
        for line in shown.splitlines()
    )
    # The tutorial says that this number is the reader's own.
    return bool(re.fullmatch(re.sub(r"-hip\d+", r"-hip\\d+", pattern), printed))


class Reader:
    def __init__(self, folder):
        self.folder = folder
        self.printed = []

    def follow(self, heading, text):
        match heading.split():
            case ["sh"]:
                assert set(text.splitlines()) <= set(REPLACED)
            case ["console"]:
                before, *commands = re.split(r"^\$ ", text, flags=re.MULTILINE)
                assert not before
                for command in commands:
                    self.type(*command.split("\n", 1))
            case [_, "shows", name]:
                assert text in (self.folder / name).read_text()
            case [_, "writes", name]:
                (self.folder / name).write_text(text)
            case [_, "extends", name]:
                (self.folder / name).write_text(f"{(self.folder / name).read_text()}\n{text}")
            case ["diff", "edits", name]:
                self.edit(self.folder / name, text.splitlines(keepends=True))
            case _:
                pytest.fail(f"nothing checks a block that starts with ```{heading}")

    def edit(self, path, lines):
        old, new = ("".join(line[1:] for line in lines if line[0] == sign) for sign in "-+")
        assert path.read_text().count(old) == 1
        path.write_text(path.read_text().replace(old, new))

    def type(self, command, shown):
        name, *arguments = shlex.split(command)
        if name == "cd":
            self.folder = self.folder.joinpath(*arguments)
            return
        if "/" in name:
            done = run_program(self.folder / name, self.folder)
        else:
            program = SCRIPTS / name if name in ("offload", "scons") else name
            done = attempt(program, *arguments, cwd=self.folder, stderr=subprocess.STDOUT)
        report = f"$ {command}\n{done.stdout}"
        assert matches(shown, done.stdout), f"{report}\nThe tutorial shows:\n{shown}"
        assert done.returncode == next((status for line, status in REFUSALS.items() if line in shown), 0), report
        self.printed.append((command, done.stdout))


def test_the_tutorial_does_what_it_says(tmp_path):
    reader = Reader(tmp_path)
    for heading, text in BLOCKS:
        reader.follow(heading, text)

    # What its prose says, and its listings leave out.
    refused, packed = (printed for command, printed in reader.printed if command == "scons -Q package")
    assert "Wrote" not in refused
    assert re.findall(r"^\[(?:device|reflect|assemble)\] .* (\w+)$", packed, re.MULTILINE) == ["sm_75"] * 3
    (shipped,) = reader.folder.glob("hello-*/bin/hello")
    runtime = re.search(r"libcudart\S* => (.*) \(", run("ldd", shipped, env={"LD_LIBRARY_PATH": None}))[1]
    assert Path(runtime).resolve().is_relative_to(shipped.parents[1].resolve())
    without_a_gpu = attempt(shipped, env={"CUDA_VISIBLE_DEVICES": "", "LD_LIBRARY_PATH": None})
    assert without_a_gpu.stdout.startswith("The GPU is not usable: ")


@pytest.mark.quick
def test_only_the_install_lines_are_replaced():
    assert [line for heading, text in BLOCKS if heading == "sh" for line in text.splitlines()] == REPLACED
    assert TUTORIAL.count("```") == 2 * len(BLOCKS)


def test_the_starter_is_plain_cuda_and_runs_for_both_vendors(tmp_path):
    run(SCRIPTS / "offload", "init", tmp_path)
    assert "hip" not in (tmp_path / "hello.cu").read_text().lower()
    with open(tmp_path / "offload.toml", "a") as config:
        config.write('runtime = "shared"\n')  # nothing can stand in for a static one
    project = Project(tmp_path)
    assert "warning" not in project.scons("-j2").output
    for vendor in VENDORS:
        done = run_program(project.product(vendor, "hello"), tmp_path)
        assert (done.returncode, done.stdout) == (0, "The GPU says that 7 squared is 49.\n")
