"""Reads the targets of a CMake build."""

import itertools
import json
import os
import re
import shlex
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from offload.migrate.cmake_files import BuildFolder, Call
from offload.migrate.cmake_tests import add_tests, is_on
from offload.migrate.model import Compile, Project, Target, is_below, resolved, shown
from offload.model import Argv
from offload.plan.sources import is_header

_KINDS = {"EXECUTABLE": "program", "STATIC_LIBRARY": "static", "SHARED_LIBRARY": "shared", "MODULE_LIBRARY": "shared"}
_LANGUAGES = {"C": "c", "CXX": "c++", "CUDA": "cuda", "HIP": "hip", "ASM": ""}
# CMake's rules add these, so the file API does not show them.
_MODE = re.compile(r"(?<!\S)(-rdc=true|-dc|-fgpu-rdc|-ptx|-cubin|-fatbin|-ccbin=\S+)(?!\S)")
_DEVICE_ONLY = {"-ptx", "-cubin", "-fatbin"}
_NOT_CARRIED = {
    "add_custom_command": "A custom command is left out. Write it in the SConstruct, with env.Command.",
    "add_custom_target": "A custom target is left out. Write it in the SConstruct, with env.Alias.",
    "externalproject_add": "An external project is left out. Build it with CMake first, or give it targets.",
    "install": "The install rules are left out. A [package] table says what `scons install` ships.",
    "option": "Each option has the value that it was configured with. To switch one, make it a feature.",
}


def read(folder: str) -> Project:
    return _Reader(BuildFolder(folder)).project()


def _may_make_headers(call: Call) -> bool:
    words = ";".join(call.arguments).split(";")
    if call.command == "add_custom_target":  # others name headers only to format or list them
        return "BYPRODUCTS" in words and any(map(is_header, words))
    return call.command == "externalproject_add" or (
        call.command == "add_custom_command" and any(map(is_header, words))
    )


