"""Another build, as it was read. Paths are absolute."""

import os
import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from offload.model import Argv

Keys = dict[str, Any]  # of one table of the config


class Compile(NamedTuple):
    source: str
    compiler: str
    flags: Argv
    folder: str  # that relative paths start from
    language: str = ""  # "c", "c++", "cuda" or "hip", where the build says so outside the flags


@dataclass(eq=False)
class Target:
    name: str
    kind: str
    file: str  # the product's name, with no version
    compiles: list[Compile] = field(default_factory=list)
    objects: list[str] = field(default_factory=list)  # that it links as they are
    deps: list["Target"] = field(default_factory=list)
    link_words: Argv = ()  # without its objects and `deps`
    link_folder: str = ""
    keys: Keys = field(default_factory=dict)  # that the reader knows already
    is_optional: bool = False  # the build makes it only when asked for it

    def reached(self) -> list["Target"]:
        """The libraries in its `deps`, and theirs, each before those that it depends on first."""
        found: dict[Target, None] = {}
        pending = self.deps[::-1]
        while pending:
            if (dep := pending.pop()) not in found:
                found[dep] = None
                pending += dep.deps[::-1]
        return list(found)


class Test(NamedTuple):
    name: str
    target: Target
    keys: Keys


class Header(NamedTuple):
    """One that the build made from a template."""

    file: str
    template: str
    values: Keys


@dataclass
class Project:
    targets: list[Target] = field(default_factory=list)
    tests: list[Test] = field(default_factory=list)
    build_folder: str = ""  # where it has one of its own
    templates: list[str] = field(default_factory=list)  # files that headers there may have been made from
    makes_headers: bool = False  # by commands of its own, so that folder may come to hold more
    notes: dict[str, dict[str, None]] = field(default_factory=dict)  # what was not carried over, and where

    def note(self, text: str, where: str = "") -> None:
        self.notes.setdefault(text, {}).update({where: None} if where else {})


def is_below(path: str, folder: str) -> bool:
    return bool(folder) and (path + "/").startswith(folder.rstrip("/") + "/")


def resolved(path: str, folder: str) -> str:
    """The current folder is spelt without links, so these must be too. A linked file keeps its own name."""
    whole = os.path.join(folder, path)
    if os.path.isdir(whole):
        return os.path.realpath(whole)
    return os.path.join(os.path.realpath(os.path.dirname(whole)), os.path.basename(whole))


def shown(path: str) -> str:
    """Relative, unless the two have no more in common than /home or /usr."""
    common = os.path.commonpath([path, os.getcwd()])
    return os.path.relpath(path) if common.count("/") > 1 or common == os.getcwd() else path


def as_name(text: str) -> str:
    return re.sub(r"[^\w.+-]+", "_", text).lstrip(".+-")[:90] or "unnamed"
