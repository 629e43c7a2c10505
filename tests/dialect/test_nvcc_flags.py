import tomllib

import pytest

from offload.config import load, schema
from offload.model import OffloadError

pytestmark = pytest.mark.quick


def target(**keys):
    return load.validate(schema.Target, keys, "offload.toml: ")


def refusal(**keys):
    with pytest.raises(OffloadError) as caught:
        target(**keys)
    return str(caught.value)


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (["-gencode", "arch=compute_80,code=sm_80"], {"archs": ["sm_80"]}),
        (["-gencode arch=compute_90a,code=sm_90a"], {"archs": ["sm_90a"]}),
        (["--generate-code=arch=compute_90,code=[compute_90,sm_90]"], {"archs": ["sm_90+PTX"]}),
        (
            ["-gencode=arch=compute_80,code=sm_80", "-gencode=arch=compute_90,code=compute_90"],
            {"archs": ["sm_80", "compute_90"]},
        ),
        (["-arch=sm_86"], {"archs": ["sm_86+PTX"]}),
        (["--gpu-architecture", "native"], {"archs": ["native"]}),
        (["-arch=compute_80", "-code=sm_80,sm_86"], {"archs": ["sm_80", "sm_86"]}),
        (["--use_fast_math"], {"fast_math": True}),
        (["-ftz=true", "--prec-sqrt", "false"], {"ftz": True, "precise_sqrt": False}),
        (["--fmad=false"], {"device_flags": ["-ffp-contract=off"]}),
        (["-rdc=true"], {"rdc": True}),
        (["-dc"], {"rdc": True}),
        (["-Xcompiler", "-Wall,-fopenmp", "-Xcompiler=-Wextra"], {"openmp": True, "host_flags": ["-Wall", "-Wextra"]}),
        (["--compiler-options", "'-Wall -march=native'"], {"host_flags": ["-Wall", "-march=native"]}),
        (["-Xptxas", "-v,-dlcm=ca", "--ptxas-options=-O2"], {"ptxas_flags": ["-v", "-dlcm=ca", "-O2"]}),
        (["-maxrregcount", "40"], {"max_registers": 40}),
        (["--maxrregcount=40", "-lineinfo"], {"max_registers": 40, "debug": "lines"}),
        (["-G"], {"debug": True, "opt": 0}),
        (["-cudart", "shared"], {"runtime": "shared"}),
        (["--std", "c++20"], {"std": "c++20"}),
        (["--default-stream", "per-thread"], {"defines": {"CUDA_API_PER_THREAD_DEFAULT_STREAM": 1}}),
        (["-Werror", "all-warnings"], {"flags": ["-Werror"]}),
        (["--ptx"], {"kind": "fatbin", "format": "ptx"}),
    ],
)
def test_a_flag_with_a_key_is_refused_with_valid_lines_to_write(flags, expected):
    cause, _, lines = refusal(flags=["-Wall", *flags, "--extended-lambda"]).partition("\nWrite this instead:\n")
    assert cause == f"offload.toml: flags: only nvcc takes {' '.join(flags)}, and this key is for every compiler."
    assert tomllib.loads(lines) == expected
    target(**expected)


@pytest.mark.parametrize("key", ["flags", "host_flags", "device_flags"])
def test_harmless_flags_are_dropped_with_their_values(key):
    harmless = ["--expt-relaxed-constexpr", "--threads", "4", "-Xcudafe", "--diag_suppress=177", "--fmad=true"]
    assert getattr(target(**{key: ["-Wall", *harmless, "--extended-lambda", "-g"]}), key) == ["-Wall", "-g"]


def test_clangs_own_flags_pass_as_typed():
    flags = ["-Xclang", "-G", "-std=c++20", "-Werror", "-Wall", "-Werror=reorder", "-D", "-t", "-march=native", ""]
    assert target(flags=flags).flags == flags


def test_a_flag_with_no_key_gets_a_sentence():
    assert refusal(flags=["-ccbin", "g++-12"]).endswith('Environment(CXX="g++-12")')


@pytest.mark.parametrize("flag", ["-arch", "-gencode", "-maxrregcount", "-Xcompiler", "-Xptxas"])
def test_a_flag_that_lost_its_value_is_still_refused(flag):
    assert f"only nvcc takes {flag}," in refusal(flags=[flag])
