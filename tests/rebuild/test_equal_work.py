"""Work is done once for architectures that would get the same code, and every file stays as it would be without."""

import re

import pytest

from offload.clang.same_text import expands_alike
from tests.rebuild.test_preambles import HEAVY
from tests.support import Project

SCONSTRUCT = """
    import offload
    from offload.clang import twins as copying
    from offload.scons import twins
    copying._WORTH_A_PROOF_SECONDS = float(ARGUMENTS.get("worth", 0))
    if ARGUMENTS.get("apart"):
        twins.Twins.of = lambda twins, step: None
    Environment(tools=["default", offload.generate]).Offload("offload.toml")
"""
KERNEL = "__global__ void NAME(float *p) {{ {}; }}"
# Each with the stages that are copied for sm_86, and for sm_89.
BOTH, BACK_END, NEITHER = {"ll", "ptx"}, {"ptx"}, set()
SOURCES = {
    "plain": (KERNEL.format("for (int i = 0; i < *p; i++) p[i] = sin((double)p[i + 1])"), BOTH, BOTH),
    "macro": (KERNEL.format("\n#if __CUDA_ARCH__ >= 860\n*p = 1\n#endif\n"), NEITHER, BOTH),
    "unused": (
        "#ifdef __CUDA_ARCH__\nconst int idle = __CUDA_ARCH__;\n#endif\n" + KERNEL.format(""),
        BACK_END,
        BACK_END,
    ),
    "pragma": (
        "#define SIZE (__CUDA_ARCH__ > 800 ? 8 : 2)\n"
        "#ifdef __CUDA_ARCH__\n#define COUNT SIZE\n#else\n#define COUNT 1\n#endif\n"
        + KERNEL.format("\n#pragma unroll COUNT\nfor (int i = 0; i < *p; i++) p[i + 1] += 1"),
        NEITHER,
        BACK_END,
    ),
    "asks": (KERNEL.format('*p = __nvvm_reflect("__CUDA_ARCH")'), {"ll"}, {"ll"}),
    "library": (KERNEL.format("*p = sinpif(*p)"), {"ll"}, BOTH),  # it asks whether the architecture is above 820
}
OF_THE_TOOLKIT = {
    "no_fp8": ("#include <cuda_fp8.h>\n" + KERNEL.format("*p = __float2half(*p)"), BOTH, BOTH),
    "fp8": ("#include <cuda_fp8.h>\n" + KERNEL.format("*p = (float)__nv_fp8_e4m3(*p)"), BOTH, NEITHER),
    "warns": ("#if __CUDA_ARCH__ == 890\n#warning for one\n#endif\n" + KERNEL.format(""), BOTH, BACK_END),
}


def made(project):
    paths = (path for suffix in ("ll", "ptx", "cubin", "a") for path in project.path.glob(f"build/**/*.{suffix}"))
    return {path.name: path.read_bytes() for path in paths}


def copies(tmp_path, sources, archs, keys="", header="", *arguments):
    """Checks them against a build that makes none."""
    config = f'[targets.lib]\nkind = "static"\narchs = "{archs}"\nsources = ["*.cu"]\n{keys}'
    files = {"SConstruct": SCONSTRUCT, "offload.toml": config, "common.h": header}
    start = '#include "common.h"\n' if header else ""
    files |= {f"{name}.cu": start + text.replace("NAME", name) for name, (text, *_) in sources.items()}
    ours, apart = (Project(tmp_path / name).write(files) for name in ("ours", "apart"))
    result = ours.scons("-j1" if header else "-j2", "--offload-verbose", *arguments)
    apart.scons("-j2", "apart=1")
    assert made(ours) == made(apart)
    assert ours.scons().nodes == []
    return set(re.findall(r"# \S+/(\w+)\.cu\.(sm_\w+)\.(\w+) is a copy", result.output))


@pytest.mark.parametrize("sources", [SOURCES, OF_THE_TOOLKIT], ids=["ours", "toolkit"])
@pytest.mark.sweep_of("toolkit")
def test_only_what_is_sure_to_be_equal_is_copied(tmp_path, sources):
    assert copies(tmp_path, sources, "sm_80 sm_86 sm_89") == {
        (name, arch, suffix)
        for name, (_, *copied) in sources.items()
        for arch, suffixes in zip(("sm_86", "sm_89"), copied, strict=True)
        for suffix in suffixes
    }


