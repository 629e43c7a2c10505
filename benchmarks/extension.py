"""Times examples/torch beside torch.utils.cpp_extension with Ninja, for four architectures, in one run.

./dev pip install torch setuptools && ./dev python -m benchmarks.extension
"""

import os
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from benchmarks.builds import JOBS, run
from offload.python.building import scons_command
from offload.python.installed import folder_of
from tools.dev_tools import CLASSIC_CUDA

_EXAMPLE = Path(__file__).parents[1] / "examples/torch"
_SETUP = """
from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CUDAExtension

flags = {{"cxx": ["-O3", "-idirafter", {headers!r}], "nvcc": ["-O3", "-Xcompiler=-idirafter," + {headers!r}]}}
module = CUDAExtension("fused._ops", ["csrc/ops.cpp", "csrc/scaled_add.cu"], extra_compile_args=flags)
setup(name="fused", packages=["fused"], ext_modules=[module], cmdclass={{"build_ext": BuildExtension}})
"""
_OUR_EDITS = 3


def _edit(folder: Path, number: int) -> None:
    source = "csrc/scaled_add.cu"
    (folder / source).write_text((_EXAMPLE / source).read_text().replace("+ y[i];", f"+ y[i] + {number + 1}.0f;"))


def main() -> None:
    os.environ.update(TORCH_CUDA_ARCH_LIST="8.0;8.6;8.9;9.0", MAX_JOBS=JOBS[2:])
    headers = Path(folder_of("torch", "this benchmark")).with_name("nvidia") / "cu13/include"  # cuBLAS's and the like
    with tempfile.TemporaryDirectory() as name:
        ours, theirs = (shutil.copytree(_EXAMPLE, Path(name, each)) for each in ("ours", "theirs"))
        (theirs / "pyproject.toml").unlink()
        (theirs / "setup.py").write_text(_SETUP.format(headers=str(headers)))

        def build_theirs() -> float:
            return run(theirs, "env", f"CUDA_HOME={CLASSIC_CUDA}", sys.executable, "setup.py", "build_ext", "-i")[0]

        def build_ours() -> float:
            return run(ours, *scons_command(str(ours)))[0]

        rows = {"clean build": (build_theirs(), build_ours())}
        _edit(theirs, 0)
        peers, edits = build_theirs(), []
        for number in range(_OUR_EDITS + 1):
            _edit(ours, number)
            edits.append(build_ours())
        rows["first kernel edit"] = peers, edits[0]
        rows["later kernel edits"] = peers, statistics.median(edits[1:])
    print(f"{JOBS}\n\n| Case | cpp_extension | offload |\n|---|--:|--:|")
    for case, (peers, own) in rows.items():
        print(f"| {case} | {peers:.1f} s | {own:.1f} s ({peers / own:.1f}x) |")


if __name__ == "__main__":
    main()
