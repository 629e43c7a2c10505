"""Asks tools about themselves, once: an answer is kept for as long as its files' `stat` stays the same."""

import contextlib
import hashlib
import json
import os
import re
import subprocess
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import platformdirs

from offload import looks

_FORMAT = 1


class Refused(Exception):
    """Why a candidate can't be used."""


def cache_dir() -> str:
    return os.path.abspath(os.environ.get("OFFLOAD_HOME") or platformdirs.user_cache_dir("offload"))


class Probe:
    """What one question may do. It notes each file that the answer rests on."""

    def __init__(self) -> None:
        self.stamps: dict[str, list[int] | None] = {}

    def watch(self, path: str) -> str:
        self.stamps.setdefault(path, looks.stamp(path))
        return path

    def run(self, argv: Sequence[str], environ: Mapping[str, str] | None = None) -> str:
        self.watch(argv[0])
        try:
            done = subprocess.run(
                argv,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                env={**(os.environ if environ is None else environ), "LC_ALL": "C"},
                timeout=60,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise Refused(f"it does not run ({error})") from None
        output = os.fsdecode(done.stdout)
        if done.returncode:
            last = output.strip().rpartition("\n")[2]
            raise Refused(f"`{os.path.basename(argv[0])} {argv[-1]}` failed ({last or done.returncode})")
        return output

    def digest(self, paths: Iterable[str]) -> str:
        digest = hashlib.sha256()
        for path in paths:
            try:
                with open(self.watch(path), "rb") as file:
                    digest.update(hashlib.file_digest(file, "sha256").digest())
            except OSError as error:
                raise Refused(f"{path}: {error.strerror}") from None
        return digest.hexdigest()[:16]

    def program_digest(self, path: str) -> str:
        """Of a program, and of the shared libraries that hold a compiler's real code."""
        try:
            listing = self.run(["/usr/bin/ldd", os.path.realpath(path)])
        except Refused:  # a script, or statically linked
            listing = ""
        return self.digest([path, *re.findall(r"=> (.*/lib(?:LLVM|clang|lld|bfd)[^/]*) \(0x", listing)])


def remembered(question: Callable[..., Any], *arguments: Any) -> Any:
    """`question(probe, *arguments)`, whose answer is JSON."""
    key = json.dumps([_FORMAT, question.__name__, looks.stamp(question.__code__.co_filename), arguments])
    path = os.path.join(cache_dir(), "probes", hashlib.sha256(key.encode()).hexdigest()[:32] + ".json")
    with contextlib.suppress(OSError, ValueError), open(path, "rb") as file:
        stamps, answer = json.load(file)
        if all(looks.stamp(watched) == stamp for watched, stamp in stamps.items()):
            return answer
    probe = Probe()
    answer = question(probe, *arguments)
    # A cache that can't be written costs time and nothing else.
    with contextlib.suppress(OSError):
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(temporary := f"{path}~{os.getpid()}", "w") as out:
            json.dump([probe.stamps, answer], out)
        os.replace(temporary, path)
    return answer


def installed(name: str) -> str:
    """The folder of one part of our own install."""
    return os.path.join(cache_dir(), "toolchains", name)
