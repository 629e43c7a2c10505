"""The format of `<target>.manifest.json`."""

from dataclasses import field
from typing import Any, Literal

from pydantic import TypeAdapter

from offload.binary.contents import Contents, StoredUnit
from offload.gpus.registry import PlatformName


class ManifestUnit(StoredUnit):
    narrowed: bool = field(
        default=False, metadata={"description": "Its source has `archs` of its own, so it need not run everywhere."}
    )


class Manifest(Contents):
    """What one product holds. It has no absolute path and no time."""

    target: str
    kind: Literal["program", "static", "shared", "fatbin", "kernels"]
    vendor: PlatformName
    profile: str
    files: tuple[str, ...] = field(metadata={"description": "Beside the manifest."})
    needs_device_link: bool = field(
        metadata={"description": "It has rdc code, whose images are made by what links it."}
    )
    tools: dict[str, str] = field(metadata={"description": "Versions."})
    settings: dict[str, Any] = field(metadata={"description": "The target's, once merged. Absolute paths read <path>."})
    units: tuple[ManifestUnit, ...] = ()


def read_manifest(data: str | bytes) -> Manifest:
    return TypeAdapter(Manifest).validate_json(data)


def manifest_schema() -> dict[str, Any]:
    return TypeAdapter(Manifest).json_schema()
