"""What the build back end and the SCons that it starts tell each other. Neither is stored."""

from pydantic import BaseModel

ALIAS = "offload's wheel"


class Request(BaseModel):
    name: str  # of the distribution, as a file's name spells it
    dependencies: list[str]
    answer: str  # the file to write the Layout to


class Side(BaseModel):
    """One vendor's libraries."""

    folder: str  # in the wheel
    linked: list[str]  # the members that were linked for it
    private_dirs: list[str]  # what is needed from these goes there too
    host_libs: list[str]  # but for these


class Layout(BaseModel):
    members: dict[str, str] = {}  # path in the wheel -> file
    sides: list[Side] = []
    modules: dict[str, str] = {}  # name -> path in the wheel
    driver_files: dict[str, list[str]] = {}  # by vendor
    stable_abis: list[str | None] = []
