"""The examples, built once in a copy of the repository's own build files."""

import json
import lzma
import re
import shutil
import sys
import tarfile
from collections import Counter

import pytest

from offload.binary.read import describe_bytes
from tests.support import ROOT, Project, contents, run, run_recorded
from tests.support.images import section
from tests.support.programs import CLANGD, VENDORS, attempt, has_gpu, needs_gpu
from tests.support.running import WAVEFRONTS, run_interpreted, run_on_lanes
from tests.support.steps import Elsewhere, list_steps
from tests.support.tracing import unnoticed

ARCHS = {"cuda": {"sm_80", "sm_90", "compute_90"}, "hip": {"gfx90a", "gfx1100"}}
# Each example's launches: the kernel, the blocks, the threads in a block, and the bytes of shared memory.
LAUNCHES = {
    "saxpy": [("saxpy(float, Vector const*, Vector*)", 4, 256, 0)],
    "variables": [("add_weights()", 2, 4, 0)],
    "managed_variables": [("accumulate(int*)", 1, 4, 0)],
    "ported": [("add(int const*, int const*, int*)", 1, 5, 0)],
    "reflect": [("answer(Answers*)", 1, 32, 0)],
    "numerics": [("compute(Operands const*, Results*)", 4, 256, 0)],
    "numerics_fast": [("compute(Operands const*, Results*)", 4, 256, 0)],
    "startup": [("identify(int*)", 1, 1, 0), ("identify(int*)", 2, 1, 0), ("identify(int*)", 2, 1, 0)],
    "diamond": [("visit_all()", 1, 10, 0), ("visit_all()", 1, 20, 0), ("use_both(Results*)", 1, 2, 0)],
    "shared_library": [("add_up(int, int*)", 8, 128, 512)],
    "gpu_squares": [("square(long*, int)", 2, 64, 0)],
}
RECORDABLE = [(vendor, name) for vendor in VENDORS for name in LAUNCHES]
EVERY = [*RECORDABLE, ("cuda", "saxpy_static"), ("portable", "anywhere"), ("portable", "launch_cost")]
INTERPRETABLE = [(vendor, name) for vendor, name in EVERY if vendor != "hip" and name != "saxpy_static"]
FOR_AMD = [*(("hip", name) for name in LAUNCHES), ("portable", "anywhere")]


def has_gpu_for(vendor, name):
    return any(map(has_gpu, VENDORS)) if name == "anywhere" else has_gpu("cuda" if vendor == "portable" else vendor)


class Examples(Project):
    def command(self, vendor, name):
        if name != "gpu_squares":
            return [self.product(vendor, name)], {}
        return [sys.executable, self.path / "examples/python/check.py"], {"PYTHONPATH": self.product(vendor, "")}

    def start(self, vendor, name):
        argv, env = self.command(vendor, name)
        return attempt(*argv, env={**env, "LD_LIBRARY_PATH": None})

    def record(self, vendor, name):
        argv, env = self.command(vendor, name)
        return run_recorded(argv, vendor, env=env)

    def ptx(self, name):
        return contents(section(self.product("cuda", name), ".nv_fatbin"))["compute_90"].data.decode()


@pytest.fixture(scope="module")
def examples(built_once):
    def build(folder):
        for name in ("examples", "site_scons", "tools"):
            shutil.copytree(ROOT / name, folder / name, dirs_exist_ok=True)
        shutil.copy(ROOT / "SConstruct", folder)
        (folder / "log").write_text(Project(folder).scons("-j2").output)
        run(sys.executable, "tools/pack_examples.py", "pack", "--examples-only", cwd=folder)

    return Examples(built_once("examples", build))


@pytest.mark.sweep
def test_clangd_finds_no_error(examples):
    entries = json.loads((examples.path / "build/compile_commands.json").read_text())
    sources = {path for suffix in ("cu", "cpp", "c") for path in examples.path.glob(f"examples/**/*.{suffix}")}
    assert sorted(examples.path / entry["file"] for entry in entries) == sorted(sources)
    for source in sources:
        # Its trials of refactorings at each token say nothing about our flags.
        checked = attempt(CLANGD, f"--check={source}", "--check-locations=false", cwd=examples.path)
        assert "All checks completed, 0 errors" in checked.stderr


