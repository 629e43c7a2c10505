"""Finding GPUs, and choosing one and its image."""

import pytest

from offload.binary.read import describe_file
from offload.gpus.rules import Arch
from offload.release import verdict
from tests.launcher.scripts import AMD, NVIDIA, Status, each_vendor, launch
from tests.support.programs import has_gpu, needs_gpu

BOTH = {"CUDA_GPUS": "75,86", "HSA_GPUS": "gfx1030,gfx90a:sramecc+:xnack-"}


def test_lists_both_vendors_and_opens_by_index(machine):
    listed = "Green 0 (sm_75); Green 1 (sm_86); Red 0 (gfx1030); Red 1 (gfx90a:sramecc+:xnack-)"
    for index, name in enumerate(("Green 0", "Green 1", "Red 0", "Red 1")):
        ran = machine(f"open={index}", "list", "list", **BOTH).succeeded()
        assert [result.value for result in ran.results] == [name, listed, listed]


def test_an_index_too_high_lists_what_there_is(machine):
    ran = machine("open=4", "open=3", "open=0", **BOTH)
    assert ran.statuses == [Status.NO_DEVICE, Status.OK, Status.INVALID_ARGUMENT]
    assert ran.results[0].message.startswith("this machine has no GPU 4:\n  GPU 0: Green 0 (sm_75)\n")
    assert "has Red 1 open already" in ran.results[2].message


def test_opens_only_the_first_gpu_that_can_run_the_library(machine):
    ran = machine("open_for=first", **BOTH).succeeded()
    assert [context.gpu for context in ran.events("context")] == [1]
    assert "HSA" not in ran.calls
    assert machine("open_for=other", **BOTH).results[0].value == "Red 1"


def test_no_driver(machine):
    ran = machine("open_for=second", "list", "open=0", "wait")
    assert ran.statuses == [*[Status.NO_DEVICE] * 3, Status.INVALID_ARGUMENT]
    head, nvidia, amd = ran.results[0].message.splitlines()
    assert head == "no GPU here can run second, which holds sm_80, gfx90a:"
    assert nvidia.startswith("  NVIDIA: no driver: ") and "libcuda.so.1" in nvidia
    assert amd.startswith("  AMD: no driver: ") and "libhsa-runtime64.so.1" in amd
    assert "no GPU open" in ran.results[3].message


def test_rocm_path_names_a_runtime_that_the_loader_does_not_find(machine, tmp_path):
    (refused,) = machine("open=0", **machine.off_the_path(), ROCM_PATH=tmp_path).results
    assert f"{tmp_path} has none either. Set ROCM_PATH" in refused.message
    machine.install_rocm(tmp_path)
    machine("open_for=first", **machine.off_the_path(), ROCM_PATH=tmp_path).succeeded()


@pytest.mark.parametrize(
    ("chosen", "other"),
    [
        ("rocm", "rocm-7.2.0"),
        ("rocm-6.10.0", "rocm-6.4.1"),
        ("rocm/core-10.0", "rocm/core-7.14"),
        ("rocm/core", "rocm-7"),
    ],
)
def test_the_default_or_newest_rocm_in_the_usual_place_is_found(machine, tmp_path, chosen, other):
    """This launcher's usual place is relative."""
    machine.install_rocm(tmp_path / "opt" / chosen)
    (tmp_path / "opt/rocm-99/lib").mkdir(parents=True)  # left by a removal
    (tmp_path / "opt" / other / "lib").mkdir(parents=True)
    (tmp_path / "opt" / other / "lib/libhsa-runtime64.so.1").touch()
    machine("open_for=first", cwd=tmp_path, **machine.off_the_path(), ROCM_PATH=None).succeeded()


def test_drivers_with_no_gpu(machine):
    (result,) = machine("list", CUDA_GPUS="", HSA_GPUS="").results
    assert result.status == Status.NO_DEVICE
    assert result.message.splitlines()[1:] == [
        "  NVIDIA: cuInit: no CUDA-capable device is detected (CUDA error 100)",
        "  AMD: the driver finds no GPU",
    ]


def test_no_matching_image(machine):
    (result,) = machine("open_for=second", CUDA_GPUS="90", HSA_GPUS="gfx1100").results
    assert result.status == Status.NO_IMAGE
    assert result.message.splitlines() == [
        "no GPU here can run second, which holds sm_80, gfx90a:",
        "  GPU 0: Green 0 (sm_90)",
        "  GPU 1: Red 0 (gfx1100)",
    ]


