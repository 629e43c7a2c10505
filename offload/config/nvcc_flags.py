"""nvcc's flags in a config. Those that have a key of their own are refused, with the line to write."""

import json
import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

# Keys and their values, or a sentence where there is no line to write.
Translation = dict[str, Any] | str


class _Option(NamedTuple):
    names: str
    translate: Callable[[str], Translation]
    takes_value: bool = True


def _switch(names: str, translation: Translation) -> _Option:
    return _Option(names, lambda _: translation, takes_value=False)


def _boolean(key: str) -> Callable[[str], Translation]:
    return lambda value: {key: value != "false"}


def words_in(value: str) -> list[str]:
    """nvcc splits at commas, and then hands the result to a shell."""
    whole = re.fullmatch(r"""["']([^"']*)["']""", value)
    text = re.sub(r"\\+,", "\0", whole[1] if whole else value).replace(",", " ").replace("\0", ",")
    try:
        return shlex.split(text)
    except ValueError:
        return text.split()


def _code(value: str) -> Translation:
    return {"archs": re.findall(r"(?:sm|compute)_\d+[af]?", value) or ["sm_80"]}


def _gencode(value: str) -> Translation:
    return _code(value.partition("code=")[2] or value)


def _arch(value: str) -> Translation:
    if value in ("native", "all", "all-major"):
        return {"archs": ["native" if value == "native" else "all-major"]}
    # On its own, -arch=sm_80 also ships PTX.
    return {"archs": [value + "+PTX"]} if re.fullmatch(r"sm_\d+[af]?", value) else _code(value)


def _host_compiler(value: str) -> Translation:
    words = words_in(value)
    others = [word for word in words if word != "-fopenmp"]
    return {**({"openmp": True} if others != words else {}), **({"host_flags": others} if others or not words else {})}


def _stream(value: str) -> Translation:
    return {"defines": {"CUDA_API_PER_THREAD_DEFAULT_STREAM": 1}} if value == "per-thread" else {}


def _registers(value: str) -> Translation:
    return {"max_registers": int(value) if re.fullmatch(r"[0-9]{1,4}", value) else 64}


def _division(value: str) -> Translation:
    return "Set fast_math = true, or call __fdividef where it matters." if value == "false" else {}