def test_a_step_is_small(examples, tmp_path):
    steps = list_steps(examples, tmp_path)
    assert len(steps) > 300 and max(len(each.text) for each in steps) < 16_000


@pytest.mark.parametrize("which", ["one of a kind", pytest.param("all", marks=pytest.mark.sweep)])
@pytest.mark.parametrize("platform", [*VENDORS, "portable"])
def test_each_step_runs_in_a_new_process_from_its_json_and_its_inputs(examples, tmp_path, platform, which):
    steps = [each for each in list_steps(examples, tmp_path) if each.step.subject.vendor == platform]
    built = [each for each in steps if (examples.path / each.step.outputs[0]).exists()]  # all but the package's
    assert {"compile", "link", "manifest"} <= {each.step.stage for each in built}
    if which != "all":
        built = {(each.step.stage, type(each.step.job), not each.step.precompiled): each for each in built}.values()
    elsewhere = Elsewhere(examples.path, tmp_path)
    assert [path for each in built for path in elsewhere.differences(each)] == []


@pytest.mark.parametrize("platform", [*VENDORS, "portable"])
@pytest.mark.sweep_of("hip")
def test_each_record_holds_all_that_its_step_reads_or_looks_for(examples, tmp_path, platform):
    assert unnoticed(examples, tmp_path, vendor=platform) == {}


def test_one_command_ships_for_nine_architectures(tmp_path):
    for name in ("examples", "site_scons"):
        shutil.copytree(ROOT / name, tmp_path / name, ignore=shutil.ignore_patterns("dist"))
    shutil.copy(ROOT / "SConstruct", tmp_path)
    Project(tmp_path).scons("-j2", "package", "--offload-profile=ship")
    shipped = set()
    for path in tmp_path.glob("examples/dist/*.tar.gz"):
        with tarfile.open(path) as archive:
            library = next(entry for entry in archive if entry.name.endswith("lib/libsum.so.1"))
            (unit,) = describe_bytes(archive.extractfile(library).read()).units
        shipped |= {(unit.vendor, image.arch) for image in unit.images}
    assert Counter(vendor for vendor, _ in shipped) == {"cuda": 6, "hip": 3}

    steps = list_steps(Project(tmp_path), tmp_path, "package", "--offload-profile=ship")
    last = [each for each in steps if each.step.stage in ("limits", "requires", "package")]
    assert len({each.step.stage for each in last}) == 3
    made = [each for each in last if (tmp_path / each.step.outputs[0]).exists()]
    assert made and [path for each in made for path in Elsewhere(tmp_path, tmp_path).differences(each)] == []
    assert unnoticed(Project(tmp_path), tmp_path, "package", "--offload-profile=ship", stages=("package",)) == {}


def test_a_second_build_runs_nothing(examples):
    assert examples.scons("-n").nodes == []


def test_the_only_warning_is_about_an_old_hip(examples):
    warnings = [line for line in (examples.path / "log").read_text().splitlines() if "warning" in line.lower()]
    assert [line for line in warnings if "can't load code for gfx1100" not in line] == []


@pytest.mark.parametrize(("vendor", "name"), RECORDABLE)
def test_registers_and_launches(examples, vendor, name):
    # No kernel executes here, so an example that really checks its results must fail.
    seen = examples.record(vendor, name).check(status=1)
    assert seen.stdout.endswith(f"FAIL {name}\n")
    shapes = [(each.grid[0], each.block[0], each.shared) for each in seen.launches]
    assert [(kernel, *shape) for kernel, shape in zip(seen.launched, shapes, strict=True)] == LAUNCHES[name]
    assert all(contents(module.image).keys() == ARCHS[vendor] for module in seen.modules)


