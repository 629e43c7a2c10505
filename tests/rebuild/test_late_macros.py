"""`precompile` includes a header before the macros that a source sets for it."""

import re

import pytest

SOURCES = {
    "direct.cu": '// DBL\n#define UNUSED 1\n#define DBL\n#include "c.h"',
    "through_config.cu": '#include "config.h"\n#include "user.h"',
    "inner.cu": '#undef WIDTH\n#include "detail/inner.h"',
    "on_the_device.cu": '#ifdef __CUDA_ARCH__\n#define DBL\n#endif\n#include "c.h"',
    "afterwards.cu": '#include "c.h"\n#define DBL\n#include <cstdio>',
    "included_again.cu": '#include "c.h"\n#define DBL\n#include "user.h"',
    "taken_back.cu": '#define DBL\n#undef DBL\n#include "c.h"',
    "namesake.cu": '#include "sets/c.h"\n#include "c.h"',
    "in_a_comment.cu": '#define MENTIONED\n#include "c.h"',
    "another_of_the_name.cu": '#define DBL\n#include "other/c.h"',
}
HEADERS = {
    "c.h": '#pragma once\n// MENTIONED\n#include "detail/inner.h"\n#ifdef DBL\nusing real = double;\n#endif\n',
    "detail/inner.h": "#ifndef INNER_H\n#define INNER_H\n#ifdef WIDTH\n#endif\n#endif\n",
    "config.h": "#pragma once\n\n#define DBL\n",
    "user.h": '#include "c.h"\n',
    "sets/c.h": "#define DBL\n",
    "other/c.h": "#ifdef DBL\n#endif\n",
}


@pytest.mark.parametrize(("compiler", "arch"), [("clang", "sm_80"), ("clang", "gfx90a"), ("nvcc", "sm_80")])
@pytest.mark.sweep_of("clang-gfx90a")
def test_a_warning_names_the_macro_and_the_line(project, compiler, arch):
    keys = f'kind = "static"\narchs = "{arch}"\ncompiler = "{compiler}"\nprecompile = ["c.h"]\nsources = ["*.cu"]'
    built = project.write({"offload.toml": f"[targets.a]\n{keys}", **SOURCES, **HEADERS}).scons("-j2")
    assert set(re.findall(r"(?m)^(\S+): warning: (\w+) is set here for (\S+),", built.output)) == {
        ("direct.cu:3", "DBL", "c.h"),
        ("config.h:3", "DBL", "c.h"),
        ("sets/c.h:1", "DBL", "c.h"),
        ("inner.cu:1", "WIDTH", "detail/inner.h"),
        ("on_the_device.cu:2", "DBL", "c.h"),
    }
