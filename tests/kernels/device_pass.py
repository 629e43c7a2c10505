"""Runs clang's front end as a `kernels` target does, with no build around it."""

import functools
import os

from offload.gpus.rules import Arch
from offload.model import RUNTIME_DIR
from offload.stages.compile import EMIT_IR
from offload.vendors.amdgpu.target import BareAmdTarget
from offload.vendors.amdgpu.vendor import BareAmd
from offload.vendors.cuda.target import NvidiaTarget
from offload.vendors.cuda.vendor import Nvidia
from tests.support.programs import toolchain

# For sources that need no prelude, which is most of a compile's time.
_BARE = ("-D__global__=__attribute__((global))", "-D__device__=__attribute__((device))")


def clang(*flags):
    return toolchain().clang.path, "--no-default-config", *flags


@functools.cache
def _library_includes():
    folders = toolchain().host_compiler(("g++",), (), os.environ).library_includes
    return [flag for folder in folders for flag in ("-stdlib++-isystem", folder)]


def code_object_version(arch):
    return 6 if arch.endswith("generic") else 5


def device_pass(arch, prelude=True):
    """Add a source, and this prints its IR."""
    argv = [*clang("--target=x86_64-unknown-linux-gnu", "-nogpuinc", "-nogpulib", "-std=c++17", "-O3")]
    argv += ["-isystem", f"{toolchain().clang.resource_dir}/include/cuda_wrappers", *_library_includes()]
    if Arch(arch).vendor == "cuda":
        argv += [*NvidiaTarget(Nvidia(toolchain())).language_flags("a.cu"), "--cuda-feature=+ptx88"]
    else:
        argv += [*BareAmdTarget(BareAmd(toolchain())).language_flags("a.cu"), "--no-gpu-bundle-output"]
        argv.append(f"-mcode-object-version={code_object_version(arch)}")
    argv += ["-D__OFFLOAD_PORTABLE__", "-include", f"{RUNTIME_DIR}/include/__offload_prelude.h"] if prelude else _BARE
    argv += ["--cuda-device-only", f"--offload-arch={arch}", "-Qunused-arguments"]
    return [*argv, *EMIT_IR, "-o", "-"]
