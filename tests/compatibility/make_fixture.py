"""Makes `made.tar.xz`: what the release 3202bea leaves in `project/`, and what its `offload` command prints there.

    ./dev python -m tests.compatibility.make_fixture

Run it only after adding to `project/`. It needs git's history and the network. Records and programs hold absolute
paths, so the release, its toolchain and the project all go into PLACE, which names no user and no checkout.
"""

import io
import shutil
import sys
import tarfile
from pathlib import Path

from tests.support.programs import ROOT, run

RELEASE = "3202bea"
PLACE = Path("/opt/offload-0.1")
PROJECT, ARCHIVE = Path(__file__).with_name("project"), Path(__file__).with_name("made.tar.xz")

OPTIONS = "--offload-profile=tuned", "--offload-archs=sm_90", "--offload-verbose", "--offload-trace=trace.json"
# The arguments of `offload`, by the name of the file in `printed/`.
COMMANDS = {
    "config-schema": "schema",
    "manifest-schema": "schema manifest",
    "cuda": "inspect --json --full out/release/cuda/app",
    "hip": "inspect --json --gpu gfx90a --driver 5.2 out/release/hip/app",
    "verdict": "inspect --json --summary --gpu 8.6 --driver 580 out/release/cuda/app",
    "portable": "inspect --json out/release/portable/blas-tool",
    "lz4": "inspect --json out/extra/release/cuda/packed.fatbin",
    "ptx": "inspect --json out/release/cuda/scale.sm_80.ptx",
}
_TOOLS, _HOME = PLACE / "venv/bin", {"OFFLOAD_HOME": PLACE / "home"}


def install_release() -> None:
    run("git", "archive", "-o", PLACE / "release.tar", RELEASE, cwd=ROOT)
    run(sys.executable, "-m", "venv", PLACE / "venv")
    run(_TOOLS / "pip", "install", PLACE / "release.tar")
    run(_TOOLS / "offload", "toolchain", "install", env=_HOME)


def build_and_pack() -> None:
    project = shutil.copytree(PROJECT, PLACE / "project")
    run(_TOOLS / "scons", "-j2", cwd=project, env=_HOME)
    (project / "printed").mkdir()
    for name, command in COMMANDS.items():
        (project / f"printed/{name}.json").write_text(run(_TOOLS / "offload", *command.split(), cwd=project))
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:xz", preset=9) as archive:
        for name in ("out", "cache", ".sconsign.dblite", "printed"):
            archive.add(project / name, name, filter=_entry)
    # The tests run these too, so the release must take them.
    run(_TOOLS / "scons", "-j2", "package", "install", "--offload-prefix=prefix", cwd=project, env=_HOME)
    run(_TOOLS / "scons", "-j2", "more", *OPTIONS, cwd=project, env=_HOME)
    ARCHIVE.write_bytes(packed.getvalue())


def _entry(entry: tarfile.TarInfo) -> tarfile.TarInfo | None:
    entry.uid, entry.gid, entry.uname, entry.gname = 0, 0, "", ""
    return None if entry.name.endswith(".pch") else entry  # each takes megabytes


if __name__ == "__main__":
    PLACE.mkdir()
    try:
        install_release()
        build_and_pack()
    finally:
        shutil.rmtree(PLACE)
