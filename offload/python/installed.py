"""Finds the packages of the Python that runs the build, and imports none."""

import importlib.util
import os
import sys

from offload import looks
from offload.model import OffloadError


def folder_of(package: str, place: str) -> str:
    for site in filter(os.path.isabs, sys.path):
        if looks.isfile(os.path.join(site, package, "__init__.py")):
            return looks.realpath(os.path.join(site, package))
    if (spec := importlib.util.find_spec(package)) and spec.origin:  # installed for editing
        return looks.realpath(os.path.dirname(spec.origin))
    raise OffloadError(
        f"{place}: {package} is not installed for {sys.executable}.\n"
        f"Install it. For pip to build this, add it to build-system.requires, or pass --no-build-isolation."
    )