_OPTIONS = (
    _Option("-gencode --generate-code", _gencode),
    _Option("-arch --gpu-architecture", _arch),
    _Option("-code --gpu-code", _code),
    _switch("-use_fast_math --use_fast_math", {"fast_math": True}),
    _Option("-ftz --ftz", _boolean("ftz")),
    _Option("-prec-sqrt --prec-sqrt", _boolean("precise_sqrt")),
    _Option("-prec-div --prec-div", _division),
    _Option("-fmad --fmad", lambda value: {"device_flags": ["-ffp-contract=off"]} if value == "false" else {}),
    _Option("-rdc --relocatable-device-code", _boolean("rdc")),
    _switch("-dc --device-c -dlink --device-link -dlto --dlink-time-opt", {"rdc": True}),
    _Option("-Xcompiler --compiler-options", _host_compiler),
    _Option("-Xptxas --ptxas-options", lambda value: {"ptxas_flags": words_in(value)}),
    _switch("-res-usage --resource-usage", {"ptxas_flags": ["-v"]}),
    _Option("--linker-options", lambda value: {"link_flags": ["-Wl," + ",".join(words_in(value))]}),
    _Option("-Xnvlink --nvlink-options", lambda _: "Move it to nvcc_flags. clang links device code without nvlink."),
    _Option("-maxrregcount --maxrregcount", _registers),
    _switch("-lineinfo --generate-line-info", {"debug": "lines"}),
    _switch("-G --device-debug", {"debug": True, "opt": 0}),
    _Option("-cudart --cudart", lambda value: {"runtime": value}),
    _Option("-default-stream --default-stream", _stream),
    _Option("-ccbin --compiler-bindir", lambda value: f"Choose it in the SConstruct: Environment(CXX={_toml(value)})"),
    _Option("--pre-include", lambda value: {"precompile": words_in(value)}),
    _Option("--include-path", lambda value: {"includes": words_in(value)}),
    _switch("-ptx --ptx", {"kind": "fatbin", "format": "ptx"}),
    _switch("-cubin --cubin", {"kind": "fatbin", "format": "cubin"}),
    _switch("-fatbin --fatbin", {"kind": "fatbin"}),
    # These allow what clang always allows, or steer parts of nvcc that take no part in our build.
    _switch("-expt-relaxed-constexpr --expt-relaxed-constexpr", {}),
    _switch("-extended-lambda --extended-lambda -expt-extended-lambda --expt-extended-lambda", {}),
    _switch("-Wno-deprecated-gpu-targets --Wno-deprecated-gpu-targets", {}),
    _switch("-allow-unsupported-compiler --allow-unsupported-compiler", {}),
    _switch("-forward-unknown-to-host-compiler --forward-unknown-to-host-compiler", {}),
    _switch("-forward-unknown-to-host-linker --forward-unknown-to-host-linker", {}),
    _switch("-forward-unknown-opts --forward-unknown-opts", {}),
    _switch("-extra-device-vectorization --extra-device-vectorization", {}),
    _switch("-err-no --display-error-number -no-compress --no-compress --m64", {}),
    _Option("-t --threads -split-compile --split-compile", lambda _: {}),
    _Option("-Xcudafe -diag-suppress --diag-suppress -diag-warn --diag-warn", lambda _: {}),
    _Option("-Xfatbin -compress-mode --compress-mode", lambda _: {}),
    _Option("-static-global-template-stub --static-global-template-stub", lambda _: {}),
)
_BY_NAME = {name: option for option in _OPTIONS for name in option.names.split()}

# What `nvcc_flags` may not hold: flags with one of these keys, those that choose the host compiler, and a few more.
_SHAPE_KEYS = {"archs", "rdc", "runtime", "link_flags", "kind"}
_CCBIN = ("-ccbin", "--compiler-bindir")
_NOT_PASSED = {
    r"-dlto|--dlink-time-opt|--?lto": "Remove it. With rdc = true, clang optimises across sources, and nvcc does not.",
    r"-ewp|--extensible-whole-program": "Set rdc = true instead.",
    r"-src-in-ptx|--source-in-ptx": "Remove it: an edit to a comment would leave the PTX out of date.",
    r"--?keep-dir|-odir|--output-directory": "Remove it: the intermediate files are kept in the build folder's .work.",
    r"-optf|--options-file": "Write that file's flags here, so that a change to them rebuilds.",
    r"-l(?!ineinfo$|ink$|ib$|to|dir$).+|-[lL]|-L.+|--library(-path)?|-Xlinker|--?shared": (
        "Links are made by CXX: use libs, lib_paths, link_flags and kind."
    ),
    r"-[coExM]|-MM?[DFTP]?|--(compile|output-file|preprocess)": "Remove it: offload chooses the stages and files.",
}

# clang's own flags whose next word is a value, whatever it looks like.
_CLANG_PAIR = re.compile(r"-X(clang|linker|assembler|preprocessor|arch_\w+|cuda-\w+)|-mllvm|-[DUI]|-i(nclude|system)")
_WARNING_KINDS = re.compile(
    r"all-warnings|cross-execution-space-call|reorder|deprecated-declarations|.*-launch.*|ext-.*"
)


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{name} = {_toml(each)}" for name, each in value.items()) + " }"
    return json.dumps(value, ensure_ascii=False)


