"""The sweep on AMD, and what a run on the CPU can't show there: caches, and memory that is not the GPU's own."""

import re

import pytest

from tests.differential import functions
from tests.differential.programs import SOURCES, build, run_pair
from tests.differential.sweep.probes import probes
from tests.support import Project
from tests.support.programs import run, toolchain


def fatbin(*chips):
    return f'[targets.all]\nkind = "fatbin"\narchs = {list(chips)}\nsources = ["a.cu"]'


def test_we_have_every_function(tmp_path):
    """Each compiles, and has the toolkit's result type. Nothing calls them, since making their code takes minutes."""
    every = [probes(each, fast_math=False, amd=True)[0] for each in functions.generated(functions.NEWEST, amd=True)]
    assert len(every) > 1900
    lines = [
        *(f"#include <{header}>" for header in functions.AMD_HEADERS),
        '#include "sweep.h"',
        *(
            f"inline __device__ void f{at}(const Slot *in, Slot *out) {{ {each.body} }}"
            for at, each in enumerate(every)
        ),
    ]
    headers = {name: (SOURCES / name).read_text() for name in ("sweep.h", "report.h")}
    Project(tmp_path).write({"offload.toml": fatbin("gfx942"), "a.cu": "\n".join(lines), **headers}).scons()


@pytest.mark.parametrize(("chip", "fast_math"), [("gfx90a", False), ("gfx1100", True)])
@pytest.mark.sweep_of("gfx90a-False")
def test_results_are_nvccs(tmp_path, chip, fast_math):
    (pair,) = build([functions.on_amd(chip, fast_math)], tmp_path, archs=[chip]).values()
    assert run_pair(pair) == []


def test_functions_with_a_state_are_nvccs(tmp_path):
    (pair,) = build([functions.STATEFUL], tmp_path, archs=["gfx90a"]).values()
    assert run_pair(pair) == []


def test_what_is_for_nvidia_alone_is_refused(project):
    calls = {
        "__isConstant": "p",
        "__isGridConstant": "p",
        "__cvta_generic_to_shared": "p",
        "__barrier_sync": "1",
        "__barrier_sync_count": "1, 32",
        "__mbarrier_inval": "p",
        "__pipeline_commit": "",
        "__nv_aligned_device_malloc": "8, 64",
        "atomicExch": "p, *p",
    }
    body = "".join(f"{name}({arguments});\n" for name, arguments in calls.items())
    source = f"struct alignas(16) Wide {{ int words[4]; }};\n__global__ void k(Wide *p) {{\n{body}}}"
    output = project.write({"offload.toml": fatbin("gfx90a"), "a.cu": source}).fails().output
    assert [name for name in calls if not re.search(f"error: .*'{name}'", output)] == []


MEMORY = """
    #include <cuda_fp16.h>
    #define POLL(name, load) extern "C" __global__ void name(int *p) { p += threadIdx.x; while (!load) {} }
    POLL(ldcg, __ldcg(p)) POLL(ldcv, __ldcv(p)) POLL(is_volatile, *(volatile int *)p) POLL(cached, __ldca(p))
    #define TELL(name, store) extern "C" __global__ void name(int *p) { store(p, 1), store(p, 2); }
    TELL(stcg, __stcg) TELL(stwt, __stwt) TELL(stwb, __stwb)
    #define UPDATE(name, T, call) extern "C" __global__ void name(T *p, T x) { call(p + threadIdx.x, x); }
    UPDATE(add_float, float, atomicAdd) UPDATE(add_double, double, atomicAdd) UPDATE(add_half, __half2, atomicAdd)
    UPDATE(system_float, float, atomicAdd_system) UPDATE(system_double, double, atomicAdd_system)
    UPDATE(system_or, int, atomicOr_system)
"""
# By LLVM's AMDGPUUsage, the bits of a load that make it pass the caches that another block's store doesn't reach.
PAST_THE_CACHE = {"gfx90a": "glc", "gfx942": "sc1", "gfx1100": "glc"}


@pytest.fixture(scope="module")
def assembly(built_once):
    """Of each kernel in MEMORY, by chip and then by name."""

    def make(folder):
        project = Project(folder).write({"offload.toml": fatbin(*PAST_THE_CACHE), "a.cu": MEMORY})
        assert "warning" not in project.scons().output

    folder, found = built_once("amd-memory", make), {}
    for chip in PAST_THE_CACHE:
        (bitcode,) = folder.glob(f"build/**/*.{chip}.bc")
        flags = ("--no-default-config", "--target=amdgcn-amd-amdhsa", f"-mcpu={chip}", "-nogpulib", "-O3", "-S")
        text = run(toolchain().clang.path, *flags, bitcode, "-o", "-")
        found[chip] = dict(re.findall(r"^([a-z]\w*):(.*?)^\.Lfunc_end", text, re.DOTALL | re.MULTILINE))
    return found


@pytest.mark.parametrize("chip", PAST_THE_CACHE)
def test_a_poll_passes_the_cache(assembly, chip):
    def passes(kernel):
        (load,) = re.findall(r"(?:global|flat)_load_.*", assembly[chip][kernel])
        return PAST_THE_CACHE[chip] in load.split()

    assert [passes(kernel) for kernel in ("ldcg", "ldcv", "is_volatile", "cached")] == [True, True, True, False]


@pytest.mark.parametrize("chip", PAST_THE_CACHE)
def test_each_store_for_a_poll_is_made(assembly, chip):
    counts = [len(re.findall(r"(?:global|flat)_store_", assembly[chip][name])) for name in ("stcg", "stwt", "stwb")]
    assert counts == [2, 2, 1]


@pytest.mark.parametrize("chip", ["gfx90a", "gfx1100"])
def test_atomics_are_those_that_reach_the_hosts_memory(assembly, chip):
    """PCIe carries only sums of integers, exchanges and compare-and-swap."""
    found = {
        name: set(re.findall(r"(?:global|flat)_atomic_([a-z]+)", text))
        for name, text in assembly[chip].items()
        if name.startswith(("add_", "system_"))
    }
    assert len(found) == 6
    assert found == {name: {"cmpswap"} for name in found}
