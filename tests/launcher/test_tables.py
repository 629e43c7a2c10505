"""The descriptor's text, and what it refuses."""

import os

import pytest

from offload.binary import bundle_format
from offload.binary.read import describe_bytes, describe_file
from offload.kernels.launch_tables import Container, descriptor
from offload.model import OffloadError
from tests.launcher import building
from tests.launcher.building import KERNELS, SECOND
from tests.support.programs import toolchain

_PRELUDE = """
#define KERNEL extern "C" __attribute__((global)) void
#define DEVICE __attribute__((device))
extern "C" DEVICE int printf(const char *, ...);
extern "C" DEVICE void *__ockl_dm_alloc(unsigned long);
extern "C" DEVICE void __ockl_grid_sync();
extern "C" DEVICE unsigned long __ockl_get_local_size(unsigned);
KERNEL quiet(int *out) { *out = __ockl_get_local_size(0); }
"""
_OCLC = {"ISA_version": "int", "ABI_version": "int", "wavefrontsize64": "bool", "wavefrontsize_log2": "int"}


def _for_amd(folder, source, *flags, names=("quiet", "user")):
    """With the real device libraries."""
    values = zip(_OCLC.items(), (9010, 500, 1, 6), strict=True)
    constants = "".join(
        f'extern "C" __attribute__((constant, used)) const {kind} __oclc_{name} = {value};\n'
        for (name, kind), value in values
    )
    (folder / "a.hip").write_text(_PRELUDE + constants + source)
    ockl = "-Xclang", "-mlink-builtin-bitcode", "-Xclang", f"{toolchain().device_libs.folder}/ockl.bc"
    code = building.code_object(folder, "a.hip", "gfx90a", *ockl, *flags)
    return descriptor("lib", "lib", names, {}, None, Container("b", bundle_format.pack({"gfx90a": code})))


@pytest.mark.parametrize(
    ("body", "use"),
    [('printf("%p", out);', "printf"), ("*out = __ockl_dm_alloc(8);", "malloc"), ("__ockl_grid_sync();", "a grid")],
)
@pytest.mark.parametrize(("opt", "suspects"), [("-O2", "user"), ("-O0", "quiet or user")])
def test_refuses_what_needs_hips_runtime(tmp_path, body, use, opt, suspects):
    with pytest.raises(OffloadError, match=f"^lib: kernel {suspects} uses {use}.* on gfx90a needs HIP.*\nRemove"):
        _for_amd(tmp_path, f"KERNEL user(void **out) {{ {body} }}", opt)


@pytest.mark.parametrize("opt", ["-O0", "-O2"])
def test_accepts_code_that_lists_services_and_uses_none(tmp_path, opt):
    text = _for_amd(tmp_path, "KERNEL user(void (*unknown)()) { unknown(); }", opt)
    assert b"hidden_hostcall_buffer" in (tmp_path / "image.hsaco").read_bytes()
    assert '"user.kd"' in text


@pytest.mark.parametrize(
    ("source", "flags", "message"),
    [
        ("", ["-mcode-object-version=4"], "gfx90a is a version 4 code object"),
        ('KERNEL user() { printf("hello"); }', ["-mprintf-kind=buffered"], "uses printf"),
        ("__attribute__((managed)) int total;", [], "total is __managed__, which on gfx90a"),
        ("struct alignas(8192) Page { int x; }; KERNEL user(Page) {}", [], "user on gfx90a is aligned to 8192"),
    ],
)
def test_other_refusals(tmp_path, source, flags, message):
    with pytest.raises(OffloadError, match=message):
        _for_amd(tmp_path, source, *flags)


def test_refuses_a_hidden_argument_that_it_does_not_know(tmp_path):
    code = building.code_object(tmp_path, KERNELS, "gfx90a").replace(b"hidden_grid_dims", b"hidden_grid_next")
    with pytest.raises(OffloadError, match="kernel wide on gfx90a takes hidden_grid_next"):
        descriptor("lib", "lib", ["wide"], {}, None, Container("b", bundle_format.pack({"gfx90a": code})))


def test_refuses_a_compressed_bundle():
    with pytest.raises(OffloadError, match="compress = false"):
        descriptor("lib", "lib", [], {}, None, Container("b", bundle_format.pack({}, "speed")))


@pytest.mark.parametrize("arch", ["sm_80", "compute_80", "gfx90a"])
def test_refuses_parameters_that_differ_from_the_header(tmp_path, arch):
    with pytest.raises(OffloadError, match=rf"wide has parameters of \[4, 2048, 8\] bytes on {arch}, and of \[4, 8\]"):
        building.library(tmp_path, "lib", {"wide": [(0, 4), (8, 8)]}, [arch])


@pytest.mark.parametrize("kernels", [SECOND, {}], ids=["one kernel", "no kernel"])
@pytest.mark.parametrize("arch", ["sm_80", "gfx90a"])
def test_one_vendor_alone(tmp_path, arch, kernels):
    (unit,) = describe_file(building.library(tmp_path, "lib", kernels, [arch])).units
    assert [image.arch for image in unit.images] == [arch]


def test_images_are_embedded_once_and_their_paths_not_at_all(tmp_path, libraries):
    contents = [libraries["second"].with_suffix(suffix).read_bytes() for suffix in (".fatbin", ".bundle")]
    awkward = 'marker "\\ %s ??/ */ $x\n\t1é' + os.fsdecode(b"\xff7")
    (tmp_path / awkward).parent.mkdir(parents=True)
    objects = []
    for prefix in awkward, "plain":
        containers = [Container(f"{prefix}{number}", data) for number, data in enumerate(contents)]
        objects.append(building.compiled(tmp_path, "lib", SECOND, *containers).read_bytes())
    assert b"marker" not in objects[0] and b"plain0" not in objects[1]
    assert [objects[0].count(data) for data in contents] == [1, 1]
    assert describe_bytes(objects[0]).units == tuple(describe_bytes(data).units[0] for data in contents)
