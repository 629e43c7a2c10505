"""Readable names for symbols that nobody vouches for.

A mangled name refers back to its own parts, so 400 bytes can stand for terabytes, and the demangler can't be
interrupted. Names with many references go to a process with limits.
"""

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterable

from offload.binary.window import MAX_TABLE, Malformed
from offload.ir.names import demangle

_REFERENCE = re.compile(r"S[0-9A-Z]{0,3}_|T\d{0,3}_")
_MAX_REFERENCES = 8
_MAX_GROWTH = 200  # a name that grows more than this stays mangled
_TOP = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
_WORKER = f"""
import json, resource, sys
names = json.load(sys.stdin)
seconds = 2 + len(names) // 2000
for limit, value in (resource.RLIMIT_CORE, 0), (resource.RLIMIT_CPU, seconds), (resource.RLIMIT_AS, 512 << 20):
    hard = resource.getrlimit(limit)[1]
    resource.setrlimit(limit, (value if hard < 0 else min(value, hard),) * 2)
sys.path.append(sys.argv[1])
from offload.ir.names import demangle
left = {MAX_TABLE}
for name in names:
    text = demangle(name)
    text = text if len(text) <= min(left, {_MAX_GROWTH} * len(name)) else name
    left -= len(text)
    print(json.dumps(text))
"""

_recent: dict[str, str] = {}  # a unit's images repeat each other's names


def demangled(names: Iterable[str]) -> dict[str, str]:
    global _recent
    recent = _recent
    known = {name: recent.get(name) or ("" if _is_risky(name) else demangle(name)) for name in names}
    if risky := [name for name, text in known.items() if name and not text]:
        argv = (sys.executable, "-I", "-S", "-c", _WORKER, _TOP)
        done = subprocess.run(argv, input=json.dumps(risky), capture_output=True, text=True)
        if done.returncode:
            raise Malformed("a symbol's name grows without bound when it is demangled")
        known.update(zip(risky, map(json.loads, done.stdout.splitlines()), strict=True))
    _recent = known
    return known


def _is_risky(name: str) -> bool:
    # Dp and sp expand a parameter pack, and so multiply too.
    references = len(_REFERENCE.findall(name)) + 4 * (name.count("Dp") + name.count("sp"))
    return name.startswith(("_Z", "__nv_static_")) and references > _MAX_REFERENCES
