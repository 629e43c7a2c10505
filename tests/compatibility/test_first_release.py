"""What the release 3202bea took and made still works. make_fixture.py says how `made.tar.xz` was made.

`project/` is a user's, written for that release: mend the plugin, and leave the project as it is.
"""

import io
import json
import re
import shutil
import tarfile

import pytest
import zstandard

from tests.compatibility.make_fixture import ARCHIVE, COMMANDS, OPTIONS, PROJECT
from tests.support import ROOT, Project, run

BUILD_FOLDER, CACHE = ("out", ".sconsign.dblite"), ("cache",)
INSPECTIONS = [name for name, command in COMMANDS.items() if command.startswith("inspect")]
# Each reaches a compile of its own, so that no edit's rebuild hides a stale result of another's.
EDITS = (
    ("app.cu", "IN_SOURCE 11", "IN_SOURCE 21"),
    ("lib/include/mathlib.h", "IN_HEADER 12", "IN_HEADER 22"),
    ("offload.toml", "SETTING = 13", "SETTING = 23"),
    ("offload.toml", "FACTOR = 1400", "FACTOR = 2400"),
)
USE_OLD_MANIFESTS = """
import json, shutil

def use_old(target, source, env):
    with open(target[0].abspath) as file:
        new = json.load(file)
    shutil.copy(f"{ARGUMENTS['old']}/out/release/{new['vendor']}/{new['target']}.manifest.json", target[0].abspath)

nodes = set(Alias("release", "package"))
while more := {source for node in nodes for source in node.sources} - nodes:
    nodes |= more
AddPostAction([node for node in nodes if str(node).endswith(".manifest.json")], use_old)
"""


@pytest.fixture(scope="session")
def old(built_once):
    """All that the release made. Only for reading."""

    def unpack(folder):
        run("tar", "-xf", ARCHIVE, "-C", folder)

    return built_once("first-release", unpack)


@pytest.fixture(scope="session")
def upgraded(built_once):
    """The project as the release left it, built again today. Only for reading."""

    def build(folder):
        checkout(folder, *BUILD_FOLDER, *CACHE).scons("-j2", "--debug=explain")

    return built_once("upgraded", build)


def checkout(folder, *leftovers):
    shutil.copytree(PROJECT, folder, dirs_exist_ok=True)
    run("tar", "-xf", ARCHIVE, "-C", folder, *leftovers)
    return Project(folder)


def edit(project, name, before, after):
    path = project.path / name
    assert before in path.read_text()
    path.write_text(path.read_text().replace(before, after))


def offload(command, folder):
    return json.loads(run("offload", *command.split(), cwd=folder))


def load(path):
    return json.loads(path.read_text())


