"""Calls to the server: credentials, time limits, retries and cancelling."""

import os
import random
import re
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

# gRPC would write its own lines among the compilers', and it reads these as it is imported.
os.environ.setdefault("GRPC_VERBOSITY", "NONE")
os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")

import grpc

from offload.config import schema
from offload.config.merge import Scope
from offload.model import TOKEN_VARIABLE, OffloadError
from offload.remote import Server
from offload.remote.protocol import SERVICES, SHA256, pb

T = TypeVar("T")
Code = grpc.StatusCode
_CODES = {each.value[0]: each for each in Code}
_PASSING = (Code.UNAVAILABLE, Code.RESOURCE_EXHAUSTED, Code.ABORTED, Code.INTERNAL, Code.UNKNOWN, Code.CANCELLED)
_PAUSES = (0.2, 0.6, 1.8)  # seconds, before each further try
_LARGEST_MESSAGE = 4 << 20  # that gRPC takes by default, whatever a server says
_LOOPBACK = re.compile(r"localhost|127(\.\d+){3}|\[::1\]")


class Fault(Exception):
    """Of the server, or of the way to it. One with no code concerns a single file or Step."""

    def __init__(self, text: str, code: Any = None) -> None:
        super().__init__(text)
        self.code = code


class Offers(NamedTuple):
    batch_bytes: int
    stores_results: bool
    executes: bool
    version: tuple[int, int]


def connection_for(server: Server, scope: Scope, top: str) -> "Connection":
    settings, place = scope.config.remote or schema.Remote(), f"{scope.shown}: remote"

    def pem(key: str) -> bytes | None:
        if not (value := getattr(settings, key)) or not server.has_tls:
            return None
        path = Path(top, scope.base, os.path.expanduser(value))
        try:
            data = path.read_bytes()
        except OSError as error:
            raise OffloadError(f"{place}.{key}: {path}: {error.strerror}.\nCheck the path.") from None
        if b"-----BEGIN " not in data:
            raise OffloadError(f"{place}.{key}: {path} is not a PEM file.\nConvert it, with openssl.")
        return data

    if bool(settings.client_certificate) != bool(settings.client_key):
        raise OffloadError(f"{place}: client_certificate and client_key go together.\nSet both.")
    if token := os.environ.get(TOKEN_VARIABLE, "").strip():
        if not (token.isascii() and token.isprintable()):
            raise OffloadError(f"{TOKEN_VARIABLE}: it has a character that no header can hold.\nCopy the token again.")
        if not server.has_tls and not _LOOPBACK.fullmatch(server.host):
            raise OffloadError(f"{TOKEN_VARIABLE}: anyone could read it on its way to {server}.\nUse grpcs://.")
    files = tuple(map(pem, ("ca_certificate", "client_key", "client_certificate")))
    return Connection(server, settings, token, grpc.ssl_channel_credentials(*files) if server.has_tls else None)


