"""Bad input gets an OffloadError and nothing else, in bounded memory."""

import contextlib
import random
import re
import struct
import tracemalloc
import zlib

import lz4.block
import pytest
import zstandard
from pydantic import TypeAdapter

from offload.binary.contents import Contents, as_json
from offload.binary.read import describe_bytes, describe_image, opened
from offload.binary.window import MIB
from offload.model import OffloadError
from offload.release import table
from offload.release.verdict import judge, parse_gpu

CONTENTS = TypeAdapter(Contents)

SEEDS = {
    "nvidia": ("sm_80.cubin", "sm_100f.cubin", "k.ptx", "speed.fatbin", "size.fatbin", "lib.a", "linked-by-mold"),
    "amd": ("gfx90a.hsaco", "plain.bundle", "v2.bundle", "v3.bundle", "lib.so", "rdc.o"),
}
FILES = [(vendor, name) for vendor, names in SEEDS.items() for name in names]
ROUNDS = 120
PTX = b".version 8.0\n.target sm_80\n"
_EXTREMES = (0, 1, 2, 0x7F, 0xFF, 0xFFFF, 2**31, 2**32 - 1, 2**63, 2**64 - 1)
_LANDMARKS = (b"\x7fELF", b"\x50\xed\x55\xba", b"CCOB", b"__CLANG", b"`\n", b"amdhsa.", b"\x04\x17\x0c", b".entry")


@pytest.fixture(params=FILES, ids=lambda pair: pair[1])
def sample(request):
    vendor, name = request.param
    return (request.getfixturevalue(vendor) / name).read_bytes()


@contextlib.contextmanager
def within(limit):
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < limit
    finally:
        tracemalloc.stop()


def mutants(data, rounds):
    """Most changes land in headers and tables, where a parser takes its decisions."""
    chance = random.Random(5)
    places = [0, max(len(data) - 2048, 0), *(at for at in map(data.find, _LANDMARKS) if at >= 0)]
    for _ in range(rounds):
        mutant = bytearray(data)
        for _ in range(chance.randint(1, 4)):
            near = chance.choice(places) + chance.randrange(chance.choice((64, 256, 2048)))
            at = (near if chance.random() < 0.8 else chance.randrange(len(data))) % len(data)
            width = chance.choice((1, 1, 2, 4, 8))
            at -= at % width
            value = chance.choice(_EXTREMES) if chance.random() < 0.6 else chance.getrandbits(64)
            mutant[at : at + width] = value.to_bytes(8, "little")[:width]
        yield bytes(mutant)


def fuzz(data, rounds=ROUNDS):
    refusals = 0
    for number, mutant in enumerate(mutants(data, rounds)):
        try:
            found = describe_bytes(mutant, "x", details=number % 4 > 0)
        except OffloadError as error:
            assert str(error).startswith("x") and str(error).count("\n") == 1
            refusals += 1
            continue
        # What is accepted must be fit for all that follows.
        summary = table.Summary()
        lines = [line for unit in found.units for line in table.unit_lines(0, summary.add(unit))]
        lines += summary.lines("x", found.runtimes)
        for gpu in ("sm_90", "gfx90a"):
            lines += table.verdict_lines(judge(found.units, parse_gpu(gpu), None, found.runtimes))
        assert all(line.lstrip("\n").isprintable() for line in lines)
        assert CONTENTS.validate_json(as_json(found)) == found
    assert refusals


def test_fuzzing(sample):
    fuzz(sample)


@pytest.mark.parametrize(("method", "compress"), [(0, zlib.compress), (1, zstandard.compress)])
def test_fuzzing_version_1_bundles(amd, method, compress):
    plain = (amd / "plain.bundle").read_bytes()
    fuzz(struct.pack("<4sHHI8x", b"CCOB", 1, method, len(plain)) + compress(plain))


def test_a_file_cut_short(sample):
    if b".entry" in sample[:4096] and sample.startswith(b"//"):  # PTX between two declarations is whole
        declarations = re.finditer(rb"(?m)^(?:\.\w+ )*\.(?:global|const|func|entry) [^;]*[;{]", sample)
        ends = [end for each in declarations for end in range(each.start() + 1, each.end(), 3)]
        ends.append(sample.rindex(b"}"))
        assert len(ends) > 100
    else:
        ends = [*random.Random(5).sample(range(9, len(sample) - 1), 40), len(sample) - 270, len(sample) - 8]
    for end in ends:
        with pytest.raises(OffloadError):
            describe_bytes(sample[:end])


