"""Checks a server, by doing with it what a build would."""

import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path

from offload.engine.console import Console
from offload.engine.farm import Errand
from offload.engine.hashes import FileHashes
from offload.engine.pruning import spelt
from offload.model import Step, Subject
from offload.remote.connection import Connection, Fault
from offload.remote.execution import Execution
from offload.remote.files import Digests
from offload.remote.store import Store, blob_of
from offload.stages.copy import Copy

_LONGEST_WAIT = 120  # seconds for a worker, which must first fetch Python


def checks(connection: Connection) -> Iterator[tuple[bool, str]]:
    """Each finding, and whether it is good."""
    try:
        start, offers = time.perf_counter(), connection.offers()
        version, milliseconds = "{}.{}".format(*offers.version), 1000 * (time.perf_counter() - start)
        yield True, f"answers in {milliseconds:.0f} ms, with API {version} and batches of {spelt(offers.batch_bytes)}"
        yield True, "lets clients store results" if offers.stores_results else "lets no client store results"
        store, data = Store(connection), os.urandom(64)
        store.upload({blob_of(data): data})
        store.read([blob_of(data)])
        yield True, "stores and returns files"
        if offers.executes:
            _run_a_step(connection, store, data)
        yield True, "runs offload's stages" if offers.executes else "runs no actions: use --offload-remote-mode=cache"
    except Fault as fault:
        yield False, str(fault)
    finally:
        connection.close()


def _run_a_step(connection: Connection, store: Store, data: bytes) -> None:
    digests, seconds = Digests(), min(connection.settings.step_timeout, _LONGEST_WAIT)
    connection.settings = connection.settings.model_copy(update={"step_timeout": seconds})
    execution = Execution(connection, store, digests, FileHashes({}), Console(True, False, None))
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        Path("input").write_bytes(data)
        step = Step("copy", Subject("doctor"), Copy(), ("input",), ("./output",))
        result = execution.run(Errand(step, {}, True, (), lambda result: (), lambda paths: None))
    digests.save()
    if result.failure:
        raise Fault(f"a worker can't copy a file: {result.failure.reason}")
