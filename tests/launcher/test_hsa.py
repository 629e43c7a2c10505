"""Packets, kernel arguments and pools."""

import struct

import pytest

from offload.kernels.launch_metadata import DYNAMIC_STACK_BYTES
from tests.launcher.scripts import AMD, Status, argument, launch

# The hidden arguments of code object versions 5 and 6, from the table in LLVM's AMDGPUUsage. They follow the explicit
# ones. Block counts, group sizes, remainders, global offsets, dimensions, six pointers to services, the dynamic LDS
# size, the private and the shared base, the queue.
HIDDEN = struct.Struct("<3I3H3H16x3QH6x6QI68xIIQ48x")
MIX_HIDDEN_AT = 56
SHAPE = (70000, 3, 5), (7, 4, 2), 96


def hidden_of(ran):
    return HIDDEN.unpack(bytes.fromhex(ran.kernargs)[MIX_HIDDEN_AT:])


def test_the_packet(machine):
    (ran,) = machine("open=0", launch("mix", *SHAPE), **AMD).events("ran")
    fields = ran.header & 0xFF, ran.header >> 8 & 1, ran.header >> 9 & 3, ran.header >> 11
    assert fields == (2, 1, 2, 2)  # a kernel dispatch, the barrier bit, and system scope to acquire and to release
    assert (ran.setup, ran.items, ran.block) == (3, [490000, 12, 10], [7, 4, 2])
    assert (ran.group, ran.private) == (1024 + 96, ran.fixed_private)


@pytest.mark.parametrize("gpu", ["gfx90a:xnack-", "gfx1151"], ids=["version 5", "version 6"])
def test_hidden_arguments_and_padding(machine, gpu):
    (ran,) = machine("open=0", launch("mix", *SHAPE), HSA_GPUS=gpu).events("ran")
    explicit = struct.pack("<1s7x32s8s2s6x", *(argument(0, i, size) for i, size in enumerate((1, 32, 8, 2))))
    hidden = HIDDEN.pack(70000, 3, 5, 7, 4, 2, *[0] * 6, 3, *[0] * 6, 96, 0, 0, 0)
    assert bytes.fromhex(ran.kernargs) == explicit + hidden


@pytest.mark.parametrize(("gpu", "bases"), [("gfx90a:xnack-", (0, 0)), ("gfx803", (0x20000, 0x10000))])
def test_unoptimised_code_gets_the_queue_and_no_services(machine, gpu, bases):
    (ran,) = machine("open=0", launch("mix", *SHAPE, library="other"), HSA_GPUS=gpu).events("ran")
    assert hidden_of(ran)[13:] == (*[0] * 6, 96, *bases, ran.queue)
    assert ran.private == ran.fixed_private > 0


def test_a_slot_keeps_nothing_of_its_last_launch(machine):
    ran = machine("open=0", *[launch("wide")] * 64, launch("mix"), **AMD).events("ran")
    assert ran[64].address == ran[0].address
    assert hidden_of(ran[64]) == (*[1] * 6, *[0] * 6, 3, *[0] * 10)


def test_kernargs_are_aligned(machine):
    ran = machine("open=0", *[launch("mix")] * 3, *[launch("wide"), launch("bare")] * 40, **AMD).events("ran")
    assert len(ran) == 83
    assert not any(each.address % (128 if each.kernel == "wide" else 16) for each in ran)


def test_recursion_gets_a_stack(machine):
    (ran,) = machine("open=0", launch("recurse"), **AMD).events("ran")
    assert ran.private == ran.fixed_private + DYNAMIC_STACK_BYTES


@pytest.mark.parametrize(
    ("last_good", "first_bad", "cause"),
    [
        *(
            (
                launch("bare", *((1, 1, size)[axis:] + (1, 1, size)[:axis] for size in (16843009, 255))),
                launch("bare", *((1, 1, size)[axis:] + (1, 1, size)[:axis] for size in (1 << 24, 256))),
                "below 2^32 in each dimension",
            )
            for axis in range(3)
        ),
        (launch("narrow", block=(64, 2, 1)), launch("narrow", block=(43, 1, 3)), "at most 128 threads"),
        (launch("mix", shared=64512), launch("mix", shared=64513), "own 1024 bytes, that is more shared memory"),
    ],
)
def test_limits(machine, last_good, first_bad, cause):
    ran = machine("open=0", last_good, first_bad, **AMD)
    assert ran.statuses == [Status.OK, Status.OK, Status.INVALID_ARGUMENT]
    assert cause in ran.results[2].message and len(ran.events("ran")) == 1


@pytest.mark.parametrize(("sizes", "size"), [("1,4", 4), ("64,131072", 128), ("256,1024", 256)])
def test_a_full_queue(threaded_machine, sizes, size):
    """Under ThreadSanitizer, which also proves that each packet is whole before its header is published."""
    ran = threaded_machine("open=0", *[launch("mix")] * 300, HSA_QUEUE_SIZES=sizes, **AMD).succeeded()
    assert [full.size for full in ran.events("full")] == [size] * (300 - size)
    assert [each.kernargs[:2] for each in ran.events("ran")] == [f"{number % 256:02x}" for number in range(300)]


def test_a_fault_ends_the_wait_for_a_slot(threaded_machine):
    ran = threaded_machine("open=0", launch("trap"), *[launch("bare")] * 64, **AMD)
    assert ran.statuses == [Status.OK] * 65 + [Status.DRIVER_ERROR]
    assert "an earlier launch failed: a hardware exception" in ran.results[-1].message


@pytest.mark.parametrize(
    ("cpus", "pool"),
    [
        ("fine,kernarg,coarse", "CPU 0 kernarg"),
        ("empty,kernarg", "CPU 0 kernarg"),
        ("fine,empty;fine,kernarg", "CPU 1 kernarg"),
        (";locked;empty;kernarg;kernarg", "CPU 3 kernarg"),
        ("read-only,coarse-kernarg,group,newer", "CPU 0 newer"),
        ("kernarg;empty", "CPU 0 kernarg"),
    ],
)
def test_the_kernarg_pool(machine, cpus, pool):
    ran = machine("open=0", launch("mix"), "copy=8", HSA_CPUS=cpus, **AMD).succeeded()
    assert ran.events("ran")[0].pool == pool


@pytest.mark.parametrize("cpus", ["", "fine,coarse", "empty;empty", "locked", "coarse-kernarg", "read-only"])
def test_no_kernarg_pool(machine, cpus):
    ran = machine("open=0", HSA_CPUS=cpus, HSA_GPU_POOLS="kernarg,coarse,group", **AMD)
    assert ran.statuses == [Status.DRIVER_ERROR] and not ran.events("allocate")
    assert "no usable pool for kernel arguments" in ran.results[0].message


def test_no_pool_for_device_memory(machine):
    (result,) = machine("open=0", HSA_GPU_POOLS="fine,group", **AMD).results
    assert "no usable pool for device memory" in result.message


def test_the_second_gpu_uses_its_own_memory_and_image(machine):
    ran = machine("open=1", "allocate=24", launch("mix"), HSA_GPUS="gfx1100,gfx90a:xnack-,gfx1100").succeeded()
    assert [each.pool for each in ran.events("allocate") if each.size == 24] == ["Red 1 coarse"]
    assert [(load.gpu, load.image) for load in ran.events("load")] == [("Red 1", "gfx90a")]
    assert len(ran.events("ran")) == 1
