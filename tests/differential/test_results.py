import struct

import pytest

from tests.differential import compare, nvidia_only, programs, results
from tests.differential.programs import AMD, NVIDIA
from tests.support.running import run_interpreted


def floats(*values):
    return list(struct.unpack(f"{len(values)}I", struct.pack(f"{len(values)}f", *values)))


RIGHT = {
    "results": {
        "aliasing": floats(1),
        "cached_reload": [1],
        **{f"polling_{load}": [9] for load in ("ldcg", "ldcv", "volatile")},
        "const_symbols": [24],
        "max_align": [16],
        "missing_return": [5, 5],
        "shuffle_unset": [*range(33)],
        "short_square": [0xFFFFFFFF],
        "tensor_map": [1],
        "limit": [3],
        "table": floats(1, 2),
        "shared_limit": [4],
        "max_align on the host": [16],
        "arch_list": [1000],
        "vector_atomic": floats(1, 2, 4, 8, 3, 6, 9, 12),
    },
    "null_store": {"goes on": [1], "aborts": [1]},
    "endless_loop": {"stored": [1, 0]},
    "cuda_meaning": {
        "is_on_device": [1],
        "is_on_device on the host": [0],
        "pair_members": floats(1.5, -2),
        "pair_in_braces": floats(2, 1.5, 3, 4),
        "narrow_shuffle": [6400],
        "copied_index": [5],
        "cast_nan": [0, 2**31, 2**31, 0],
        "limits": [2**32 - 2, 2**31 - 1, 1, 295, 2**24 + 2, 2**24 + 2, 2**31 - 1, 0] * 2,
        "own_overloads": floats(40, 12, 2),
        "sums in managed memory": floats(64, 32),
        "sums in pinned memory": floats(64, 32),
        "misrounded": [0],
        "printed": [42],
    },
}


def printed(done):
    return {result.label: result.elements for result in map(compare.parse, done.stdout.splitlines())}


@pytest.mark.parametrize("program", results.programs(), ids=lambda program: program.name)
@pytest.mark.sweep_of("results_0")
def test_every_build_gives_the_right_values(program, tmp_path):
    right = RIGHT[program.name.rpartition("_")[0]]
    pair = programs.build([program], tmp_path, archs=(NVIDIA, *AMD))[program.name]
    for build in (pair.nvcc, pair.ours):
        done = run_interpreted([build])
        assert printed(done) == right, f"{build}\n{done.stderr}"
    for chip in AMD:
        done = pair.run_on(chip)
        assert printed(done) == {label: right[label] for label in right if not nvidia_only.reason(label)}, done.stderr
