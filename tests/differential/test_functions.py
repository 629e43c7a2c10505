"""Every device function that the toolkit declares, against nvcc."""

import re

import pytest

from tests.differential import functions
from tests.differential.programs import SOURCES, Program, build, run_pair
from tests.differential.sweep import coverage, declared, hardware, telling
from tests.differential.sweep.coverage import Way, way
from tests.differential.sweep.probes import probes
from tests.support import Project

GROUPS = ("intrinsics", "math", "memory", "fp16", "bf16", "narrow", "complex", "stateful")


def test_the_list_holds_each_form_of_declaration():
    found = {str(function) for function in declared.functions(functions.NEWEST)}
    assert len(found) > 2800
    assert found >= {
        *("sinf(float)", "std::sin(float)", "max(unsigned long, long)", "__ldcg(const float4 *)", "__syncthreads()"),
        *("__half::operator unsigned char()", "__half2::__half2(const __half2_raw &)", "operator++(__half &, int)"),
        *("atomicExch(_T *, _T)", "tex1Dfetch(cudaTextureObject_t, int)", "__fadd2_rn(float2, float2)"),
    }


def test_each_function_is_tried_or_has_a_reason():
    every = declared.functions(functions.NEWEST)
    for each, file in ((Way.STATEFUL, "stateful.cu"), (Way.UNRUNNABLE, "unrunnable.cu")):
        called = set(re.findall(r"([\w\[\]]+)\(", (SOURCES / file).read_text().replace("operator ", "operator")))
        assert {function.name for function in every if way(function) is each} - called == set()
    for pattern, reason in coverage.LEFT_OUT.items():
        assert any(re.match(pattern, f"{function.header}: {function}") for function in every), reason


def test_we_have_every_function(tmp_path):
    """Each compiles, has the toolkit's result type, and links. The run below covers only a part of them."""
    kernels = [probes(function, fast_math=False)[0] for function in functions.generated(functions.NEWEST)]
    headers = [header for header in declared.HEADERS if "fp128" not in header]
    arch = functions.NEWEST.replace("sm_", "compute_")
    files = {
        "offload.toml": f'[targets.all]\nkind = "fatbin"\narchs = ["{arch}"]\nsources = ["a.cu"]',
        "a.cu": functions.source(kernels, headers),
        **{name: (SOURCES / name).read_text() for name in ("sweep.h", "report.h")},
    }
    Project(tmp_path).write(files).scons()
    assert next(tmp_path.glob("build/**/*.ptx")).read_text().count(".entry") == len(kernels)


@pytest.mark.parametrize("group", GROUPS)
@pytest.mark.sweep_of("narrow", "bf16")
def test_results_are_nvccs(tmp_path, group):
    chosen = [program for program in functions.programs() if program.name.split("-")[1] == group]
    assert chosen
    pairs = build(chosen, tmp_path).values()
    assert [difference for pair in pairs for difference in (*run_pair(pair), *telling.differences(pair))] == []


@pytest.mark.parametrize("arch", ["sm_80", "sm_90"])
def test_packed_integers_are_nvccs(tmp_path, arch):
    """They are all ours, and halves take other paths before sm_90."""
    chosen = [function for function in functions.generated(functions.DEFAULT) if function.name.startswith("__v")]
    source = functions.source([probes(each, fast_math=False)[0] for each in chosen], [])
    (pair,) = build([Program("packed", {"main.cu": source}, arch)], tmp_path).values()
    assert run_pair(pair) == []


@pytest.mark.sweep
def test_what_the_interpreter_cannot_run_has_nvccs_instructions(tmp_path):
    (pair,) = build([hardware.program()], tmp_path).values()
    assert telling.differences(pair) == []
    found = telling.instructions(pair.nvcc)
    (plain,) = [label for index, label in enumerate(hardware.kernels()) if not found[f"k{index}"]]
    assert "fill_fragment" in plain


def test_a_wrong_function_is_caught(tmp_path):
    chosen = [
        each for each in functions.generated("sm_90") if str(each) in ("__fadd_rd(float, float)", "__ldcg(const int *)")
    ]
    faults = "#ifdef __clang__\n#define __fadd_rd __fadd_rz\n#define __ldcg __ldca\n#endif\n"
    source = faults + functions.source([probes(each, fast_math=False)[0] for each in chosen], [])
    (pair,) = build([Program("wrong", {"main.cu": source})], tmp_path).values()
    (value,), (instruction,) = run_pair(pair), telling.differences(pair)
    assert "__fadd_rd(float, float): result" in value
    assert "ld.global.ca" in instruction
