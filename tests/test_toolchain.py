"""Finding and installing tools, and the package as a user installs it."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from offload.config.settings import Item
from offload.model import OffloadError
from offload.toolchain import bitcode, probes
from offload.vendors.amdgpu.native import amd_gpus
from tests.support.programs import ROOT, attempt, environment, run, toolchain
from tools.dev_tools import Tools

OFFLOAD = Path(sys.executable).with_name("offload")
NO_VARIABLES = dict.fromkeys(["CUDA_HOME", "CUDA_PATH", "ROCM_PATH", "HIP_PATH"])


def toolkit(folder):
    """A working toolkit at another path."""
    folder.mkdir()
    for name in ("bin", "nvvm", "targets"):
        (folder / name).symlink_to(Path(toolchain().cuda.root, name))
    return str(folder)


def test_the_config_then_variables_then_our_own_install(tmp_path, monkeypatch):
    configured, home, path = (toolkit(tmp_path / name) for name in ("configured", "home", "path"))
    monkeypatch.setenv("CUDA_HOME", home)
    monkeypatch.setenv("CUDA_PATH", path)
    assert Tools({"cuda": Item("configured", "here", ".")}, str(tmp_path)).cuda.root == configured
    assert Tools().cuda.root == home
    monkeypatch.setenv("CUDA_HOME", str(tmp_path))
    assert Tools().cuda.root == path
    monkeypatch.delenv("CUDA_PATH")
    assert Tools().cuda.root.startswith(os.path.realpath(probes.cache_dir()))
    with pytest.raises(OffloadError, match=r"cuda-12\.1 \(here\): it does not exist"):
        _ = Tools({"cuda": Item("12.1", "here", ".")}, "/").cuda


def test_doctor_gives_each_refusal_its_reason(tmp_path):
    old = tmp_path / "clang"
    old.write_text("#!/bin/sh\necho clang version 15.0.7\n")
    old.chmod(0o755)
    report = run(OFFLOAD, "doctor", cwd=tmp_path, env={"CUDA_HOME": tmp_path, "ROCM_PATH": tmp_path / "none"})
    assert f"refused {tmp_path} (CUDA_HOME): it has no ptxas" in report
    assert f"refused {tmp_path}/none (ROCM_PATH): it does not exist" in report
    assert "Ready to build for NVIDIA and AMD." in report

    (tmp_path / "offload.toml").write_text('[toolchain]\nclang = "./clang"')
    refused = attempt(OFFLOAD, "doctor", cwd=tmp_path)
    assert "(offload.toml: toolchain.clang): it is clang 15.0.7, and llvmlite's LLVM needs clang 22" in refused.stdout
    assert refused.returncode == 1


def from_llvm_29(library):
    """Bitcode names its producer early, as "LLVM19.1.7" in characters of six bits."""
    bits = "".join(f"{byte:08b}"[::-1] for byte in library[: bitcode.HEAD])
    old, new = (
        "".join(f"{code:06b}"[::-1] for code in (47, 38, 52 + major // 10, 52 + major % 10))
        for major in (bitcode.producer(library)[0], 29)
    )
    bits = bits.replace(old, new, 1)
    return bytes(int(bits[at : at + 8][::-1], 2) for at in range(0, len(bits), 8)) + library[bitcode.HEAD :]


def test_device_libraries_of_a_newer_llvm_are_passed_over_or_refused(tmp_path):
    ours, folder = toolchain().device_libs.folder, tmp_path / "amdgcn/bitcode"
    folder.mkdir(parents=True)
    for name in ("ocml.bc", "ockl.bc"):
        (folder / name).write_bytes(from_llvm_29(Path(ours, name).read_bytes()))
    report = run(OFFLOAD, "doctor", cwd=tmp_path, env={"ROCM_PATH": tmp_path})
    assert f"refused {tmp_path} (ROCM_PATH): it was made by LLVM 29." in report
    assert Tools({"rocm": Item(".", "here", ".")}, str(tmp_path)).device_libs.folder == ours

    (tmp_path / "offload.toml").write_text('[toolchain]\ndevice_libs = "."')
    report = run(OFFLOAD, "doctor", cwd=tmp_path)
    assert "which is too new for LLVM 22" in report and "Ready to build for NVIDIA." in report
    (folder / "ocml.bc").write_text("cut short")
    assert "its ocml.bc is not LLVM's bitcode" in run(OFFLOAD, "doctor", cwd=tmp_path)


@pytest.mark.quick
def test_amd_gpus_are_read_from_the_kernels_topology(tmp_path):
    for node, version in enumerate([0, 90010, 110000]):
        (tmp_path / str(node)).mkdir()
        (tmp_path / str(node) / "properties").write_text(f"simd_count 4\ngfx_target_version {version}\n")
    assert amd_gpus(str(tmp_path)) == ["gfx90a", "gfx1100"]


@pytest.mark.sweep
def test_an_interrupted_install_leaves_nothing_half_made(tmp_path):
    parts = tmp_path / "toolchains"
    variables = {**NO_VARIABLES, "OFFLOAD_HOME": tmp_path}
    # With downloads of its own, as on a new machine.
    command = [OFFLOAD, "toolchain", "install", "--with", "curand"]
    with subprocess.Popen(command, env=environment(variables), stderr=subprocess.DEVNULL) as install:
        while install.poll() is None and not list(parts.glob(".partial-*/new/lib")):
            time.sleep(0.005)
        install.send_signal(signal.SIGKILL)
    assert install.returncode == -signal.SIGKILL
    assert not list(parts.glob("[!.]*"))

    run(*command, env=variables)
    assert sorted(path.name for path in parts.iterdir()) == [".lock", "cuda", "cuda-13.0", "llvm-22"]
    project = tmp_path / "project"
    project.mkdir()
    run(OFFLOAD, "init", cwd=project, env=variables)
    (project / "a.c").write_text("#include <curand.h>\nint main(void) { int v; curandGetVersion(&v); return v < 1; }")
    (project / "offload.toml").write_text(
        '[targets.a]\nkind = "program"\narchs = "80"\nsources = ["a.c"]\nlibs = ["curand"]'
    )
    run(sys.executable, "-m", "SCons", cwd=project, env=variables)
    run(project / "build/release/cuda/a", env={"LD_LIBRARY_PATH": None})


@pytest.mark.parametrize("source", ["wheel", pytest.param("git", marks=pytest.mark.sweep)])
def test_installed_elsewhere_init_then_scons_builds_a_program(tmp_path, source):
    checkout, venv, folder = tmp_path / "checkout", tmp_path / "venv", tmp_path / "empty"
    for path in (checkout, folder):
        path.mkdir()
    run("cp", "-r", *(ROOT / name for name in ("offload", "pyproject.toml", "README.md", ".gitignore")), checkout)
    if source == "wheel":
        run(sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", tmp_path, checkout)
        (package,) = tmp_path.glob("*.whl")
    else:
        for arguments in (
            ["init"],
            ["add", "."],
            ["-c", "user.name=t", "-c", "user.email=t@t.example", "commit", "-mt"],
        ):
            run("git", *arguments, cwd=checkout)
        package = f"git+file://{checkout}"
    run(sys.executable, "-m", "venv", "--without-pip", venv)
    run(sys.executable, "-m", "pip", "--python", venv / "bin/python", "install", "--no-compile", package)
    run("rm", "-r", checkout)

    run(venv / "bin/offload", "init", cwd=folder)
    run(venv / "bin/scons", "-j2", cwd=folder)
    for vendor in ("cuda", "hip"):
        assert attempt(folder / "build/release" / vendor / "hello").stdout.startswith("The GPU ")

    again = attempt(venv / "bin/offload", "init", cwd=folder)
    assert again.returncode == 2 and "already here, so nothing was written" in again.stderr
    schema = (folder / "offload.toml").read_text().partition("\n")[0].removeprefix("#:schema ")
    assert json.loads((folder / schema).read_text()) == json.loads(run(venv / "bin/offload", "schema"))


def test_a_build_with_nothing_to_do_starts_no_process_and_loads_no_llvm(project):
    project.write({
        "SConstruct": """
            import atexit, os, sys, offload
            DefaultEnvironment(tools=[])  # SCons would make this later, and ask each compiler for its version
            env = Environment(tools=["default", offload.generate])
            if "watch" in ARGUMENTS:
                sys.addaudithook(lambda event, _: event in ("subprocess.Popen", "socket.connect") and print(event))
                atexit.register(lambda: print(sorted({"llvmlite", "rattler", "rich"} & set(sys.modules))))
            env.OffloadProgram("app", "a.cu", archs="sm_80 gfx90a")
        """,
        "a.cu": "int main() {}",
    })  # fmt: skip
    assert "socket.connect" not in project.scons("-j2", "watch=1").output
    assert project.scons("watch=1").output == "scons: `.' is up to date.\n[]\n"
