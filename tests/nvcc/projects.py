"""Small projects that nvcc compiles."""

import textwrap
from pathlib import Path

EVERYTHING = (Path(__file__).with_name("sources") / "everything.cu").read_text()
DEFAULTS = '[defaults]\ncompiler = "nvcc"\nruntime = "shared"\n'


def config(targets, archs='["sm_80+PTX"]', defaults=""):
    return f"{DEFAULTS}archs = {archs}\n{textwrap.dedent(defaults)}\n[targets]\n{textwrap.dedent(targets)}"


def one_program(keys="", archs='["sm_80+PTX"]'):
    """Of a.cu."""
    return config('app = { kind = "program", sources = ["a.cu"] }', archs, keys)
