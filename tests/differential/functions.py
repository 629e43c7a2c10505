"""The programs that try every device function of the toolkit, with and without `fast_math`.

programs()       a seeded part of the functions, which CI runs
whole()          all of them
whole("sm_75")   the toolkit's headers take other paths for other GPUs
on_amd(...)      a smaller part, which CI runs on that chip
whole(amd=True)  those that AMD has too, with the allowances of sweep/across_vendors.py
"""

import random
import re
from collections import defaultdict

from tests.differential import nvidia_only
from tests.differential.programs import SOURCES, Program
from tests.differential.sweep import declared
from tests.differential.sweep.coverage import Way, way
from tests.differential.sweep.edges import EDGES
from tests.differential.sweep.probes import probes

DEFAULT = "sm_90"
NEWEST = "sm_100a"  # for the functions that older GPUs lack
STATEFUL = Program("sweep-stateful", {"main.cu": (SOURCES / "stateful.cu").read_text()})
ASSEMBLY = Program("sweep-assembly", {"main.cu": (SOURCES / "assembly.cu").read_text()})
AMD_HEADERS = ("cmath", "cuda_fp16.h", "cuda_bf16.h", "cuda_fp8.h", "cuComplex.h")

_SHARE = 0.2
# Functions that our headers mend or supply are in every part.
_MENDED = re.compile(
    r"(expf|exp10f|log10f|powf|tanf|tanhf|__tanhf|std::pow|scalblnf?|l?lround|__signbit|__nv_bswap\d+"
    r"|__reduce_add_sync)\(|__(ld|st)\w+\((const )?(int|uchar4|float4|__half|__nv_bfloat162) \*"
    r"|atomic(Add\w*\(float[24]|CAS\(|M(in|ax)_\w+\(unsigned)"
)
_AMD_SHARE = 0.05
# Likewise those where our layer departs from clang's headers and ocml, and those that a wavefront's width can change.
_MENDED_ON_AMD = re.compile(
    r"(__(expf|log2f|powf|fdividef|finite)|powf|sincosf|l*abs|[jy]nf?|cyl_bessel_i1|remquof|r?normf|tgammaf"
    r"|nextafterf|hsin|hexp2|hlog|__bfloat162int_ru"
    r"|__nv_cvt_double_to_fp8|__nv_fp8_e5m2::\w+(?=\(double)|__(ballot|all|any|uni|reduce_add)_sync|__syncthreads_count)\("
    r"|max\((long|float), |__(shfl|match)\w*\(unsigned, (int|double)\b|atomicAdd\((float|__half) "
)
# What a template is tried with.
_INSTANCES = {"std::pow(_Tp, _Up)": [("float", "int"), ("double", "int"), ("int", "int"), ("double", "float")]}
# By the declaring header: the program's name, and what it includes.
_GROUPS = {
    r"cuda_fp16.*": ("fp16", ["cuda_fp16.h", "cuda_bf16.h"]),
    r"cuda_bf16.*": ("bf16", ["cuda_bf16.h"]),
    r"cuda_fp[468].*": ("narrow", ["cuda_fp8.h", "cuda_fp6.h", "cuda_fp4.h"]),
    r"cuComplex.h": ("complex", ["cuComplex.h"]),
    r"math_functions.*": ("math", ["cmath"]),
    r"sm_32_intrinsics.h|.*atomic.*": ("memory", []),
    r".*": ("intrinsics", []),
}


def generated(arch, amd=False):
    """The functions that get generated kernels."""
    for function in declared.functions(arch):
        if way(function) is not Way.GENERATED or (amd and nvidia_only.reason(str(function))):
            continue
        if not function.is_template:
            yield function
            continue
        for parameters in _INSTANCES[str(function)]:
            yield function._replace(parameters=parameters, result="double")


def _part(functions, mended, share, seed):
    return [each for each in functions if mended.match(str(each)) or random.Random(f"{seed} {each}").random() < share]


def programs(seed=0):
    return _suite(_part(generated(DEFAULT), _MENDED, _SHARE, seed), DEFAULT, amd=False)


def on_amd(chip, fast_math, seed=0):
    """One program for all the groups, since each costs seconds before its first kernel."""
    chosen = _part(generated(DEFAULT, amd=True), _MENDED_ON_AMD, _AMD_SHARE, f"{seed} {chip}")
    kernels = [probe for function in chosen for probe in probes(function, fast_math, amd=True)]
    return Program("sweep-part", {"main.cu": source(kernels, AMD_HEADERS)}, DEFAULT, fast_math, fuse=False)


def whole(arch=DEFAULT, amd=False):
    return _suite(list(generated(arch, amd)), arch, amd)


def _suite(chosen, arch, amd):
    older = set(generated(arch))
    newer = [function for function in generated(NEWEST, amd) if function not in older] if arch == DEFAULT else []
    found = [STATEFUL, ASSEMBLY] if arch == DEFAULT else []
    found = [each for each in found if not (amd and nvidia_only.reason(each.name))]
    for fast_math in False, True:
        found += [*_programs(chosen, arch, fast_math, amd), *_programs(newer, NEWEST, fast_math, amd)]
    return found


def _programs(functions, arch, fast_math, amd):
    groups = defaultdict(list)
    for function in functions:
        pattern = next(pattern for pattern in _GROUPS if re.fullmatch(pattern, function.header))
        groups[pattern] += probes(function, fast_math, amd)
    for pattern, each in groups.items():
        group, headers = _GROUPS[pattern]
        headers = [header for header in headers if not (amd and nvidia_only.reason(header))]
        name = f"sweep-{group}-{arch}{'-fast' if fast_math else ''}"
        # cuComplex.h is plain arithmetic, where each compiler may choose which product to fuse.
        yield Program(name, {"main.cu": source(each, headers)}, arch, fast_math, fuse=group != "complex")


def source(probes, headers):
    lines = [*(f"#include <{header}>" for header in headers), '#include "sweep.h"']
    for edges in EDGES.values():
        lines += [
            f"const unsigned long long {edges.name}_bits[] = {{{', '.join(map(hex, edges.bits))}}};",
            f"const sweep::Edges {edges.name}_edges = "
            f"{{report::{edges.kind}, {edges.name}_bits, {len(edges.bits)}, {int(edges.closed)}}};",
        ]
    rows = []
    for index, probe in enumerate(probes):
        lines += [
            f"// {probe.label}",
            f'extern "C" __global__ void k{index}(const Slot *in, Slot *out) {{',
            "unsigned row = blockIdx.x * blockDim.x + threadIdx.x;",
            f"in += row * {len(probe.inputs)}, out += row * {len(probe.outputs)};",
            f"{probe.body}}}",
        ]
        threads, (ulps, absolute) = 1 if probe.one_thread else probe.cases, probe.tolerance
        sizes = f"{threads}, {probe.cases}, {{{ulps}, {absolute}}}"
        rows.append(f'{{"{probe.label}", k{index}, {sizes}, {_fields(probe.inputs)}, {_fields(probe.outputs)}}},')
    lines += ["const sweep::Probe probes[] = {", *rows, "};"]
    return "\n".join([*lines, "int main(int argc, char **argv) { return sweep::main(probes, argc, argv); }\n"])


def _fields(fields):
    return "{" + ", ".join(f'{{"{each.name}", &{each.edges.name}_edges, {each.elements}}}' for each in fields) + "}"
