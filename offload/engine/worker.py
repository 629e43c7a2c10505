"""A worker process's loop. It writes no file, so one that outlives a killed build does no harm."""

import importlib
import os
import pickle
import resource
import signal
import sys

from offload.model import OffloadError


def serve(preloaded: str) -> None:
    # Python's own handler would wait for LLVM to return.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    if preloaded:
        importlib.import_module(preloaded)

    while True:
        try:
            call = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        try:
            result = call()
        except OffloadError as error:
            result = error
        pickle.dump(result, replies)
        replies.flush()
