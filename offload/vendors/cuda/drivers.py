"""Which image NVIDIA's driver takes, and the oldest driver that loads it."""

from collections.abc import Sequence

from offload.gpus.drivers import Drivers, ImageForm, Need, Version, numbers_in, spell, strictest
from offload.gpus.rules import Arch
from offload.vendors.cuda import targets
from offload.vendors.cuda.targets import sm_of

_SUFFIXES = ("", "f", "a")  # the driver prefers the later


class NvidiaDrivers(Drivers):
    title = requires_key = "driver"
    runtime_library = "cudart"
    known_gpus = tuple(f"sm_{sm}" for sm in (50, 52, 60, 61, 70, 75, 80, 86, 87, 89, 90, 100, 103, 110, 120, 121))
    skips_empty_units = True  # nvcc adds one to every program, without PTX

    def parse(self, text: str) -> Version:
        if (numbers := numbers_in(text)) and numbers[0] >= 100:
            return numbers[:1]
        raise ValueError(f'"{text}" is not an NVIDIA driver.\nGive the number that nvidia-smi shows, such as 570.')

    def one_gpu(self, arch: Arch) -> Arch:
        return Arch(arch.processor)

    def for_image(self, form: ImageForm) -> Need:
        version = form.version or (0, 0)
        if form.arch.ptx:
            own = Need((targets.driver_for_ptx(version),), f"PTX {spell(version)}")
        else:
            own = Need(self.for_runtime(version[0]), f"machine code from CUDA {version[0]}")
        packing = Need((targets.driver_for_compression(form.compression),), f"{form.compression} compression")
        return strictest(own, Need(self.for_gpu(form.arch), form.arch.name), packing)

    def for_gpu(self, gpu: Arch) -> Version:
        return (targets.driver_for_arch(gpu),)

    def for_runtime(self, major: int) -> Version:
        return (targets.driver_for_toolkit(major),)

    def found_with(self, gpu: Arch, promised: Version) -> Version:
        """Whoever has the GPU has a driver that knows it."""
        return max(promised, self.for_gpu(gpu))

    def too_new(self, driver: Version, gpu: Arch, runtime_majors: Sequence[int]) -> str | None:
        last = targets.last_driver(sm_of(gpu))
        retired = last is not None and driver[0] >= last + 10  # a branch's updates may count up to the next ten
        return f"drivers after {last} do not support {gpu.name}" if retired else None

    def choose(self, images: Sequence[Arch], gpu: Arch) -> list[int]:
        ranks = {
            position: (image.code, sm_of(image), _SUFFIXES.index(image.suffix), position)
            for position, image in enumerate(images)
            if (targets.code_runs_on if image.code else targets.ptx_compiles_for)(image, sm_of(gpu))
        }
        return [max(ranks, key=ranks.__getitem__)] if ranks else []

    def near_miss(self, image: Arch, gpu: Arch) -> str | None:
        if sm_of(image) >= sm_of(gpu):
            return None
        if image.suffix:
            return f"{image.name} is for one {'chip' if image.suffix == 'a' else 'family'} alone"
        return "Tegra GPUs share no machine code with others" if sm_of(image) // 10 == sm_of(gpu) // 10 else None


DRIVERS = NvidiaDrivers()
