"""The examples, with nvcc as the compiler."""

import re
import shutil

import pytest

from tests.support import ROOT, Project
from tests.support.running import run_interpreted
from tests.support.steps import Elsewhere, list_steps
from tests.support.tracing import unnoticed
from tests.test_examples import INTERPRETABLE, Examples

NEED_CLANG = {"ported": "managed", "reflect": "reflect"}
OPTIONS = "--offload-compiler=nvcc", "--offload-archs=sm_90+PTX"


@pytest.fixture(scope="module")
def examples(built_once):
    def build(folder):
        for name in ("examples", "site_scons"):
            shutil.copytree(ROOT / name, folder / name, dirs_exist_ok=True)
        shutil.copy(ROOT / "SConstruct", folder)
        config = folder / "examples/offload.toml"
        for name, key in NEED_CLANG.items():
            assert f"targets.{name}.{key}: only clang" in Project(folder).fails(*OPTIONS).output.replace(".cuda.", ".")
            config.write_text(re.sub(rf"\[targets\.{name}\]\n(.+\n)+", "", config.read_text()))
        built = Project(folder).scons("-j2", *OPTIONS)
        assert "reflect" not in built.stages and "warning" not in built.output

    return Examples(built_once("nvcc-examples", build))


@pytest.mark.parametrize(("vendor", "name"), [each for each in INTERPRETABLE if each[1] not in NEED_CLANG])
def test_passes_on_the_interpreter(examples, vendor, name):
    argv, env = examples.command(vendor, name)
    done = run_interpreted(argv, env=env)
    assert done.returncode == 0 and done.stdout.endswith(f"PASS {name}\n"), done.stdout + done.stderr


def test_each_step_runs_in_a_new_process_from_its_json_and_its_inputs(examples, tmp_path):
    steps = [each for each in list_steps(examples, tmp_path, *OPTIONS) if each.step.subject.target == "diamond"]
    assert {"preprocess", "device", "host", "device-link", "register"} <= {each.step.stage for each in steps}
    elsewhere = Elsewhere(examples.path, tmp_path)
    assert [path for each in steps for path in elsewhere.differences(each)] == []


@pytest.mark.sweep
def test_each_record_holds_all_that_its_step_reads_or_looks_for(examples, tmp_path):
    assert unnoticed(examples, tmp_path, *OPTIONS) == {}
