"""CUB on hipCUB and Thrust on rocThrust, with their real headers."""

import re
from pathlib import Path

import pytest

from tests.support.hips import fetched_hips, hip_alone, newest_hip, using, with_hollow_libraries
from tests.support.running import WAVEFRONTS, run_on_lanes

SOURCES = Path(__file__).with_name("sources")
PRINTED = {
    "cub": "496 1520, 32 1, 8128, 35, 48 16, 132, 97\n37 36, 55 54\n"
    "245, 134 111, 99 245\n33 145, 0 128\n162 3, 128 0\n499500\n",
    "thrust": "3008 320, 992 3008\n",
}


@pytest.mark.parametrize("library", PRINTED)
@pytest.mark.parametrize("version", fetched_hips())
@pytest.mark.sweep_of("7.2-thrust", "6.4-cub")
def test_a_program_gives_cudas_results(project, tmp_path, version, library):
    root = fetched_hips()[version]
    archs = [*WAVEFRONTS] if root == newest_hip() else ["gfx90a"]
    files = {name: (SOURCES / name).read_text() for name in (f"{library}.cu", "newer_calls.cpp")}
    config = using(root) + f'[targets.app]\nkind = "program"\narchs = {archs}\nsources = {[*files]}\n'
    assert "warning" not in project.write({"offload.toml": config + 'flags = ["-Wall"]\n', **files}).scons().output
    command = with_hollow_libraries(project.product("hip", "app"), root, tmp_path)
    for arch in archs:
        done = run_on_lanes(command, project.path / "build", arch)
        assert (done.returncode, done.stdout) == (0, PRINTED[library]), done.stderr


def failure(project, root, files):
    config = using(root) + f'[targets.a]\nkind = "fatbin"\narchs = ["gfx90a"]\nsources = {[*files]}\n'
    return project.write({"offload.toml": config, **files}).fails("-k").output


def test_a_missing_header_is_told_from_a_missing_library(project, tmp_path):
    files = {f"{name}.cu": f"#include <{name}/of_no_release.h>\n" for name in ("cub", "thrust")}
    output = failure(project, hip_alone(tmp_path), files)
    assert "install it (libhipcub-dev" in output and "install it (librocthrust-dev" in output
    assert failure(project, newest_hip(), files).count("header is not mapped") == 2


def test_what_would_span_64_lanes_is_diagnosed(project):
    source = """
        #include <hip/hip_runtime.h>
        #include <cub/block/block_exchange.cuh>
        __device__ void f(cub::BlockExchange<int, 128, 2> exchange, int (&items)[2]) {
          exchange.BlockedToWarpStriped(items, items);
        }
        __device__ cub::BlockLoad<int, 96, 2, cub::BLOCK_LOAD_WARP_TRANSPOSE>::TempStorage storage;
    """
    output = failure(project, newest_hip(), {"a.cu": source})
    assert "would stripe over this GPU's 64 lanes" in output
    assert "BLOCK_LOAD_TRANSPOSE and BLOCK_STORE_TRANSPOSE give the same items" in output
    assert re.search(r"warning: .*this HIP source's warpSize is 64", output)
