"""Results in the server's action cache.

What a compile reads is known only afterwards, so the key is a Step's signature alone, as the salt of an action that is
never run. Its result lists the latest few outcomes, each with the files that were read for it.
"""

import json
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from offload.engine.farm import Hit
from offload.engine.ledger import BuildRecord
from offload.engine.placeholders import Blob, Stored
from offload.engine.reads import Reads
from offload.model import Step, unique
from offload.remote.connection import Code, Connection, Fault
from offload.remote.files import Digests, put
from offload.remote.protocol import digest_of, pb
from offload.remote.store import Content, Store, blob_in, blob_of

_FORMAT = "offload-results-1"  # a new format gets new keys
_MOST_OUTCOMES = 8
_COMMAND = pb.Command(arguments=[_FORMAT]).SerializeToString()


class _Outcome(NamedTuple):
    groups: list[Blob]  # of the files that were read
    shadows: str
    outputs: list[Stored]
    messages: list[str]
    seconds: float

    @classmethod
    def parse(cls, groups: Any, shadows: Any, outputs: Any, messages: Any, seconds: Any) -> "_Outcome":
        files = [Stored(Blob(*blob), is_executable) for blob, is_executable in outputs]
        return cls([Blob(*each) for each in groups], shadows, files, messages, seconds)


def _action(signature: str) -> bytes:
    parts = {"command_digest": digest_of(blob_of(_COMMAND)), "input_root_digest": digest_of(blob_of(b""))}
    return bytes(pb.Action(**parts, salt=signature.encode()).SerializeToString())


class Results:
    def __init__(self, connection: Connection, store: Store, digests: Digests, reads: Reads) -> None:
        self._connection, self._store, self._digests, self._reads = connection, store, digests, reads
        self._passed_over: dict[str, list[_Outcome]] = {}  # by signature, until a new one joins them

    def _key(self, signature: str) -> dict[str, Any]:
        digest = digest_of(blob_of(_action(signature)))
        return {"instance_name": self._connection.settings.instance, "action_digest": digest}

    def _outcomes(self, signature: str) -> list[_Outcome]:
        request = pb.GetActionResultRequest(**self._key(signature), inline_stdout=True)
        try:
            result = self._connection.call("GetActionResult", request, pb.ActionResult)
        except Fault as fault:
            if fault.code == Code.NOT_FOUND:
                return []
            raise
        blob, data = blob_in(result.stdout_digest), result.stdout_raw
        try:
            owner, outcomes = json.loads(data if blob_of(data) == blob else self._store.read([blob])[blob])
            if owner == signature:
                return [_Outcome.parse(*each) for each in outcomes]
        except (ValueError, TypeError):
            pass
        raise Fault("a result from it is not the one that was asked for")

    def retrieve(self, step: Step, signature: str, holds: Callable[[Hit], bool], must_be_here: bool) -> Hit | None:
        outcomes = self._passed_over[signature] = self._outcomes(signature)
        for outcome in outcomes:
            unknown = (each for each in outcome.groups if not self._reads.group(each.sha256[:32]))
            for data in self._store.read(unknown).values():
                self._reads.add(data.decode())
            reads = " ".join(each.sha256[:32] for each in outcome.groups)
            if holds(hit := Hit(reads, outcome.shadows, outcome.messages, outcome.seconds)):
                for path, file in zip(step.outputs, outcome.outputs, strict=True):
                    put(self._store, file, path, must_be_here)
                del self._passed_over[signature]
                return hit
        return None

    def push(self, step: Step, record: BuildRecord, messages: Sequence[str]) -> None:
        texts = [group.text.encode() for group in self._reads.groups(record.reads).values()]
        files = list(map(self._digests.of, step.outputs))
        new = _Outcome(
            list(map(blob_of, texts)),
            record.shadows,
            [each for each, _ in files],
            list(messages),
            round(record.seconds),
        )
        others = [each for each in self._passed_over.pop(record.signature, ()) if each[:2] != new[:2]]
        outcomes = [new, *others][:_MOST_OUTCOMES]
        listing = json.dumps([record.signature, outcomes]).encode()
        contents: dict[Blob, Content] = {blob_of(x): x for x in (*texts, listing, _COMMAND, _action(record.signature))}
        self._store.upload(contents | {file.blob: content for file, content in files})
        # A server keeps what a result names for as long as it keeps the result.
        named = unique(blob for each in outcomes for blob in (*(file.blob for file in each.outputs), *each.groups))
        outputs = [{"path": f"{number:05}", "digest": digest_of(blob)} for number, blob in enumerate(named)]
        result = pb.ActionResult(output_files=outputs, stdout_digest=digest_of(blob_of(listing)))
        request = pb.UpdateActionResultRequest(**self._key(record.signature), action_result=result)
        self._connection.call("UpdateActionResult", request, pb.ActionResult)
