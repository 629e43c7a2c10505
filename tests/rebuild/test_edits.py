"""Each edit runs the nodes that it affects, and no others. Each test starts from a project that was just built."""

import json
import os
import shutil
from collections import Counter

import pytest

from tests.support import Project
from tests.support.programs import ROOT, attempt, toolchain

CONFIG = """
    [targets.app]
    kind = "program"
    archs = ["sm_80", "sm_90"]
    sources = ["a.cu", "b.cu"]
    reflect = { MODE = 1 }
    defines = { TILE = 16 }
    ptxas_flags = []
"""
A = """
    // comment
    int host_value() { return 100; }
    __global__ void k(int *p) {
      asm volatile("mov.u32 %0, %%laneid;" : "=r"(p[1]));
      p[2] = __nvvm_reflect("MODE") + TILE;
    #if __CUDA_ARCH__ == 900
      *p = 200;
    #endif
    }
    int main() { k<<<1, 1>>>(0); }
"""
RECORDING = ("describe", "manifest")
FRONT_ENDS = ["[device] app: a.cu sm_80", "[device] app: a.cu sm_90", "[host] app: a.cu"]
ONWARD = {"fatbin": 2, "embed": 2, "register": 2, "link": 1}
A_EVERYWHERE = {"device": 2, "host": 2}


class Built:
    """Builds `folder`/project, and can put all of `folder` back as it then was.

    Tests take turns in the one folder, since a copy elsewhere would make its precompiled headers again.
    """

    def __init__(self, folder, env=None):
        self.folder, self.project, self._env = folder, Project(folder / "project"), env
        self.first = self.scons("--offload-trace=trace.json")
        self.second = self.scons()
        self._saved = shutil.copytree(folder, folder.with_suffix(".saved"), symlinks=True)
        self._times = self._change_times()

    def _change_times(self):
        return {path: path.stat().st_ctime_ns for path in self.folder.rglob("*") if path.is_file()}

    def restored(self):
        """Other files are left alone, so that the build's records of their times still hold."""
        now = self._change_times()
        for path in now.keys() - self._times.keys():
            path.unlink()
        for path, time in self._times.items():
            if now.get(path) != time:
                shutil.copy2(self._saved / path.relative_to(self.folder), path)
        self._times = self._change_times()
        return self

    def scons(self, *args):
        return self.project.scons("-j2", "--debug=explain", *args, env=self._env)

    def edit(self, name, old, new):
        path = self.project.path / name
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))
        return self

    def append(self, name, addition):
        with open(self.project.path / name, "ab") as file:
            file.write(addition)
        return self


def core(result):
    """The stages that make the product itself."""
    return {stage: count for stage, count in result.stages.items() if stage not in RECORDING}


@pytest.fixture(scope="module")
def built_app(tmp_path_factory):
    folder = tmp_path_factory.mktemp("app")
    Project(folder / "project").write({"offload.toml": CONFIG, "a.cu": A, "b.cu": "__global__ void other() {}"})
    return Built(folder)


@pytest.fixture
def app(built_app):
    return built_app.restored()


def test_a_clean_build_runs_and_traces_each_stage(app):
    clean = {"precompile": 3, "device": 4, "reflect": 4, "assemble": 4, "host": 2, **ONWARD}
    assert core(app.first) == clean
    events = json.loads((app.project.path / "trace.json").read_text())["traceEvents"]
    assert Counter(event["cat"] for event in events if event["cat"] not in RECORDING) == clean
    assert all(event["ph"] == "X" and event["dur"] > 0 for event in events)


def test_no_edit_runs_nothing(app):
    assert app.second.nodes == []


def test_a_touch_runs_nothing(app):
    os.utime(app.project.path / "a.cu")
    assert app.scons().nodes == []


def test_archs_spelt_another_way_run_nothing(app):
    assert app.edit("offload.toml", '"sm_80", "sm_90"', '"9.0", "SM_80"').scons().nodes == []


def test_a_comment_runs_the_front_ends(app):
    assert sorted(app.edit("a.cu", "// comment", "// a longer\n// comment").scons().nodes) == FRONT_ENDS


def test_host_code_runs_no_back_end(app):
    result = app.edit("a.cu", "return 100", "return 1000").scons()
    assert core(result) == {"device": 2, "host": 1, "register": 1, "link": 1}
    assert "because `a.cu' changed" in result.output


def test_code_for_one_architecture_runs_its_back_end(app):
    nodes = app.edit("a.cu", "*p = 200", "*p = 300").scons().nodes
    assert [line for line in nodes if line.startswith(("[reflect]", "[assemble]"))] == [
        "[reflect] app: a.cu sm_90",
        "[assemble] app: a.cu sm_90",
    ]


