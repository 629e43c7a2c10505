"""Manifests, budgets and compression."""

import io
import json
import re
import sys
from pathlib import Path

import msgpack
from elftools.elf.elffile import ELFFile

from offload.binary.read import describe_file
from offload.release.manifest import read_manifest
from tests.support.images import contents, section
from tests.support.programs import BUNDLER, CUOBJDUMP, ROOT, attempt, run, toolchain

HUNGRY = """
    struct Pair { char tag; double value; };
    __device__ int counters[5];
    __device__ __noinline__ float mix(const float *p) {
      float kept[64], sum = 0;
      #pragma unroll
      for (int i = 0; i < 64; i++) kept[i] = ((volatile float *)p)[i];
      for (int round = 0; round < counters[0]; round++)
        #pragma unroll
        for (int i = 0; i < 64; i++) sum += kept[i] * sum;
      return sum;
    }
    __global__ void hungry(char flag, Pair pair, float *p) {
      __shared__ float tile[100];
      tile[threadIdx.x] = mix(p);
      __syncthreads();
      *p = tile[flag] + pair.value;
    }
    __global__ void modest() {}
    int main() {}
"""


def test_the_figures_are_the_vendors_own(project, tmp_path):
    project.write({
        "offload.toml": f"""
            [defaults]
            archs = ["sm_80+PTX", "gfx90a"]
            [targets.app]
            kind = "program"
            sources = ["a.cu"]
            deps = ["lib"]
            cuda.max_registers = 32
            flags = ["-I{tmp_path}"]
            defines = {{ DATA = '"{tmp_path}/data"', SITE = "https://example.org/a" }}
            link_flags = ["-Wl,--undefined=used"]
            [targets.lib]
            kind = "static"
            sources = ["used.cu", "unused.cu"]
        """,
        "a.cu": HUNGRY,
        "used.cu": '__global__ void one() {}\nextern "C" void used() {}',
        "unused.cu": "__global__ void two() {}",
    })  # fmt: skip
    assert "ptxas info" not in project.scons("-j2").output
    for vendor in ("cuda", "hip"):
        text = project.product(vendor, "app.manifest.json").read_text()
        assert str(tmp_path) not in text and "https://example.org/a" in text
        manifest = read_manifest(text)
        assert (manifest.format_version, manifest.files) == (1, ("app",))
        assert manifest.tools["clang"] == toolchain().clang.version
        assert [unit.source for unit in manifest.units] == ["app: a.cu", "lib: used.cu"]
        in_product = describe_file(project.product(vendor, "app"))
        assert manifest.runtimes == in_product.runtimes
        digests = [[image.sha256 for unit in each.units for image in unit.images] for each in (manifest, in_product)]
        assert digests[0] == digests[1]

        image = manifest.units[0].images[0]
        kernel = next(each for each in image.kernels if each.demangled == "hungry(char, Pair, float*)")
        assert [(each.offset, each.size) for each in kernel.parameters] == [(0, 1), (8, 16), (24, 8)]
        assert {each.name: each.size for each in image.variables}["counters"] == 20
        ours = kernel.registers, kernel.stack_bytes, kernel.shared_bytes
        if vendor == "cuda":
            usage = run(CUOBJDUMP, "-res-usage", project.product(vendor, "app"))
            assert ours == tuple(map(int, re.search(r"hungry.*\n *REG:(\d+) STACK:(\d+) SHARED:(\d+)", usage).groups()))
            ptx = project.product(vendor, ".work/app/a.cu.sm_80.ptx")
            report = ptxas_report(ptx, tmp_path)
            assert kernel.spill_bytes == sum(map(int, re.findall(r"(\d+) bytes spill stores", report))) > 0
            assert [each.oldest_driver for each in manifest.units[0].images] == ["580", "575"]
        else:
            code = contents(project.product(vendor, ".work/app/a.cu.fatbin").read_bytes())
            note = next(ELFFile(io.BytesIO(next(iter(code.values())).data)).get_section_by_name(".note").iter_notes())
            theirs = next(
                each for each in msgpack.loads(note["n_desc"])["amdhsa.kernels"] if each[".name"] == kernel.name
            )
            assert ours == tuple(
                theirs[key] for key in (".vgpr_count", ".private_segment_fixed_size", ".group_segment_fixed_size")
            )


