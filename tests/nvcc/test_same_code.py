"""The machine code is that of plain nvcc."""

import io
import re

import pytest
from elftools.elf.elffile import ELFFile

from offload.vendors.cuda.install import install_cuda
from tests.nvcc.projects import EVERYTHING, config, one_program
from tests.support import contents, run, run_recorded
from tests.support.images import section
from tests.support.programs import NVCC
from tests.support.running import run_interpreted

LAMBDAS = 'nvcc_flags = ["--extended-lambda"]\n'
# The name of a source's module, with the lengths that go before it. nvcc's depends on the folder.
MODULE = re.compile(
    r"(?:\d+_(?:GLOBAL__N_|INTERNAL)|__nv_static_\d+_)_[0-9a-f]{8}_\d+_[a-z]+_cu_(?:[0-9a-f]{8}|counter)"
)


def code_of(fatbin):
    """The bytes of each function and of each bank of constants, by architecture."""
    found = {}
    for arch, image in contents(fatbin).items():
        for each in ELFFile(io.BytesIO(image.data)).iter_sections() if arch.startswith("sm_") else ():
            if each.name.startswith((".text.", ".nv.constant3")):
                found[arch, MODULE.sub("", each.name)] = each.data()
    return found


def targets(*archs):
    return [f"-gencode=arch={arch.replace('sm', 'compute')},code={arch}" for arch in archs]


@pytest.mark.parametrize(
    ("archs", "keys", "flags"),
    [
        (["sm_75", "sm_90a", "sm_100f", "sm_120"], "", ""),
        (["sm_80"], "fast_math = true\nftz = false\nmax_registers = 24", "--use_fast_math -ftz=false -maxrregcount=24"),
        (["sm_80"], 'precise_sqrt = false\nflags = ["-ffp-contract=off"]', "-prec-sqrt=false -fmad=false"),
        (["sm_80"], 'debug = "lines"\nptxas_flags = ["-O1"]\nstd = "gnu++20"', "-lineinfo -Xptxas=-O1 -std=c++20"),
        (["sm_80"], "debug = true\nopt = 0", "-G -g"),
    ],
    ids=["defaults", "fast math", "numerics", "lines", "debug"],
)
def test_each_cubins_code_is_plain_nvccs(project, archs, keys, flags):
    project.write({"offload.toml": one_program(LAMBDAS + keys, archs), "a.cu": EVERYTHING}).scons("-j2")
    run(NVCC, "-c", "a.cu", "-DNDEBUG", "--extended-lambda", *targets(*archs), *flags.split(), cwd=project.path)
    theirs = code_of(section(project.path / "a.o", ".nv_fatbin"))
    assert len(theirs) >= 6 * len(archs)
    assert code_of(section(project.product("cuda", "app"), ".nv_fatbin")) == theirs


def test_linked_code_is_plain_nvccs(project):
    project.write({
        "offload.toml": config('app = { kind = "program", rdc = true, sources = ["*.cu"] }', ["sm_80", "sm_90"]),
        "a.cu": "__device__ int scaled(int);\n__global__ void child(int *p) { *p = scaled(*p); }\n"
        "__global__ void parent(int *p) { child<<<1, 1>>>(p); }\nint main() { parent<<<1, 1>>>(0); }",
        "b.cu": "__device__ int scale = 3;\n__device__ int scaled(int x) { return x * scale++; }",
    }).scons("-j2")  # fmt: skip
    run(NVCC, "-rdc=true", "a.cu", "b.cu", *targets("sm_80", "sm_90"), "-Xnvlink=--ignore-host-info", cwd=project.path)
    theirs = code_of(section(project.path / "a.out", ".nv_fatbin"))
    assert {("sm_90", ".text._Z6parentPi"), ("sm_80", ".text._Z6scaledi")} <= theirs.keys()
    assert code_of(section(project.product("cuda", "app"), ".nv_fatbin")) == theirs

    # NVIDIA's device runtime is registered with it, as nvcc's link does.
    [ours] = run_recorded([project.product("cuda", "app")], "cuda").check().modules
    assert len(ours.prelinked) == 3 and "_Z5childPi" in ours.kernels and len(ours.kernels) > 2


@pytest.mark.parametrize("rdc", ["false", "true"])
@pytest.mark.parametrize("version", ["12.9", "13.0", "13.2"])
@pytest.mark.sweep_of("12.9-false", "13.0-false", "13.0-true", "13.2-false")
def test_each_toolkit_builds_a_program_that_works(project, version, rdc):
    install_cuda(version)
    text = f'toolchain.cuda = "{version}"\n' + one_program(f"{LAMBDAS}rdc = {rdc}")
    built = project.write({"offload.toml": text, "a.cu": EVERYTHING}).scons("-j2")
    assert "warning" not in built.output
    assert run_interpreted([project.product("cuda", "app")]).stdout == "ok\n"
