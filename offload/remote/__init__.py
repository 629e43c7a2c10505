"""A client of the Remote Execution API. Only a build that is given a server imports more than this file."""

import importlib.util
import re
from typing import TYPE_CHECKING, NamedTuple

from offload.model import TOKEN_VARIABLE, OffloadError, suggestion

if TYPE_CHECKING:
    from offload.config.merge import Scope
    from offload.engine.engine import Engine
    from offload.engine.farm import Farm

_MODES = ("execute", "cache", "read")
_URL = re.compile(r"grpc(s?)://([\w.-]+|\[[0-9a-fA-F:.]+\])(?::(\d{1,5}))?/?", re.ASCII)


class Server(NamedTuple):
    host: str
    port: int
    has_tls: bool
    mode: str
    is_strict: bool

    def __str__(self) -> str:
        return f"grpc{'s' * self.has_tls}://{self.host}:{self.port}"


def server_from(url: str | None, mode: str | None = None, is_strict: bool | None = False) -> Server | None:
    """An empty URL turns it off, for a script whose variable is unset."""
    if mode not in (None, *_MODES):
        raise OffloadError(f'--offload-remote-mode: there is no mode "{mode}".\n{suggestion(str(mode), _MODES)}')
    if url is None and (mode or is_strict):
        raise OffloadError("No server is named for the other remote options.\nAdd --offload-remote=grpc://HOST:PORT.")
    if not url:
        return None
    if not (match := _URL.fullmatch(url)) or not 0 < (port := int(match[3] or (443 if match[1] else 0))) < 65536:
        # The text is not shown, since it may hold a password.
        raise OffloadError(
            "--offload-remote: this is not a server's address.\n"
            f"Write grpc://HOST:PORT, or grpcs://HOST:PORT for TLS. A token goes in {TOKEN_VARIABLE}."
        )
    if not all(map(importlib.util.find_spec, ("grpc", "google", "google.protobuf"))):
        raise OffloadError("--offload-remote: grpcio or protobuf is missing.\nInstall offload with its extra: [remote]")
    return Server(match[2], port, bool(match[1]), mode or _MODES[0], bool(is_strict))


def farm_for(server: Server, scope: "Scope", top: str, engine: "Engine") -> "Farm":
    from offload.remote.connection import connection_for
    from offload.remote.farm import RemoteFarm

    return RemoteFarm(connection_for(server, scope, top), engine.console, engine.reads, engine.hashes)
