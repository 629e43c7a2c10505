"""An SCons plugin that builds GPU code: `Environment(tools=["default", offload.generate])`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from offload.python.loading import load
    from offload.scons.configs import Config
    from offload.scons.tool import exists, generate

__all__ = ["Config", "exists", "generate", "load"]
_HOMES = {"Config": "scons.configs", "exists": "scons.tool", "generate": "scons.tool", "load": "python.loading"}


def __getattr__(name: str) -> Any:
    # Lazy, so that the helper CLI and the LLVM workers start without SCons and pydantic.
    if name not in __all__:
        raise AttributeError(f"module 'offload' has no attribute {name!r}")
    return getattr(import_module(f"offload.{_HOMES[name]}"), name)
