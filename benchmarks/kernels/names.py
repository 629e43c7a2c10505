"""Names by which two compilers' kernels can be matched."""

from collections import Counter
from collections.abc import Iterable

from offload.ir.names import demangle
from offload.release.comparison import common_name


def readable(symbols: Iterable[str]) -> dict[str, str]:
    """By symbol. A name has its parameters only if it is overloaded, and a number if that does not tell it apart."""
    whole = {symbol: _normalised(symbol) for symbol in sorted(symbols)}
    uses = Counter(map(_without_parameters, whole.values()))
    seen: Counter[str] = Counter()
    names = {}
    for symbol, name in whole.items():
        if uses[short := _without_parameters(name)] == 1:
            name = short
        seen[name] += 1
        names[symbol] = name if seen[name] == 1 else f"{name} #{seen[name]}"
    return names


def _normalised(symbol: str) -> str:
    return common_name(demangle(symbol)).replace("__hip_bfloat16", "__nv_bfloat16")


def _without_parameters(name: str) -> str:
    depth = 0
    for index in reversed(range(len(name))):
        depth += (name[index] == ")") - (name[index] == "(")
        if not depth:
            return name[:index] if name[index] == "(" else name
    return name
