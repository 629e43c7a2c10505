"""The vendors are the packages in `offload/vendors`. No other code lists them."""

import importlib
import os
import pkgutil
from functools import cache
from typing import TYPE_CHECKING, Any, Literal

_FOLDER = os.path.join(os.path.dirname(os.path.dirname(os.path.abspath(__file__))), "vendors")
_PACKAGES = {
    importlib.import_module(package).NAME: package
    for package in (f"offload.vendors.{each.name}" for each in pkgutil.iter_modules([_FOLDER]) if each.ispkg)
}

VENDOR_NAMES: tuple[str, ...] = tuple(sorted(_PACKAGES))
# Where a product runs. A portable one links no vendor's library.
PLATFORM_NAMES = (*VENDOR_NAMES, "portable")

if TYPE_CHECKING:
    VendorName = str
    PlatformName = str
else:  # so that the schemas list them
    VendorName, PlatformName = Literal[VENDOR_NAMES], Literal[PLATFORM_NAMES]


@cache
def part_of(vendor: str, name: str) -> Any:
    """What a vendor's module `name` offers under that name in capitals. A part is imported when it is first needed."""
    return getattr(importlib.import_module(f"{_PACKAGES[vendor]}.{name}"), name.upper())
