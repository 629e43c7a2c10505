"""Turns one compiler's command line into keys that mean the same."""

import os
import re
import shlex
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from offload.config import nvcc_flags
from offload.migrate.model import Compile, Keys, Project, resolved, shown
from offload.model import Argv, OffloadError

# Each takes a value, joined to it or as the next word.
_JOINABLE = (
    "-isystem",
    "-iquote",
    "-idirafter",
    "-imacros",
    "-include",
    "-MF",
    "-MT",
    "-MQ",
    *["-I", "-D", "-U", "-L"],
)
_WITH_NEXT = re.compile(
    r"-[oxluzBT]|-X(?:linker|clang|assembler|preprocessor|arch_\w+|cuda-\w+)|-mllvm|--param|-target|-isysroot|--sysroot"
)
_NVCCS_WITH_NEXT = re.compile(
    r"-O|-Xcicc|--?(?:diag-error|dopt|keep-dir|odir|output-directory|ftemplate-depth|ftemplate-backtrace-limit)"
)
_LONG_NAMES = {
    **{"--include-path": "-I", "--system-include": "-isystem", "--pre-include": "-include", "--x": "-x"},
    **{"--define-macro": "-D", "--undefine-macro": "-U", "--output-file": "-o", "--optimize": "-O", "--std": "-std"},
    **{"--library": "-l", "--library-path": "-L", "-std": "-std", "--linker-options": "-Xlinker"},
}
# What offload chooses, or what changes no product.
_LEFT_OUT = re.compile(
    r"-[cvoLluzT]|-l(?!ineinfo).+|-M[FTQPD]?|-MMD?|-Wp,-MM?D,.*|-f(?:no-)?(?:PI[CE]|pi[ce])|-pipe|-m64|--compile|--?shared"
    r"|-Xlinker|-Wl,.*|-rdynamic|-Winvalid-pch|-f(?:no-)?(?:diagnostics-color.*|color-diagnostics)|--?keep"
    r"|-forward-unknown-.*|--forward-unknown-.*|--?(?:cuda|rocm|hip|hip-device-lib|rocm-device-lib)-path=.*|--hip-link"
    r"|-t|--threads|-nogpu(?:inc|lib)|--gcc-toolchain=.*|--verbose|--hip-version=.*"
)
_TOOLKITS_MACRO = re.compile(r"__HIP_(?:PLATFORM_(?:AMD|HCC)|ROCclr)__")
_ROCMS_OWN = ("-amdgpu-early-inline-all=true", "-amdgpu-function-calls=false")  # from its CMake package
_FOR_THE_HOST = re.compile(r"-[Wfmw].*|-pthread|-pedantic.*|--coverage|-pg|--param.*|-rdynamic")
_FOR_CLANGS_DEVICE = re.compile(r"-f(?:no-)?(?:gpu|cuda|hip)-.*|-m(?:no-)?(?:unsafe-fp-atomics|wavefrontsize64|cumode)")
_AS_FOR_GCC = re.compile(r"-std|-[xIDU]|-O.*|-i(?:system|quote|dirafter|macros|nclude)|-g(?:gdb)?[0-3]?|--debug")
_SUFFIXES = {".c": "c", ".cu": "cuda", ".hip": "hip", ".s": "", ".S": "", ".sx": ""}
_NAMED = {"cu": "cuda", "cuda": "cuda", "hip": "hip", "c": "c", "c++": "c++"}
GPU_LANGUAGES = ("cuda", "hip")
# Flags that belong together, such as ("-include", "a.h"), are one element of these keys' lists.
FLAG_KEYS = ("flags", "host_flags", "device_flags", "nvcc_flags", "ptxas_flags")


class Translated(NamedTuple):
    source: str
    language: str
    keys: Keys
    product_keys: Keys  # such as `rdc`
    host_compiler: str
    is_by_nvcc: bool


def is_nvcc(compiler: str) -> bool:
    return os.path.basename(compiler).startswith("nvcc")


def _takes_next_word(flag: str) -> bool:
    return nvcc_flags.takes_next_word(flag) or bool(_NVCCS_WITH_NEXT.fullmatch(flag))


def _words_of(file: Path) -> Argv:
    text = file.read_text()
    try:
        return tuple(shlex.split(text))
    except ValueError:
        raise OffloadError(f"{shown(str(file))}: a quote is not closed.\nMend that, then import again.") from None


