"""Builds the same sources with the vendors' own drivers, to compare with what we build.

twin = build("nvcc", ["a.cu", "b.cu"], "sm_80", cwd=project.path)   or "clang", which also takes "gfx90a"
assert run_recorded([ours], "cuda").normalised() == run_recorded([twin], "cuda").normalised()
device_code("a.cu", "sm_80", cwd=project.path)                      clang's PTX, or its code object for AMD

Twins link the shared runtime, and get our default options: C++17, -O3 and NDEBUG.
"""

import tempfile
from pathlib import Path

from tests.support.programs import BUNDLER, CLASSIC_CUDA, NVCC, run, toolchain

_DEFAULTS = ("-std=c++17", "-O3", "-DNDEBUG")
_HEADERS = Path(__file__).with_name("twin_headers")


def vendor_of(arch):
    return "hip" if arch.startswith("gfx") else "cuda"


def build(compiler, sources, arch, cwd, flags=()):
    """The path of a program made from `sources`. `flags` go to each compile."""
    folder = Path(tempfile.mkdtemp(prefix=f"twin-{compiler}-{arch}-", dir=cwd))
    objects = [folder / f"{index}.o" for index in range(len(sources))]
    for source, output in zip(sources, objects, strict=True):
        run(*compile_command(compiler, source, arch), *flags, "-c", source, "-o", output, cwd=cwd)
    run("g++", *objects, *runtime_flags(vendor_of(arch)), "-o", folder / "twin")
    return folder / "twin"


def device_code(source, arch, cwd, flags=()):
    form = ("--no-gpu-bundle-output", "-c") if vendor_of(arch) == "hip" else ("-S",)
    with tempfile.NamedTemporaryFile() as output:
        command = compile_command("clang", source, arch)
        run(*command, *flags, "--cuda-device-only", *form, source, "-o", output.name, cwd=cwd)
        return Path(output.name).read_bytes()


def runtime_flags(vendor):
    """What a g++ link needs for the shared runtime."""
    folder = getattr(toolchain(), vendor).lib_dir
    return f"-L{folder}", f"-Wl,-rpath,{folder}", "-lcudart" if vendor == "cuda" else "-lamdhip64"


def compile_command(compiler, source, arch):
    """A command that lacks only its mode, source and output."""
    if compiler == "nvcc":
        return NVCC, *_DEFAULTS, f"-arch={arch}", "--extended-lambda", "-Xcompiler=-fPIC"
    assert compiler == "clang"
    language = hip_flags(source, arch) if vendor_of(arch) == "hip" else _cuda_flags()
    return *clang_for_host(), *_DEFAULTS, "--no-offload-new-driver", f"--offload-arch={arch}", *language


def clang_for_host():
    # conda's clang would look for conda's C++ library.
    library = toolchain().host_compiler(("g++",), (), {}).library_includes
    return (
        *(toolchain().clang.path, "--no-default-config", "--target=x86_64-unknown-linux-gnu", "-fPIC"),
        *(f"-stdlib++-isystem{folder}" for folder in library),
    )


def _cuda_flags():
    return (
        *("-x", "cuda", f"--cuda-path={CLASSIC_CUDA}", "-Wno-unknown-cuda-version"),
        *(f"-isystem{CLASSIC_CUDA}/include/cccl", f"-idirafter{_HEADERS}"),
    )


def hip_flags(source, arch):
    hip = toolchain().hip
    lanes = 64 if arch.startswith("gfx9") else 32
    return (
        *("-x", "hip", f"--rocm-path={hip.root}", "--hip-version={}.{}".format(*hip.version), f"-B{BUNDLER.parent}"),
        *(f"--rocm-device-lib-path={toolchain().device_libs.folder}", "-D__HIP_PLATFORM_AMD__="),
        f"-mcode-object-version={5 if hip.version >= (6, 0) else 4}",
        # HIP's headers need this macro, and clang 22 no longer defines it.
        *("-Xarch_host", "-D__AMDGCN_WAVEFRONT_SIZE=64", "-Xarch_device", f"-D__AMDGCN_WAVEFRONT_SIZE={lanes}"),
        *(() if str(source).endswith(".hip") else ("-include", "hip/hip_runtime.h")),
        *(("-include", _HEADERS / "hip5_fence.h") if hip.version < (6, 0) else ()),
    )