class Connection:
    def __init__(self, server: Server, settings: schema.Remote, token: str, credentials: Any) -> None:
        """It reaches the server only with its first call."""
        self.server, self.settings, self._token = server, settings, token
        header = settings.token_header.lower()
        value = f"Bearer {token}" if header == "authorization" and " " not in token else token
        self._headers = ((header, value),) if token else ()
        address = f"dns:///{server.host}:{server.port}"
        options = [("grpc.max_receive_message_length", 4 * _LARGEST_MESSAGE), ("grpc.max_reconnect_backoff_ms", 1000)]
        options += [("grpc.initial_reconnect_backoff_ms", 100)]
        options += [("grpc.enable_http_proxy", 0)] if _LOOPBACK.fullmatch(server.host) else []
        self._channel = (
            grpc.secure_channel(address, credentials, options)
            if credentials
            else grpc.insecure_channel(address, options)
        )
        self._open: set[Any] = set()
        self._offers: Offers | None = None
        self._asking, self._counting = threading.Lock(), threading.Lock()
        self._last_refusal: tuple[float, Fault] | None = None
        self.interrupted = threading.Event()
        self.totals: Counter[str] = Counter()

    def count(self, what: str, amount: int = 1) -> None:
        with self._counting:
            self.totals[what] += amount

    def fault(self, code: Any, details: str) -> Fault:
        """A server may quote what it was sent."""
        code = _CODES.get(code, code) if isinstance(code, int) else code
        for secret in filter(None, (self._token, self._token.rpartition(" ")[2])):
            details = details.replace(secret, "<token>")
        name = getattr(code, "name", "UNKNOWN").lower().replace("_", " ")
        return Fault(f"{name} ({' '.join(details.split())[:300]})" if details else name, code)

    def retried(self, attempt: Callable[[], T]) -> T:
        for pause in _PAUSES:
            try:
                return attempt()
            except Fault as fault:
                if fault.code not in _PASSING or self.interrupted.wait(pause * random.uniform(1, 1.5)):
                    raise
        return attempt()

    @contextmanager
    def _watched(self, call: Any) -> Iterator[None]:
        self._open.add(call)
        if self.interrupted.is_set():
            call.cancel()
        try:
            yield
        except grpc.FutureCancelledError:
            raise Fault("interrupted", Code.CANCELLED) from None
        except grpc.RpcError as error:
            raise self.fault(error.code(), error.details() or "") from None
        finally:
            self._open.discard(call)
            call.cancel()

    def _method(self, shape: str, name: str, answer: Any) -> Any:
        return getattr(self._channel, shape)(
            f"/{SERVICES[name]}/{name}", lambda x: x.SerializeToString(), answer.FromString
        )

    def call(self, name: str, request: Any, answer: Any, check: Callable[[Any], None] = lambda reply: None) -> Any:
        """With retries. `check` may raise a Fault that the reply holds."""

        def attempt() -> Any:
            future = self._method("unary_unary", name, answer).future(request, self.settings.timeout, self._headers)
            with self._watched(future):
                check(reply := future.result())
            return reply

        return self.retried(attempt)

    def send(self, name: str, requests: Iterator[Any], answer: Any, seconds: float) -> Any:
        future = self._method("stream_unary", name, answer).future(requests, seconds, self._headers)
        with self._watched(future):
            return future.result()

    def stream(self, name: str, request: Any, answer: Any, seconds: float) -> Iterator[Any]:
        call = self._method("unary_stream", name, answer)(request, seconds, self._headers)
        with self._watched(call):
            yield from call

    def cancel(self, operation: str) -> None:
        """A server need not offer this."""
        with suppress(grpc.RpcError):
            request = pb.CancelOperationRequest(name=operation)
            self._method("unary_unary", "CancelOperation", pb.Empty)(request, 2, self._headers)

    def offers(self) -> Offers:
        """Those who wait while one thread asks in vain don't ask again."""
        asked = time.monotonic()
        with self._asking:
            if self._last_refusal and self._last_refusal[0] > asked:
                raise self._last_refusal[1]
            try:
                self._offers = self._offers or self._ask_for_offers()
            except Fault as fault:
                self._last_refusal = time.monotonic(), fault
                raise
            return self._offers

    def _ask_for_offers(self) -> Offers:
        request = pb.GetCapabilitiesRequest(instance_name=self.settings.instance)
        answer = self.call("GetCapabilities", request, pb.ServerCapabilities)
        cache, version = answer.cache_capabilities, answer.high_api_version
        if cache.digest_functions and SHA256 not in cache.digest_functions:
            raise Fault("it does not take SHA-256 digests", Code.UNIMPLEMENTED)
        return Offers(
            batch_bytes=min(cache.max_batch_total_size_bytes or _LARGEST_MESSAGE, _LARGEST_MESSAGE - 4096),
            stores_results=cache.action_cache_update_capabilities.update_enabled,
            executes=answer.execution_capabilities.exec_enabled,
            version=(version.major, version.minor),
        )

    def interrupt(self) -> None:
        self.interrupted.set()
        for call in list(self._open):
            call.cancel()

    def close(self) -> None:
        self._channel.close()
