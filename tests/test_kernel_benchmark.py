"""benchmarks.kernels counts what is there, and says what it leaves out."""

import shutil
import sys
from collections import Counter

import pytest

from benchmarks.kernels import comparing, names, occupancy, outputs, packing, report, selection, targets, their_builds
from benchmarks.kernels.comparing import Built
from benchmarks.kernels.model import Access, Comparison, Counts, Pair, Setting, Source
from tests.support.programs import ROOT, attempt, has_gpu

KNOWN = """
extern "C" __global__ void nothing() {}
namespace {
__global__ void widths(const float *__restrict__ in, volatile double *wide, volatile char *narrow) {
  __shared__ volatile short staged[64];
  staged[threadIdx.x] = in[threadIdx.x];
  narrow[threadIdx.x] = wide[threadIdx.x] + staged[threadIdx.x ^ 1];
}
}
static __global__ void stack(int *p) {
  volatile int held[16];
  held[p[0]] = 1;
  p[0] = held[p[1]];
}
__global__ void __launch_bounds__(1024, 2) spills(volatile float *p) {
  float held[140];
#pragma unroll
  for (int i = 0; i < 140; ++i) held[i] = p[i];
#pragma unroll
  for (int i = 0; i < 140; ++i) p[i] = held[i];
}
template <class F> __global__ void apply(F f, int *p) { *p = f(*p); }
#ifdef __clang__
__global__ void not_for_nvcc() {}
#endif
void launch() {
  widths<<<1, 1>>>(0, 0, 0), stack<<<1, 1>>>(0);
  apply<<<1, 1>>>([] __device__(int x) { return x + 1; }, (int *)0);
}
"""


def compare(sources, setting, work):
    built, refused = comparing.build(sources, setting, work, jobs=1)
    comparison = comparing.compare(built, setting, jobs=1)
    comparison.left_out.extend(refused)
    return built, comparison


@pytest.mark.parametrize("arch", ["sm_80", "gfx942"])
def test_counts_are_those_of_known_kernels(tmp_path, arch):
    (tmp_path / "known.cu").write_text(KNOWN)
    _, comparison = compare(selection.under(tmp_path), Setting(arch), tmp_path / "work")
    pairs = {pair.kernel: pair for pair in comparison.pairs}
    is_amd = arch == "gfx942"
    assert comparison.left_out == ([] if is_amd else ["known: not_for_nvcc is missing from the build by nvcc"])
    assert pairs.keys() - {"not_for_nvcc"} == {"nothing", "widths", "stack", "spills", "apply<launch()::lambda>"}
    for side in "ours", "theirs":
        counts = {name: getattr(pair, side) for name, pair in pairs.items()}
        # NVIDIA's sets the stack pointer, exits, and loops for ever.
        assert counts["nothing"].instructions == (1 if is_amd else 3)
        assert counts["stack"].stack >= 64 and not counts["stack"].spills and not counts["widths"].stack
        assert counts["spills"].spills > 0 and counts["spills"].registers == (128 if is_amd else 32)
        found = Counter((each.direction, each.width) for each in counts["widths"].accesses.elements())
        assert found == Counter([("load", 4), ("load", 8), ("store", 1), ("load", 2), ("store", 2)])
    if not is_amd:
        assert set(pairs["widths"].theirs.accesses) == {
            *(Access("global", "load", 4, True), Access("global", "load", 8), Access("global", "store", 1)),
            *(Access("shared", "load", 2), Access("shared", "store", 2)),
        }


def test_a_refused_source_is_listed_and_stops_nothing(tmp_path):
    (tmp_path / "a.cu").write_text("#ifdef __clang__\n#error not with clang\n#endif\n")
    (tmp_path / "b.cu").write_text("#error with neither\n")
    (tmp_path / "c.cu").write_text("__global__ void k(int *p) { *p = VALUE; }")
    done = attempt(sys.executable, "-m", "benchmarks.kernels", tmp_path, "--arch=sm_80", "-DVALUE=1", "-j1", cwd=ROOT)
    assert done.returncode == 0, done.stderr
    lines = done.stdout.splitlines()
    assert [line for line in lines if "a: offload refuses it" in line and "not with clang" in line]
    assert [line for line in lines if "b: nvcc refuses it" in line and "with neither" in line]
    assert "| Instructions | 1.000 | 1.00, `k` | None |" in lines


def test_nvccs_build_is_kept_until_a_header_changes(tmp_path):
    (tmp_path / "a.cu").write_text('#include "a b.h"\n__global__ void k(int *p) { *p = value; }')
    (source,) = selection.under(tmp_path)

    def build(value):
        (tmp_path / "a b.h").write_text(f"enum {{ value = {value} }};")
        return their_builds.build(source, Setting("sm_80"), tmp_path / "work").stat().st_mtime_ns

    assert build(1) == build(1) != build(2)