def read(flags: Sequence[str]) -> Iterator[tuple[Sequence[str], Translation | None]]:
    """Each option's words, with None for one that is not nvcc's."""
    at = 0
    while at < len(flags):
        name, separator, value = re.split(r"([= ]|$)", flags[at], maxsplit=1)
        following = flags[at + 1] if at + 1 < len(flags) else ""
        option = _BY_NAME.get(name)
        length, translation = 1, None
        if option:
            length = 2 if option.takes_value and not separator else 1
            translation = option.translate(following if length == 2 else value.strip())
        elif flags[at] in ("-std", "--std"):
            length, translation = 2, {"std": following}
        elif flags[at] in ("-Werror", "--Werror") and _WARNING_KINDS.fullmatch(following):
            length, translation = 2, {"flags": ["-Werror"]} if "all-warnings" in following else {}
        elif name in ("-Werror", "--Werror") and value == "all-warnings":
            translation = {"flags": ["-Werror"]}
        elif _CLANG_PAIR.fullmatch(flags[at]):
            length = 2
        yield flags[at : at + length], translation
        at += length


def architectures(names: list[str]) -> list[str]:
    """Machine code and PTX for one architecture become one entry."""
    paired = {name for name in names if name.startswith("sm_") and name.replace("sm_", "compute_") in names}
    merged = (f"{code}+PTX" if (code := name.replace("compute_", "sm_")) in paired else name for name in names)
    return list(dict.fromkeys(merged))


class FlagList(list[str]):
    """Flags that any compiler takes, and those beside them that only nvcc needs."""

    for_nvcc: Sequence[str] = ()


def without_nvcc_flags(flags: list[str]) -> list[str]:
    """Raises ValueError, with the lines to write, if any of nvcc's flags has a meaning that clang would lose."""
    found = list(read(flags))
    if refused := [(words, translation) for words, translation in found if translation]:
        raise ValueError(f"only nvcc takes {_spelt(refused)}, and this key is for every compiler.{_way_out(refused)}")
    kept = FlagList(word for words, translation in found if translation is None for word in words)
    kept.for_nvcc = [word for words, translation in found if translation is not None for word in words]
    return kept


def takes_next_word(flag: str) -> bool:
    return flag in ("-Werror", "--Werror") or (flag in _BY_NAME and _BY_NAME[flag].takes_value)


def is_passed_on(flag: str) -> bool:
    return not any(re.fullmatch(pattern, re.split("[= ]", flag)[0]) for pattern in _NOT_PASSED)


def checked_nvcc_flags(flags: list[str]) -> list[str]:
    """Raises ValueError for one that chooses what is built, or that only nvcc's own link would use."""
    refused: list[tuple[Sequence[str], Translation]] = []
    for words, translation in read(flags):
        name = re.split("[= ]", words[0])[0]
        if sentence := next((text for pattern, text in _NOT_PASSED.items() if re.fullmatch(pattern, name)), None):
            refused.append((words, sentence))
        elif translation and (name in _CCBIN or (isinstance(translation, dict) and _SHAPE_KEYS & translation.keys())):
            refused.append((words, translation))
    if refused:
        raise ValueError(f"offload can't pass {_spelt(refused)} on to nvcc.{_way_out(refused)}")
    return flags


def _spelt(refused: Sequence[tuple[Sequence[str], Translation]]) -> str:
    return " ".join(word for words, _ in refused for word in words)


def _way_out(refused: Sequence[tuple[Sequence[str], Translation]]) -> str:
    keys: dict[str, Any] = {}
    sentences: list[str] = []
    names_code = any(re.match(r"(-code|--gpu-code)\b", words[0]) for words, _ in refused)
    for words, translation in refused:
        if isinstance(translation, str):
            sentences.append(translation)
        # Beside -code, -arch only says what to compile through.
        elif not (names_code and re.match(r"(-arch|--gpu-architecture)\b", words[0])):
            for key, value in translation.items():
                keys[key] = keys.get(key, []) + value if isinstance(value, list) else value
    if "archs" in keys:
        keys["archs"] = architectures(keys["archs"])
    lines = [f"    {key} = {_toml(value)}" for key, value in keys.items()]
    way_out = [*(["Write this instead:", *lines] if lines else []), *dict.fromkeys(sentences)]
    return "".join(f"\n{line}" for line in way_out)