def leaves(value, path=()):
    """Each plain value, by its keys and indices. An empty list or table counts as one."""
    if not (isinstance(value, dict | list) and value):
        return {path: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {place: leaf for key, each in items for place, leaf in leaves(each, (*path, key)).items()}


def fields(value, path=""):
    """Each field's path and type. The items of a list share a path, and a null stands for any type."""
    found = {(path, "present")} if value is None else {(path, "present"), (path, type(value).__name__)}
    if isinstance(value, dict):
        return found.union(*(fields(each, f"{path}.{key}") for key, each in value.items()))
    if isinstance(value, list):
        return found.union(*(fields(each, f"{path}[]") for each in value))
    return found


def rules(schema, node=None, path="", within=()):
    """What a JSON Schema says of each field, as (path, rule, value), whatever its definitions are named."""
    node = schema if node is None else node
    if "$ref" in node:
        if node["$ref"] in within:  # a `when` table holds a table of its own kind
            return set()
        within = (*within, node["$ref"])
        node = schema["$defs"][node["$ref"].rpartition("/")[2]]
    found = {(path, "required", key) for key in node.get("required", ())}
    found |= {(path, "value", each) for each in (*node.get("enum", ()), *([node["const"]] if "const" in node else ()))}
    found.add((path, "type", str(node["type"])) if "type" in node else (path, "present", None))
    inner = [(each, path) for each in node.get("anyOf", ())]
    inner += [(each, f"{path}.{key}") for key, each in node.get("properties", {}).items()]
    inner += [(node[key], f"{path}[]") for key in ("items", "additionalProperties") if isinstance(node.get(key), dict)]
    return found.union(*(rules(schema, *each, within) for each in inner))


def shown(folder):
    """The values of EDITS, as each product shows them."""
    values = {}
    for vendor in ("cuda", "hip"):
        values[vendor] = run(folder / f"out/release/{vendor}/app").split()
        inspected = offload(f"inspect --json out/release/{vendor}/app", folder)
        for name, described in (
            ("code", inspected),
            ("manifest", load(folder / f"out/release/{vendor}/app.manifest.json")),
        ):
            sizes = {each["name"]: each["size"] for each in described["units"][0]["images"][0]["variables"]}
            values[f"{vendor} {name}"] = [sizes["sized_by_source"], sizes["sized_by_header"]]
    values["users"] = [run(folder / "out" / name).strip() for name in ("viewer", "extra/release/cuda/user")]
    values["installed"] = re.findall(r"\b\d400\b", (folder / "out/installed/scale.sm_80.ptx").read_text())
    return values


def expected(source, header, setting, factor):
    return {
        **{vendor: [str(source), str(header), str(setting)] for vendor in ("cuda", "hip")},
        **{f"{vendor} {name}": [source, header] for vendor in ("cuda", "hip") for name in ("code", "manifest")},
        "users": [str(header)] * 2,
        "installed": [str(factor)],
    }


def test_the_project_builds_over_all_that_the_release_left(upgraded):
    assert shown(upgraded) == expected(11, 12, 13, 1400)
    assert run(upgraded / "out/release/portable/blas-tool") == "15\n"
    assert (upgraded / "out/extra/release/cuda/libwhole.so.1.2").is_file()


def test_it_keeps_every_products_name(old, upgraded):
    paths = (path.relative_to(old) for path in (old / "out").rglob("*"))
    public = [path for path in paths if not any(part.startswith(".") for part in path.parts)]
    assert len(public) > 20 and [path for path in public if not (upgraded / path).exists()] == []


@pytest.mark.parametrize("leftovers", [BUILD_FOLDER, CACHE], ids=["build folder", "cache"])
def test_nothing_stale_comes_from_the_old(tmp_path, leftovers):
    project = checkout(tmp_path, *leftovers)
    for each in EDITS:
        edit(project, *each)
    products = "app", "user", "out/viewer", "out/installed"
    project.scons("-j2", "--debug=explain", *products)
    assert shown(tmp_path) == expected(21, 22, 23, 2400)
    assert project.scons("-q", *products).nodes == []


def test_the_old_build_folder_can_be_explained_and_cleaned(tmp_path):
    project = checkout(tmp_path, *BUILD_FOLDER)
    edit(project, *EDITS[0])
    assert "[device] app: app.cu sm_80" in project.scons("-n", "--debug=explain").nodes
    assert (tmp_path / "out/release/cuda/app").exists()
    project.scons("-c")
    assert [path for path in tmp_path.glob("out/release/*/*") if path.is_file()] == []


def test_the_options_and_the_other_builders(tmp_path):
    result = checkout(tmp_path, *BUILD_FOLDER, *CACHE).scons("-j2", "more", *OPTIONS)
    assert re.search(r"ptxas .*sm_90", result.output)
    assert "assemble" in {event["cat"] for event in load(tmp_path / "trace.json")["traceEvents"]}
    assert run(tmp_path / "out/tuned/cuda/moved") == "12\n"
    for name in ("cuda/libclosed.a", "portable/libkernels.a"):
        (unit,) = offload(f"inspect --json out/tuned/{name}", tmp_path)["units"]
        assert [(image["arch"], image["compression"]) for image in unit["images"]] == [("sm_90", "lz4")]


def test_a_package_is_judged_by_the_old_manifests(tmp_path, old, upgraded):
    """Only `requires` reads manifests. Today's would list sm_90, and so can be told from the old ones."""
    shutil.copytree(upgraded / "cache", tmp_path / "cache")
    project = checkout(tmp_path)
    edit(project, "offload.toml", '"8.0+PTX"', '"8.0+PTX", "9.0"')
    with open(tmp_path / "SConstruct", "a") as file:
        file.write(USE_OLD_MANIFESTS)
    project.scons("-j2", "package", "install", "--offload-prefix=prefix", f"old={old}")
    assert len(list(tmp_path.glob("dist/sample-1.2.3-release-*.tar.gz"))) == 3
    for vendor, name in ("cuda", "app"), ("hip", "app"), ("portable", "tool"):
        shipped = tmp_path / f"prefix/{vendor}/share/sample/{name}.manifest.json"
        assert load(shipped) == load(old / f"out/release/{vendor}/{name}.manifest.json")

    edit(project, "offload.toml", '"sm_86"', '"sm_90"')
    refusal = project.fails("-j2", "package", f"old={old}").output
    assert re.findall(r"requires: (app|blas).* has only PTX for sm_90", refusal) == ["app", "blas"]


@pytest.mark.quick
@pytest.mark.parametrize("name", ["config-schema", "manifest-schema"])
def test_each_old_field_is_still_read_and_no_new_one_is_required(old, name):
    """The schemas come from the models that do the reading, and a manifest's reader drops what it does not know."""
    before, now = rules(load(old / f"printed/{name}.json")), rules(offload(COMMANDS[name], old))
    # A key of the config may become optional. Those who read a manifest count on its fields.
    lost = {each for each in before - now if (name, each[1]) != ("config-schema", "required")}
    assert len(before) > 100 and lost == set()
    known = {path for path, _, _ in before}
    assert [(path, key) for path, rule, key in now - before if rule == "required" and path in known] == []


def test_todays_manifests_have_every_field_of_version_1(old, upgraded):
    paths = [path.relative_to(old) for path in old.glob("out/**/*.manifest.json")]
    assert {load(old / path)["kind"] for path in paths} == {"program", "static", "shared", "fatbin", "kernels"}
    for path in paths:
        today = load(upgraded / path)
        assert today["format_version"] == 1
        assert fields(load(old / path)) - fields(today) == set(), path


@pytest.mark.parametrize("name", INSPECTIONS)
def test_inspect_gives_every_field_of_version_1_for_todays_products(old, upgraded, name):
    # Which ROCm will do depends on this machine's HIP.
    today = offload(COMMANDS[name].replace(" --driver 5.2", ""), upgraded)
    missing = fields(load(old / f"printed/{name}.json")) - fields(today)
    assert today["format_version"] == 1 and missing <= {(".verdict.driver", "str")}


@pytest.mark.quick
@pytest.mark.parametrize("name", INSPECTIONS)
def test_inspect_says_the_same_of_the_old_products(old, name):
    before, now = leaves(load(old / f"printed/{name}.json")), leaves(offload(COMMANDS[name], old))
    facts = {path: value for path, value in before.items() if not str(path[-1]).endswith("reason")}
    assert {path: now.get(path, "missing") for path in facts} == facts


@pytest.mark.quick
def test_the_fixture_names_no_checkout_and_no_home():
    with tarfile.open(ARCHIVE) as archive:
        files = {entry.name: archive.extractfile(entry).read() for entry in archive if entry.isfile()}
    assert any(name.startswith("cache/offload-1/") for name in files) and "out/.offload/ledger-1.db" in files
    private = re.compile(rb"(?<![\w.>-])/(?:home|root|tmp)/|" + re.escape(bytes(ROOT)))
    for name, data in files.items():
        if name.startswith("cache/offload-1/"):
            data = zstandard.ZstdDecompressor().stream_reader(io.BytesIO(data)).read()
        assert not private.search(data), name