@pytest.mark.parametrize(
    ("more", "is_alike"),
    [
        ("", True),
        ("#if __CUDA_ARCH__ == 860\n#define SCALE 2\n#else\n#define SCALE 3\n#endif", True),
        ("#if __CUDA_ARCH__ == 860\n#pragma pack(push, 1)\nstruct A {};\n#pragma pack(pop)\n#endif", False),
    ],
    ids=["plain", "macro", "code"],
)
@pytest.mark.sweep_of("plain", "code")
def test_sources_on_equal_preambles_need_no_preprocessor(tmp_path, more, is_alike):
    header = f"{HEAVY['include/heavy.h']}{more}\n#ifndef SCALE\n#define SCALE 1\n#endif\n#define JOIN(a, b) a##b"
    sources = {
        "plain": (KERNEL.format("\n#if __CUDA_ARCH__ >= 900\n*p = 1\n#endif\n"),),
        "direct": (KERNEL.format("*p = SCALE"),),
        "pasted": (KERNEL.format("*p = JOIN(SCA, LE)"),),
    }
    found = copies(tmp_path, sources, "sm_80 sm_86", "", header, "worth=inf")
    wanted = set() if not is_alike else {"plain"} if more else set(sources)
    assert {name for name, _, suffix in found if suffix == "ll"} == wanted


@pytest.mark.quick
@pytest.mark.parametrize(
    ("text", "is_alike"),
    [
        ("#if defined(__CUDA_ARCH__) && (__CUDA_ARCH__ >= 800 || __CUDA_ARCH__ < 700)\n#endif // __CUDA_ARCH__", True),
        ("#ifdef __CUDA_ARCH__\n#elif __CUDA_ARCH__ == 900\n#endif\nint JOIN(SA, ME) = SAME;", True),
        ("#if __CUDA_ARCH__ > 800\n#endif", False),
        ("#if __CUDA_ARCH__ >= 900 - 50\n#endif", False),
        ("#if 50 + __CUDA_ARCH__ >= 900\n#endif", False),
        ("#if ADD(__CUDA_ARCH__ >= 900)\n#endif", False),
        ("#ifdef ONLY_OURS\n#endif", False),
        ("int i = THROUGH;", False),
        ("int i = THR\\\nOUGH;", False),
        ("int i = JOIN(__CUDA_, ARCH__);", False),
        ("int i = JOIN(LEVEL_, __LINE__);", False),
        ('auto s = R"(")"; int i = THROUGH; // "', False),
        ('_Pragma("unroll THROUGH")', False),
        ("# /**/ include <x>", False),
        ("#if __has_builtin(x)\n#endif", False),
    ],
)
def test_the_rest_of_a_source_is_alike_unless_it_can_reach_a_macro_that_differs(text, is_alike):
    both = {"SAME": " 1", "THROUGH": " (__CUDA_ARCH__ + 1)", "JOIN": "(a,b) a##b", "ADD": "(a) 50 + a"}
    ours = {**both, "__CUDA_ARCH__": " 860", "ONLY_OURS": "", "LEVEL_12": " 1"}
    assert expands_alike([text], 0, ours, {**both, "__CUDA_ARCH__": " 800", "LEVEL_12": " 2"}) == is_alike


@pytest.mark.sweep
@pytest.mark.parametrize("keys", ["", "rdc = true", "opt = 0\ndebug = true", 'debug = "lines"\nfast_math = true'])
def test_each_family_gets_the_code_that_it_would_alone(tmp_path, keys):
    copies(tmp_path, SOURCES, "sm_80 sm_87 sm_89 sm_90 sm_90a sm_100 sm_103 sm_120 sm_120a sm_121", keys)


def test_a_copy_follows_the_headers_of_its_original(project):
    config = '[targets.lib]\nkind = "fatbin"\narchs = "sm_80"\nsources = ["a.cu"]'
    source = '#include "a.h"\n' + KERNEL.format("*(int *)p = VALUE")
    project.write(
        {"SConstruct": SCONSTRUCT, "offload.toml": config, "a.h": "#define VALUE 101", "a.cu": source}
    ).scons()
    assert project.scons("--offload-archs=sm_80,sm_86", "--offload-verbose").output.count("is a copy") == 2
    project.write({"a.h": "#define VALUE 202"}).scons("--offload-archs=sm_86")
    assert b"202" in made(project)["a.cu.sm_86.ptx"]
