"""AMD for the kind `kernels`: code that HSA loads, built with no HIP."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from offload.jobs import Bundle
from offload.plan.vendor import RUNTIME_DIR, Work
from offload.vendors import dialect
from offload.vendors.amdgpu import Amdgpu, targets

if TYPE_CHECKING:  # it would bring pydantic into workers and `offload inspect`
    from offload.config.merge import Settings
    from offload.model import Arch, Argv

_FIRST_ROCM_WITH_VERSION_5 = 6, 0  # as its default


class BareAmdgpu(Amdgpu):
    @property
    def roots(self) -> tuple[tuple[str, str], ...]:
        return ((self.toolchain.device_libs.folder, "/<device-libs>"),)

    @property
    def version(self) -> tuple[int, ...]:
        return ()

    def reads_as_cuda(self, source: str) -> bool:
        return True

    def language_flags(self, source: str) -> Argv:
        return (
            *("-x", "hip", f"--rocm-path={RUNTIME_DIR}", "--hip-version={}.{}".format(*_FIRST_ROCM_WITH_VERSION_5)),
            *("-D__OFFLOAD_CUDA_SOURCE__", *dialect.LENIENT),
            *("-isystem", f"{RUNTIME_DIR}/include/portable", *dialect.CUDA_ON_HIP),
        )

    def _version(self, arch: Arch) -> int:
        return targets.code_object_version(arch.processor, _FIRST_ROCM_WITH_VERSION_5)

    def fatbin(self, images: Mapping[Arch, str], settings: Settings, output: str) -> Work:
        """The launcher has nothing to unpack a bundle with."""
        return Bundle(tuple(arch.name for arch in images), compress=False), ()
