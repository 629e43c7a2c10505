"""The HIPs to test against: the system's, and the newer ones that ./dev fetched. Which those are changes with time.

hip_roots()      {"5.2": "/usr", "6.4": ..., "7.2": ...}, oldest first. Each value serves as `toolchain.rocm`
fetched_hips()   the same without the system's. These have rocPRIM, hipCUB, rocThrust and hipBLAS too
newest_hip()     the last of those; fails the test if there is none
using(root)      the start of an offload.toml that builds and links with that HIP

hip_alone(to)    makes a root that has the newest HIP and none of those libraries
hollow(root, to) the variables with which its programs start, on a preloaded stand-in

A fetched runtime needs a newer glibc and libraries that were not fetched. So its programs link, but can't load it.
"""

import functools
from pathlib import Path

from offload.vendors.amdgpu.tools import check_hip
from tests.support.programs import run, toolchain
from tools import newer_hips

# What our own objects leave undefined is still an error.
LINK_FLAGS = ("-Wl,--allow-shlib-undefined",)
_LOADER = "/lib64/ld-linux-x86-64.so.2"


@functools.cache
def hip_roots():
    kits = [*(check_hip(str(root)) for root in newer_hips.roots()), toolchain().hip]
    return {"{}.{}".format(*kit.version): kit.root for kit in sorted(kits, key=lambda kit: kit.version)}


def fetched_hips():
    return {version: root for version, root in hip_roots().items() if root != toolchain().hip.root}


def newest_hip():
    assert fetched_hips(), f"No HIP newer than the system's is here. Fetch them with `{newer_hips.COMMAND}`."
    return [*fetched_hips().values()][-1]


def using(root):
    """Dotted keys, so more of `defaults` may follow as `defaults.key = ...`, but not under a `[defaults]` header."""
    return f'toolchain.rocm = "{root}"\ndefaults.link_flags = {list(LINK_FLAGS)}\n'


def hip_alone(folder):
    kit = check_hip(newest_hip())
    (folder / "include").mkdir()
    (folder / "include/hip").symlink_to(f"{kit.root}/include/hip")
    (folder / "lib").symlink_to(kit.lib_dir)
    return folder


def hollow(root, folder):
    """Makes empty libraries in `folder`, which the loader takes for that HIP's."""
    lib_dir = Path(check_hip(root).lib_dir)
    for library in (*lib_dir.glob("libamdhip64.so.?"), *lib_dir.glob("libhipblas.so.?")):
        run("gcc", "-shared", "-x", "c", "/dev/null", "-o", folder / library.name)
    return {"LD_LIBRARY_PATH": folder}


def with_hollow_libraries(program, root, folder):
    """The command that runs a program of that HIP's, for a runner that sets the search path itself."""
    return [_LOADER, "--library-path", hollow(root, folder)["LD_LIBRARY_PATH"], program]
