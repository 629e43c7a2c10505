"""Asks pkg-config what a package needs."""

import os
import re
import shlex
from collections.abc import Mapping
from typing import NamedTuple

from offload import looks
from offload.model import Argv, OffloadError
from offload.toolchain.probes import Probe, Refused, remembered

_FOLDER_LISTS = ("PKG_CONFIG_PATH", "PKG_CONFIG_LIBDIR")


class Package(NamedTuple):
    compile_flags: Argv
    link_flags: Argv


def find(requirement: str, environ: Mapping[str, str], top: str) -> Package:
    """SCons's `environ` comes before the shell's variables."""
    variables = {
        name: value
        for name, value in {**os.environ, **environ}.items()
        if name.startswith("PKG_CONFIG") or name == "PATH"
    }
    for name in variables.keys() & _FOLDER_LISTS:
        variables[name] = ":".join(os.path.join(top, folder) for folder in variables[name].split(":") if folder)
    name = variables.get("PKG_CONFIG", "pkg-config")
    if not (program := looks.which(name, f"{os.environ.get('PATH', '')}:{variables.get('PATH', '')}")):
        raise OffloadError(f"{name} is not installed.\nInstall the package pkg-config, or name the library in libs.")
    words = re.split(r" *([<>=!]+) *", requirement)
    try:
        return Package(*map(tuple, remembered(_ask, program, words, variables)))
    except Refused as reason:
        raise OffloadError(str(reason)) from None


def _ask(probe: Probe, program: str, words: list[str], variables: dict[str, str]) -> list[list[str]]:
    def ask(*arguments: str) -> str:
        return probe.run([program, *arguments], variables).strip()

    usual = variables.get("PKG_CONFIG_LIBDIR") or ask("--variable=pc_path", "pkg-config")
    # Every file there, since a package may require any other.
    for folder in filter(None, f"{variables.get('PKG_CONFIG_PATH', '')}:{usual}".split(":")):
        for name in os.listdir(folder) if os.path.isdir(probe.watch(folder)) else ():
            probe.watch(os.path.join(folder, name))
    try:
        version = ask("--modversion", words[0])
    except Refused:
        raise Refused(
            f"pkg-config can't find {words[0]}, or a package that it requires.\n"
            f"Install its development files, or add the folder that holds {words[0]}.pc to PKG_CONFIG_PATH."
        ) from None
    try:
        ask("--exists", " ".join(words))
    except Refused:
        raise Refused(
            f"{words[0]} has version {version}, and {' '.join(words[1:])} is asked for.\n"
            f"Install that version, and put the folder that holds its {words[0]}.pc first in PKG_CONFIG_PATH."
        ) from None
    return [shlex.split(ask(option, words[0])) for option in ("--cflags", "--libs")]
