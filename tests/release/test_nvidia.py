"""Our reading of NVIDIA's files, against cuobjdump's."""

import hashlib
import re
from pathlib import Path

import pytest
from pydantic import TypeAdapter

from offload.binary.contents import Contents, Runtime
from offload.binary.read import describe_file, describe_image
from offload.release.verdict import judge, parse_gpu
from tests.release.samples import CUBINS, PACKINGS, PARAMETERS, VARIABLES
from tests.support.programs import CUOBJDUMP, attempt, run, toolchain


def images_in(path):
    return [image for unit in describe_file(path).units for image in unit.images]


def usage(path):
    """cuobjdump's (kernel, registers, stack, shared memory). Only kernels have a constant bank 0."""
    pattern = r"Function (\S+):\n\s*REG:(\d+) STACK:(\d+) SHARED:(\d+) .*CONSTANT\[0\]"
    return sorted((name, *map(int, rest)) for name, *rest in re.findall(pattern, run(CUOBJDUMP, "-res-usage", path)))


def layout(image):
    return {kernel.name: [(each.offset, each.size) for each in kernel.parameters] for kernel in image.kernels}


@pytest.mark.parametrize("name", [*(f"{arch}.cubin" for arch in CUBINS), "size.fatbin", "k.o", "program", "linked"])
def test_figures_match_cuobjdump(nvidia, name):
    units = [unit for unit in describe_file(nvidia / name).units if unit.role != "link-input"]
    kernels = [kernel for unit in units for image in unit.images if image.kind == "code" for kernel in image.kernels]
    ours = sorted((each.name, each.registers, each.stack_bytes, each.shared_bytes) for each in kernels)
    assert ours == usage(nvidia / name)
    assert all(any(row[column] for row in ours) for column in (1, 2, 3))


@pytest.mark.parametrize("name", ["False.fatbin", "speed.fatbin", "size.fatbin", "program", "linked", "lib.a"])
def test_images_match_cuobjdump(nvidia, name, tmp_path):
    listed = attempt(CUOBJDUMP, "-all", "-lelf", "-lptx", nvidia / name).stdout
    ours = images_in(nvidia / name)
    # cuobjdump leaves the f out of a cubin's name.
    named = sorted((image.arch.rstrip("f"), "cubin" if image.kind == "code" else "ptx") for image in ours)
    assert named == sorted(re.findall(r"(sm_\d+a?)\.(cubin|ptx)", listed))
    run(CUOBJDUMP, "-all", "-xelf", "all", nvidia / name, cwd=tmp_path)
    extracted = [path.read_bytes() for path in tmp_path.glob("*.cubin")]
    expected = sorted((len(data), hashlib.sha256(data).hexdigest()) for data in extracted)
    assert sorted((image.size, image.sha256) for image in ours if image.kind == "code") == expected


def test_a_library_that_nvidia_built():
    library = Path(toolchain().cuda.lib_dir, "libcudadevrt.a")
    code = [image for image in images_in(library) if image.kind == "code"]
    ours = sorted((each.name, each.registers, each.shared_bytes) for image in code for each in image.kernels)
    assert ours == sorted((name, registers, shared) for name, registers, _, shared in usage(library))
    assert len(ours) > 100


@pytest.mark.parametrize("name", [*(f"{arch}.cubin" for arch in CUBINS), "k.ptx"])
def test_one_image(nvidia, name):
    image = describe_image((nvidia / name).read_bytes())
    assert (image.arch, image.kind) == (("sm_80", "ptx") if name == "k.ptx" else (name.removesuffix(".cubin"), "code"))
    assert layout(image) == PARAMETERS
    assert {variable.name: variable.size for variable in image.variables} == VARIABLES
    assert image.kernels[0].demangled == "mix(char, Pair, float*, short)"