@pytest.mark.parametrize("vendor", VENDORS)
def test_variables_reach_their_device_copies(examples, vendor):
    seen = examples.record(vendor, "variables")
    [module] = seen.modules
    assert sorted((each.size, each.constant) for each in module.variables) == [(4, False), (4, False), (16, True)]
    assert seen.normalised()["symbol_uses"] == [
        ("MemcpyToSymbol", 0, "weights"),
        ("MemcpyFromSymbol", 0, "total"),
        ("GetSymbolAddress", 0, "last_weight"),
    ]


@pytest.mark.parametrize("vendor", VENDORS)
def test_static_kernels_of_one_name_stay_apart(examples, vendor):
    here, across, there = examples.record(vendor, "startup").launches
    assert across.module is there.module
    assert here.module.image != there.module.image


@pytest.mark.parametrize("vendor", VENDORS)
def test_the_diamond_is_one_module_with_one_variable(examples, vendor):
    [module] = examples.record(vendor, "diamond").modules
    assert module.names.count("visits") == 1
    assert len(module.kernels) == len(set(module.kernels)) == 3


@pytest.mark.parametrize("vendor", VENDORS)
@pytest.mark.parametrize(
    ("name", "library"), [("shared_library", "libsum.so.1"), ("gpu_squares", "gpu_squares.abi3.so")]
)
def test_a_shared_library_registers_its_own_image(examples, vendor, name, library):
    [module] = examples.record(vendor, name).modules
    assert module.file.endswith(f"/{library}")


def test_the_diamond_keeps_its_indirect_calls(examples):
    assert len(re.findall(r"\.callprototype", examples.ptx("diamond"))) == 2


def test_reflect_leaves_only_the_answers(examples):
    ptx = examples.ptx("reflect")
    assert "%laneid" in ptx and re.search(r"\b125\b", ptx)
    assert "s_nop" not in ptx and "reflect" not in ptx


def test_numerics_choose_their_instructions(examples):
    def instructions(name):
        return set(re.findall(r"\b(?:sqrt|div|fma)\.[\w.]*f32", examples.ptx(name)))

    assert instructions("numerics") == {"sqrt.rn.f32", "div.rn.f32", "fma.rn.f32"}
    assert instructions("numerics_fast") == {"sqrt.approx.ftz.f32", "div.approx.ftz.f32", "fma.rn.ftz.f32"}


@pytest.mark.parametrize(("vendor", "name"), INTERPRETABLE)
def test_passes_on_the_interpreter(examples, vendor, name):
    argv, env = examples.command(vendor, name)
    done = run_interpreted(argv, env=env)
    assert done.returncode == 0 and done.stdout.endswith(f"PASS {name}\n"), done.stdout + done.stderr


@pytest.mark.parametrize("arch", WAVEFRONTS)
@pytest.mark.parametrize(("vendor", "name"), FOR_AMD)
def test_passes_on_amds_lanes(examples, vendor, name, arch):
    argv, env = examples.command(vendor, name)
    done = run_on_lanes(argv, examples.path / "build", arch, env=env, launcher=vendor == "portable")
    assert (done.returncode, done.stdout, done.stderr) == (0, f"PASS {name}\n", "")


def test_the_static_runtime_gets_the_same_code(examples):
    # Nothing can stand in for a runtime that is linked into the program.
    assert examples.ptx("saxpy_static") == examples.ptx("saxpy")


@pytest.mark.parametrize("vendor", VENDORS)
def test_all_pass_on_a_gpu(examples, vendor):
    needs_gpu(vendor)
    run("sh", examples.path / "pack/run", vendor, "portable")


@pytest.mark.parametrize(("vendor", "name"), [pair for pair in EVERY if not has_gpu_for(*pair)])
def test_says_so_without_a_gpu(examples, vendor, name):
    done = examples.start(vendor, name)
    assert done.returncode == 77, done.stdout + done.stderr
    assert done.stdout.startswith("no GPU: ")


