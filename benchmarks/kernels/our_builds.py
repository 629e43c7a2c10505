"""Builds the sources as a user would, with an offload.toml and SCons."""

import json
import re
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from benchmarks.kernels import selection
from benchmarks.kernels.model import Setting, Source
from tests.support import Project
from tests.support.hips import newest_hip

_LOG = "log.txt"


def build(chosen: Sequence[Source], setting: Setting, folder: Path, jobs: int) -> dict[Source, Path]:
    """The program or fatbin of each source that builds. `why_refused` tells of the others."""
    toolchain = f"toolchain.rocm = {json.dumps(newest_hip())}\n" if setting.is_amd else ""
    project = Project(folder).write({"offload.toml": toolchain + "".join(_target(each, setting) for each in chosen)})
    products = {
        each: project.product(
            "hip" if setting.is_amd else "cuda", each.name + ("" if selection.is_program(each, setting) else ".fatbin")
        )
        for each in chosen
    }
    for product in products.values():
        product.unlink(missing_ok=True)  # or an earlier run's would hide a failure
    if chosen:
        with open(folder / _LOG, "w") as log:
            subprocess.run([sys.executable, "-m", "SCons", "-Qk", f"-j{jobs}"], cwd=folder, stdout=log, stderr=log)
    return {source: product for source, product in products.items() if product.exists()}


def why_refused(source: Source, folder: Path) -> str:
    """The first error of its first step that failed."""
    log = (folder / _LOG).read_text(errors="replace")
    for messages, verdict in re.findall(r"((?s:.*?))^scons: \*\*\* (.*)", log, re.MULTILINE):
        if f"] {source.name}: " in verdict:
            return error[0] if (error := re.search(r".*(?:error|fatal).*", messages)) else str(verdict)
    return log[-300:].strip()


def work_file(product: Path, source: Source, suffix: str) -> Path:
    """What a step on the way to the product left."""
    return max((product.parent / ".work" / source.name).glob(f"*.{suffix}"), key=lambda path: path.stat().st_mtime)


def _target(source: Source, setting: Setting) -> str:
    kind = {"kind": "program", "runtime": "shared"} if selection.is_program(source, setting) else {"kind": "fatbin"}
    keys = {
        **kind,
        "sources": [str(source.path)],
        "archs": [setting.arch if setting.is_amd else f"{setting.arch}+PTX"],
        "includes": [str(each) for each in source.includes],
        "flags": [f"-D{each}" for each in source.defines],
        "std": source.std,
        "fast_math": setting.fast_math,
    }
    return f'[targets."{source.name}"]\n' + "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items())
