"""Beside the real PyTorch, built for CUDA 13: ./dev pip install torch && ./dev pytest -m torch"""

import shutil
import sys
import tarfile

import pytest

from tests.python.test_wheels import BIN, PIP, members, wheel_of
from tests.support import ROOT, Project
from tests.support.programs import run

pytestmark = pytest.mark.torch
CHECK = """
import torch, fused
assert fused.scaled_add(torch.ones(2), torch.ones(2), 3).tolist() == [4, 4]
assert torch._C._dispatch_has_kernel_for_dispatch_key("fused::scaled_add", "CUDA")
try:
    fused._ops.scaled_add_on_gpu(torch.ones(2), torch.ones(2), 3)
except RuntimeError as error:
    print(error)
if torch.cuda.is_available():
    x = torch.arange(1000.0, device="cuda")
    assert torch.equal(fused.scaled_add(x, x, 3), 4 * x)
"""


@pytest.mark.parametrize("compiler", ["clang", "nvcc"])
def test_a_registered_operator(tmp_path, monkeypatch, compiler):
    checkout = shutil.copytree(ROOT / "examples/torch", tmp_path / "fused")
    monkeypatch.setenv("TORCH_CUDA_ARCH_LIST", "Hopper")
    wheel = wheel_of(checkout, "-C", f"compiler={compiler}")
    assert "manylinux" in wheel.name and [name for name in members(wheel) if ".libs" in name] == [
        "fused.libs/cuda/ops.manifest.json"
    ]
    assert not [name for name, data in members(wheel).items() if b"site-packages" in data]
    assert "sm_90: 4 kernels" in run(BIN / "offload", "compare", wheel, wheel)
    run(*PIP, "install", "--no-deps", "--target", tmp_path / "site", wheel)
    assert "two like tensors" in run(sys.executable, "-c", CHECK, cwd=tmp_path / "site")


def test_what_torch_decides(tmp_path):
    config = """
        targets.m = { kind = "python", bindings = "torch", sources = ["a.cpp"], archs = ["sm_80", "gfx90a"] }
        profiles.old.toolchain.cuda = "12.9"
        package = { name = "m", version = "1", targets = ["m"] }
    """
    source = '#include <c10/core/Device.h>\nc10::Device device("cpu");\n'
    project = Project(tmp_path).write({"offload.toml": config, "a.cpp": source})
    project.scons(".", "package")
    with tarfile.open(next(tmp_path.glob("dist/*.tar.gz"))) as archive:
        assert not [name for name in archive.getnames() if "torch" in name or "c10" in name]
    assert not project.product("hip", "").exists()
    # An edit to the config, after which all is planned again.
    project.write({"offload.toml": config + "\n"})
    run("strace", "-fo", "calls", "-e", "trace=openat", sys.executable, "-m", "SCons", cwd=tmp_path)
    assert "torch/_C." not in (tmp_path / "calls").read_text()
    assert "is built for NVIDIA, and m for AMD" in project.fails("--offload-archs=gfx90a").output
    assert "and the toolkit is CUDA 12" in project.fails("--offload-profile=old").output