def pairs(words: Argv, folder: str, of_nvcc: bool = False) -> Iterator[tuple[str, ...]]:
    """Each flag with its value, in the short spelling. Files of options are read."""
    rest = iter(words)
    for word in rest:
        name, equals, value = word.partition("=")
        if word[:1] == "@" or name in ("--options-file", "-optf"):
            for file in [word[1:]] if word[:1] == "@" else (value or next(rest, "")).split(","):
                yield from pairs(_words_of(Path(folder, file)), folder, of_nvcc)
        elif name in _LONG_NAMES:
            yield _LONG_NAMES[name], value if equals else next(rest, "")
        elif (flag := next((each for each in _JOINABLE if word.startswith(each)), "")) and "-pch" not in name[:12]:
            yield flag, word[len(flag) :].removeprefix("=") or next(rest, "")
        elif word in ("-xc", "-xc++", "-xhip", "-xcuda", "-x=cu"):
            yield "-x", word[2:].removeprefix("=")
        elif _WITH_NEXT.fullmatch(word) or (of_nvcc and _takes_next_word(word)):
            yield word, next(rest, "")
        else:
            yield (word,)


def is_toolkits(folder: str) -> bool:
    """Whether offload brings this folder of headers or libraries itself."""
    marks = ("cuda_runtime.h", "hip/hip_runtime.h", "libcudart_static.a", "libamdhip64.so")
    if os.path.basename(folder) in ("cccl", "stubs"):
        folder = os.path.dirname(folder)
    # A project's own header of such a name stands in for the toolkit's, and has no `crt` or `amd_detail` beside it.
    is_whole = any(os.path.isdir(os.path.join(folder, each)) for each in ("crt", "hip/amd_detail"))
    found = [each for each in marks if os.path.exists(os.path.join(folder, each))]
    is_the_systems = folder == "/usr/include" or bool(re.search(r"/lib/clang/[\d.]+(?:/include)?$", folder))
    return is_the_systems or any(is_whole or not each.endswith(".h") for each in found)


def with_relative_paths(word: str, folder: str) -> str:
    """For a flag whose value is a file, since the tools will run in another folder."""

    def relative(match: re.Match[str]) -> str:
        return shown(resolved(match[0], folder)) if os.path.isfile(os.path.join(folder, match[0])) else match[0]

    return re.sub(r"(?:(?<=[=,])|^(?!-))[^=,]+", relative, word)


@cache
def _default_arch(nvcc: str) -> str:
    with suppress(OSError):
        printed = subprocess.run([nvcc, "-dryrun", "-c", "a.cu"], capture_output=True, text=True).stderr
        if found := re.search(r"__CUDA_ARCH_LIST__=(\d+)0\b", printed):
            return f"sm_{found[1]}+PTX"
    return ""


def translated(compile_: Compile, project: Project) -> Translated:
    return _Translator(compile_, project).result()


