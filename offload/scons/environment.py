"""Reads an SCons environment's compilers, flags and paths as plain arguments."""

import os
import re
import shlex
from pathlib import PurePath
from typing import Any, NamedTuple

import SCons.Node.FS
import SCons.Subst
import SCons.Util

from offload.model import TOKEN_VARIABLE, Argv, OffloadError


class Variables(NamedTuple):
    """As they were when a target was declared. See `plan.context.Host`."""

    cc: Argv
    cxx: Argv
    ar: str
    c_flags: Argv
    cxx_flags: Argv
    defines: Argv
    includes: tuple[str, ...]
    libs: tuple[str | PurePath, ...]
    lib_paths: tuple[str, ...]
    link_flags: Argv
    environ: dict[str, str]


def arguments(env: Any, expression: str) -> Argv:
    """Construction variables are written for a shell, so their quotes are undone as one would. Nothing is run."""
    words = [word for line in env.subst_list(expression) for word in SCons.Subst.escape_list(line, shlex.quote)]
    try:
        return tuple(shlex.split(" ".join(words)))
    except ValueError as error:
        raise OffloadError(f"{expression}: {error} in: {' '.join(words)}\nBalance or escape the quotes.") from None


def for_shell(text: str) -> str:
    """SCons wraps a word that has blanks in double quotes, leaves any other bare, and expands `$` in both."""
    quoted = re.sub(r'([\\"$`])', r"\\\1", text) if re.search("[ \t]", text) else shlex.quote(text)
    return quoted.replace("$", "$$")


def _values(env: Any, name: str) -> list[Any]:
    values = SCons.Util.flatten(env.get(name) or [])
    return [each for value in values for each in (env.subst_path([value]) if isinstance(value, str) else [value])]


def _folders(env: Any, name: str) -> tuple[str, ...]:
    here = env.fs.getcwd()
    nodes = (here.Dir(value) if isinstance(value, str) else value for value in _values(env, name))
    return tuple(node.get_internal_path() for node in nodes)


def variables_of(env: Any) -> Variables:
    libs = (
        PurePath(value.get_abspath()) if isinstance(value, SCons.Node.FS.Base) else _library_name(value)
        for value in _values(env, "LIBS")
    )
    return Variables(
        cc=arguments(env, "$CC") or ("gcc",),
        cxx=arguments(env, "$CXX") or ("g++",),
        ar=env.subst("$AR") or "ar",
        c_flags=arguments(env, "$CFLAGS $CCFLAGS $CPPFLAGS"),
        cxx_flags=arguments(env, "$CXXFLAGS $CCFLAGS $CPPFLAGS"),
        defines=arguments(env, "$_CPPDEFFLAGS"),
        includes=_folders(env, "CPPPATH"),
        libs=tuple(libs),
        lib_paths=_folders(env, "LIBPATH"),
        link_flags=arguments(env, "$LINKFLAGS $_RPATH"),
        environ=environ_of(env),
    )


def environ_of(env: Any) -> dict[str, str]:
    return {
        name: os.pathsep.join(map(str, value)) if isinstance(value, list | tuple) else str(value)
        for name, value in env["ENV"].items()
        if name != TOKEN_VARIABLE
    }


def _library_name(value: Any) -> str:
    """As SCons does, LIBS may say libfoo.a for foo."""
    name = str(value)
    if "/" in name or name.startswith(":"):
        return name
    stem, suffix = os.path.splitext(name)
    return (stem if suffix in (".a", ".so") else name).removeprefix("lib")
