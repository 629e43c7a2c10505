"""Wheels, from the real front ends, installed in new environments. Their kernels run in the interpreter."""

import json
import os
import shutil
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

from offload import backend
from offload.binary.read import describe_file
from offload.model import OffloadError
from offload.python.layout import Layout
from tests.python.test_load import MODULE
from tests.support import ROOT, Project
from tests.support.programs import attempt, run, toolchain
from tests.support.running import run_interpreted

BIN = Path(sys.executable).parent
PIP = sys.executable, "-m", "pip", "--disable-pip-version-check"
CHECK = "import my_package; print(my_package.square(12))"


def starter(folder, archs='"sm_80+PTX"', keys='runtime = "shared"'):
    run(BIN / "offload", "init", "--python", folder)
    config = (folder / "offload.toml").read_text().partition("[targets")[2]
    (folder / "offload.toml").write_text(f"[defaults]\narchs = [{archs}]\n[targets{config}{keys}\n")
    return folder


def new_python(folder):
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    return folder / "bin/python"


def wheel_of(folder, *options):
    run(*PIP, "wheel", "--no-build-isolation", "--no-deps", ".", "-w", "dist", *options, cwd=folder)
    return max((folder / "dist").glob("*.whl"), key=os.path.getmtime)


def installed(wheel, folder):
    python = new_python(folder)
    run(*PIP, "--python", python, "install", "--no-index", "--no-deps", wheel)
    return python