class _Translator:
    def __init__(self, compile_: Compile, project: Project) -> None:
        self._compile, self._project, self._is_nvcc = compile_, project, is_nvcc(compile_.compiler)
        self._pairs = list(pairs(compile_.flags, compile_.folder, self._is_nvcc))
        self._language = self._find_language()
        self._is_gpu = self._language in GPU_LANGUAGES
        self._keys: Keys = {"defines": {"NDEBUG": False}, "debug": False, "openmp": False}
        self._product: Keys = {}
        self._level, self._has_device_debug = "0", False
        self._host_compiler = "" if self._is_gpu or self._is_nvcc else compile_.compiler
        self._archs: dict[str, list[str]] = {"arch": [], "code": [], "gencode": []}

    def _find_language(self) -> str:
        compile_ = self._compile
        named = [_NAMED[each[1]] for each in self._pairs if each[0] == "-x" and each[1] in _NAMED]
        language = compile_.language or (named or [_SUFFIXES.get(os.path.splitext(compile_.source)[1], "c++")])[-1]
        compiler = os.path.basename(compile_.compiler)
        if not compile_.language and not named:
            if compiler.startswith("hipcc") and language in ("c++", "cuda"):
                return "hip"
            if "++" in compiler and language == "c":
                return "c++"
        return language

    def _note(self, text: str) -> None:
        self._project.note(text, shown(self._compile.source))

    def _add(self, key: str, *values: object) -> None:
        self._keys[key] = [*self._keys.get(key, ()), *values]

    def result(self) -> Translated:
        if self._is_gpu:
            self._keys["fast_math"] = False
        if self._language == "hip" and os.path.basename(self._compile.compiler).startswith("hipcc"):
            self._level = "3"  # its own default
        for pair in self._pairs:
            if not self._is_nvcc or not self._read_for_nvcc(pair):
                self._read(pair, "flags" if self._is_gpu and not self._is_nvcc else "host_flags")
        self._set_level()
        if self._is_gpu:
            self._set_archs()
            precise = (each for each in self._pairs if re.fullmatch(r"--?prec-div[= ]true", " ".join(each)))
            if self._keys["fast_math"] and any(precise):
                self._note("fast_math makes division approximate with clang, though the build had --prec-div=true.")
        else:
            for_gpus = (
                "fast_math",
                "ftz",
                "precise_sqrt",
                "max_registers",
                "device_flags",
                "nvcc_flags",
                "ptxas_flags",
            )
            self._keys = {key: value for key, value in self._keys.items() if key not in for_gpus}
            self._product = {}
        by_suffix = _SUFFIXES.get(os.path.splitext(self._compile.source)[1], "c++")
        if self._is_gpu != (by_suffix in GPU_LANGUAGES):
            self._keys["language"] = "gpu" if self._is_gpu else "host"
        elif self._language != by_suffix and not self._is_gpu:
            self._note("A source that is compiled as C though it is named as C++, or the reverse, goes by its name.")
        is_by_nvcc = self._is_nvcc and self._is_gpu
        return Translated(
            self._compile.source, self._language, self._keys, self._product, self._host_compiler, is_by_nvcc
        )

    def _read(self, pair: tuple[str, ...], others: str) -> None:
        """A flag of gcc's or clang's. `others` is the key for one that has none of its own."""
        flag, value, folder = pair[0], pair[-1], self._compile.folder
        if _LEFT_OUT.fullmatch(flag) or value in _ROCMS_OWN or flag == "-x" or not flag.startswith("-"):
            return
        if flag in ("-I", "-isystem"):
            if not is_toolkits(path := resolved(value, folder)):
                self._add("includes" if flag == "-I" else "system_includes", path)
        elif flag in ("-D", "-U"):
            name, equals, text = value.partition("=")
            if not _TOOLKITS_MACRO.fullmatch(name):
                is_number = re.fullmatch(r"0|-?[1-9][0-9]{0,15}", text)
                self._keys["defines"][name] = flag == "-D" and (int(text) if is_number else text if equals else True)
        elif flag in ("-include", "-imacros"):
            self._add("flags", (flag, with_relative_paths(value, folder)))
        elif flag in ("-iquote", "-idirafter"):
            self._add("flags", (flag, shown(resolved(value, folder))))
        elif flag == "-std":
            self._keys["std" if "++" in value else "c_std"] = value
        elif flag.startswith("-O"):
            self._level = (value if len(pair) > 1 else flag[2:]) or "1"
        elif re.fullmatch(r"-g(?:gdb)?[0-3]?|-gline-tables-only|--debug", flag):
            self._keys["debug"] = "lines" if flag.endswith(("1", "only")) else not flag.endswith("0")
        elif flag.partition("=")[0] == "-fopenmp":
            self._keys["openmp"] = True
        elif match := re.fullmatch(r"--(?:offload-arch|cuda-gpu-arch|amdgpu-target)=(.*)", flag):
            self._archs["gencode"] += match[1].split(",")
        elif flag in ("-fgpu-rdc", "-fcuda-rdc", "-fno-gpu-rdc"):
            self._product["rdc"] = "-no-" not in flag
        else:
            key = "device_flags" if _FOR_CLANGS_DEVICE.fullmatch(flag) or flag == "-mllvm" else others
            self._add(key if self._is_gpu else others, tuple(with_relative_paths(word, folder) for word in pair))

    def _read_for_nvcc(self, pair: tuple[str, ...]) -> bool:
        """Returns whether nvcc reads it differently from other compilers."""
        name, _, joined = pair[0].partition("=")
        value = joined or pair[-1]
        translation = next(nvcc_flags.read(pair))[1]
        if name in ("-I", "-D", "-U", "-isystem", "-include") and '"' not in value:
            for each in re.split(r"(?<!\\),(?![^(]*\))", value):
                self._read((name, each.replace("\\,", ",")), "flags")
        elif name in ("-Xcompiler", "--compiler-options"):
            for each in pairs(tuple(nvcc_flags.words_in(value)), self._compile.folder):
                if not each[0].startswith("-std") or not self._is_gpu:
                    self._read(each, "host_flags")
        elif name in ("-ccbin", "--compiler-bindir"):
            self._host_compiler = os.path.join(value, "g++") if os.path.isdir(value) else value
        elif name in ("-G", "--device-debug"):
            self._has_device_debug = True
        elif name in ("-dlto", "--dlink-time-opt"):
            pass  # clang's device link always optimises
        elif _LEFT_OUT.fullmatch(name) or _AS_FOR_GCC.fullmatch(name):
            return False
        elif isinstance(translation, dict) and "archs" in translation:
            self._read_archs(name, value)
        elif isinstance(translation, dict) and translation:
            self._take(translation)
        elif translation is None and _FOR_THE_HOST.fullmatch(name):
            return False
        elif name.startswith("-"):
            self._keep_for_nvcc(pair, is_harmless=translation == {})
        return True

    def _keep_for_nvcc(self, pair: tuple[str, ...], is_harmless: bool) -> None:
        if mode := re.fullmatch(r"--?compress-mode[= ](\w+)|-Xfatbin[= ]-+compress-all", " ".join(pair)):
            self._product["compress"] = {"size": "size", "none": False}.get(mode[1], "speed")
        elif not nvcc_flags.is_passed_on(pair[0]):
            self._note(f"{' '.join(pair)} is left out.")
        elif "default-stream" not in pair[0]:
            self._add("nvcc_flags", pair)
            if not is_harmless:
                self._note(f'{" ".join(pair)} is in nvcc_flags, so it does nothing unless you set compiler = "nvcc".')

    def _take(self, translation: Keys) -> None:
        for key, value in translation.items():
            if key == "kind":
                self._product.setdefault("format", "fatbin")
            elif key in ("rdc", "runtime", "format"):
                self._product[key] = value
            elif key == "defines":
                self._keys[key].update(value)
            elif key in FLAG_KEYS:
                self._add(key, tuple(value))
            elif key == "debug":
                self._keys[key] = self._keys[key] or value
            else:
                self._keys[key] = value

    def _read_archs(self, name: str, value: str) -> None:
        value = value.replace("lto_", "sm_")
        names = re.findall(r"(?:sm|compute)_\d+[af]?", value)
        if "gencode" in name or "generate-code" in name:
            codes = re.findall(r"(?:sm|compute)_\d+[af]?", re.sub(r"arch=\W*\w+", "", value))
            self._archs["gencode"] += codes
            if len({each.partition("_")[2] for each in names}) > 1:
                self._note(f"With {value}, each architecture gets its own macros, and not those of `arch`.")
        elif "code" in name:
            self._archs["code"] += names
        elif names:
            self._archs["arch"] = [names[0], names[0].replace("sm_", "compute_")]
        else:
            self._archs["arch"] = ["native" if value == "native" else "all-major"]
            if value == "all":
                self._note("-arch=all became all-major. Add the minor architectures that you want to archs.")

    def _set_archs(self) -> None:
        named = [*self._archs["gencode"], *(self._archs["code"] or self._archs["arch"])]
        archs = [each + "+PTX" if self._language == "cuda" and not self._is_nvcc else each for each in named]
        if not archs and self._is_nvcc:
            archs = list(filter(None, [_default_arch(self._compile.compiler)]))
        if not archs:
            self._note("No architecture was named, so archs has `native`. List those that you ship for.")
        self._keys["archs"] = tuple(nvcc_flags.architectures(archs or ["native"]))

    def _set_level(self) -> None:
        """nvcc optimises kernels in full, whatever -O says, unless it has -G."""
        level = self._level
        wanted = int(level) if level in ("0", "1", "2", "3") else 0 if level == "g" else 2 if level in ("s", "z") else 3
        if self._has_device_debug and self._is_gpu:
            self._keys.update(opt=0, debug=True)
        else:
            self._keys["opt"] = 3 if self._is_nvcc and self._is_gpu and wanted < 2 else wanted
        if level != str(self._keys["opt"]) and not (level.isdigit() and int(level) > 3):
            key = "flags" if self._is_gpu and not self._is_nvcc else "host_flags"
            self._keys[key] = [(f"-O{level}",), *self._keys.get(key, ())]
