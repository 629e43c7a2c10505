"""Plans a config with no compiler, no SCons and no disk."""

import fnmatch
import textwrap
import tomllib

import pytest

from offload.config import load, schema
from offload.config.merge import Layer, Scope
from offload.model import OffloadError
from offload.plan.context import Context, Host
from offload.project import plan
from offload.toolchain.kits import Clang, HostCompiler, Tool
from offload.vendors.amdgpu.tools import DeviceLibs, HipKit
from offload.vendors.cuda.tools import CudaKit

NVIDIA = ("sm_75", "sm_80", "sm_86", "sm_89", "sm_90", "sm_90a", "sm_100", "sm_100a", "sm_100f", "sm_120", "sm_120a")
AMD = ("gfx906", "gfx90a", "gfx942", "gfx1100", "gfx11-generic")


def _tool(name):
    return Tool(f"/tools/{name}", name)


class Toolchain:
    clang = Clang("/tools/clang", "clang", "22.1", "/tools/resources", (*NVIDIA, "sm_70", *AMD, "gfx1250"), "/omp")
    lld, llvmlite = _tool("ld.lld"), _tool("llvmlite")
    cuda = CudaKit(
        "/cuda", (13, 0), ("/cuda/include",), "/cuda/lib", *map(_tool, ("ptxas", "fatbinary", "libdevice")), NVIDIA
    )
    hip = HipKit("/rocm", (6, 2), ("/rocm/include",), "/rocm/lib")
    device_libs = DeviceLibs("/bitcode", "device-libs", AMD)
    local_gpus = ()

    def find(self, lookup):
        return getattr(self, "hip" if lookup.key == "rocm" else lookup.key)

    def host_compiler(self, argv, flags, environ):
        return HostCompiler(argv, argv[0], "ld", ("/include/c++",))

    def host_tool(self, name, environ):
        return _tool(name)


class Files:
    """Every plain path exists. Globs match `known`."""

    top = "/project"

    def __init__(self, known=()):
        self.known = known

    def expand(self, item, required=True):
        return fnmatch.filter(self.known, item.path) if "*" in str(item.value) else [item.path]

    def exists(self, path):
        return path in self.known

    def locate(self, path):
        return path

    normal = locate

    def folders(self, path):
        return (path,)


def parse(text):
    return load.validate(schema.Config, tomllib.loads(textwrap.dedent(text)), "offload.toml: ")


def steps_of(text, profile="release", archs=None, toolchain=None, host=None, known=(), switches=None):
    overrides = [Layer(schema.Defaults(archs=archs), "--offload-", ".")] if archs else []
    scope = Scope(parse(text), "offload.toml", ".", profile, overrides, switches)
    context = Context(toolchain or Toolchain(), host or Host(), Files(known), f"build/{profile}")
    plan(context, scope.declarations(), {})
    return {f"{step.outputs[0].split('/')[2]} [{step.stage}] {step.label}": step for step in context.steps}


def refusal(text, **options):
    with pytest.raises(OffloadError) as error:
        steps_of(text, **options)
    return str(error.value)


def program(keys="", archs='"sm_80"', sources='["a.cu"]'):
    return f'[targets.app]\nkind = "program"\narchs = {archs}\nsources = {sources}\n{textwrap.dedent(keys)}\n'
