"""Small kernels that clang, left to itself, makes something other than what nvcc does, on NVIDIA or on AMD."""

from tests.differential.programs import SOURCES, Program

# From sm_80 on, large tiles use shared memory that the driver reserves, and the interpreter has none.
GROUPS = Program("groups", {"groups.cu": (SOURCES / "groups.cu").read_text()}, arch="sm_75")
# For NVIDIA alone, whose code these edits make faster.
REWRITES = Program("rewrites", {name: (SOURCES / name).read_text() for name in ("rewrites.cu", "short_addresses.cu")})


def _program(name: str, opt: int) -> Program:
    sources = {"main.cu": (SOURCES / f"{name}.cu").read_text()}
    return Program(f"{name}_{opt}", sources, opt=opt, more_archs=("sm_100",) if name == "results" else ())


def programs() -> list[Program]:
    meaning = _program("cuda_meaning", 3)
    return [
        *(_program("results", 3), _program("results", 0), _program("null_store", 3), _program("endless_loop", 3)),
        *(meaning, meaning._replace(name="cuda_meaning_fast", fast_math=True)),
    ]
