"""Each key means what it does with clang, or is refused by name."""

import pytest

from tests.nvcc.projects import config, one_program
from tests.plan.planning import program, refusal
from tests.support import run
from tests.support.running import run_interpreted


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (one_program("reflect = { A = 1 }"), "defaults.reflect: only clang answers __nvvm_reflect"),
        (one_program('managed = ["heap"]'), "defaults.managed: only clang can move memory"),
        (one_program('device_flags = ["-mllvm", "-x"]'), "defaults.device_flags: -mllvm is for clang"),
        (one_program('flags = ["-ffast-math"]'), "defaults.flags: nvcc would apply -ffast-math to host code alone"),
        (one_program('std = "c++2d"'), "defaults.std: "),
        (one_program('nvcc_flags = ["--no-such-flag"]'), "Unknown option '--no-such-flag'"),
        (one_program('nvcc_flags = ["--optix-ir"]'), "defaults.nvcc_flags: "),
        (one_program('hip.compiler = "nvcc"', '["gfx90a"]'), "defaults.hip.compiler: nvcc does not build for AMD"),
        (config('k = { kind = "fatbin", sources = ["a.ll"] }'), "targets.k.sources[0]: nvcc can't read LLVM IR"),
        (config('k = { kind = "fatbin", sources = ["a.cu", "b.cu"] }'), "defaults.compiler: nvcc can't link PTX"),
        (
            config(
                'app = { kind = "program", rdc = true, sources = ["a.cu", { files = ["b.cu"], compiler = "clang" }] }'
            ),
            "compiler must be the same in all device code that is linked together:\n  app (b.cu) has clang, from ",
        ),
        (
            config("""
                lib = { kind = "static", rdc = true, sources = ["b.cu"], archs = ["sm_80"] }
                app = { kind = "program", rdc = true, sources = ["a.cu"], deps = ["lib"] }
            """),
            "Add sm_80+PTX to the archs of lib.",
        ),
    ],
    ids=lambda value: value[-30:] if "[defaults]" not in value else "",
)
def test_what_nvcc_cannot_honour_is_refused(project, text, expected):
    assert expected in project.write({"offload.toml": text, "a.cu": "", "b.cu": "", "a.ll": ""}).fails("-n").output


@pytest.mark.quick
@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ('"-gencode", "arch=compute_90,code=sm_90"', 'archs = ["sm_90"]'),
        ('"-rdc=true"', "rdc = true"),
        ('"-lcublas"', "use libs"),
        ('"-ccbin", "g++-12"', 'Environment(CXX="g++-12")'),
        ('"-dlto"', "nvcc does not"),
        ('"--options-file", "flags.txt"', "Write that file's flags here"),
        ('"-src-in-ptx"', "out of date"),
        ('"-o", "a.o"', "offload chooses"),
    ],
)
def test_nvcc_flags_hold_nothing_that_would_be_lost(flags, expected):
    message = refusal(program(f"nvcc_flags = [{flags}]"))
    assert "targets.app.nvcc_flags: offload can't pass " in message and expected in message


def test_text_stays_text_and_each_flag_reaches_its_side(project):
    keys = r"""
        defines = { TEXT = '"a, b $HOME `id` \\ \" é"' }
        includes = ["my headers, $x"]
        precompile = ["first.h"]
        flags = ["-DBOTH=1", "-include", "second.h", "--extended-lambda", "--threads", "4"]
        host_flags = ["-DSIDE=10", "-Wall"]
        device_flags = ["-D", "SIDE=20"]
        nvcc_flags = ["-lineinfo", "-DTYPED=100", "-Xcompiler", "-DONE=1000,-DTWO=2000", "-std=c++20", "-t0"]
        openmp = true
    """
    project.write({
        "offload.toml": config('app = { kind = "program", sources = ["-a b,$(c).cu"] }', defaults=keys),
        "first.h": "#include <cstdio>",
        "my headers, $x/second.h": "__managed__ int sum;\nconsteval int twenty() { return 0; }",
        "-a b,$(c).cu": """
            #define SUM (BOTH + SIDE + TYPED + ONE + TWO)
            template <class F> __global__ void k(F f) { sum = f(); }
            int main() {
              k<<<1, 1>>>([] __device__() { return SUM; });
              cudaDeviceSynchronize();
              std::printf("%s %d %d %d", TEXT, SUM, sum, _OPENMP > 0);
            }
        """,
    }).scons("-j2")  # fmt: skip
    assert run_interpreted([project.product("cuda", "app")]).stdout == 'a, b $HOME `id` \\ " é 3111 3121 1'


def test_the_option_chooses_the_compiler(project):
    source = '#include <cstdio>\nint main() {\n#ifdef __NVCC__\nstd::puts("nvcc");\n#endif\n}'
    project.write({"offload.toml": program('nvcc_flags = ["-lineinfo"]'), "a.cu": source})
    for option, expected in ("--offload-compiler=nvcc", "nvcc\n"), ("--offload-compiler=clang", ""):
        project.scons("-j2", option)
        assert run(project.product("cuda", "app")) == expected
    assert "--offload-compiler: " in project.fails("--offload-compiler=gcc").output


def test_the_per_thread_default_stream_reaches_launches(project):
    source = "__global__ void k() {}\nint main() { k<<<1, 1>>>(); }"
    keys = "defines.CUDA_API_PER_THREAD_DEFAULT_STREAM = 1"
    project.write({"offload.toml": one_program(keys), "a.cu": source}).scons("-j2")
    launches = [name for name in run("nm", "-uj", project.product("cuda", "app")).split() if "LaunchKernel" in name]
    assert launches and all("_ptsz" in name for name in launches)


@pytest.mark.parametrize("keys", ['flags = ["-std=c++20"]', 'std = "gnu++2a"', 'nvcc_flags = ["--std", "c++20"]'])
def test_every_tool_gets_one_standard(project, keys):
    source = "#include <string>\nstatic_assert(__cplusplus == 202002);\nint main() {}"
    assert "warning" not in project.write({"offload.toml": one_program(keys), "a.cu": source}).scons("-j2").output


def test_the_host_compiler_may_have_a_launcher_and_options(project):
    script = 'import offload\nEnvironment(tools=["default", offload.generate], CXX="env g++ --sysroot /").Offload()'
    project.write({"SConstruct": script, "offload.toml": one_program(), "a.cu": "int main() {}"}).scons("-j2")
    assert run(project.product("cuda", "app")) == ""


def test_a_launcher_has_the_types_that_nvcc_flags_choose(project):
    target = 'k = { kind = "kernels", sources = ["k.cu"], nvcc_flags = ["-Xcompiler=-DREAL=float"] }'
    source = '#ifndef REAL\n#define REAL int\n#endif\nextern "C" __global__ void fill(REAL value) {}'
    project.write({"offload.toml": config(target), "k.cu": source}).scons("-j2")
    assert "float value" in project.product("portable", "k.h").read_text()
