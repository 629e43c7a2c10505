"""Which GPU and driver run what."""

import pytest

from offload.binary.contents import Image, Runtime, StoredUnit
from offload.gpus import archs, drivers
from offload.release.verdict import judge, parse_gpu
from offload.vendors.cuda import targets

pytestmark = pytest.mark.quick


def unit(names, *, cuda=12, ptx=(8, 0), packing=None, code_object=4, bundle=None, empty=False, **fields):
    images, listed = [], () if empty else None
    for arch in map(archs.parse, names.split()):
        version = (code_object,) if arch.vendor == "hip" else (cuda, 0) if arch.code else ptx
        need = drivers.drivers_of(arch.vendor).for_image(drivers.ImageForm(arch, version, packing, bundle))
        oldest = {"oldest_driver": drivers.spell(need.version), "oldest_driver_reason": need.reason}
        kind = "code" if arch.code else "ptx"
        images.append(
            Image(arch=arch.name, kind=kind, size=1, stored_size=1, kernels=listed, variables=listed, **oldest)
        )
    return StoredUnit(vendor=arch.vendor, stored_size=1, images=images, **fields)


def ask(units, gpu, driver=None, runtimes=()):
    gpu = parse_gpu(gpu)
    return judge(units, gpu, driver and drivers.drivers_of(gpu.vendor).parse(driver), runtimes)


@pytest.mark.parametrize(
    ("held", "code", "ptx", "no"),
    [
        ("sm_80", "sm_80 sm_86 sm_89", "", "sm_75 sm_87 sm_90"),
        ("sm_86", "sm_86 sm_89", "", "sm_80"),
        ("sm_87", "sm_87", "", "sm_86 sm_89"),
        ("sm_80 compute_80", "sm_86 8.9", "sm_87 sm_90 sm_120", "sm_75"),
        ("sm_90a compute_90a", "sm_90 sm_90a", "", "sm_100 sm_120"),
        ("sm_100", "sm_100 sm_103", "", "sm_101 sm_110 sm_120"),
        ("sm_100a", "sm_100", "", "sm_103"),
        ("sm_100f", "sm_100 sm_103", "", "sm_101 sm_110 sm_120"),
        ("compute_100f", "", "sm_100 sm_103", "sm_101 sm_110 sm_120"),
        ("compute_103f", "", "sm_103", "sm_100"),
        ("compute_101f", "", "sm_101 sm_110", "sm_103"),
        ("sm_120f", "sm_120 sm_121", "", "sm_100"),
        ("sm_120a compute_90", "sm_120", "sm_121", "sm_89"),
        ("gfx90a", "gfx90a gfx90a:xnack+ gfx90a:sramecc-:xnack-", "", "gfx908 gfx942 sm_90"),
        ("gfx90a:xnack+", "gfx90a:xnack+ gfx90a:sramecc+:xnack+", "", "gfx90a gfx90a:xnack-"),
        ("gfx90a:xnack+ gfx90a:xnack-", "gfx90a gfx90a:xnack-", "", "gfx942"),
        ("gfx942:sramecc+", "gfx942:sramecc+", "", "gfx942:xnack+ gfx942:sramecc-"),
        ("gfx9-generic", "gfx900 gfx906 gfx90c", "", "gfx908 gfx90a gfx942"),
        ("gfx9-4-generic", "gfx942 gfx950", "", "gfx90a"),
        ("gfx11-generic", "gfx1100 gfx1151", "", "gfx1030 gfx1200"),
        ("gfx1100", "gfx1100", "", "gfx1101"),
    ],
)
def test_gpus(held, code, ptx, no):
    expected = {gpu: answer for answer, gpus in {"code": code, "ptx": ptx, "no": no}.items() for gpu in gpus.split()}
    assert {gpu: ask([unit(held)], gpu).answer for gpu in expected} == expected


@pytest.mark.parametrize(
    ("held", "gpu", "refused", "oldest", "cause"),
    [
        (unit("sm_80"), "sm_80", "520", "525", "machine code from CUDA 12"),
        (unit("sm_80", cuda=13), "sm_80", "575.57.08", "580", "machine code from CUDA 13"),
        (unit("sm_80", packing="lz4"), "sm_80", "520", "525", "machine code from CUDA 12"),
        (unit("sm_80", packing="zstd"), "sm_80", "545", "550", "zstd compression"),
        (unit("sm_80 compute_80", ptx=(8, 8)), "sm_86", "520", "525", "machine code from CUDA 12"),
        (unit("sm_80 compute_80", ptx=(8, 8)), "sm_90", "570", "575", "PTX 8.8"),
        (unit("compute_80", ptx=(8, 4)), "sm_90", "r545", "550", "PTX 8.4"),
        (unit("compute_80", ptx=(9, 0)), "sm_90", "575", "580", "PTX 9.0"),
        (unit("compute_80"), "sm_120", "565", "570", "sm_120"),
        (unit("sm_100f"), "sm_100", "570", "575", "sm_100f"),
        (unit("gfx90a", code_object=6), "gfx90a", "6.2.4", "6.3", "code object version 6"),
        (unit("gfx90a", bundle=2), "gfx90a", "6.1", "6.2", "compressed bundle version 2"),
        (unit("gfx942"), "gfx942", "5.6", "5.7", "gfx942"),
        (unit("gfx11-generic", code_object=6), "gfx1100", "6.3", "6.4", "gfx11-generic"),
        (unit("gfx11-generic gfx1100"), "gfx1100", "5", "5.6", "gfx1100"),
        (unit("gfx9-4-generic", code_object=6), "gfx950", "6.4", "7.0", "gfx950"),
    ],
)
def test_drivers(held, gpu, refused, oldest, cause):
    assert ask([held], gpu).oldest_driver == oldest
    assert ask([held], gpu, oldest).answer != "no"
    verdict = ask([held], gpu, refused)
    assert (verdict.answer, verdict.add, verdict.oldest_driver) == ("no", None, oldest)
    assert verdict.reason.startswith(f"{cause} needs")


