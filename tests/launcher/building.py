"""Makes real images, descriptors and launchers, with the tools that a build uses."""

from pathlib import Path

from offload.binary import bundle_format
from offload.gpus.rules import Arch
from offload.kernels.launch_tables import Container, descriptor
from tests.support.programs import ROOT, run, toolchain

LAUNCHER = ROOT / "offload/runtime/launcher"
HERE = Path(__file__).parent
KERNELS = HERE / "sources/kernels.cu"
STRICT = "-Wall", "-Wextra", "-Wpedantic", "-Werror"
# Each kernel's parameters, as (offset, size).
FIRST = {
    "bare": [],
    "mix": [(0, 1), (8, 32), (40, 8), (48, 2)],
    "narrow": [],
    "number": [(0, 8), (8, 4)],
    "rare": [],
    "recurse": [(0, 8)],
    "trap": [],
}
SECOND = {"wide": [(0, 4), (128, 2048), (2176, 8)]}


def clang():
    return toolchain().clang.path, "--no-default-config"


def vendor_includes():
    """A ROCm keeps HSA's headers beside HIP's."""
    return [f"-isystem{folder}" for folder in (*toolchain().cuda.include_dirs, *toolchain().hip.include_dirs)]


def code_object(folder, source, arch, *flags):
    version = 6 if "generic" in arch else 5
    device = "-x", "hip", "-nogpuinc", "-nogpulib", "--cuda-device-only", "--no-gpu-bundle-output", "-O2"
    target = f"--offload-arch={arch}", f"-mcode-object-version={version}"
    run(*clang(), *device, *target, *flags, "-c", source, "-o", "image.hsaco", cwd=folder)
    return (folder / "image.hsaco").read_bytes()


def fatbin(folder, source, names, *flags):
    """Of sm_ and compute_ names."""
    cuda, images = toolchain().cuda, []
    for name in names:
        arch = Arch(name.replace("compute_", "sm_"))
        device = "-x", "cuda", "-nogpuinc", "-nogpulib", "--cuda-device-only", "--cuda-feature=+ptx88", "-O2", "-w"
        run(*clang(), *device, f"--offload-arch={arch.processor}", *flags, "-S", source, "-o", name, cwd=folder)
        if name == arch.name:
            run(cuda.ptxas.path, f"-arch={name}", name, "-o", f"{name}.cubin", cwd=folder)
        kind, file = ("elf", f"{name}.cubin") if name == arch.name else ("ptx", name)
        images.append(f"--image3=kind={kind},sm={arch.name[3:]},file={file}")
    run(cuda.fatbinary.path, "-64", "--compress=false", *images, "--create", "images.fatbin", cwd=folder)
    return (folder / "images.fatbin").read_bytes()


def sizes(kernels):
    return {name: [size for _, size in places] for name, places in kernels.items()}


def library(folder, name, kernels, archs, *flags, source=KERNELS):
    """Leaves NAME.c and NAME.o in the folder."""
    nvidia = [arch for arch in archs if not arch.startswith("gfx")]
    amd = {arch: code_object(folder, source, arch, *flags) for arch in archs if arch not in nvidia}
    containers = (
        Container(f"{name}.fatbin", fatbin(folder, source, nvidia, *flags)) if nvidia else None,
        Container(f"{name}.bundle", bundle_format.pack(amd)) if amd else None,
    )
    return compiled(folder, name, kernels, *containers)


def compiled(folder, name, kernels, *containers):
    for container in filter(None, containers):
        (folder / container.path).write_bytes(container.data)
    (folder / f"{name}.c").write_text(descriptor(name, name, sorted(kernels), sizes(kernels), *containers))
    run(*clang(), "-std=c11", "-O2", "-g", "-fPIC", *STRICT, f"-I{LAUNCHER}", "-c", f"{name}.c", cwd=folder)
    return folder / f"{name}.o"


def launcher(folder, compiler, *flags):
    """Its objects."""
    folder.mkdir(exist_ok=True)
    run(*compiler, "-std=c11", "-O2", "-fPIC", *STRICT, *flags, "-c", *LAUNCHER.glob("*.c"), cwd=folder)
    return sorted(folder.glob("*.o"))
