import json
import os

import pytest
from click.testing import CliRunner
from pydantic import TypeAdapter

from offload.binary.contents import Contents
from offload.binary.read import describe_file
from offload.model import OffloadError
from offload.release import command
from offload.release.verdict import Verdict
from tests.release.test_refusals import PTX, fatbin


def inspect(*argv):
    return CliRunner().invoke(command.inspect, [str(word) for word in argv])


def test_the_table_shows_images_kernels_and_variables(nvidia):
    result = inspect(nvidia / "program")
    image = describe_file(nvidia / "program").units[0].images[0]
    assert result.exit_code == 0
    for text in ("sm_80", "machine code", "PTX", "driver 580", image.sha256, "mix(char, Pair, float*, short)"):
        assert text in result.output
    for text in ("_Z3mixc4PairPfs", "1@0 32@8 8@40 2@48", "variable table, 400 bytes", "static CUDA"):
        assert text in result.output


def test_a_large_file_gets_a_summary_unless_asked(nvidia, monkeypatch):
    monkeypatch.setattr(command, "_ORDINARY_SIZE", 1000)
    brief = inspect(nvidia / "program").output
    assert "--full" in brief and "mix(" not in brief
    assert "mix(" in inspect(nvidia / "program", "--full").output


def test_json_is_the_model_and_holds_no_path(nvidia):
    output = inspect(nvidia / "lib.a", "--json").output
    assert TypeAdapter(Contents).validate_json(output) == describe_file(nvidia / "lib.a")
    assert str(nvidia) not in output
    assert set(json.loads(output)) == set(TypeAdapter(Contents).json_schema()["properties"])


@pytest.mark.parametrize(
    ("question", "status", "text"),
    [
        ("--gpu sm_86", 0, "sm_86: machine code"),
        ("--gpu sm_120 --driver 580", 3, "compiled from PTX at first start"),
        ("--gpu sm_120 --driver 570", 4, "needs driver 580, not 570"),
        ("--gpu sm_75", 4, "Add sm_75."),
        ("--gpu gfx942", 4, "no code for AMD"),
    ],
)
def test_the_exit_status_is_the_answer(nvidia, question, status, text):
    result = inspect(nvidia / "program", *question.split())
    assert result.exit_code == status and text in result.output
    result = inspect(nvidia / "program", "--json", *question.split())
    verdict = TypeAdapter(Verdict).validate_python(json.loads(result.output)["verdict"])
    assert result.exit_code == status == command.STATUSES[verdict.answer]


def test_a_file_without_gpu_code(nvidia):
    result = inspect(nvidia / "main.o")
    assert result.exit_code == 0 and "no GPU code" in result.output
    assert inspect(nvidia / "main.o", "--gpu", "sm_80").exit_code == 4


@pytest.mark.quick
@pytest.mark.parametrize(
    ("argv", "message"),
    [
        ("missing", "missing: No such file"),
        (".", ".: this is not a regular file"),
        ("pipe", "pipe: this is not a regular file"),
        ("cut.ptx --gpu sm_80", "cut.ptx: the PTX's braces"),
        ("cut.fatbin --json", "cut.fatbin: the PTX's braces"),
        ("cut.ptx --driver 570", "--driver: it says nothing without a GPU"),
        ("cut.ptx --gpu h100", '--gpu: "h100" is not an architecture'),
        ("cut.ptx --gpu gfx11-generic", "--gpu: gfx11-generic stands for several GPUs"),
        ("cut.ptx --gpu gfx1100:xnack+", "--gpu: gfx1100 has no xnack"),
        ("cut.ptx --gpu sm_90 --driver 12.4", '--driver: "12.4" is not an NVIDIA driver'),
        ("cut.ptx --gpu gfx942 --driver 570", '--driver: "570" is not a ROCm version'),
    ],
)
def test_bad_input_is_refused_before_any_output(tmp_path, monkeypatch, argv, message):
    monkeypatch.chdir(tmp_path)
    os.mkfifo("pipe")
    # Long enough that, in a fatbin, only the second and detailed pass finds the fault.
    cut = PTX + b".entry k() {" + b"\n" * 20000
    (tmp_path / "cut.ptx").write_bytes(cut)
    (tmp_path / "cut.fatbin").write_bytes(fatbin(cut, kind=1))
    result = inspect(*argv.split())
    assert isinstance(result.exception, OffloadError) and str(result.exception).startswith(message)
    assert not result.output
