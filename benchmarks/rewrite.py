"""Times the managed rewrite on a module of the usual size and on one ten times as large, beside clang's back end."""

import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import click

from offload.managed.rewrite import Rewrite, rewritten
from offload.managed.survey import TargetSurvey
from offload.stages.compile import EMIT_IR
from offload.toolchain.find import Finder

# Each part instantiates its own containers, and has all three kinds of memory.
_PART = """
struct Item{n} {{ int value; }};
int table{n}[64] = {{1, 2}}, *into{n} = table{n} + 3;
int part{n}(int count) {{
  std::vector<Item{n}> items(count);
  int fixed[8], varying[count];
  items.push_back({{use(fixed) + use(varying)}});
  return use(count & 1 ? table{n} : into{n}) + items.back().value;
}}
"""
# The other way to grow: one function, with ever more arrays and calls.
_STATEMENT = "{{ static int kept[4]; int local[4]; sum += use(sum & 1 ? (use(local), kept) : kept + 1); }}\n"
_SHAPES: dict[str, Callable[[int], str]] = {
    "many functions": lambda size: "".join(_PART.format(n=n) for n in range(20 * size)),
    "one function": lambda size: f"int all(int sum) {{ {_STATEMENT.format() * 400 * size} return sum; }}",
}


def _fastest(action: Callable[[], object], runs: int) -> float:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return min(times)


def _measure(source: str, runs: int) -> tuple[int, float, float]:
    finder = Finder({}, ".")
    library = (f"-stdlib++-isystem{each}" for each in finder.host_compiler(("g++",), (), {}).library_includes)
    clang = (finder.clang.path, "--no-default-config", "--target=x86_64-unknown-linux-gnu", "-O3", "-w")
    with tempfile.TemporaryDirectory() as folder:
        ir = Path(folder, "module.ll")
        text = f"#include <vector>\nint use(int *);\n{source}".encode()
        subprocess.run([*clang, *library, *EMIT_IR, "-x", "c++", "-", "-o", ir], input=text, check=True)
        job = Rewrite((), ("globals", "heap", "stack"), "none", "")
        ours = _fastest(lambda: rewritten(job, str(ir), TargetSurvey([], {}, False)), runs)
        theirs = _fastest(lambda: subprocess.run([*clang, "-c", ir, "-o", f"{ir}.o"], check=True), 1)
        return ir.read_text().count("\n"), ours, theirs


@click.command(help=__doc__)
@click.option("--runs", default=3, help="The fastest of this many rewrites counts.")
def main(runs: int) -> None:
    click.echo(
        "| Module | Lines of IR | Rewrite | Per 1,000 lines | Over clang's back end at -O3 |\n|---|---|---|---|---|"
    )
    for name, shape in _SHAPES.items():
        for size in (1, 10):
            lines, ours, theirs = _measure(shape(size), runs)
            click.echo(f"| {name} | {lines:,} | {ours:.2f} s | {ours / lines * 1e6:.0f} ms | {ours / theirs:.2f} |")


if __name__ == "__main__":
    main()
