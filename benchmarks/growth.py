"""Times a build with nothing to do, as a project grows in two ways that could cost the square of its size.

./dev python -m benchmarks.growth
"""

import json
import statistics
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks.builds import scons

_SCONSTRUCT = 'import offload\nEnvironment(tools=["default", offload.generate]).Offload("offload.toml")\n'
_DEFAULTS = '[defaults]\narchs = ["sm_80"]\nruntime = "none"\n'


def many_folders(count: int) -> dict[str, str]:
    """One source reads a header from each."""
    folders = [f"part{number}" for number in range(count)]
    return {
        "offload.toml": f'{_DEFAULTS}[targets.app]\nkind = "program"\nsources = ["main.c"]\n'
        f"includes = {json.dumps(folders)}\n",
        "main.c": "".join(f"#include <lib/{folder}.h>\n" for folder in folders) + "int main(void) {}\n",
        **{f"{folder}/lib/{folder}.h": f"int {folder};\n" for folder in folders},
    }


def long_chain(count: int) -> dict[str, str]:
    """Each static library depends on the one before it."""
    names = [*(f"lib{number}" for number in range(count)), "main"]
    targets = (
        f'[targets.{name}]\nkind = "{"program" if name == "main" else "static"}"\nsources = ["src/{name}.c"]\n'
        f"deps = {json.dumps(names[:number][-1:])}\n"
        for number, name in enumerate(names)
    )
    sources = {f"src/{name}.c": f"int {name}(void) {{ return 0; }}\n" for name in names}
    return {"offload.toml": _DEFAULTS + "".join(targets), **sources}


def _row(name: str, files: dict[str, str]) -> str:
    with tempfile.TemporaryDirectory() as folder:
        for path, text in {"SConstruct": _SCONSTRUCT, **files}.items():
            Path(folder, path).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, path).write_text(text)
        runs = [scons(Path(folder)) for _ in range(4)][1:]
    seconds, memory = statistics.median(each for each, _ in runs), max(each for _, each in runs)
    return f"| {name} | {seconds:.2f} s | {memory / 2**20:.0f} MiB |"


def main() -> None:
    shapes: dict[str, tuple[Callable[[int], dict[str, str]], tuple[int, ...]]] = {
        "headers from {:,} folders": (many_folders, (100, 1000, 2000)),
        "a chain of {:,} static libraries": (long_chain, (50, 500, 2000)),
    }
    print("| Project | Time | Memory |\n|---|--:|--:|")
    for name, (make, counts) in shapes.items():
        for count in counts:
            print(_row(name.format(count), make(count)), flush=True)


if __name__ == "__main__":
    main()
