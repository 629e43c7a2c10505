import subprocess
import sys
from pathlib import Path

import pytest

import offload
from offload.python import loading, torch
from tests.plan.planning import refusal
from tests.support.running import run_interpreted

MODULE = """
#include <Python.h>
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "answer"};
PyMODINIT_FUNC PyInit_answer(void) {
  PyObject *module = PyModule_Create(&definition);
  PyModule_AddIntConstant(module, "value", VALUE);
  return module;
}
"""
SCRIPT = """
import sys, offload
from offload.python import loading
loading.cache_dir = lambda: sys.argv[1]
"""


def test_an_edit_gives_a_new_module_in_the_same_process(tmp_path, monkeypatch):
    monkeypatch.setattr(loading, "cache_dir", lambda: str(tmp_path))
    values = [offload.load(sources={"answer.c": MODULE}, portable=True, defines={"VALUE": n}).value for n in (1, 2)]
    assert values == [1, 2]
    assert list(tmp_path.glob("*/answer-*/build/.sconsign*"))
    with pytest.raises(ImportError, match=r"(?s)answer does not build.*VALUE"):
        offload.load(sources={"answer.c": MODULE}, portable=True)
    with pytest.raises(ImportError, match=r"Did you mean defines\?"):
        offload.load(sources={"answer.c": MODULE}, portable=True, define={})


@pytest.mark.sweep
def test_an_edit_gives_a_new_module_with_pybind11_too(tmp_path, monkeypatch):
    monkeypatch.setattr(loading, "cache_dir", lambda: str(tmp_path))
    sources = {"bound.cpp": '#include <pybind11/pybind11.h>\nPYBIND11_MODULE(bound, m) { m.attr("value") = VALUE; }'}
    for value in (1, 2):
        module = offload.load(sources=sources, portable=True, bindings="pybind11", opt=0, defines={"VALUE": value})
        assert (module.__name__, module.value) == ("bound", value)


def test_eight_processes_build_once(tmp_path):
    (tmp_path / "answer.c").write_text(MODULE.replace("VALUE", "42"))
    script = SCRIPT + 'print(offload.load(sources=["answer.c"], portable=True, verbose=True).value)'
    options = {"cwd": tmp_path, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    started = [subprocess.Popen([sys.executable, "-c", script, tmp_path / "cache"], **options) for _ in range(8)]
    printed = [each.communicate()[0] for each in started]
    assert all(each.endswith("42\n") for each in printed) and "".join(printed).count("[compile]") == 1


@pytest.mark.sweep
def test_a_kernel(tmp_path):
    sources = Path(offload.__file__).with_name("runtime") / "python_starter/csrc/*"
    call = f'offload.load("_gpu", {str(sources)!r}, archs="sm_80+PTX", runtime="shared")'
    assert run_interpreted([sys.executable, "-c", f"{SCRIPT}print({call}.square(5))", tmp_path]).stdout == "25\n"


@pytest.mark.quick
@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ('module = "a-b"', "is not a module's name"),
        ('output = "a.so"', "Set module instead."),
        ('stable_abi = "3.99"', "this Python is older"),
        ('stable_abi = "3.11"\nbindings = "pybind11"', "needs more than the stable ABI"),
        ('stable_abi = "3.11"\nbindings = "nanobind"', "needs the stable ABI of Python 3.12"),
        ('soversion = "1"', "only the kind shared has this key"),
    ],
)
def test_refusals(keys, message):
    assert message in refusal(f'[targets.m]\nkind = "python"\narchs = "sm_80"\nsources = ["a.c"]\n{keys}')


@pytest.mark.quick
@pytest.mark.parametrize(
    ("start", "is_precompiled"),
    [
        ("/* a */ // b\r\n#include <vector>\n# include <c10/util/Half.h>\n", True),
        ("#define A\n", False),
        ("#include <own.h>\n", False),
        ("#if 0\n", False),
        ("/* a */ int a; /* b */\n", False),
        ("/*\n", False),
        ("// a \\\n", False),
    ],
)
def test_torchs_header_is_put_first_only_where_it_comes_first(start, is_precompiled):
    assert bool(torch._START.match(f"{start}#include <torch/extension.h>\n")) == is_precompiled
