"""Times a clean build of your own programs, each a folder of sources, beside CMake, Ninja and nvcc.

./dev python -m benchmarks.programs FOLDER... [-I FOLDER]...
"""

import argparse
import shutil
import tempfile
from pathlib import Path

from benchmarks.builds import ARCHS, JOBS, CMakeNvcc, Offload


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("-I", dest="includes", type=Path, action="append", default=[], help="a folder of headers")
    options = parser.parse_args()
    archs, seconds = ARCHS["nvidia"][:4], []
    for make in (CMakeNvcc, Offload):
        with tempfile.TemporaryDirectory() as name:
            for folder in (*options.folders, *options.includes):
                shutil.copytree(folder, Path(name, folder.resolve().name))
            build = make(Path(name), [folder.resolve().name for folder in options.includes])
            build.configure(archs)
            seconds.append(build.build())
    theirs, ours = seconds
    print(f"{JOBS}, {' '.join(archs)}: CMake + nvcc {theirs:.2f} s, offload {ours:.2f} s ({theirs / ours:.2f}x)")


if __name__ == "__main__":
    main()
