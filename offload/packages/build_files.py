"""A package's CMake and pkg-config files. They find everything relative to themselves."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple


class Exported(NamedTuple):
    """A library, as its package's CMake and pkg-config files give it."""

    name: str
    file: str  # in the package; empty for headers alone
    is_static: bool
    defines: tuple[str, ...]
    links: tuple[str, ...]  # files in the package, which hold a slash, and names to search for


def _cmake(text: str) -> str:
    """Text inside quotes, and inside a list, where CMake would otherwise expand or split it."""
    return re.sub(r'([\\"$;])', r"\\\1", text.replace("$<", "$<1:$><"))


def _cmake_link(link: str) -> str:
    if "/" in link:
        return "${_offload_prefix}/" + _cmake(link)
    return "${_offload_hip}" if link == "amdhip64" else _cmake(f"-l{link}")


def cmake_config(package: str, libraries: Sequence[Exported], has_headers: bool) -> str:
    lines = ['get_filename_component(_offload_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)']
    if any("amdhip64" in library.links for library in libraries):
        lines += [
            "find_library(AMDHIP64_LIBRARY amdhip64 HINTS ENV ROCM_PATH PATH_SUFFIXES lib rocm/lib)",
            'set(_offload_hip "${AMDHIP64_LIBRARY}")',
        ]
    for library in libraries:
        target = f"{package}::{library.name}"
        kind = "INTERFACE" if not library.file else "STATIC" if library.is_static else "SHARED"
        properties = {
            "IMPORTED_LOCATION": library.file and _cmake_link(library.file),
            "IMPORTED_LINK_INTERFACE_LANGUAGES": "CXX" if kind == "STATIC" else "",
            "INTERFACE_INCLUDE_DIRECTORIES": "${_offload_prefix}/include" if has_headers else "",
            "INTERFACE_COMPILE_OPTIONS": ";".join(map(_cmake, library.defines)),
            "INTERFACE_LINK_LIBRARIES": ";".join(map(_cmake_link, library.links)),
        }
        lines += [
            f"if(NOT TARGET {target})",
            f"  add_library({target} {kind} IMPORTED)",
            *(
                f'  set_target_properties({target} PROPERTIES {key} "{text}")'
                for key, text in properties.items()
                if text
            ),
            "endif()",
        ]
    return "\n".join([*lines, "unset(_offload_prefix)", "unset(_offload_hip)", ""])


def cmake_version(version: str) -> str:
    """A request is met by the same major version, or a later release of it."""
    major = version.split(".")[0]
    return f"""set(PACKAGE_VERSION "{version}")
if(NOT PACKAGE_VERSION VERSION_LESS PACKAGE_FIND_VERSION AND PACKAGE_FIND_VERSION_MAJOR STREQUAL "{major}")
  set(PACKAGE_VERSION_COMPATIBLE TRUE)
endif()
if(PACKAGE_VERSION STREQUAL PACKAGE_FIND_VERSION)
  set(PACKAGE_VERSION_EXACT TRUE)
endif()
"""


def _word(text: str) -> str:
    return re.sub(r"([^\w=/.,:+-])", r"\\\1", text)


def pkg_config(package: str, version: str, library: Exported) -> str:
    everything = [each for each in (library.file, *library.links) if each]
    links = ["${prefix}/" + _word(link) if "/" in link else _word(f"-l{link}") for link in everything]
    shared = dict.fromkeys(
        os.path.dirname(link) for link in everything if "/" in link and not link.endswith((".a", ".o"))
    )
    links += ["-Wl,-rpath,${prefix}/" + _word(folder) for folder in shared]
    links += ["-lstdc++", "-lm"] if library.is_static and everything else []
    flags = ["-I${prefix}/include", *map(_word, library.defines)]
    return (
        f"prefix=${{pcfiledir}}/../..\n\nName: {library.name}\nDescription: Part of {package}\nVersion: {version}\n"
        f"Cflags: {' '.join(flags)}\nLibs: {' '.join(links)}\n"
    )