def ptxas_report(ptx, folder):
    return attempt(toolchain().cuda.ptxas.path, "-v", "-arch=sm_80", "-maxrregcount=32", ptx, cwd=folder).stderr


def test_limits_fail_the_build_and_recompile_nothing(project):
    def limited(limits):
        config = (
            '[targets.app]\nkind = "program"\narchs = "sm_80 gfx90a"\nsources = ["a.cu"]\ncuda.max_registers = 32\n'
        )
        return project.write({"offload.toml": f"{config}limits = {{ {limits} }}", "a.cu": HUNGRY})

    output = limited("spill_bytes = 0, registers = 31, stack_bytes = 8, image_bytes = 100").fails("-k", "-j2").output
    hungry = r"app: a.cu: hungry\(char, Pair, float\*\) has"
    for pattern in (
        rf"offload.toml: targets.app.limits.spill_bytes: {hungry} spill_bytes = \d+ on sm_80, over the limit of 0\.",
        rf"limits.registers: {hungry} registers = 32 on sm_80, over the limit of 31\.",
        rf"limits.registers: {hungry} registers = \d+ on gfx90a, over the limit of 31\.",
        rf"limits.stack_bytes: {hungry} stack_bytes = \d+ on sm_80, over the limit of 8\.",
        r"limits.image_bytes: app: a.cu: the image has image_bytes = \d+ on gfx90a, over the limit of 100\.",
    ):
        assert re.search(pattern, output), output
    assert "modest" not in output
    assert not project.product("cuda", "app").exists()
    assert limited("registers = 255").scons().stages == {"limits": 2, "link": 2}
    assert limited("registers = 254").scons().stages == {"limits": 2}


def test_compression_on_both_vendors(project):
    def build(compress):
        config = '[targets.app]\nkind = "program"\narchs = "sm_80 sm_86+PTX gfx90a gfx908"\nsources = ["a.cu"]\n'
        return project.write({"offload.toml": f"{config}compress = {compress}", "a.cu": HUNGRY}).scons("-j2")

    def images(vendor):
        return json.loads(project.product(vendor, "app.manifest.json").read_text())["units"][0]["images"]

    def code_digests():
        return [image["sha256"] for vendor in ("cuda", "hip") for image in images(vendor) if image["kind"] == "code"]

    def sizes():
        return [
            len(section(project.product(*each, "app"), name))
            for *each, name in (("cuda", ".nv_fatbin"), ("hip", ".hip_fatbin"))
        ]

    build("false")
    plain, digests = sizes(), code_digests()
    for compress, nvidia in (('"speed"', "lz4"), ('"size"', "zstd")):
        result = build(compress)
        assert not {"device", "host", "reflect", "assemble"} & set(result.stages)
        assert ("as it is compressed" in result.output) == (toolchain().hip.version < (6, 2))
        assert all(now < before * 0.7 for now, before in zip(sizes(), plain, strict=True))
        assert code_digests() == digests
        assert {image["compression"] for image in images("cuda")} == {nvidia}
        assert {image["oldest_driver"] for image in images("hip")} == {"6.2"}
        assert "hungry" in run(CUOBJDUMP, "-res-usage", project.product("cuda", "app"))
        assert "gfx908" in run(BUNDLER, "-type=o", "-list", f"-input={project.product('hip', '.work/app/a.cu.fatbin')}")


def test_the_published_schema_and_key_reference_are_current():
    offload = Path(sys.executable).with_name("offload")
    assert run(offload, "schema", "manifest") == (ROOT / "docs/manifest.schema.json").read_text()
    assert run(sys.executable, "-m", "offload.config.reference") == (ROOT / "docs/keys.md").read_text()
    schema = json.loads(run(offload, "schema"))
    assert all(
        "description" in key for table in (schema, *schema["$defs"].values()) for key in table["properties"].values()
    )