class _Reader:
    def __init__(self, build: BuildFolder) -> None:
        self._build, self._top = build, os.path.realpath(build.model["paths"]["source"])
        self._project = Project(build_folder="" if is_below(self._top, build.folder) else build.folder)
        by_name = {each["name"]: each for each in build.model["configurations"]}
        self._configuration = by_name.get("Release") or next(iter(by_name.values()))
        if len(by_name) > 1:
            self._project.note(f"Of several configurations, {self._configuration['name']} was read.")
        self._replies = {each["id"]: build.reply(each) for each in self._configuration["targets"]}
        self._compilers = {
            each["language"]: each["compiler"].get("path", "") for each in build.toolchains["toolchains"]
        }
        self._owners = {file: key for key, reply in self._replies.items() for file in self._artifacts(reply)}
        self._targets = {
            key: Target(reply["name"], _KINDS[reply["type"]], reply["nameOnDisk"])
            for key, reply in self._replies.items()
            if reply["type"] in _KINDS
        }

    def project(self) -> Project:
        project = self._project
        for key, target in self._targets.items():
            self._fill(target, self._replies[key])
        project.targets = list(self._targets.values())
        for reply in (each for each in self._replies.values() if each["type"] == "OBJECT_LIBRARY"):
            for compile_ in (each for each in self._compiles(reply) if _DEVICE_ONLY & set(each.flags)):
                stem, suffix = Path(compile_.source).stem, min(_DEVICE_ONLY & set(compile_.flags))[1:]
                name = reply["name"] if len(reply["sources"]) == 1 else f"{reply['name']}_{stem}"
                project.targets.append(Target(name, "fatbin", f"{stem}.{suffix}", [compile_]))
        for call in self._build.calls:
            if call.command in _NOT_CARRIED and is_below(file := os.path.realpath(call.file), self._top):
                where = call.arguments[0] if call.command == "option" else f"{shown(file)}:{call.line}"
                project.note(_NOT_CARRIED[call.command], where)
                project.makes_headers |= _may_make_headers(call)
        inputs = (each for each in self._build.inputs["inputs"] if not {"isCMake", "isGenerated"} & each.keys())
        scripts = {os.path.realpath(call.file) for call in self._build.calls}
        project.templates = sorted({resolved(each["path"], self._top) for each in inputs} - scripts)
        programs = {file: self._targets[key] for file, key in self._owners.items() if key in self._targets}
        add_tests(project, self._build.test_calls(self._configuration["name"]), programs)
        return project

    def _artifacts(self, reply: Any) -> list[str]:
        return [resolved(each["path"], self._build.folder) for each in reply.get("artifacts", ())]

    def _folder(self, reply: Any) -> str:
        """Where the generator runs the target's commands."""
        is_ninja = "Ninja" in self._build.cache.get("CMAKE_GENERATOR", "")
        return self._build.folder if is_ninja else resolved(reply["paths"]["build"], self._build.folder)

    @cached_property
    def _modes(self) -> dict[tuple[str, str], Argv]:
        """By target and source."""
        modes = {}
        try:
            entries = json.loads(Path(self._build.folder, "compile_commands.json").read_bytes())
        except FileNotFoundError:
            self._project.note("CMake wrote no compile commands, so rdc is unset. Set it where the build needs it.")
            entries = []
        for entry in entries:
            if target := re.search(r"CMakeFiles/([^/]+)\.dir/(?!.*CMakeFiles/)", entry["command"]):
                modes[target[1], resolved(entry["file"], entry["directory"])] = tuple(_MODE.findall(entry["command"]))
        return modes

    @cached_property
    def _properties(self) -> dict[str, dict[str, str]]:
        """Those that the file API leaves out, by target."""
        found: dict[str, dict[str, str]] = defaultdict(dict)
        for command, arguments, _, _ in self._build.calls:
            words = [word for each in arguments for word in each.split(";")]
            if command == "set_target_properties" and "PROPERTIES" in words:
                names, values = words[: words.index("PROPERTIES")], words[words.index("PROPERTIES") + 1 :]
            elif command == "set_property" and words[:1] == ["TARGET"] and "PROPERTY" in words:
                names, values = words[1 : words.index("PROPERTY")], words[words.index("PROPERTY") + 1 :]
            elif command in ("add_executable", "add_library") and "EXCLUDE_FROM_ALL" in words:
                names, values = words[:1], ["EXCLUDE_FROM_ALL", "ON"]
            else:
                continue
            for name in names:
                found[name].update(itertools.pairwise(values))
        return found

    @cached_property
    def _optional_folders(self) -> list[str]:
        calls = (each for each in self._build.calls if each.command == "add_subdirectory")
        return [
            resolved(call.arguments[0], os.path.dirname(call.file))
            for call in calls
            if "EXCLUDE_FROM_ALL" in call.arguments
        ]

    def _compiles(self, reply: Any) -> Iterator[Compile]:
        for group in reply.get("compileGroups", ()):
            paths = [resolved(reply["sources"][index]["path"], self._top) for index in group["sourceIndexes"]]
            if group["language"] not in _LANGUAGES:
                self._project.note(f"{group['language']} sources are left out.", reply["name"])
                continue
            flags = [f"-D{each['define']}" for each in group.get("defines", ())]
            for each in group.get("includes", ()):
                flags += ["-isystem" if each.get("isSystem") else "-I", each["path"]]
            fragments = (each["fragment"] for each in group.get("compileCommandFragments", ()))
            flags += shlex.split(" ".join(each for each in fragments if "cmake_pch.h" not in each))
            for each in group.get("precompileHeaders", ()):
                flags += ["-include", each["header"].strip('<>"')]
            compiler, language = self._compilers.get(group["language"], ""), _LANGUAGES[group["language"]]
            for path in (each for each in paths if "cmake_pch.h" not in os.path.basename(each)):
                modes = self._modes.get((reply["name"], path), ())
                yield Compile(path, compiler, (*flags, *modes), self._folder(reply), language)

    def _fill(self, target: Target, reply: Any) -> None:
        target.compiles, target.link_folder = list(self._compiles(reply)), self._folder(reply)
        words = shlex.split(" ".join(each["fragment"] for each in reply.get("link", {}).get("commandFragments", ())))
        objects = [resolved(each["path"], self._top) for each in reply["sources"] if each["path"].endswith(".o")]
        whole = self._read_link(target, words, objects)
        # These are linked whole, which only a target's own sources are.
        for key in dict.fromkeys([*whole, *(self._owners[each] for each in objects if each in self._owners)]):
            target.compiles += self._compiles(self._replies[key])
        target.objects = [each for each in objects if each not in self._owners]
        for dep in self._built_first(reply):
            if dep not in target.deps and (dep.kind == "program" or target.kind == "static"):
                target.deps.append(dep)
        own, folder = self._properties[target.name], resolved(reply["paths"]["source"], self._top)
        is_excluded = any(is_below(folder, each) for each in self._optional_folders)
        target.is_optional = is_on(own.get("EXCLUDE_FROM_ALL", "ON" if is_excluded else ""))
        if reply["type"] == "SHARED_LIBRARY" and (version := self._version(target.name, own)):
            target.keys["soversion"] = version
        if target.kind == "static" and self._is_device_linked(reply):
            target.keys["standalone"] = True

    def _built_first(self, reply: Any) -> Iterator[Target]:
        keys = (each["id"] for each in reply.get("dependencies", ()))
        return (self._targets[key] for key in keys if key in self._targets)

    def _read_link(self, target: Target, words: list[str], objects: list[str]) -> list[str]:
        """Returns the static libraries that it takes whole."""
        others: list[str] = []
        whole, is_whole = [], False
        for word in words:
            path = "" if word.startswith("-") else resolved(word, target.link_folder)
            key = self._owners.get(re.sub(r"(?<=\.so)[.\d]+$", "", path)) or self._owners.get(path, "")
            if "whole-archive" in word or "pop-state" in word:
                is_whole = "--whole-archive" in word
            if path.endswith(".o"):
                objects.append(path)
            elif key not in self._targets:
                others.append(word)
            elif is_whole and self._targets[key].kind == "static":
                whole.append(key)
            elif self._targets[key] not in target.deps:
                target.deps.append(self._targets[key])
        # A pair of such flags may be left with nothing between them.
        text = re.sub(r"-Wl,[^\0]*--whole-archive\0-Wl,--(?:no-whole-archive|pop-state)(\0|$)", "", "\0".join(others))
        target.link_words = tuple(filter(None, text.split("\0")))
        return whole

    def _version(self, name: str, properties: dict[str, str]) -> str:
        """Ours gives the library the first number of its version as its SONAME."""
        version, interface = properties.get("VERSION", ""), properties.get("SOVERSION", "")
        chosen = version if version.partition(".")[0] == interface else interface or version
        if chosen and chosen.partition(".")[0] != (interface or version):
            self._project.note("A library's SONAME ends in the first number of its soversion alone.", name)
        return chosen if re.fullmatch(r"\d+(\.\d+)*", chosen) else ""

    def _is_device_linked(self, reply: Any) -> bool:
        """Only the generated rules tell."""
        own = f"CMakeFiles/{reply['name']}.dir"
        files = [
            *Path(self._build.folder).glob("build.ninja"),
            *Path(self._build.folder).glob("CMakeFiles/impl-*.ninja"),
        ]
        for file in files or [Path(self._build.folder, reply["paths"]["build"], own, "build.make")]:
            with suppress(OSError):
                if re.search(re.escape(own.encode()) + rb"/(?:[\w.]+/)?cmake_device_link\.o", file.read_bytes()):
                    return True
        return False
