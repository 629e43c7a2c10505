"""Finds the built modules of a package that is installed for editing, whose other files stay in its checkout."""

import importlib.util
import os
import sys
from importlib.machinery import ModuleSpec


class Finder:
    def __init__(self, files: dict[str, str]) -> None:
        self._files = files

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name not in self._files:
            return None
        return importlib.util.spec_from_file_location(name, os.path.join(os.path.dirname(__file__), self._files[name]))


def install(files: dict[str, str]) -> None:
    sys.meta_path.insert(0, Finder(files))
