"""Reads the tests of a CMake build."""

import os
import re
from collections.abc import Iterable, Mapping

from offload.migrate.cmake_files import Call
from offload.migrate.model import Keys, Project, Target, Test, is_below, resolved, shown

_HARMLESS = ("_BACKTRACE_TRIPLES", "LABELS", "COST", "PROCESSORS", "WORKING_DIRECTORY", "DEF_SOURCE_LINE")


def is_on(value: str) -> bool:
    return bool(re.fullmatch(r"(?i)on|yes|true|y|[1-9]\d*", value))


def add_tests(project: Project, calls: Iterable[Call], programs: Mapping[str, Target]) -> None:
    """`programs` has each by its file."""
    commands: dict[tuple[str, str], list[str]] = {}
    properties: dict[tuple[str, str], dict[str, str]] = {}
    for call in calls:
        folder = os.path.dirname(call.file)
        if call.command == "add_test":
            commands[folder, call.arguments[0]] = call.arguments[1:]
        elif call.command == "set_tests_properties" and "PROPERTIES" in call.arguments:
            at = call.arguments.index("PROPERTIES")
            values = call.arguments[at + 1 :]
            for name in call.arguments[:at]:
                properties.setdefault((folder, name), {}).update(zip(values[::2], values[1::2], strict=False))
    for (folder, name), (program, *arguments) in commands.items():
        own = properties.get((folder, name), {})
        if is_on(own.get("DISABLED", "")):
            project.note("A disabled test is left out.", name)
        elif target := programs.get(resolved(program, folder)):
            project.tests.append(Test(name, target, _keys(project, name, arguments, own, folder)))
        else:
            project.note("A test that runs something other than one of the project's programs is left out.", name)


def _keys(project: Project, name: str, arguments: list[str], properties: dict[str, str], declared_in: str) -> Keys:
    folder = resolved(properties.get("WORKING_DIRECTORY", "."), declared_in)
    folder = os.getcwd() if is_below(folder, project.build_folder) else folder

    def portable(text: str) -> str:
        start, equals, path = text.rpartition("=")
        if not os.path.isabs(path):
            return text
        if is_below(path := resolved(path, "/"), project.build_folder):
            project.note("A test still names a file in CMake's build folder.", name)
        end = "/" if text.endswith("/") else ""  # a program may append a file's name
        return start + equals + os.path.relpath(path, folder) + end if is_below(path, os.getcwd()) else text

    keys: Keys = {"args": list(map(portable, arguments)), "cwd": shown(folder) if folder != os.getcwd() else ""}
    for key, value in properties.items():
        if key == "TIMEOUT":
            seconds = float(value) if re.fullmatch(r"\d+\.?\d*|\.\d+", value) else 0.0
            keys["timeout"] = int(seconds) if seconds.is_integer() else seconds
        elif key == "WILL_FAIL":
            keys["fails"] = is_on(value)
        elif key == "ENVIRONMENT":
            keys["env"] = {
                each.partition("=")[0]: portable(each.partition("=")[2]) for each in value.split(";") if each
            }
        elif key not in _HARMLESS and (key, value) != ("SKIP_RETURN_CODE", "77"):
            project.note(f"The property {key} of a test is left out. A test passes by its exit status.", name)
    return {key: value for key, value in keys.items() if value}
