"""This module was built for several vendors' GPUs. Importing it gives the build that suits the machine."""

import importlib.util
import os
import sys
from pathlib import Path


def _load(driver_files: dict[str, list[str]]) -> None:
    own = Path(__file__)
    builds = {each.parent.suffix[1:]: each for each in sorted(own.parent.glob(f"{own.stem}.*/{own.stem}.*.so"))}
    present = (name for name in builds if any(map(os.path.exists, driver_files.get(name, ()))))
    vendor = os.environ.get("OFFLOAD_VENDOR") or next(present, min(builds))
    if vendor not in builds:
        raise ImportError(f"OFFLOAD_VENDOR: {__name__} is not built for {vendor}. Choose from: {', '.join(builds)}.")
    spec = importlib.util.spec_from_file_location(__name__, builds[vendor])
    assert spec and spec.loader
    module = sys.modules[__name__] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