def test_a_new_architecture_is_compiled_alone(app):
    result = app.edit("offload.toml", '"sm_90"', '"sm_90", "sm_86"').scons()
    assert core(result) == {"precompile": 1, "device": 2, "reflect": 2, "assemble": 2, **ONWARD}


def test_removing_an_architecture_compiles_nothing(app):
    assert core(app.edit("offload.toml", ', "sm_90"', "").scons()) == ONWARD


def test_putting_an_architecture_back_compiles_nothing(app):
    app.edit("offload.toml", ', "sm_90"', "").scons()
    assert core(app.edit("offload.toml", '"sm_80"', '"sm_80", "sm_90"').scons()) == ONWARD


def test_a_reflect_value_runs_no_front_end(app):
    result = app.edit("offload.toml", "MODE = 1", "MODE = 2").scons()
    assert core(result) == {"reflect": 4, "assemble": 2, "fatbin": 1, "embed": 1, "register": 1, "link": 1}
    assert "because reflect.MODE changed from 1 to 2" in result.output


def test_a_flag_for_ptxas_runs_from_there_on(app):
    result = app.edit("offload.toml", "ptxas_flags = []", 'ptxas_flags = ["-dlcm=cg"]').scons()
    assert core(result) == {"assemble": 4, **ONWARD}
    assert "because ptxas gained -dlcm=cg" in result.output


def test_a_dry_run_explains_and_records_nothing(app):
    dry = app.edit("offload.toml", "TILE = 16", "TILE = 32").scons("-n")
    assert "because its command lost -DTILE=16 and gained -DTILE=32" in dry.output
    assert dry.stages["link"] == 1
    assert app.edit("offload.toml", "TILE = 32", "TILE = 16").scons().nodes == []


def test_an_overwritten_product_is_linked_again(app):
    app.project.product("cuda", "app").write_text("overwritten")
    assert core(app.scons()) == {"link": 1}


@pytest.fixture(scope="module")
def built_headers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("headers")
    project, system = Project(folder / "project"), folder / "system"
    project.write({
        "SConstruct": f"""
            import offload
            env = Environment(tools=["default", offload.generate], CXXFLAGS=["-isystem", {str(system)!r}])
            env.Offload("offload.toml")
            env.Command("generated/by_macro.h", "by_macro.in", Copy("$TARGET", "$SOURCE"))
            env.Command("generated/inner.h", "inner.in", Copy("$TARGET", "$SOURCE"))
        """,
        "offload.toml": """
            [targets.app]
            kind = "program"
            archs = ["sm_80", "gfx90a"]
            sources = ["src/*.cu", "src/plain.cpp"]
            includes = ["first", "second", "generated"]
            defines = { CHOSEN = '"by_macro.h"' }
            precompile = ["common.h"]
            depends = ["data/*.txt"]
        """,
        "src/a.cu": """
            #include CHOSEN
            #include <system.h>
            #include "shadowed.h"
            #include "hiding.h"
            #ifdef __gfx90a__
            #include "amd_only.h"
            #endif
            #if __has_include(<optional.h>)
            #include <optional.h>
            #endif
            int main() { return COMMON; }
        """,
        "src/b.cu": "",
        "src/plain.cpp": '#include "plain.h"',
        "by_macro.in": '#include "inner.h"\n',
        "inner.in": "",
        "data/x.txt": "",
        "second/common.h": "#define COMMON 0",
        **dict.fromkeys(["src/hiding.h", "first/hiding.h"], ""),
        **dict.fromkeys([system / "system.h", "second/shadowed.h", "first/amd_only.h", "first/plain.h"], ""),
    })  # fmt: skip
    return Built(folder)


@pytest.fixture
def headers(built_headers):
    return built_headers.restored()


def test_unchanged_headers_run_nothing(headers):
    assert headers.second.nodes == []


@pytest.mark.parametrize(
    ("name", "stages"),
    [
        pytest.param("inner.in", A_EVERYWHERE, id="generated"),
        pytest.param("first/amd_only.h", {"device": 1}, id="of one architecture"),
        pytest.param("first/plain.h", {"compile": 2}, id="of a plain source"),
        pytest.param("first/unrelated.h", {}, id="new and unused"),
        pytest.param("src/shadowed.h", A_EVERYWHERE, id="new beside the source"),
        pytest.param("second/optional.h", A_EVERYWHERE, id="new and asked after"),
        pytest.param("first/system.h", A_EVERYWHERE, id="new and hiding the system's"),
        pytest.param("data/x.txt", {"device": 4, "host": 4, "compile": 2}, id="in depends"),
    ],
)
def test_a_header_rebuilds_its_users(headers, name, stages):
    assert core(headers.append(name, b"// edited").scons()) == stages


