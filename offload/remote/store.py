"""The server's content store. Whatever comes from it is checked against its digest."""

import hashlib
import io
import os
import threading
import uuid
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from concurrent.futures import Future
from functools import partial
from typing import IO, Any

from offload.engine.placeholders import Blob, Stored
from offload.engine.running import replacing
from offload.remote.connection import Code, Connection, Fault
from offload.remote.protocol import digest_of, pb

Content = bytes | str | None  # the bytes, the file that holds them, or None where only the server has them
_ENTRY_BYTES = 128  # that a blob adds to a batch, beside its data
_CHUNK = 1 << 20
_SLOWEST = 256 << 10  # bytes in a second, for a stream's time limit


class Lost(Fault):
    """The server lacks these, and so do we."""

    def __init__(self, blobs: Collection[Blob]) -> None:
        super().__init__("it has lost a file")
        self.blobs = blobs


def blob_of(data: bytes) -> Blob:
    return Blob(hashlib.sha256(data).hexdigest(), len(data))


def blob_in(digest: Any) -> Blob:
    return Blob(digest.hash, digest.size_bytes)


def _opened(content: Content) -> IO[bytes]:
    return open(content, "rb") if isinstance(content, str) else io.BytesIO(content or b"")


class Store:
    def __init__(self, connection: Connection) -> None:
        self._connection, self._instance = connection, connection.settings.instance
        self.present: set[Blob] = set()  # as far as we know
        self._damaged: set[Blob] = set()
        self._sending: dict[Blob, Future[Fault | None]] = {}
        self._lock = threading.Lock()

    def _batches(self, blobs: Iterable[Blob], with_data: bool = True) -> Iterator[list[Blob]]:
        batch: list[Blob] = []
        room = most = self._connection.offers().batch_bytes
        for blob in blobs:
            if (size := blob.size * with_data + _ENTRY_BYTES) > room and batch:
                yield batch
                batch, room = [], most
            batch.append(blob)
            room -= size
        yield from [batch] if batch else ()

    def _is_small(self, blob: Blob) -> bool:
        return blob.size + _ENTRY_BYTES <= min(self._connection.offers().batch_bytes, _CHUNK)

    def _name(self, middle: str, blob: Blob) -> str:
        return "/".join(filter(None, (self._instance, middle, "blobs", blob.sha256, str(blob.size))))

    def _seconds_for(self, blob: Blob) -> float:
        return self._connection.settings.timeout + blob.size / _SLOWEST

    def upload(self, contents: Mapping[Blob, Content]) -> None:
        """Those that it lacks. Threads that need the same blob send it once, and don't each try a failed server."""
        while wanted := [each for each in contents if each.size and each not in self.present]:
            done: Future[Fault | None] = Future()
            failure = None
            with self._lock:
                others = {self._sending[each] for each in wanted if each in self._sending}
                own = [each for each in wanted if each not in self._sending and each not in self.present]
                self._sending.update(dict.fromkeys(own, done))
            try:
                self._send(self._missing(own), contents)
                self.present.update(own)
            except Fault as fault:
                failure = fault
                raise
            finally:
                with self._lock:
                    for each in own:
                        del self._sending[each]
                done.set_result(failure)
            for other in others:
                if (failure := other.result()) and failure.code:
                    raise failure

    def _missing(self, blobs: list[Blob]) -> list[Blob]:
        missing = self._damaged.intersection(blobs)
        for batch in self._batches(blobs, with_data=False):
            request = pb.FindMissingBlobsRequest(instance_name=self._instance, blob_digests=map(digest_of, batch))
            answer = self._connection.call("FindMissingBlobs", request, pb.FindMissingBlobsResponse)
            missing.update(map(blob_in, answer.missing_blob_digests))
        return [each for each in blobs if each in missing]

    def _send(self, blobs: list[Blob], contents: Mapping[Blob, Content]) -> None:
        if lost := [each for each in blobs if contents[each] is None]:
            raise Lost(lost)
        for batch in self._batches(filter(self._is_small, blobs)):
            request = pb.BatchUpdateBlobsRequest(instance_name=self._instance)
            for blob in batch:
                with _opened(contents[blob]) as file:
                    request.requests.add(digest=digest_of(blob), data=file.read(blob.size))
            self._connection.call("BatchUpdateBlobs", request, pb.BatchUpdateBlobsResponse, self._check_batch)
        for blob in (each for each in blobs if not self._is_small(each)):
            self._connection.retried(partial(self._write, blob, contents[blob]))
        self._connection.count("sent", sum(each.size for each in blobs))
        self._damaged.difference_update(blobs)

    def _check_batch(self, reply: Any) -> None:
        for each in reply.responses:
            if each.status.code:
                raise self._connection.fault(each.status.code, each.status.message)

    def _write(self, blob: Blob, content: Content) -> None:
        name, chunk = self._name(f"uploads/{uuid.uuid4()}", blob), min(_CHUNK, self._connection.offers().batch_bytes)
        with _opened(content) as file:
            requests = (
                pb.WriteRequest(
                    resource_name=name, write_offset=at, data=file.read(chunk), finish_write=at + chunk >= blob.size
                )
                for at in range(0, blob.size, chunk)
            )
            answer = self._connection.send("Write", requests, pb.WriteResponse, self._seconds_for(blob))
        if answer.committed_size not in (blob.size, -1):
            raise Fault("it took only a part of a file", Code.ABORTED)

    def read(self, blobs: Iterable[Blob]) -> dict[Blob, bytes]:
        found, wanted = {}, set(blobs)
        for batch in self._batches(each for each in wanted if each.size and self._is_small(each)):
            request = pb.BatchReadBlobsRequest(instance_name=self._instance, digests=map(digest_of, batch))
            for each in self._connection.call("BatchReadBlobs", request, pb.BatchReadBlobsResponse).responses:
                if not each.status.code:
                    self._check(blob_in(each.digest), blob_of(each.data))
                    found[blob_in(each.digest)] = each.data
                elif each.status.code == Code.NOT_FOUND.value[0]:
                    raise self._lost(blob_in(each.digest))
        for blob in wanted - found.keys():
            self._stream(blob, buffer := io.BytesIO())
            found[blob] = buffer.getvalue()
        return found

    def download(self, file: Stored, path: str) -> None:
        with replacing(path) as temporary, open(temporary, "wb", opener=_opener(file.is_executable)) as opened:
            self._stream(file.blob, opened)

    def _stream(self, blob: Blob, file: IO[bytes]) -> None:
        digest = hashlib.sha256()

        def go_on() -> None:
            request = pb.ReadRequest(resource_name=self._name("", blob), read_offset=file.tell())
            for each in self._connection.stream("Read", request, pb.ReadResponse, self._seconds_for(blob)):
                digest.update(each.data)
                if file.write(each.data) and file.tell() > blob.size:
                    return

        try:
            if blob.size:
                self._connection.retried(go_on)
        except Fault as fault:
            raise self._lost(blob) if fault.code == Code.NOT_FOUND else fault from None
        self._check(blob, Blob(digest.hexdigest(), file.tell()))

    def _lost(self, blob: Blob) -> Lost:
        self.present.discard(blob)
        return Lost([blob])

    def _check(self, wanted: Blob, got: Blob) -> None:
        self._connection.count("received", got.size)
        if got != wanted:
            self.present.discard(wanted)
            self._damaged.add(wanted)
            raise Fault("a file from it does not match its digest")


def _opener(is_executable: bool) -> Callable[[str, int], int]:
    return lambda name, flags: os.open(name, flags, 0o777 if is_executable else 0o666)
