"""The HIPs that ./dev fetches, and how it fetches them."""

import os
import re
from pathlib import Path

import pytest
from click.testing import CliRunner

from offload import cli
from offload.vendors.amdgpu import native, targets
from offload.vendors.amdgpu.tools import check_hip
from tests.support import run
from tests.support.hips import fetched_hips, hip_roots, newest_hip, using
from tests.support.programs import toolchain


@pytest.mark.quick
def test_a_newer_hip_is_here():
    assert newest_hip() == [*hip_roots().values()][-1]
    for root in fetched_hips().values():
        assert {"hip", "hipblas", "hipcub", "rocprim", "thrust"} <= set(os.listdir(f"{root}/include"))


@pytest.mark.parametrize("version", hip_roots())
def test_the_first_rocm_of_each_chip_agrees_with_the_runtimes_own_table(version):
    kit = check_hip(hip_roots()[version])
    named = {name.decode() for name in re.findall(rb"gfx[-\w]+", Path(kit.lib_dir, "libamdhip64.so").read_bytes())}
    for processor in toolchain().clang.processors:
        first = targets.first_rocm(processor)
        if first and first > (5, 6):  # for those, the table gives only a bound
            assert (processor in named) == (first <= kit.version), processor


@pytest.mark.parametrize("version", fetched_hips())
def test_a_program_links(project, version):
    config = using(hip_roots()[version]) + '[targets.app]\nkind = "program"\nsources = ["a.hip"]\narchs = ["gfx942"]\n'
    source = "#include <hip/hip_runtime.h>\n__global__ void k() {}\nint main() { k<<<1, 1>>>(); }\n"
    project.write({"offload.toml": config, "a.hip": source}).scons()
    assert f"[libamdhip64.so.{version.partition('.')[0]}]" in run("readelf", "-d", project.product("hip", "app"))


def test_doctor_names_hips_libraries_and_a_gpu_that_it_is_too_old_for(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ROCM_PATH", newest_hip())
    monkeypatch.setattr(native, "amd_gpus", lambda: ["gfx90a", "gfx1251"])
    monkeypatch.setattr(targets, "_FIRST_ROCM", [("gfx1251", (99, 1))])
    report = CliRunner().invoke(cli.main, ["doctor"]).output
    assert ", hipblas, hipcub, rocprim, rocthrust: " in report
    assert "can't load code for gfx1251.\n" in report and "ROCm 99.1 or newer" in report
