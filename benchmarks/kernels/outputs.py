"""Reads what the set's programs print. It needs the standard library alone, since the GPU pack has it too."""

import math

# Of an output's largest value. The compilers fuse differently, and a bfloat16 has eight bits.
_TOLERANCE = 0.01


def lines(output: str, kind: str) -> list[tuple[str, str]]:
    """The name and the rest of each line of that kind."""
    fields = (line.split("\t") for line in output.splitlines())
    return [(each[1], each[2]) for each in fields if len(each) == 3 and each[0] == kind]


def differences(theirs: str, ours: str) -> list[str]:
    expected, found = lines(theirs, "values"), lines(ours, "values")
    if not expected or [name for name, _ in expected] != [name for name, _ in found]:
        return [f"nvcc's build printed {len(expected)} outputs, and ours {len(found)}"]
    return [
        f"{name}: {difference}"
        for (name, wanted), (_, got) in zip(expected, found, strict=True)
        if (difference := _difference(wanted, got))
    ]


def _difference(theirs: str, ours: str) -> str | None:
    expected, found = [float(each) for each in theirs.split()], [float(each) for each in ours.split()]
    if len(expected) != len(found):
        return f"{len(found)} values, where nvcc's build has {len(expected)}"
    allowed = _TOLERANCE * max(map(abs, filter(math.isfinite, expected)), default=0) if "e" in theirs else 0
    wrong = [index for index, (a, b) in enumerate(zip(expected, found, strict=True)) if not _agree(a, b, allowed)]
    if not wrong:
        return None
    first = wrong[0]
    return f"{len(wrong)} of {len(found)} values differ; [{first}] is {found[first]}, and nvcc's {expected[first]}"


def _agree(a: float, b: float, allowed: float) -> bool:
    return a == b or abs(a - b) <= allowed or (math.isnan(a) and math.isnan(b))
