"""Builds a source with nvcc, or as HIP with plain clang. What an earlier run built is used again."""

import hashlib
import re
from pathlib import Path

from benchmarks.kernels import selection
from benchmarks.kernels.model import Setting, Source
from offload.vendors.amdgpu import targets
from offload.vendors.amdgpu.tools import check_hip
from tests.support import twins
from tests.support.hips import newest_hip
from tests.support.programs import NVCC, attempt, run, toolchain

_AS_HIP = Path(__file__).with_name("as_hip")
# What nvcc's option allows. -ffast-math would also reorder sums, and make doubles approximate.
_FAST_MATH = (
    "-fgpu-approx-transcendentals",
    "-fgpu-flush-denormals-to-zero",
    "-fno-hip-fp32-correctly-rounded-divide-sqrt",
)


class Refused(Exception):
    pass


def build(source: Source, setting: Setting, folder: Path) -> Path:
    """A program or a fatbin, or AMD's assembly. The compiler's messages are in `log_of` it."""
    folder.mkdir(parents=True, exist_ok=True)
    is_program = selection.is_program(source, setting)
    output = folder / (source.name + (".s" if setting.is_amd else ".o" if is_program else ".fatbin"))
    product = folder / source.name if is_program else output
    depfile, stamp = Path(f"{product}.d"), Path(f"{product}.stamp")
    command = [
        *(_clang(setting, depfile) if setting.is_amd else _nvcc(setting, depfile, is_program)),
        *(f"-std={source.std}", "-O3", "-DNDEBUG", "-w"),
        *(f"-I{each}" for each in source.includes),
        *(f"-D{each}" for each in source.defines),
        *(str(source.path), "-o", str(output)),
    ]
    if stamp.exists() and product.exists() and stamp.read_text() == _digest(command, depfile):
        return product
    stamp.unlink(missing_ok=True)
    done = attempt(*command, timeout=None)
    log_of(product).write_text(done.stdout + done.stderr)
    if done.returncode:
        errors = re.findall(r".*(?:error|fatal).*", done.stderr)
        raise Refused(errors[0].strip() if errors else f"see {log_of(product)}")
    if is_program:
        run("g++", output, *twins.runtime_flags("cuda"), "-o", product)
    stamp.write_text(_digest(command, depfile))
    return product


def log_of(product: Path) -> Path:
    return Path(f"{product}.log")


def amd_target_flags(arch: str) -> list[str]:
    """Both builds get the same version of code object, since it decides how a kernel finds its block's size."""
    version = targets.code_object_version(arch, check_hip(newest_hip()).version)
    return [f"-mcode-object-version={version}"]


def _digest(command: list[str], depfile: Path) -> str:
    digest = hashlib.sha256(repr(command).encode())
    for word in re.findall(r"(?:\\ |[^\s\\])+", depfile.read_text().partition(": ")[2]):
        path = Path(word.replace("\\ ", " "))
        digest.update(path.read_bytes() if path.is_file() else b"gone")
    return digest.hexdigest()


def _nvcc(setting: Setting, depfile: Path, is_program: bool) -> list[str]:
    virtual = setting.arch.replace("sm_", "compute_")
    return [
        *(str(NVCC), f"-gencode=arch={virtual},code=[{setting.arch},{virtual}]", "--no-compress", "-Xptxas=-v"),
        *("--extended-lambda", "--expt-relaxed-constexpr", "-c" if is_program else "-fatbin"),
        *("-MMD", "-MF", str(depfile)),
        *(["--use_fast_math"] if setting.fast_math else []),
    ]


def _clang(setting: Setting, depfile: Path) -> list[str]:
    hip = check_hip(newest_hip())
    return [
        *twins.clang_for_host(),
        *("-x", "hip", f"--offload-arch={setting.arch}", "--cuda-device-only", "-S", *amd_target_flags(setting.arch)),
        *(f"--rocm-path={hip.root}", "--hip-version={}.{}".format(*hip.version), f"-isystem{hip.root}/include"),
        *(f"--rocm-device-lib-path={toolchain().device_libs.folder}", "-D__HIP_PLATFORM_AMD__="),
        *(f"-I{_AS_HIP}", "-include", "cuda_runtime.h"),
        # The driver keeps -MMD from a device pass.
        *(f"-Xclang={word}" for word in ("-dependency-file", depfile, "-MT", "assembly")),
        *(_FAST_MATH if setting.fast_math else []),
    ]