def test_one_binary_holds_both_vendors_and_links_neither(examples):
    program = examples.product("portable", "anywhere")
    units = describe_bytes(program.read_bytes()).units
    assert {(image.arch, image.kind) for unit in units for image in unit.images} == {
        *((arch, "code") for arch in ("sm_80", "sm_90", "gfx90a", "gfx942", "gfx1100")),
        ("sm_90", "ptx"),
    }
    assert not re.search("cuda|hip|hsa|rocm", re.sub("=>.*", "", run("ldd", program)))
    done = attempt(program, env={"CUDA_VISIBLE_DEVICES": "", "ROCR_VISIBLE_DEVICES": ""})
    assert done.stdout.endswith("PASS anywhere, computed on the CPU\n")


def test_the_launch_benchmark_runs_on_its_idle_driver(examples, tmp_path):
    run("gcc", "-shared", "-fPIC", ROOT / "benchmarks/launch_cost_driver.c", "-o", tmp_path / "libcuda.so.1")
    printed = run(examples.product("portable", "launch_cost"), "--stand-in", env={"LD_LIBRARY_PATH": tmp_path})
    assert printed.count(" ns\n") == 3 and "times" not in printed


@pytest.fixture
def pack(examples, tmp_path):
    return shutil.copytree(examples.path / "pack", tmp_path / "some where: else")


def test_the_pack_is_small_and_has_the_cuda_runtime(pack):
    assert sum(file.stat().st_size for file in pack.rglob("*")) < 40_000_000
    libraries = run("ldd", "./shared_library", cwd=pack / "cuda", env={"LD_LIBRARY_PATH": "."})
    assert re.search(r"libcudart\.so\.\d+ => \./", libraries), libraries


def test_the_pack_runs_elsewhere(pack):
    done = attempt("sh", pack / "run", cwd="/", env={"LD_LIBRARY_PATH": None})
    verdict = r"^(?=(?:pass|skip)  (\w+/\w+))(pass|skip  \S+ (?:offload: .*\n)?no GPU)"
    verdicts = dict(re.findall(verdict, done.stdout, re.MULTILINE))
    assert {name: verdict == "pass" for name, verdict in verdicts.items()} == {
        f"{vendor}/{name}": has_gpu_for(vendor, name) for vendor, name in EVERY
    }, done.stdout
    assert done.returncode == (0 if any(map(has_gpu, VENDORS)) else 77)


@pytest.mark.sweep
def test_the_pack_compares_both_builds_of_a_differential_test(pack):
    folder = pack / "differential"
    run(sys.executable, "-m", "tests.differential", "random", "--kernels=1", "--pack", folder, cwd=ROOT)
    verdict = "pass  differential/random_0\n" if has_gpu("cuda") else "skip  differential/random_0: no GPU\n"
    assert verdict in attempt("sh", pack / "run", cwd="/").stdout
    assert run_interpreted(["sh", pack / "run", "differential"]).stdout.endswith("1 passed, 0 failed, 0 skipped\n")

    ours = folder / "random_0.ours.xz"
    ours.write_bytes(lzma.compress(lzma.decompress(ours.read_bytes()).replace(b"xor.b32", b"and.b32")))
    done = run_interpreted(["sh", pack / "run", "differential"])
    assert done.returncode == 1 and re.search(r"FAIL  differential/random_0.*\nkernel_\d+: \d+ of", done.stdout)


def test_the_runner_reports_a_failure(pack):
    (pack / "cuda/programs").write_text("good\nbad\n")
    for name, body in {"good": "echo PASS good", "bad": "echo wrong sum; exit 1"}.items():
        (pack / "cuda" / name).write_text(f"#!/bin/sh\n{body}\n")
        (pack / "cuda" / name).chmod(0o755)
    done = attempt("sh", pack / "run", "cuda")
    assert done.returncode == 1
    assert "pass  cuda/good\nFAIL  cuda/bad (status 1)\nwrong sum\n" in done.stdout


def test_packing_leaves_other_files_alone(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    done = attempt(sys.executable, ROOT / "tools/pack_examples.py", tmp_path)
    assert done.returncode == 1 and "not an earlier pack" in done.stderr
    assert (tmp_path / "notes.txt").read_text() == "mine"