def test_what_is_newer_than_our_tables_needs_a_newer_driver_than_theirs():
    assert targets.driver_for_ptx((9, 9)) > targets.driver_for_ptx((9, 4))
    assert targets.driver_for_toolkit(14) > targets.driver_for_toolkit(13)


def test_a_retired_gpu():
    assert [ask([unit("sm_70")], "sm_70", driver).answer for driver in ("580", "590")] == ["code", "no"]


def test_the_runtime_needs_its_driver():
    units, runtimes = [unit("compute_80", ptx=(8, 8))], [Runtime(vendor="cuda", major=13, linkage="static")]
    assert ask(units, "sm_90", "575").answer == "ptx"
    assert ask(units, "sm_90", "575", runtimes).reason == "its static CUDA 13 runtime needs driver 580, not 575"
    assert ask(units, "sm_90", None, runtimes).oldest_driver == "580"


def test_hips_library_belongs_to_one_major_release():
    units, runtimes = [unit("gfx90a gfx1200")], [Runtime(vendor="hip", major=5, linkage="shared")]
    assert [ask(units, "gfx90a", rocm, runtimes).answer for rocm in ("4.5", "5.7", "6.0")] == ["no", "code", "no"]
    assert "libamdhip64.so.5" in ask(units, "gfx1200", None, runtimes).reason


def test_hip_7_outlives_rocm_7():
    units = [unit("gfx942")]
    for major, answers in {6: ["code", "no", "no", "no"], 7: ["no", "code", "code", "code"]}.items():
        runtimes = [Runtime(vendor="hip", major=major, linkage="shared")]
        assert [ask(units, "gfx942", rocm, runtimes).answer for rocm in ("6.4", "7.2", "7.14", "10.0")] == answers


@pytest.mark.parametrize(("gpu", "last_without", "first"), [("gfx1152", "6.3", "6.4"), ("gfx1250", "7.2", "7.13")])
def test_a_chip_needs_a_rocm_that_names_it(gpu, last_without, first):
    assert ask([unit(gpu)], gpu, last_without).reason == f"{gpu} needs ROCm {first}, not {last_without}"
    assert ask([unit(gpu)], gpu, first).answer == "code"


def test_the_worst_unit_decides_and_is_named():
    units = [unit("sm_90", source="a.cu"), unit("compute_80", source="b.cu"), unit("gfx90a")]
    assert ask(units, "sm_90").answer == "ptx"
    verdict = ask(units, "sm_120")
    assert (verdict.answer, verdict.add) == ("no", "sm_120")
    assert [(each.source, each.answer) for each in verdict.units] == [("a.cu", "no"), ("b.cu", "ptx")]


def test_an_empty_unit_counts_only_alone():
    empty = unit("sm_80", empty=True)
    assert ask([empty, unit("compute_80")], "sm_90").answer == "ptx"
    assert [ask([empty], gpu).answer for gpu in ("sm_80", "sm_90")] == ["code", "no"]


def test_the_driver_links_again_only_if_it_can_use_every_input():
    units = [unit("sm_80", role="linked"), unit("sm_80 compute_80", ptx=(8, 8), role="link-input")]
    assert [ask(units, "sm_90", driver).answer for driver in ("570", "575")] == ["no", "ptx"]
    assert ask([*units, unit("sm_80", role="link-input")], "sm_90").answer == "no"


@pytest.mark.parametrize(
    ("held", "gpu", "add", "why"),
    [
        ("sm_90a", "sm_100", "sm_100", "one chip"),
        ("sm_100f", "sm_120", "sm_120", "one family"),
        ("sm_80", "sm_87", "sm_87", "Tegra"),
        ("gfx90a:xnack+", "gfx90a", "gfx90a:xnack-", "only with xnack+"),
        ("gfx90a", "gfx942:xnack-", "gfx942", "holds only gfx90a"),
        ("sm_80", "gfx942", "gfx942", "no code for AMD"),
    ],
)
def test_a_no_says_why_and_what_to_add(held, gpu, add, why):
    verdict = ask([unit(held)], gpu)
    assert verdict.add == add and why in verdict.reason
    mended = [unit(f"{held} {add}")] if held[0] == add[0] else [unit(held), unit(add)]
    assert ask(mended, gpu).answer == "code"


@pytest.mark.parametrize(
    ("compress", "cuda", "flags"),
    [
        (False, (13, 0), ("--compress=false",)),
        ("speed", (12, 4), ("--compress-all",)),
        ("size", (12, 9), ("--compress-all", "--compress-mode=size")),
    ],
)
def test_fatbinarys_options(compress, cuda, flags):
    assert targets.compression_flags(compress, cuda) == flags


def test_size_needs_a_toolkit_that_has_it():
    with pytest.raises(ValueError, match=r"CUDA 12\.8 or newer"):
        targets.compression_flags("size", (12, 6))