def run_pack(folder):
    shutil.copy(ROOT / "tools/run_examples.sh", folder / "run")
    return attempt("sh", folder / "run", "kernels")


@pytest.mark.sweep
def test_a_source_of_the_set_is_interpreted_and_packed(tmp_path):
    setting = Setting("sm_80")
    built, comparison = compare([each for each in selection.under() if each.name == "nvidia_ptx"], setting, tmp_path)
    assert (comparison.wrong, comparison.left_out) == ([], [])
    # It has no branch, so each of its 16 warps executes the same number.
    (pair,) = (pair for pair in comparison.pairs if pair.kernel == "dequantise_lop3")
    assert pair.ours.executed % 16 == pair.theirs.executed % 16 == 0 < pair.theirs.executed

    packing.pack(built, setting, tmp_path / "kernels")
    done = run_pack(tmp_path)
    assert done.returncode in ((0, 77) if has_gpu("cuda") else (77,)), done.stdout


@pytest.mark.parametrize(
    ("major", "value", "status", "expected"),
    [
        (8, "1.001e+00", 0, " 1.21       12.1        10.0  k (misses 1.15)\n1.210 is the geometric mean (misses 1.03)"),
        (8, "1.1e+00", 1, "k: 1 of 1 values differ"),
        (9, "1e+00", 77, "skip  kernels/sm_80: no GPU that it was built for"),
    ],
)
def test_the_packs_runner_compares_times_and_results(tmp_path, major, value, status, expected):
    for name, result, time in ("theirs", "1e+00", 10), ("ours", value, 12.1):
        lines = f"gpu\tA GPU\t{major}\nvalues\tk\t {result}\ntime\tk\t{time}"
        (tmp_path / name).write_text(f"#!/bin/sh\necho '{lines}'\n")
    built = Built(Source("a", tmp_path / "a.cu"), tmp_path / "ours", tmp_path / "theirs")
    packing.pack([built], Setting("sm_80"), tmp_path / "kernels")
    done = run_pack(tmp_path)
    assert done.returncode == status and expected in done.stdout, done.stdout


@pytest.mark.quick
def test_whole_numbers_must_be_equal():
    assert outputs.differences("values\tk\t 1000 7", "values\tk\t 1000 7") == []
    assert outputs.differences("values\tk\t 1000 7", "values\tk\t 1000 8")
    assert outputs.differences("values\tk\t 1e+00", "values\tk\t nan")
    assert outputs.differences("", "")


@pytest.mark.quick
def test_occupancy_is_that_of_nvidias_calculator():
    assert [occupancy.warps(each, "sm_80") for each in (32, 33, 64, 65, 128, 168, 255)] == [64, 48, 32, 28, 16, 12, 8]
    assert occupancy.warps(40, "sm_120") == occupancy.warps(16, "sm_120") == 48
    steps = [occupancy.steps_lower(*each, "sm_80") for each in ((32, 8), (33, 32), (41, 32), (128, 97), (32, 41))]
    assert steps == [0, 1, 2, 0, -2]


@pytest.mark.quick
def test_overloads_keep_their_parameters():
    assert list(names.readable(["_Z1fPf", "_Z1fPi", "_ZL1gv"]).values()) == ["f(float*)", "f(int*)", "g"]


def loads(*widths):
    return Counts(10, Counter(Access("global", "load", each) for each in widths))


@pytest.mark.quick
@pytest.mark.parametrize(
    ("ours", "theirs", "is_narrower"),
    [
        ((8, 8), (16,), True),
        ((8, 8), (16, 16, 16, 16), True),
        ((16, 4, 4, 4, 4, 4), (16, 16, 4), True),
        ((16, 4), (16, 16, 16, 16, 4), False),  # unrolled less
        ((16,), (4, 4, 4, 4), False),
    ],
)
def test_narrower_accesses(ours, theirs, is_narrower):
    assert targets.is_narrower(Pair("a", "k", loads(*ours), loads(*theirs)), "global") == is_narrower


@pytest.mark.quick
def test_the_table_names_what_misses():
    theirs = Counts(100, registers=32, executed=100)
    pairs = [
        Pair("a", "long", Counts(200, registers=32, executed=100), theirs),
        Pair("a", "unrolled", Counts(400, registers=32, executed=25), theirs),
        Pair("a", "heavy", Counts(100, registers=48, stack=8, executed=100), theirs),
    ]
    assert list(report.table(Comparison(Setting("sm_80"), pairs, [], [])))[3:] == [
        "| Instructions | 2.000 (misses 1.0) | 4.00, `unrolled` | `long` |",
        "| PTX instructions executed | 0.630 | 1.00, `long` |  |",
        "| Registers | 1.145 (misses 1.03) | occupancy steps lost: 2, `heavy` | `heavy` |",
        "| Stack and spills |  |  | `heavy` |",
        "| Global accesses |  |  | None |",
    ]