def test_an_archive_cut_between_members(nvidia):
    data = (nvidia / "lib.a").read_bytes()
    with pytest.raises(OffloadError, match="beyond its end"):
        describe_bytes(data[: data.index(b"main.o/")])


def fatbin(payload, kind=2, flags=0, size=0):
    entry = struct.pack("<HHIQI4xHHI8xQ8xQ", kind, 257, 64, len(payload), len(payload), 0, 8, 80, flags, size)
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, 64 + len(payload)) + entry + payload


def lz4_fatbin(data, size):
    return fatbin(lz4.block.compress(data, store_size=False), flags=0x2000, size=size)


def compressed_bundle(payload, size):
    return struct.pack("<4sHHQQ8x", b"CCOB", 3, 1, 32 + len(payload), size) + payload


def zeros(size):
    stream = zstandard.ZstdCompressor(1).compressobj()
    return b"".join(stream.compress(bytes(MIB)) for _ in range(size // MIB)) + stream.flush()


_BUNDLE = b"__CLANG_OFFLOAD_BUNDLE__"
_ID = b"hipv4-amdgcn-amd-amdhsa--gfx90a"
ABSURD = {
    "empty": (lambda: b"", "it is empty"),
    "foreign": (lambda: b"MZ" + bytes(4096), "no kind of file"),
    "thin archive": (lambda: b"!<thin>\n", "thin archive"),
    "32-bit": (lambda: b"\x7fELF\x01\x01" + bytes(100), "not a 64-bit"),
    "huge fatbin": (lambda: struct.pack("<IHHQ", 0xBA55ED50, 1, 16, 2**60), "claims"),
    "endless entries": (lambda: _BUNDLE + struct.pack("<Q", 2**60), "over the limit"),
    "overlapping entries": (
        lambda: _BUNDLE + struct.pack("<Q", 9) + (struct.pack("<3Q", 0, 400, len(_ID)) + _ID) * 9,
        "overlap",
    ),
    "declared bomb": (lambda: compressed_bundle(zeros(MIB), 2**40), "over the limit"),
    "hidden bomb": (lambda: compressed_bundle(zeros(512 * MIB), 4096), "does not unpack to"),
    "bomb within the limit": (lambda: compressed_bundle(zeros(64 * MIB), 64 * MIB), "header is corrupt"),
    "cubin bomb": (lambda: fatbin(zeros(MIB), flags=0x8000, size=2**40), "over the limit"),
    "PTX bomb": (lambda: fatbin(zeros(MIB), kind=1, flags=0x8000, size=2**40), "over the limit"),
    "LZ4 bomb": (lambda: fatbin(bytes(64), flags=0x2000, size=200 * MIB), "over the limit"),
    "corrupt LZ4": (lambda: fatbin(b"\xff" * 64, flags=0x2000, size=4096), "lz4 data is corrupt"),
    "LZ4 that holds more": (lambda: lz4_fatbin(bytes(MIB), 4096), "more than the 4,096 bytes"),
    "LZ4 that declares nothing": (lambda: lz4_fatbin(bytes(MIB), 0), "more than the 0 bytes"),
    "LZ4 that holds less": (lambda: lz4_fatbin(bytes(1024), 2048), "does not unpack to"),
}


@pytest.mark.quick
@pytest.mark.parametrize("details", [False, True])
@pytest.mark.parametrize("name", ABSURD)
def test_absurd_files(name, details):
    make, cause = ABSURD[name]
    data = make()
    with within(24 * MIB), pytest.raises(OffloadError, match=cause):
        describe_bytes(data, details=details)


def doubling_name(times):
    """f(A<int, int>, A<that, that>, ...)"""
    digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
    references = [*digits, *(f"1{digit}" for digit in digits)][:times]
    return ("_Z1f1AIiiE" + "".join(f"S_IS{each}_S{each}_E" for each in references)).encode()


@pytest.mark.quick
def test_a_name_that_explodes_when_demangled():
    (kernel,) = describe_image(PTX + b".entry %s() {}" % doubling_name(4)).kernels
    assert kernel.demangled.count("int") == 62
    with pytest.raises(OffloadError, match="without bound"):
        describe_image(PTX + b".entry %s() {}" % doubling_name(60))


def test_memory_does_not_grow_with_the_file(nvidia, tmp_path):
    one = (nvidia / "False.fatbin").read_bytes()
    copies = 8 * MIB // len(one)
    (tmp_path / "many").write_bytes(one * copies)
    with opened(tmp_path / "many") as binary:
        next(binary.units(details=True))  # builds the models
        with within(MIB):
            assert sum(1 for _ in binary.units(details=True)) == copies
