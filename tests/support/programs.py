"""Where the tools are, and how to run one.

run(CUOBJDUMP, "-lelf", path)   the standard output; fails the test on an error or a missing tool
toolchain().clang.path          the tools that a build uses
needs_gpu("cuda")               skips the test on a machine with no such GPU
"""

import functools
import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from offload.gpus.rules import rules_of
from tools.dev_tools import BUNDLER, CLANGD, CLASSIC_CUDA, CUOBJDUMP, NVCC, Tools

__all__ = ["BUNDLER", "CLANGD", "CLASSIC_CUDA", "CUOBJDUMP", "NVCC"]

ROOT = Path(__file__).parents[2]
VENDORS = ("cuda", "hip")
TIMEOUT = 900  # seconds; only so that a hang ends


@functools.cache
def toolchain():
    return Tools()


def environment(changes=None):
    """This process's variables with `changes` applied. None removes one."""
    return {name: str(value) for name, value in {**os.environ, **(changes or {})}.items() if value is not None}


def attempt(*argv, cwd=None, env=None, **options):
    """Runs a command that may fail, and returns its CompletedProcess."""
    argv = [str(word) for word in argv]
    assert shutil.which(os.path.join(cwd or "", argv[0]) if "/" in argv[0] else argv[0]), (
        f"{argv[0]} is missing. If it is a tool, ./dev installs it."
    )
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": TIMEOUT, **options}
    return subprocess.run(argv, cwd=cwd, env=environment(env), text=True, errors="replace", **options)


def run(*argv, **options):
    done = attempt(*argv, **options)
    assert done.returncode == 0, f"{shlex.join(done.args)} gave {done.returncode}:\n{done.stdout}{done.stderr}"
    return done.stdout


def has_gpu(vendor):
    return bool(rules_of(vendor).local_gpus())


def needs_gpu(vendor):
    if not has_gpu(vendor):
        pytest.skip(f"no GPU for {vendor}")
