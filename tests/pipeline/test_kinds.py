"""The kind `fatbin`, and the architectures that need special handling."""

import re

from offload.binary.read import describe_file
from tests.support.images import contents
from tests.support.programs import BUNDLER, CUOBJDUMP, run


def test_fatbin_formats(project):
    project.write({
        "offload.toml": """
            [defaults]
            archs = ["sm_80", "compute_90", "gfx90a:xnack+", "gfx90a:xnack-"]
            [targets]
            whole = { kind = "fatbin", sources = ["a.cu", "b.cu"] }
            text = { kind = "fatbin", sources = ["a.cu"], cuda.format = "ptx", hip.format = "hsaco" }
            named = { kind = "fatbin", sources = ["a.cu"], archs = "sm_80", format = "cubin", output = "mine.bin" }
        """,
        "a.cu": 'extern "C" __global__ void a() {}',
        "b.cu": 'extern "C" __global__ void b() {}',
    })  # fmt: skip
    assert "host" not in project.scons("-j2").stages

    def files(vendor):
        return {path.name for path in project.product(vendor, "").iterdir() if path.suffix not in ("", ".json")}

    assert files("cuda") == {"whole.fatbin", "text.sm_80.ptx", "text.sm_90.ptx", "mine.bin"}
    assert files("hip") == {"whole.fatbin", "text.gfx90a:xnack+.hsaco", "text.gfx90a:xnack-.hsaco"}
    for vendor in ("cuda", "hip"):
        images = contents(project.product(vendor, "whole.fatbin").read_bytes())
        assert [code.kernels for code in images.values()] == [{"a", "b"}] * 2
    listed = run(BUNDLER, "-type=o", "-list", f"-input={project.product('hip', 'whole.fatbin')}")
    assert sorted(re.findall(r"--(gfx.*)", listed)) == ["gfx90a:xnack+", "gfx90a:xnack-"]
    for sign in "+-":
        assert f"gfx90a:xnack{sign}".encode() in project.product("hip", f"text.gfx90a:xnack{sign}.hsaco").read_bytes()
    assert "sm_80" in run(CUOBJDUMP, "-sass", project.product("cuda", "mine.bin"))


def test_suffixes_and_new_architectures(project):
    archs = ["sm_88", "sm_90", "sm_90a", "sm_100f", "sm_110", "sm_120a"]
    project.write({
        "offload.toml": f"""
            [targets.k]
            kind = "fatbin"
            archs = {[arch + "+PTX" for arch in archs]}
            arch_list = true
            sources = ["k.cu"]
        """,
        "k.cu": """
            constexpr int list[] = {__CUDA_ARCH_LIST__};
            static_assert(sizeof list == 5 * sizeof(int) && list[0] == 880 && list[4] == 1200);
            __global__ void k() {
            #ifdef __CUDA_ARCH_SPECIFIC__
              asm volatile("// specific");
            #endif
            #ifdef __CUDA_ARCH_FAMILY_SPECIFIC__
              asm volatile("// family\\n setmaxnreg.dec.sync.aligned.u32 64;");
            #endif
            }
        """,
    })  # fmt: skip
    project.scons("-j2")
    listed = run(CUOBJDUMP, "-lelf", "-lptx", project.product("cuda", "k.fatbin"))
    assert listed.count(".cubin") == listed.count(".ptx") == len(archs)
    for arch in archs:
        ptx = project.product("cuda", f".work/k/k.cu.{arch}.ptx").read_text()
        assert f".target {arch}\n" in ptx
        assert ("// specific" in ptx, "// family" in ptx) == (arch[-1] == "a", arch[-1] in "af")


def test_unoptimised_amd_code_may_call_libraries(project):
    project.write({
        "offload.toml": 'targets.code = { kind = "fatbin", sources = ["code.cu"], archs = "gfx90a", opt = 0 }',
        "code.cu": """
            #include <array>
            extern "C" __global__ void k(int *p) { *p = __syncthreads_count(std::array<int, 2>{1, 2}[*p]); }
        """,
    }).scons()  # fmt: skip
    assert contents(project.product("hip", "code.fatbin").read_bytes())["gfx90a"].kernels == {"k"}


def test_dynamic_shared_memory_is_aligned_on_amd_and_ptx_names_are_ascii(project):
    output = project.write({
        "offload.toml": """
            [targets]
            code = { kind = "fatbin", sources = ["code.cu"], archs = "gfx90a" }
            named = { kind = "fatbin", sources = ["named.cu"], archs = "sm_80" }
        """,
        "code.cu": """
            __global__ void k(int *p) {
              __shared__ volatile char fixed[3];
              extern __shared__ char raw[];
              fixed[*p] = raw[*p];
            }
        """,
        "named.cu": "__device__ int größe;",
    }).fails("-k").output  # fmt: skip
    assert "named: named.cu: PTX can't spell the name größe." in output
    (unit,) = describe_file(project.product("hip", "code.fatbin")).units
    assert unit.images[0].kernels[0].shared_bytes == 16
