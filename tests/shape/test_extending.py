"""What docs/internals.md says of adding a vendor and a stage, done to a copy of the plugin."""

import ast
import json
import re
import shutil
from pathlib import Path

import pytest

from offload.gpus.registry import VENDOR_NAMES
from offload.gpus.rules import all_rules
from tests.support import ROOT, run

CONFIG = """
    [targets.app]
    kind = "program"
    sources = ["app.cu"]
    archs = ["toy2", "toy1", "sm_80"]
    toy.rdc = false
"""
SOURCE = """
    #ifdef TOY
    built for TOY
    #else
    #include <cstdio>
    extern const char *images;
    int main() { return std::fputs(images, stdout) < 0; }
    #endif
"""


@pytest.fixture
def plugin(tmp_path):
    return shutil.copytree(ROOT / "offload", tmp_path / "copy/offload")


def using(plugin):
    return {"PYTHONPATH": plugin.parent}


def test_a_vendor_is_one_package(project, plugin):
    shutil.copytree(Path(__file__).with_name("toy"), plugin / "vendors/toy")
    project.write({"offload.toml": CONFIG, "app.cu": SOURCE})

    planned = project.scons("-n", env=using(plugin)).nodes
    assert {f"[device] app: app.cu {arch}" for arch in ("toy1", "toy2", "sm_80")} <= set(planned)
    assert planned.count("[link] app: app") == planned.count("[manifest] app") == 2

    project.scons("build/release/toy/app", env=using(plugin))
    assert run(project.product("toy", "app")).split("\n") == ["built for toy1", "built for toy2", ""]

    project.scons("build/release/cuda/app.manifest.json", env=using(plugin))
    listed = run("offload", "inspect", "--json", project.product("toy", "app"), env=using(plugin))
    assert json.loads(listed)["units"] == []  # `binary/` has no reader for its images

    schema = json.loads(run("offload", "schema", cwd=project.path, env=using(plugin)))
    assert "toy" in schema["$defs"]["Defaults"]["properties"]
    assert "toy9 is not made yet" in project.fails("--offload-archs=toy9", env=using(plugin)).output
    assert re.search("Write it like .*toy1", project.fails("--offload-archs=pony", env=using(plugin)).output)
    project.write({"app.cu": "int lanes = warpSize;"})
    assert "A toy has no warps." in project.fails("build/release/toy/app", env=using(plugin)).output


def test_a_stage_is_one_file_and_one_line_of_a_pipeline(project, plugin):
    [(name, code)] = re.findall(r"```python\n# offload/(.*?)\n(.*?)```", (ROOT / "docs/internals.md").read_text(), re.S)
    (plugin / name).write_text(code)
    pipeline, before = plugin / "vendors/cuda/compiler.py", "partial(reflect.plan, target),"
    pipeline.write_text(
        pipeline.read_text()
        .replace("import assemble, fatbin", "import assemble, fatbin, stamp")
        .replace(before, f"{before} stamp.plan,")
    )
    config = '[targets.k]\nkind = "fatbin"\nformat = "ptx"\nsources = ["k.cu"]\narchs = ["sm_80"]'
    project.write({"offload.toml": config, "k.cu": "__global__ void k() {}"})
    assert "[stamp] k: k.cu sm_80" in project.scons(env=using(plugin)).nodes
    assert project.product("cuda", "k.sm_80.ptx").read_text().endswith("// stamped")
    assert project.scons(env=using(plugin)).nodes == []


def vendor_names_in(tree):
    """A name as a value of its own, a test of an architecture's prefix, or a flag that is named for a vendor."""
    names = {*VENDOR_NAMES, *(rules.maker.lower() for rules in all_rules())}
    prefixes = {prefix for rules in all_rules() for prefix in rules.prefixes}
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and str(node.value).lower() in names:
            yield node.lineno
        if isinstance(node, ast.Name | ast.Attribute) and ast.unparse(node).endswith(tuple(f"is_{n}" for n in names)):
            yield node.lineno
        is_prefix_test = isinstance(node, ast.Call) and getattr(node.func, "attr", "") == "startswith"
        if is_prefix_test and getattr(node.args[0], "value", None) in prefixes:
            yield node.lineno


@pytest.mark.quick
@pytest.mark.parametrize("code", ['vendor == "hip"', '{"cuda": 1}', "job.is_amd", 'arch.startswith("sm_")'])
def test_the_search_finds_a_vendors_name(code):
    assert list(vendor_names_in(ast.parse(code))) == [1]


@pytest.mark.quick
def test_only_vendors_and_the_config_name_a_vendor():
    """`migrate` is left out, since other builds call their languages CUDA and HIP."""
    package, exempt = ROOT / "offload", ("vendors", "config", "migrate")
    paths = [path for path in package.rglob("*.py") if path.relative_to(package).parts[0] not in exempt]
    assert len(paths) > 100
    assert [f"{path}:{line}" for path in paths for line in vendor_names_in(ast.parse(path.read_text()))] == []
