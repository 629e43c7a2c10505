"""Turns what a link names, beside the project's own objects and libraries, into keys."""

import os
import re
from collections.abc import Iterator

from offload.config import nvcc_flags
from offload.migrate.compiles import is_toolkits, pairs, with_relative_paths
from offload.migrate.model import Keys, Target, is_below, resolved, shown
from offload.plan.dependencies import POSITIONAL
from offload.plan.linking import SYSTEM_LIB_DIRS

_RUNTIMES = {"cudart_static": "static", "cudart": "shared"}
_IMPLIED = {*_RUNTIMES, "cudadevrt", "amdhip64", "stdc++", "m", "c", "gcc", "gcc_s"}
_WITH_STATIC_RUNTIME = {"rt", "pthread", "dl"}
_FOR_THE_LINKER = re.compile(
    r"-Wl,.*|-pthread|-rdynamic|-s|-static.*|-no-pie|--?coverage|-pg|-nostdlib.*|-stdlib=.*|-[uTB].+"
    r"|-f(?:lto|no-fat-lto|use-l|sanitize|profile).*"
)
_LIBRARY_FILE = re.compile(r"lib(.+?)\.(a|so)((?:\.\d+)*)")
_SYSTEM_DIRS = {os.path.realpath(each) for each in (*SYSTEM_LIB_DIRS, "/lib")}


def _words(target: Target) -> Iterator[tuple[str, str]]:
    """-l, -L, a flag or "", each with its value."""
    for pair in pairs(target.link_words, target.link_folder, of_nvcc="-Werror" not in target.link_words):
        flag, _, value = pair[0].partition("=") if len(pair) == 1 and pair[0].startswith("-X") else (pair[0], "", "")
        value = value or pair[-1]
        if flag == "-Xlinker":
            yield "-Wl," + value.replace(" ", ","), ""
        elif flag in ("-Xcompiler", "--compiler-options"):
            yield from ((each, "") for each in nvcc_flags.words_in(value))
        elif flag.startswith("-l") and flag != "-lineinfo":
            yield from (("-l", each) for each in (flag[2:] or value).split(","))
        elif flag.partition("=")[0] in ("-cudart", "--cudart"):
            yield "-l", "cudart" if value.endswith("shared") else "cudart_static"
        elif flag == "-L" or not flag.startswith("-"):
            yield "-L" if flag == "-L" else "", resolved(value, target.link_folder)
        elif flag in ("-u", "-z", "-T") and len(pair) == 2:
            yield f"-Wl,{flag},{value}", ""
        elif len(pair) == 1 or flag == "-B":
            yield "".join(pair), ""


def _is_searched(folder: str) -> bool:
    return folder in _SYSTEM_DIRS or is_toolkits(folder) or is_below(folder, "/usr/lib/gcc")


def _library(path: str) -> str:
    """By name, where the linker would find the same file."""
    folder, file = os.path.split(path)
    if not (match := _LIBRARY_FILE.fullmatch(file)) or not _is_searched(folder):
        return shown(path) if "/" in shown(path) else f"./{file}"
    plain = os.path.join(folder, f"lib{match[1]}.so")
    is_same = os.path.realpath(plain) == os.path.realpath(path) if os.path.exists(plain) else match[2] == "a"
    return match[1] if is_same else file


def link_keys(target: Target, build_folder: str, uses_openmp: bool) -> Keys:
    words = list(_words(target))
    names = [_library(value) if not flag else value.removeprefix(":") for flag, value in words if flag in ("", "-l")]
    runtime = next((_RUNTIMES[name] for name in names if name in _RUNTIMES), None)
    implied = {*_IMPLIED, *(_WITH_STATIC_RUNTIME if runtime == "static" else ())}
    implied |= {"gomp", "omp", "pthread"} if uses_openmp else set()
    keeps_order = any(POSITIONAL.match(flag) for flag, _ in words)
    libs, folders, flags, rest = [], [], [], iter(names)
    linked_dirs = {os.path.dirname(value) for flag, value in words if not flag}
    for flag, value in words:
        if flag in ("", "-l"):
            if (name := next(rest)) in implied or name.startswith("libclang_rt") or "/libclang_rt" in name:
                continue
            if keeps_order:
                flags.append(name if "/" in name else f"-l:{name}" if _LIBRARY_FILE.fullmatch(name) else f"-l{name}")
            else:
                libs.append(name)
        elif flag == "-L":
            folders.append(value)
        elif match := re.fullmatch(r"-Wl,-rpath[,=]([^,$]*)", flag):
            paths = (resolved(each, target.link_folder) for each in match[1].split(":") if each)
            folders += (each for each in paths if each not in linked_dirs and not is_below(each, build_folder))
        elif _FOR_THE_LINKER.fullmatch(flag) and not flag.startswith(("-Wl,-soname", "-Wl,-rpath-link", "-use")):
            flags.append(with_relative_paths(flag, target.link_folder))
    keys = {
        "libs": list(dict.fromkeys(libs[::-1]))[::-1],  # the last of several serves all that come before it
        "lib_paths": [shown(each) for each in dict.fromkeys(folders) if not _is_searched(each)],
        "link_flags": flags if keeps_order else list(dict.fromkeys(flags)) if "-Wl," not in "".join(flags) else flags,
        "runtime": runtime if runtime == "shared" else None,
    }
    return {key: value for key, value in keys.items() if value}
