"""Runs a program whose kernels execute on the CPU: NVIDIA's on the PTX interpreter, and AMD's on the lane runner.

done = run_interpreted([program])      a CompletedProcess; each fault is in its stderr, after "interpreter: "
run_interpreted([program], env={"INTERPRETER_STEP_LIMIT": 1000})
run_interpreted([program], env={"INTERPRETER_STEP_LOG": path})      each launch adds its kernel's name and its steps
run_on_lanes([program], project.path / "build", "gfx1100")      each fault is after "lanes: "
run_on_lanes([program], folder, "gfx90a", env={"LANES_TIME_LIMIT": 0.5})      seconds of CPU for each launch
run_on_lanes([program], folder, "gfx942", launcher=True)      for one that uses a `kernels` library

The program's images must not be compressed, and it must link the shared runtime or use the launcher. The interpreter
needs PTX. Where nvcc linked relocatable device code, it links the sources' PTX itself, and skips any that is
compressed. The lane runner needs the .bc and .hsaco files that the build left, and translates all under the folder.
"""

import tempfile
from pathlib import Path

from tests.interpreter import building as interpreter
from tests.lanes import building as lanes
from tests.support.programs import attempt

WAVEFRONTS = {"gfx90a": 64, "gfx1100": 32}  # a chip of each width


def run_interpreted(argv, cwd=None, env=None, **options):
    runtime, driver = interpreter.libraries()
    return _run(argv, {"stand-in.so": runtime, "libcuda.so.1": driver}, cwd, env or {}, options)


def run_on_lanes(argv, build_folder, arch, cwd=None, env=None, launcher=False, **options):
    hip, hsa = lanes.libraries()
    files = {"stand-in.so": hip, **lanes.images(Path(build_folder), arch)}
    if launcher:  # otherwise the real HIP is loaded, though never called, and needs the real HSA
        files["libhsa-runtime64.so.1"] = hsa
    # The launcher would take a real NVIDIA GPU first.
    own = {"LANES_ARCH": arch, "HSA_GPUS": arch, "CUDA_VISIBLE_DEVICES": ""}
    return _run(argv, files, cwd, {**(env or {}), **own}, options)


def _run(argv, files, cwd, env, options):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # By name, since LD_PRELOAD can't hold a space and the checkout's path may.
        for link, file in files.items():
            (folder / link).symlink_to(file)
        own = dict.fromkeys(("LD_LIBRARY_PATH", "RECORD_TO", "LANES_IMAGES"), folder)
        done = attempt(*argv, cwd=cwd, env={**env, **own, "LD_PRELOAD": folder / "stand-in.so"}, **options)
        log = (folder / "log").read_text(errors="replace") if (folder / "log").exists() else ""
    assert [line for line in log.splitlines() if line.startswith("fault")] == []
    return done
