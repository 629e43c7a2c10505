import sys
import tomllib
from pathlib import Path

from tests.support.programs import attempt, run
from tests.support.project import Project

OFFLOAD = Path(sys.executable).with_name("offload")


def foreign(path, files):
    """A project that has no SConstruct yet."""
    project = Project(path).write(files)
    (project.path / "SConstruct").unlink()
    return project


def imported(project, *arguments):
    """The config, and what the command printed."""
    printed = run(OFFLOAD, "import", *arguments, cwd=project.path)
    return tomllib.loads((project.path / "offload.toml").read_text()), printed


def refused(project, *arguments):
    done = attempt(OFFLOAD, "import", *arguments, cwd=project.path)
    assert done.returncode == 2 and "Traceback" not in done.stderr, done.stderr
    return done.stderr


def assert_same_kernels(old, new, *expected):
    printed = run(OFFLOAD, "compare", old, new)
    for line in expected:
        assert line in printed
