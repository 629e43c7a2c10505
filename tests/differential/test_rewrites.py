"""The edits that make NVIDIA code faster change no result."""

from tests.differential.programs import build, run_pair
from tests.differential.results import REWRITES


def test_rewritten_kernels_give_nvccs_values(tmp_path):
    (pair,) = build([REWRITES], tmp_path).values()
    assert run_pair(pair) == []
