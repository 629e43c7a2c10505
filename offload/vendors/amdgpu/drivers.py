"""Which image HIP takes, and the oldest ROCm that loads it."""

from collections.abc import Sequence

from offload.gpus.drivers import Drivers, ImageForm, Need, Version, numbers_in, strictest
from offload.gpus.rules import Arch
from offload.model import unique
from offload.vendors.amdgpu import targets
from offload.vendors.amdgpu.targets import features_of


class AmdDrivers(Drivers):
    title = "ROCm"
    requires_key = "rocm"
    runtime_library = "amdhip64"

    def parse(self, text: str) -> Version:
        if (numbers := numbers_in(text)) and numbers[0] < 100:
            return numbers
        raise ValueError(f'"{text}" is not a ROCm version.\nWrite it like 6.2.')

    def one_gpu(self, arch: Arch) -> Arch | None:
        if arch.processor.endswith("-generic"):
            return None
        targets.check_features(arch)
        return arch

    def for_image(self, form: ImageForm) -> Need:
        needs = [Need(targets.first_rocm(form.arch.processor) or (0, 0), form.arch.processor)]
        if form.version:
            needs.append(Need(targets.rocm_for_code_object(form.version[0]), f"code object version {form.version[0]}"))
        if (bundle := form.container_version) is not None:
            needs.append(Need(targets.rocm_for_compressed_bundle(bundle), f"compressed bundle version {bundle}"))
        return strictest(*needs)

    def for_gpu(self, gpu: Arch) -> Version:
        return targets.first_rocm(gpu.processor) or (0,)

    def for_runtime(self, major: int) -> Version:
        return major, 0

    def too_new(self, driver: Version, gpu: Arch, runtime_majors: Sequence[int]) -> str | None:
        for major in runtime_majors:
            if not targets.has_hip_library(driver[0], major):
                return f"it links libamdhip64.so.{major}, which {self.show(driver)} does not have"
        return None

    def choose(self, images: Sequence[Arch], gpu: Arch) -> list[int]:
        """An image for each mode that the GPU may be in, or none."""
        chosen = []
        for mode in targets.modes(gpu):
            if not (fit := [position for position, image in enumerate(images) if targets.runs_on(image, mode)]):
                return []
            chosen.append(min(fit, key=lambda position: "generic" in images[position].name))
        return chosen

    def near_miss(self, image: Arch, gpu: Arch) -> str | None:
        if gpu.processor not in targets.members(image.processor) or not features_of(image):
            return None
        return f"{image.name} runs only with {' and '.join(name + sign for name, sign in features_of(image).items())}"

    def to_add(self, images: Sequence[Arch], gpu: Arch) -> str:
        """One bundle can't hold a processor both with and without a feature, so the addition follows what is there."""
        if not (same := [image for image in images if image.processor == gpu.processor]):
            return gpu.processor
        missing = [mode for mode in targets.modes(gpu) if not any(targets.runs_on(image, mode) for image in same)]
        named = features_of(same[0])
        names = (
            ":".join([gpu.processor, *(name + sign for name, sign in features_of(mode).items() if name in named)])
            for mode in missing
        )
        return ", ".join(unique(names))


DRIVERS = AmdDrivers()