def test_a_message_too_long_is_cut(machine):
    (result,) = machine("open=999", CUDA_GPUS=",".join(["80"] * 200)).results
    assert len(result.message) == 2047 and result.message.endswith("...")


def test_a_library_without_code_leaves_the_context_usable(machine):
    ran = machine("open_for=first", launch("wide"), launch("bare"), "wait", HSA_GPUS="gfx1100")
    assert ran.statuses == [Status.OK, Status.NO_IMAGE, Status.OK, Status.OK]
    assert ran.results[1].message == "second has no code for Red 0 (gfx1100): it holds sm_80, gfx90a"


@pytest.mark.parametrize(
    ("gpu", "image"),
    [
        ("gfx1100", "gfx1100"),
        ("gfx1151", "gfx11-generic"),
        ("gfx90a:sramecc-:xnack+", "gfx90a"),
        ("gfx942:sramecc+:xnack+", "gfx942:xnack+"),
        ("gfx942:sramecc+:xnack-", "gfx942:xnack-"),
        ("gfx906:sramecc+:xnack-", "gfx906:sramecc+"),
        ("gfx906:sramecc-:xnack-", None),
        ("gfx110", None),
        ("gfx1200", None),
    ],
)
def test_amd_image(machine, gpu, image):
    ran = machine("open_for=first", HSA_GPUS=gpu)
    assert [load.image for load in ran.events("load")] == ([image] if image else [])
    assert ran.statuses == [Status.OK if image else Status.NO_IMAGE]


@pytest.mark.parametrize(
    ("library", "sm", "image"),
    [
        ("first", 75, None),
        ("first", 80, "sm_80"),
        ("first", 89, "sm_86"),
        ("first", 87, None),  # a Tegra
        ("first", 90, "compute_90"),
        ("first", 500, "compute_90"),
        ("other", 90, "sm_90a"),
        ("other", 103, "sm_100f"),
        ("other", 120, None),
    ],
)
def test_nvidia_image_is_the_one_that_inspect_names(machine, libraries, library, sm, image):
    """The driver makes the same choice for itself. The launcher's shows when the driver is too old."""
    (result,) = machine(f"open_for={library}", CUDA_GPUS=sm, CUDA_OLD=1).results
    finding = verdict.judge_unit(describe_file(libraries[library]).units[0], Arch(f"sm_{sm}"))
    assert result.status == Status.NO_IMAGE
    if image:
        assert finding.reason == f"it uses {image}"
        needs = f"{library}'s {image} needs driver {finding.oldest_driver} or newer, and this driver is for CUDA 12.4"
        assert result.message.endswith(needs)
    else:
        assert finding.answer == "no" and "failed" not in result.message


def test_a_gpu_whose_driver_is_too_old_gives_way_to_the_next(machine):
    assert machine("open_for=first", CUDA_OLD=1, **NVIDIA, **AMD).succeeded().results[0].value == "Red 0"
    (result,) = machine("open_for=first", HSA_OLD=1, HSA_GPUS="gfx1151").results
    assert (result.status, result.value) == (Status.NO_IMAGE, "")
    assert result.message.endswith("first's gfx11-generic needs ROCm 6.4 or newer")


@each_vendor
def test_a_library_of_another_release_is_refused(machine, gpu):
    ran = machine("open_for=future", "open=0", launch("bare", library="future"), **gpu)
    assert ran.statuses == [Status.NO_IMAGE, Status.OK, Status.NO_IMAGE]
    assert all("with one release of offload" in ran.results[index].message for index in (0, 2))


def test_the_real_hsa_runtime(machine):
    """It has every function that the launcher imports, and says truly whether there is a GPU."""
    (result,) = machine("list", real=["HSA"]).results
    if has_gpu("hip"):
        assert "gfx" in result.value
    else:
        assert result.status == Status.NO_DEVICE
        assert "finds no GPU" in result.message.splitlines()[-1]


@pytest.mark.parametrize(("vendor", "driver"), [("cuda", "CUDA"), ("hip", "HSA")])
def test_a_real_gpu_computes(machine, vendor, driver):
    needs_gpu(vendor)
    ran = machine("open_for=first", "number", "copy=9000000", "variable=first,counter", real=[driver])
    if ran.statuses[0] == Status.NO_IMAGE:
        pytest.skip(ran.results[0].message)
    _, numbers, copied, counter = (result.value for result in ran.succeeded().results)
    assert (numbers.split(), copied, counter) == ([str(5 * n) for n in range(192)], "9000000", "2a000000")