def members(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return {name: archive.read(name) for name in archive.namelist() if ".dist-info" not in name}


def test_the_starter_from_its_sdist_to_a_result(tmp_path):
    checkout = starter(tmp_path / "My Package")
    from_checkout = wheel_of(checkout).rename(tmp_path / "first.zip")
    run(sys.executable, "-m", "build", "--no-isolation", cwd=checkout)
    [wheel], [sdist] = (checkout / "dist").glob("*.whl"), (checkout / "dist").glob("*.tar.gz")
    with tarfile.open(sdist) as archive:
        assert not [name for name in archive.getnames() if "/build/" in name]
    assert wheel.read_bytes() == from_checkout.read_bytes()

    held = members(wheel)
    assert sorted(held) == [
        "my_package.libs/cuda/gpu.manifest.json",
        f"my_package.libs/cuda/libcudart.so.{toolchain().cuda.version[0]}",
        "my_package/__init__.py",
        "my_package/_gpu.abi3.so",
    ]
    for path in (tmp_path, ROOT, Path.home(), sys.base_prefix):
        assert not [name for name, data in held.items() if os.fsencode(f"{path}/") in data and "cudart" not in name]
    tag = wheel.stem.partition("-cp311-abi3-")[2]
    assert f'platform tag: "{tag}"' in " ".join(run(BIN / "auditwheel", "show", wheel).split())
    assert "manylinux" in tag

    shown = run(BIN / "offload", "inspect", wheel)
    assert "sm_80 sm_86 sm_89" in shown and "compiled from PTX at first start" in shown
    assert attempt(BIN / "offload", "inspect", wheel, "--gpu", "sm_75").returncode == 4

    python = installed(wheel, tmp_path / "venv")
    module = next((tmp_path / "venv").rglob("_gpu.abi3.so"))
    assert run("nm", "-D", "--defined-only", "-j", module) == "PyInit__gpu\n"
    shutil.rmtree(checkout)
    assert run_interpreted([python, "-c", CHECK]).stdout == "144\n"


def small_project(folder, config, files):
    pyproject = '[project]\nname = "Acme.GPU"\nversion = "1"\n'
    source = "int first(void);\n" + MODULE
    return Project(folder).write({"pyproject.toml": pyproject, "offload.toml": config, "answer.c": source, **files})


def test_a_library_that_searches_where_it_was_built(tmp_path, monkeypatch):
    config = """
        [targets.answer]
        kind = "python"
        module = "acme.gpu.answer"
        portable = true
        sources = ["answer.c"]
        defines = { VALUE = "first()" }
        libs = ["first"]
        lib_paths = ["second"]
    """
    small_project(checkout := tmp_path / "a checkout", config, {"python/acme/gpu/__init__.py": ""})
    (folder := checkout / "second").mkdir()  # the linker stores the symbol of this name as the end of the path
    link = "gcc", "-shared", "-x", "c", "-", f"-L{folder}", f"-Wl,--enable-new-dtags,-rpath,{folder}", "-o"
    run(*link, folder / "libsecond.so", input="int second(void) { return 7; }")
    run(*link, folder / "libfirst.so", "-lsecond", input="int second(void); int first(void) { return second(); }")
    monkeypatch.chdir(checkout)
    held = members(wheel := tmp_path / backend.build_wheel(str(tmp_path)))
    assert "acme/gpu/__init__.py" in held and not any(os.fsencode(tmp_path) in data for data in held.values())
    shutil.rmtree(folder)
    shutil.unpack_archive(wheel, site := tmp_path / "site", "zip")
    assert run(sys.executable, "-c", "from acme.gpu.answer import value; print(value)", cwd=site) == "7\n"


@pytest.mark.sweep
def test_a_fatbin_is_beside_each_of_its_users_and_an_editable_wheel_has_a_true_tag(tmp_path, monkeypatch):
    keys = 'kind = "python", sources = ["answer.c"], defines.VALUE = 1, deps = ["code"]'
    config = 'defaults.archs = "sm_80"\ntargets.code = { kind = "fatbin", sources = ["code.cu"] }\n'
    config += "".join(f'targets.{name} = {{ module = "{name}.answer", {keys} }}\n' for name in "ab")
    small_project(tmp_path, config, {"code.cu": "__global__ void kernel() {}"})
    monkeypatch.chdir(tmp_path)
    wheel = backend.build_editable(".")
    assert "manylinux" in wheel and {"a/code.fatbin", "b/code.fatbin"} <= members(wheel).keys()


@pytest.mark.quick
@pytest.mark.parametrize(
    ("files", "module", "packages"),
    [
        (["tests/__init__.py"], "ours", []),
        (["src/ours.py"], "_ours", ["src/ours.py"]),
        (["ours/generate.py", "src/ours/__init__.py"], "ours._gpu", ["src/ours"]),
        (["ours/__init__.py", "python/other/__init__.py"], "other._gpu", ["ours", "python/other"]),
        (["src/other/__init__.py"], "_gpu", None),
    ],
)
def test_which_python_files_ship(tmp_path, monkeypatch, files, module, packages):
    Project(tmp_path).write(dict.fromkeys(files, ""))
    monkeypatch.chdir(tmp_path)
    layout = Layout(modules={module: ""})
    if packages is None:
        with pytest.raises(OffloadError, match=r'packages = \["src/other"\]'):
            backend._packages(["ours"], layout)
    else:
        assert backend._packages(["ours"], layout) == packages


@pytest.mark.quick
def test_inspect_passes_over_templates_of_ptx(tmp_path):
    with zipfile.ZipFile(wheel := tmp_path / "a.whl", "w") as archive:
        archive.writestr("template.ptx", "{{ header }}")
        archive.writestr("whole.ptx", ".version 8.0\n.target sm_80\n.address_size 64\n")
    assert [unit.source for unit in describe_file(wheel).units] == ["whole.ptx"]


BOTH = """
    deps = ["helper"]
    [targets.helper]
    kind = "shared"
    soversion = "2.1"
    sources = ["helper.c"]
    libs = ["third", "theirs"]
    lib_paths = ["third"]
    [package]
    host_libs = ["libtheirs.so"]
    requires = { gpus = ["sm_86", "gfx90a"] }
"""


def test_both_vendors_libraries_and_promises(tmp_path):
    checkout = starter(tmp_path / "my_package", '"sm_80", "gfx90a"', f'runtime = "shared"\n{BOTH}')
    major = toolchain().cuda.version[0]
    with open(checkout / "pyproject.toml", "a") as file:
        file.write(f'dependencies = ["nvidia-cuda-runtime{"" if major > 12 else "-cu12"}"]\n')
    (checkout / "helper.c").write_text("int third(void), theirs(void); int helper(void) { return third() + theirs(); }")
    (checkout / "third").mkdir()
    for name in ("third", "theirs"):
        source = f"int {name}(void) {{ return 1; }}"
        run("gcc", "-shared", "-x", "c", "-", "-o", checkout / f"third/lib{name}.so", input=source)
    with open(checkout / "csrc/module.cpp", "a") as file:
        file.write('extern "C" int helper();\nstatic int used = helper();\n')
    wheel = wheel_of(checkout)
    libraries = ("gpu.manifest.json", "helper.manifest.json", "libhelper.so.2", "libthird.so")
    assert set(members(wheel)) == {
        *("my_package/__init__.py", "my_package/_gpu.py"),
        *(f"my_package/_gpu.{vendor}/_gpu.abi3.so" for vendor in ("cuda", "hip")),
        *(f"my_package.libs/{vendor}/{name}" for vendor in ("cuda", "hip") for name in libraries),
    }
    units = json.loads(run(BIN / "offload", "inspect", wheel, "--json"))["units"]
    assert {unit["vendor"] for unit in units} == {"cuda", "hip"}

    python = installed(wheel, tmp_path / "venv")
    site = next((tmp_path / "venv").glob("lib/*/site-packages"))
    (folder := site / ("nvidia/cu13/lib" if major > 12 else "nvidia/cuda_runtime/lib")).mkdir(parents=True)
    shutil.copy(f"{toolchain().cuda.lib_dir}/libcudart.so.{major}", folder)
    (host := tmp_path / "host").mkdir()
    (checkout / "third/libtheirs.so").rename(host / "libtheirs.so")
    where = "import my_package; print(my_package._gpu.__file__, open('/proc/self/maps').read())"
    for vendor, loaded in (("cuda", f"{folder}/libcudart"), ("hip", "libamdhip64")):
        printed = run(python, "-c", where, env={"OFFLOAD_VENDOR": vendor, "LD_LIBRARY_PATH": host})
        assert f"_gpu.{vendor}/_gpu" in printed and loaded in printed and str(checkout) not in printed
    for file, vendor in (("/dev/nvidiactl", "cuda"), ("/dev/kfd", "hip")):
        with_driver = f"import os; os.path.exists = lambda path: path == {file!r}; {where}"
        assert f"_gpu.{vendor}/_gpu" in run(python, "-c", with_driver, env={"LD_LIBRARY_PATH": host})

    shutil.copy(host / "libtheirs.so", checkout / "third")
    for setting, message in (("archs=sm_90", "would not run on sm_86"), ("arch=sm_90", "Did you mean archs?")):
        done = attempt(*PIP, "wheel", "--no-build-isolation", "--no-deps", ".", "-C", setting, cwd=checkout)
        assert done.returncode and message in done.stderr and "Traceback" not in done.stderr


@pytest.mark.sweep
def test_isolated_builds_are_incremental_and_an_editable_one_follows_the_checkout(tmp_path):
    checkout, links = starter(tmp_path / "my_package"), tmp_path / "links"
    run(*PIP, "wheel", "--no-deps", ROOT, "-w", links)
    python = new_python(tmp_path / "venv")
    install = *PIP, "--python", python, "install", "-v", "--find-links", links
    assert "[device]" in attempt(*install, checkout).stderr
    (source := checkout / "csrc/square.cu").write_text(source.read_text().replace("*= *value", "*= 2"))
    again = attempt(*install, "-e", checkout).stderr
    assert "[device]" in again and "[compile]" not in again
    (checkout / "src/my_package/__init__.py").write_text("from ._gpu import square as twice\n")
    assert run_interpreted([python, "-c", CHECK.replace("square", "twice")]).stdout == "24\n"
    run(BIN / "uv", "build", "--python", python, "--find-links", links, cwd=checkout)
    assert len(list((checkout / "dist").glob("my_package-0.1.0*"))) == 2


MODULES = {
    "pybind11": '#include <pybind11/pybind11.h>\nPYBIND11_MODULE(bound, m) { m.def("one", [] { return 1; }); }\n',
    "nanobind": '#include <nanobind/nanobind.h>\nNB_MODULE(bound, m) { m.def("one", [] { return 1; }); }\n',
}


@pytest.mark.sweep
@pytest.mark.parametrize("bindings", MODULES)
def test_bindings_in_a_gpu_source(tmp_path, bindings):
    config = f'targets.bound = {{ kind = "python", archs = "sm_80", sources = ["a.cu"], bindings = "{bindings}" }}'
    project = Project(tmp_path).write({"offload.toml": config, "a.cu": MODULES[bindings]})
    project.scons("-j2")
    assert run(sys.executable, "-c", "import bound; print(bound.one())", cwd=project.product("cuda", "")) == "1\n"
