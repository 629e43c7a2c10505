"""Our reading of AMD's files, against the code objects' own notes and clang's bundler."""

import hashlib
import io
import struct
import zlib

import msgpack
import pytest
import zstandard
from elftools.elf.elffile import ELFFile

from offload.binary import bundle_format
from offload.binary.contents import Runtime
from offload.binary.read import describe_bytes, describe_file, describe_image
from offload.release.verdict import judge, parse_gpu
from tests.release.samples import PARAMETERS, VARIABLES
from tests.support.images import contents, section
from tests.support.programs import BUNDLER, run, toolchain


def note(data):
    (found,) = ELFFile(io.BytesIO(data)).get_section_by_name(".note").iter_notes()
    return msgpack.unpackb(found["n_descdata"])


def code_objects(amd):
    return {arch: (amd / f"{arch}.hsaco").read_bytes() for arch in ("gfx90a", "gfx1100")}


def digests(unit):
    return {image.arch: image.sha256 for image in unit.images}


def expected_digests(amd):
    return {arch: hashlib.sha256(data).hexdigest() for arch, data in code_objects(amd).items()}


def test_figures_match_the_notes(amd):
    (unit,) = describe_file(amd / "k.o").units
    held = contents(section(amd / "k.o", ".hip_fatbin"))
    pairs = [(image, held[image.arch].data) for image in unit.images]
    pairs += [(describe_image(data), data) for data in code_objects(amd).values()]
    assert sorted(image.arch for image, _ in pairs) == ["gfx11-generic", "gfx1100", "gfx90a", "gfx90a:xnack+"]
    keys = ".vgpr_count", ".sgpr_count", ".group_segment_fixed_size", ".private_segment_fixed_size"
    for image, data in pairs:
        notes = note(data)
        assert notes["amdhsa.target"].endswith(f"--{image.arch}")
        assert (image.size, image.sha256) == (len(data), hashlib.sha256(data).hexdigest())
        ours = {
            each.name: (each.registers, each.scalar_registers, each.shared_bytes, each.stack_bytes, each.spill_bytes)
            for each in image.kernels
        }
        assert ours == {
            each[".name"]: (*(each[key] for key in keys), 4 * each[".vgpr_spill_count"])
            for each in notes["amdhsa.kernels"]
        }
        assert all(map(any, zip(*ours.values(), strict=True)))
        assert {each.name: [(p.offset, p.size) for p in each.parameters] for each in image.kernels} == PARAMETERS
        assert {variable.name: variable.size for variable in image.variables} == VARIABLES


@pytest.mark.parametrize(
    ("name", "oldest"),
    [
        ("plain.bundle", {"gfx90a": "4.1", "gfx1100": "5.6"}),
        ("v2.bundle", {"gfx90a": "6.2", "gfx1100": "6.2"}),
        ("v3.bundle", {"gfx90a": "7.0", "gfx1100": "7.0"}),
    ],
)
def test_clangs_bundles(amd, name, oldest):
    (unit,) = describe_file(amd / name).units
    assert digests(unit) == expected_digests(amd)
    assert {image.arch: image.oldest_driver for image in unit.images} == oldest
    assert unit.stored_size == (amd / name).stat().st_size


@pytest.mark.parametrize(("method", "compress"), [(0, zlib.compress), (1, zstandard.compress)])
def test_version_1_bundles_are_read_and_never_promised(amd, method, compress, tmp_path):
    # clang 22 no longer writes this form, but it reads it.
    plain = (amd / "plain.bundle").read_bytes()
    old = struct.pack("<4sHHI8s", b"CCOB", 1, method, len(plain), hashlib.md5(plain).digest()) + compress(plain)
    (tmp_path / "v1").write_bytes(old)
    assert "gfx1100" in run(BUNDLER, "-type=o", "-list", f"-input={tmp_path / 'v1'}")
    units = describe_bytes(old + bytes(100) + old).units
    assert [(digests(unit), unit.stored_size) for unit in units] == [(expected_digests(amd), len(old))] * 2
    verdict = judge(units, parse_gpu("gfx90a"))
    assert verdict.answer == "no" and "compressed bundle version 1" in verdict.reason


def test_a_library_of_plain_and_compressed_bundles(amd):
    found = describe_file(amd / "lib.so")
    assert [sorted((image.arch, image.compression) for image in unit.images) for unit in found.units] == [
        [("gfx942", "zstd")],
        [("gfx11-generic", None), ("gfx90a:xnack+", None)],
    ]
    assert found.runtimes == (Runtime(vendor="hip", major=toolchain().hip.version[0], linkage="shared"),)


def test_an_object_that_awaits_its_device_link(amd):
    (unit,) = describe_file(amd / "rdc.o").units
    assert (unit.role, [(image.arch, image.kind) for image in unit.images]) == ("relocatable", [("gfx942", "ir")])


def test_an_offload_binary_in_an_object(amd, tmp_path):
    # What clang's new driver embeds. The tool that packs it is not among ours, so this follows LLVM's layout.
    image, strings = code_objects(amd)["gfx90a"], b"arch\0gfx90a\0\0\0\0\0"
    entry = struct.pack("<HHI4Q2Q", 1, 4, 0, 72, 1, 104, len(image), 88, 93)
    binary = struct.pack("<4sI3Q", b"\x10\xff\x10\xad", 1, 104 + len(image), 32, 40) + entry + strings + image
    (tmp_path / "packed").write_bytes(binary)
    (tmp_path / "a.s").write_text('.section .llvm.offloading,"e"\n.incbin "packed"\n')
    run("g++", "-c", "a.s", cwd=tmp_path)
    (unit,) = describe_file(tmp_path / "a.o").units
    assert (unit.role, digests(unit)) == ("relocatable", {"gfx90a": expected_digests(amd)["gfx90a"]})


@pytest.mark.parametrize("compress", [False, "speed", "size"])
def test_clangs_bundler_unpacks_what_we_pack(amd, compress, tmp_path):
    packed = bundle_format.pack(code_objects(amd), compress)
    (tmp_path / "ours").write_bytes(packed)
    for arch, data in code_objects(amd).items():
        argv = "-type=o", "-unbundle", f"-targets={bundle_format.entry_id(arch)}", "-input=ours", "-output=out"
        run(BUNDLER, *argv, cwd=tmp_path)
        assert (tmp_path / "out").read_bytes() == data
    assert digests(describe_bytes(packed).units[0]) == expected_digests(amd)


def test_our_compressed_header_is_the_one_that_rocm_6_2_reads(amd):
    plain, speed, size = (bundle_format.pack(code_objects(amd), level) for level in (False, "speed", "size"))
    assert len(size) < len(speed) < len(plain)
    header = struct.unpack_from("<4sHHII8s", size)
    assert header == (b"CCOB", 2, 1, len(size), len(plain), hashlib.md5(plain).digest()[:8])
    assert size[:8] == (amd / "v2.bundle").read_bytes()[:8]
