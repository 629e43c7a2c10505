"""Runs SCons for a project that may have no SConstruct."""

import os
import sys

from offload.model import RUNTIME_DIR


def scons_command(folder: str, jobs: str = "") -> list[str]:
    """MAX_JOBS is what users of PyTorch's extensions set."""
    has_own = any(os.path.exists(os.path.join(folder, name)) for name in ("SConstruct", "Sconstruct", "sconstruct"))
    script = [] if has_own else ["-f", os.path.join(RUNTIME_DIR, "python", "SConstruct")]
    jobs = jobs or os.environ.get("MAX_JOBS") or str(len(os.sched_getaffinity(0)))
    # With -P, no file of the project's can stand in for a module of SCons's or ours.
    return [sys.executable, "-P", "-m", "SCons", "-Q", f"--jobs={jobs}", *script]