def test_spills_are_never_understated(nvidia, tmp_path):
    report = attempt(toolchain().cuda.ptxas.path, "-v", "-arch=sm_80", nvidia / "k.ptx", "-o", tmp_path / "k.cubin")
    spills = dict(re.findall(r"properties for (\S+)\n.* (\d+) bytes spill stores", report.stderr))
    ours = {kernel.name: kernel.spill_bytes for kernel in describe_image((tmp_path / "k.cubin").read_bytes()).kernels}
    assert int(spills["_Z5spillPVf"]) > 0 and ours["_Z5spillPVf"] is None
    assert spills["bare"] == "0" and ours["bare"] == 0


@pytest.mark.parametrize(("packing", "method"), list(zip(PACKINGS, (None, "lz4", "zstd"), strict=True)))
def test_compression_reaches_every_image(nvidia, packing, method):
    images = images_in(nvidia / f"{packing}.fatbin")
    assert {image.compression for image in images} == {method}
    assert sorted(image.arch for image in images) == sorted([*CUBINS, "sm_80"])
    assert all((image.stored_size < image.size) == bool(method) and layout(image) == PARAMETERS for image in images)


def test_a_summary_agrees_with_the_details(nvidia):
    left_out = {"units": {"__all__": {"images": {"__all__": {"sha256", "kernels", "variables"}}}}}
    for name in ("speed.fatbin", "lib.a", "linked"):
        brief, full = (
            TypeAdapter(Contents).dump_python(describe_file(nvidia / name, details), exclude=left_out)
            for details in (False, True)
        )
        assert brief == full


def test_an_archive_names_its_members(nvidia):
    units = describe_file(nvidia / "lib.a").units
    assert [(unit.source, unit.role) for unit in units] == [
        ("k.o", "module"),
        ("a_relocatable_object.o", "relocatable"),
    ]
    assert layout(units[1].images[0]) == PARAMETERS
    assert {variable.name: variable.size for variable in units[1].images[0].variables} == VARIABLES


def test_the_runtime_is_found_even_when_stripped(nvidia):
    major = toolchain().cuda.version[0]
    assert describe_file(nvidia / "program").runtimes == (Runtime(vendor="cuda", major=major, linkage="static"),)
    assert describe_file(nvidia / "linked").runtimes == (Runtime(vendor="cuda", major=major, linkage="shared"),)
    assert describe_file(nvidia / "k.o").runtimes == ()


@pytest.mark.parametrize("name", ["program", "linked", "linked-by-mold"])
def test_what_nvcc_links_runs_on_later_gpus_from_ptx(nvidia, name):
    units = describe_file(nvidia / name, details=False).units
    assert [judge(units, parse_gpu(gpu)).answer for gpu in ("sm_75", "sm_86", "sm_120")] == ["no", "code", "ptx"]


@pytest.mark.quick
def test_ptx_as_people_and_llvm_write_it():
    image = describe_image(b"""// .entry commented(.param .u32 a) {
        .version 8.7 /* } */
        .target sm_90a, debug
        .file 1 "a{ .entry quoted() .cu"
        .extern .global .u32 elsewhere;
        .visible .global .attribute(.managed) .align 16 .v4 .f32 grid[2][3], one;
        .const .b8 text[] = {1, 2};
        .global .align 1 .b8 _$_str[2] = {1, 0};
        .visible .entry k(.param .u8 a, // first (of three)
                          .param .u64 .ptr .global .align 1 p, .param .align 32 .b8 s[40])
        { .reg .b32 %r; ld.global.u32 %r, [one]; }
    """)
    assert (image.arch, image.version, image.oldest_driver) == ("sm_90a", "8.7", "570")
    assert layout(image) == {"k": [(0, 1), (8, 8), (32, 40)]}
    assert {variable.name: variable.size for variable in image.variables} == {"grid": 96, "one": 16, "text": None}


def test_ir_for_a_device_link_needs_the_driver_of_its_toolkit(nvidia):
    units = describe_file(nvidia / "lto.o").units
    assert {image.kind: image.oldest_driver for image in units[0].images} == {"ir": "580", "ptx": "580"}
    verdict = judge(units, parse_gpu("sm_80"), driver=(575,))
    assert (verdict.answer, verdict.oldest_driver) == ("no", "580")
