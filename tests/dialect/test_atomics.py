"""The __nv_atomic builtins, against nvcc's."""

import re
from pathlib import Path

import pytest

from offload.vendors.cuda.install import install_cuda
from tests.support import Project, twins
from tests.support.images import contents
from tests.support.programs import run
from tests.support.running import run_interpreted

SOURCE = Path(__file__).with_name("sources") / "atomics.cu"
CONFIG = """
    [targets.app]
    kind = "program"
    archs = ["sm_90+PTX", "gfx90a"]
    sources = ["atomics.cu"]
    runtime = "shared"
"""


def ordered_instructions(ptx):
    """Of the kernel `orders`, each as a set, since the qualifiers may come in any order.

    We say where an address is global, and nvcc does not.
    """
    body = ptx.partition(".entry orders")[2].partition(".entry")[0]
    names = re.findall(r"^\s*((?:atom|fence|membar|ld|st)\.\S+?)[\s;]", body, re.MULTILINE)
    ordered = [name for name in names if re.search(r"\.(cta|cluster|gpu|gl|sys|volatile)\b", name)]
    return [set(name.split(".")) - {"global"} for name in ordered]


def nvccs_instructions(arch, folder):
    run(*twins.compile_command("nvcc", SOURCE, arch), "-w", "-ptx", SOURCE, "-o", folder / "twin.ptx")
    return ordered_instructions((folder / "twin.ptx").read_text())


@pytest.fixture(scope="module")
def built(built_once):
    def build(folder):
        Project(folder).write({"offload.toml": CONFIG, "atomics.cu": SOURCE.read_text()}).scons()

    return Project(built_once("dialect-atomics", build))


def test_each_order_and_scope_gives_nvccs_instructions(built, tmp_path):
    expected = nvccs_instructions("sm_90", tmp_path)
    assert len(expected) > 150
    assert ordered_instructions(built.product("cuda", ".work/app/atomics.cu.sm_90.ptx").read_text()) == expected


def test_each_operation_gives_nvccs_values(built, tmp_path):
    theirs = run_interpreted([twins.build("nvcc", [SOURCE], "sm_90", tmp_path, ["-w", "--no-compress"])])
    ours = run_interpreted([built.product("cuda", "app")])
    assert (theirs.returncode, ours.returncode) == (0, 0), theirs.stderr + ours.stderr
    assert "min 4 5 0\nmin 4 fffffff9 0\n" in theirs.stdout
    assert ours.stdout.splitlines() == theirs.stdout.splitlines()


def test_amd_gets_the_orders_and_scopes(built):
    ir = built.product("hip", ".work/app/atomics.cu.gfx90a.ll").read_text()
    found = set(re.findall(r'atomicrmw add .*?(?:syncscope\("(\w+)"\) )?(\w+), align', ir))
    assert found >= {("workgroup", "acquire"), ("agent", "release"), ("", "seq_cst")}


def test_older_architectures_get_a_wider_scope_or_fences(project, tmp_path):
    install_cuda("12.9")
    config = """
        toolchain.cuda = "12.9"
        [targets.k]
        kind = "fatbin"
        archs = ["sm_60+PTX", "sm_80+PTX"]
        sources = ["a.cu"]
    """
    source = SOURCE.read_text().partition("template <class T> __device__ void show")[0] + "#endif\n"
    project.write({"offload.toml": config, "a.cu": source}).scons()
    images = contents(project.product("cuda", "k.fatbin").read_bytes())
    assert ordered_instructions(images["compute_80"].data.decode()) == nvccs_instructions("sm_80", tmp_path)
    relaxed_then_consume = ordered_instructions(images["compute_60"].data.decode())[:7]
    assert ["membar" in each for each in relaxed_then_consume] == [False, False, False, True, True, False, True]