def test_a_system_header_rebuilds_its_users(headers):
    path = headers.folder / "system/system.h"
    result = headers.append(path, b"// edited").scons()
    assert core(result) == A_EVERYWHERE
    assert f"because `{path}' changed" in result.output


def test_a_new_header_earlier_on_the_search_path_is_noticed(headers):
    result = headers.append("first/shadowed.h", b"// new").scons()
    assert core(result) == A_EVERYWHERE
    assert "because `first/shadowed.h' appeared on its search path" in result.output


def test_removing_a_header_that_hid_another_is_noticed(headers):
    (headers.project.path / "src/hiding.h").unlink()
    assert core(headers.scons()) == A_EVERYWHERE


def test_a_precompiled_header_follows_an_edit_that_keeps_size_and_times(headers):
    """clang's own check would miss it."""
    common = headers.project.path / "second/common.h"
    times = common.stat()
    common.write_text("#define COMMON 7")
    os.utime(common, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert core(headers.scons()) == {"precompile": 4, "device": 4, "host": 4, "register": 2, "link": 2}
    assert headers.scons().nodes == []


@pytest.fixture(scope="module")
def built_tools(tmp_path_factory):
    """With a toolkit and a plugin of its own, which tests may change."""
    folder = tmp_path_factory.mktemp("tools")
    real, cuda = toolchain().cuda, folder / "cuda"
    (cuda / "bin").mkdir(parents=True)
    (cuda / "nvvm/libdevice").mkdir(parents=True)
    (cuda / "targets").symlink_to(f"{real.root}/targets")
    shutil.copy(real.libdevice.path, cuda / "nvvm/libdevice")
    for tool in (real.ptxas, real.fatbinary):
        wrapper = cuda / "bin" / os.path.basename(tool.path)
        wrapper.write_text(f'#!/bin/sh\nexec "{tool.path}" "$@"\n')
        wrapper.chmod(0o755)
    shutil.copytree(ROOT / "offload", folder / "plugin/offload")
    variables = {"CUDA_HOME": cuda, "PYTHONPATH": folder / "plugin"}
    Project(folder / "project").write({
        "offload.toml": '[targets.app]\nkind = "program"\narchs = "sm_80"\nsources = ["a.cu"]\nlibs = ["mine"]\n'
        'lib_paths = ["lib"]',
        "a.cu": "__global__ void k() {}\nint main() {}",
        "lib/libmine.a": "INPUT(-lm)",
    })  # fmt: skip
    return Built(folder, variables)


@pytest.fixture
def tools(built_tools):
    return built_tools.restored()


@pytest.mark.parametrize(
    ("name", "addition", "stages"),
    [
        pytest.param("cuda/bin/ptxas", b"# new\n", {"reflect": 1, "assemble": 1}, id="ptxas"),
        pytest.param("cuda/bin/fatbinary", b"# new\n", {"fatbin": 1}, id="fatbinary"),
        pytest.param("cuda/nvvm/libdevice/libdevice.10.bc", bytes(4), {"device": 1, "reflect": 1}, id="libdevice"),
        pytest.param("project/lib/libmine.a", b" INPUT(-lc)", {"link": 1}, id="a library"),
        pytest.param("project/lib/libmine.so", b"INPUT(-lm)", {"link": 1}, id="a library that hides another"),
        pytest.param(
            "plugin/offload/runtime/include/__offload_prelude.h", b"//\n", {"device": 1, "host": 1}, id="the prelude"
        ),
    ],
)
def test_a_changed_tool_reruns_the_stages_that_use_it(tools, name, addition, stages):
    assert core(tools.append(tools.folder / name, addition).scons()) == stages


def test_a_changed_plugin_reruns_everything(tools):
    module = max((tools.folder / "plugin/offload").glob("*/*.py"))
    assert core(tools.append(module, b"# new\n").scons()) == core(tools.first)


def test_a_generated_header_shadows_an_old_one_in_the_build_that_makes_it(project):
    config = '[defaults]\narchs = "sm_80"\nincludes = ["first", "second"]\n[targets]\n'
    config += "".join(f'{name} = {{ kind = "program", sources = ["{name}.c"] }}\n' for name in "ab")
    project.write({
        "offload.toml": config,
        "a.c": "#include <stdio.h>\nint main(void) {}",
        "b.c": '#include "config.h"\nint main(void) { return VALUE; }',
        "second/config.h": "#define VALUE 1",
        "config.in": "#define VALUE 2",
    }).scons()  # fmt: skip
    with open(project.path / "SConstruct", "a") as file:
        file.write('env.Command("first/config.h", "config.in", Copy("$TARGET", "$SOURCE"))\n')
    project.scons("a", "b")
    assert attempt(project.product("cuda", "b")).returncode == 2
    assert project.scons().nodes == []
