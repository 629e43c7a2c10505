"""Decides whether a Step must run, and runs it or takes its result from the cache.

A result is current only while its Step, its inputs, every file that its tool read and its own outputs all have the
recorded hashes. Times decide nothing.
"""

import json
import os
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from offload.engine import explain, placeholders
from offload.engine.changes import Watch
from offload.engine.console import Console
from offload.engine.dispatch import Dispatcher, Maker, is_here
from offload.engine.exchange import Exchange
from offload.engine.executors import FAULTS, Executor, Failure, Result, Witnesses, failure_of
from offload.engine.farm import Errand, Farm, Hit
from offload.engine.hashes import MISSING, FileHashes, hash_text
from offload.engine.ledger import BuildRecord, Ledger
from offload.engine.reads import Reads, local, portable
from offload.engine.shadows import Generated, Shadows
from offload.engine.snapshot import Changes
from offload.engine.trials import Trials
from offload.model import AlternativeFor, Step, work_root

if TYPE_CHECKING:
    from offload.engine.cache import SharedCache

_PACKAGE = Path(__file__).parent.parent


class Failed(Exception):
    """A Step failed, and the reason has been shown."""


class Task(NamedTuple):
    """A Step, with what SCons adds to it."""

    step: Step
    environ: Mapping[str, str]
    depends: Mapping[str, str] = {}  # from env.Depends: name -> signature
    actions: str = ""  # from AddPreAction and AddPostAction
    cache: "SharedCache | None" = None
    may_push: bool = True
    witnesses: Witnesses = tuple
    alternative: AlternativeFor | None = None
    choose_preamble: "Callable[[Task], Step | None] | None" = None
    twin: Step | None = None
    is_paired: bool = False  # it has a twin, or is one
    must_be_here: bool = False  # something other than a Step may read its outputs


class Outcome(NamedTuple):
    signature: str
    recipe: dict[str, Any]
    reads: str
    shadows: str
    seconds: float


class Engine:
    def __init__(self, ledger: Ledger, console: Console, executor: Executor) -> None:
        self.ledger, self.console, self.executor = ledger, console, executor
        self.hashes = FileHashes(ledger.hashes)
        self.reads = Reads(self.hashes, ledger.group)
        self.expect(())
        self.saw_an_edit = False  # to an input, since another Step was judged by it
        self.dispatcher = Dispatcher(executor, console, self.header)
        self._changed: set[str] | None = None
        self._trials = Trials(executor, console)
        self._exchange = Exchange(self.reads, console, self._offer_change)
        self._headers: dict[str, str | Failed | None] = {}
        self._header_locks: dict[str, threading.Lock] = defaultdict(threading.Lock)
        # Jobs that end together would each hash the same headers and list the same folders, and fight over the GIL.
        self._judging = threading.Lock()
        code = sorted(path for part in _PACKAGE.glob("*/__init__.py") for path in part.parent.rglob("*.py"))
        code += sorted(_PACKAGE.glob("*.py"))
        self._plugin = hash_text("".join(self.hashes[str(path)] for path in code))

    @property
    def farm(self) -> Farm | None:
        return self.dispatcher.farm

    def interrupt(self) -> None:
        self.executor.interrupt()
        if self.farm:
            self.farm.interrupt()

    def expect(self, generated: Iterable[str]) -> None:
        """The files that this build may write, and that a search could find."""
        self._generated = Generated(generated)
        self._shadows = Shadows(self.reads, self._generated)

    def forget(self) -> None:
        """Files may have changed since they were last looked at."""
        self._changed = None
        self.hashes.forget()
        self.forget_searches()
        self._headers.clear()
        self._trials.forget()
        self.executor.forget()
        if self.farm:
            self.farm.forget()

    def forget_searches(self) -> None:
        self.reads.forget()
        self._shadows = self._new_look()

    def _new_look(self) -> Shadows:
        return Shadows(self.reads, self._generated, self._shadows)

    def close(self) -> None:
        self.executor.close()
        if self.farm:
            self.farm.close()
        self.console.close()
        self.ledger.close(list(self.hashes.learnt.items()), in_good_order=not self.executor.interrupted)

    def digest(self, step: Step) -> str:
        """Of the Step alone. It holds no path of an installed tool, so checkouts and machines share it."""
        text = portable(repr(step.job), step.roots)
        place = (os.getcwd(), step.roots) if step.is_bound_to_folder else ""
        extras = f"{step.subject.vendor}{step.notices}{bool(step.precompiled)}{bool(step.macro)}{place}"
        inputs = [path for path in step.inputs if path not in step.unnamed] if step.unnamed else step.inputs
        return hash_text(f"{self._plugin}{text}{step.tools}{inputs}{step.outputs}{extras}")

    def _signature(self, task: Task) -> str:
        inputs = " ".join(map(self.hashes.__getitem__, task.step.inputs))
        return hash_text(f"{self.digest(task.step)}{inputs}{task.depends}{task.actions}")

    def _recipe(self, task: Task) -> dict[str, Any]:
        step = task.step
        recipe = {
            "plugin": self._plugin,
            "job": step.job._asdict(),
            "tools": step.tools,
            "notices": step.notices,
            "precompiled": bool(step.precompiled),
            "macro": bool(step.macro),
            "actions": task.actions,
            "inputs": {**{path: self.hashes[path] for path in step.inputs}, **task.depends},
        }
        return dict(json.loads(json.dumps(recipe)))

    def why_stale(self, task: Task, in_detail: bool = False) -> str | None:
        step = task.step
        record = self.ledger.records.get(step.outputs[0])
        if record is None:
            return "it has not been built yet"
        if not record.signature:
            return "it is not known what its tool read last time"
        if record.signature != self._signature(task):
            if not in_detail:
                return "its settings or inputs changed"
            return explain.differences(self.ledger.recipe(step.outputs[0]), self._recipe(task))
        if (step.search or record.reads) and (reason := self._reads_change(record.reads, record.shadows, step)):
            return reason
        if " ".join(map(self.hashes.__getitem__, step.outputs)) != record.outputs:
            missing = MISSING in map(self.hashes.__getitem__, step.outputs)
            return "its output is missing" if missing else "something else changed its output"
        if task.must_be_here and any(map(placeholders.read, step.outputs)):
            return "its output is only on the server"
        return None

    def rely_on(self, changes: Changes) -> None:
        """The Steps are those of that build, unless our own code has changed."""
        is_ours = any(path.startswith(str(_PACKAGE)) for path in changes.files)
        if changes.generation == self.ledger.generation and not is_ours:
            self._changed = changes.files
            self.hashes.take_looks(changes.hashes)

    def is_untouched(self, step: Step) -> bool:
        """A quick way to find that a Step is current. It says nothing where the answer is no."""
        if self._changed is None or self._generated.files or not self._changed.isdisjoint(step.inputs + step.outputs):
            return False
        record = self.ledger.records.get(step.outputs[0])
        return bool(record and not (record.reads and self.reads.first_change(record.reads, step.roots)))

    def why_reads_differ(self, step: Step) -> str | None:
        record = self.ledger.records[step.outputs[0]]
        return self._reads_change(record.reads, record.shadows, step)

    def _reads_change(self, reads: str, shadows: str, step: Step) -> str | None:
        if reason := self.reads.first_change(reads, step.roots) or self.reads.macro_change(reads, step):
            return reason
        if (now := self._shadows.of(reads, step)) != shadows:
            path = min(set(now.splitlines()) ^ set(shadows.splitlines()), default="")
            change = "appeared on" if path in now.splitlines() else "left"
            return f"`{local(path, step.roots)}' {change} its search path"
        return None

    def make(self, task: Task) -> Outcome | None:
        """Raises Failed. Returns None where the result can't be vouched for, as when a file changed meanwhile."""
        step = task.step
        try:
            # An input may have been edited since the build first looked at it.
            for path in step.inputs:
                if self.hashes[path] != self.hashes.refresh(path):
                    self.saw_an_edit = True
            signature, recipe = self._signature(task), self._recipe(task)
            for path in step.outputs:
                with suppress(FileNotFoundError):
                    os.unlink(path)
                self.hashes.refresh(path)
            os.makedirs(os.path.dirname(step.outputs[0]), exist_ok=True)
            if task.cache and (entry := self._exchange.retrieve(task.cache, step, signature, task.may_push)):
                self.console.announce(step, cached=True)
                self._show(step, entry.messages)
                outcome = Outcome(signature, recipe, entry.reads, entry.shadows, entry.seconds)
                self.push(task._replace(cache=None), outcome, entry.messages)
                return outcome
            if self.farm and (
                hit := self.farm.retrieve(step, signature, partial(self._holds, step), task.must_be_here)
            ):
                self.console.announce(step, cached=True)
                self._show(step, hit.messages)
                return Outcome(signature, recipe, hit.reads, hit.shadows, hit.seconds)
            return self._run(task, signature, recipe)
        except FAULTS as error:
            raise self._failed(failure_of(error, step)) from None

    def _holds(self, step: Step, hit: Hit) -> bool:
        return not self._offer_change(hit.reads, hit.shadows, step)

    def _offer_change(self, reads: str, shadows: str, step: Step) -> str | None:
        """A cached result may name a generated file that this Step has not waited for. That gets no first look yet."""
        with self._judging:
            if generated := self._generated.files:
                for path, digest in self.reads.digests(reads, step.roots):
                    if digest != (self.hashes.now(path) if os.path.abspath(path) in generated else self.hashes[path]):
                        return f"`{path}' differs"
                if self._shadows.of(reads, step) != shadows:
                    return "its search path differs"
            return self._reads_change(reads, shadows, step)

    def _failed(self, failure: Failure) -> Failed:
        if self.executor.interrupted:
            return Failed("interrupted")
        if failure.message:
            self.console.say(failure.message)
        return Failed(failure.reason)

    def _run(self, task: Task, signature: str, recipe: dict[str, Any]) -> Outcome | None:
        step = task.step
        try:
            header_reads = self.header(step.precompiled, task.environ) if step.precompiled else ""
        except Failed:
            self._trials.offer(task.alternative, step, (), task.environ)
            raise
        if task.choose_preamble and header_reads is not None:
            step = step._replace(preamble=task.choose_preamble(task))
        if step.outputs[0] in self.ledger.records:
            last = self.ledger.recipe(step.outputs[0])
            step = step._replace(memory=last.get("memory", 0))
            recipe["was_edited"] = last.get("inputs", recipe["inputs"]) != recipe["inputs"]
        self.console.announce(step)
        if task.twin and is_here(task.twin) and not self.why_stale(Task(task.twin, task.environ)):
            step = step._replace(twin=task.twin._replace(seconds=self.ledger.records[task.twin.outputs[0]].seconds))
        result, watch = self._execute(step, task)
        if result.is_copied and step.twin and not self._still_holds(Task(step.twin, task.environ), watch):
            result, watch = self._execute(step := step._replace(twin=None), task)
        if not self.executor.interrupted:
            self._show(step, result.messages)
        if result.failure:
            failed = self._failed(result.failure)
            self._trials.offer(task.alternative, step, result.messages, task.environ)
            raise failed
        seconds = (time.time_ns() - watch.start) / 1e9
        if result.unknown:
            self.console.say(f"note: {step.label} is built every time: offload can't tell {result.unknown[0]}.")
        if result.unknown or header_reads is None:
            return None
        if any(self.hashes.now(path) != recipe["inputs"][path] for path in step.inputs):
            return None
        if result.is_copied and step.twin:
            _, _, reads, shadows, seconds = self.ledger.records[step.twin.outputs[0]]
        elif found := self._vouched_reads(step, task, result, header_reads, watch):
            reads, shadows = found
        else:
            return None
        recipe["memory"] = step.memory if result.is_copied else result.memory
        outcome = Outcome(signature, recipe, reads, shadows, seconds)
        self.push(task, outcome, result.messages)
        return outcome

    def _execute(self, step: Step, task: Task) -> tuple[Result, Watch]:
        searched = (*step.search.folders, *self._generated.by_folder) if step.search else ()
        folders = {*map(os.path.dirname, (*step.inputs, *step.outputs)), *searched}

        def errand() -> Errand:
            record, unread = self.ledger.records.get(step.outputs[0]), partial(self._could_have_read, step)
            before = self.reads.paths(record.reads, step.roots) if record else ()
            return Errand(step, task.environ, task.must_be_here, before, unread, self.dispatcher.bring)

        return self.dispatcher.run(Maker(step, task.environ), task.witnesses, folders, errand)

    def _could_have_read(self, step: Step, result: Result) -> list[str]:
        reads, fresh = self.reads.record(result.reads, step, result.missed, result.searched), self._new_look()
        return [local(path, step.roots) for path in fresh.of(reads or "", step).splitlines()]

    def _vouched_reads(
        self, step: Step, task: Task, result: Result, header_reads: str, watch: Watch
    ) -> tuple[str, str] | None:
        """And their shadows."""
        with self._judging:
            if (reads := self._record_reads(step, result, header_reads)) is None:
                return None
            fresh = self._new_look()
            shadows = fresh.of(reads, step)
            # An intermediate file may have taken its placeholder's place meanwhile, and its hash has been checked.
            files = (*step.inputs, *result.reads, *fresh.on_disk(shadows, step.roots))
            changed = next(filter(watch.has_changed, (x for x in files if not (self.farm and work_root(x)))), "")
            is_stale = changed or (
                step.preamble and not self._still_holds(Task(step.preamble, task.environ), watch, fresh)
            )
        if is_stale:
            what = changed or "a header"
            self.console.say(f"note: {what} changed while {step.label} was built, so the next build repeats that.")
            return None
        return reads, shadows

    def _still_holds(self, task: Task, watch: Watch, fresh: Shadows | None = None) -> bool:
        """By a new look at its files. It may have been found current long before another Step used its result."""
        step, record = task.step, self.ledger.records[task.step.outputs[0]]
        files = {path: self.hashes[path] for path in (*step.inputs, *step.outputs)}
        files.update(self.reads.digests(record.reads, step.roots))
        if self.why_stale(task) or any(self.hashes.now(path) != digest for path, digest in files.items()):
            return False
        if any(watch.has_changed(path) for path in files if not work_root(path)):  # and changed back
            return False
        return (fresh or self._new_look()).of(record.reads, step) == record.shadows

    def _show(self, step: Step, messages: Sequence[str]) -> None:
        for message in messages:
            self.console.say(message, from_clang=step.repeats_diagnostics)
        for notice in step.notices:
            self.console.say(notice)

    def _record_reads(self, step: Step, result: Result, header_reads: str) -> str | None:
        paths = {path.removeprefix("./") for path in result.reads}
        if step.precompiled:
            # clang lists the precompiled header's files again, by absolute paths.
            listed = self.reads.paths(header_reads, step.roots)
            paths -= {*listed, *map(os.path.abspath, listed), step.precompiled.outputs[0]}
        own = self.reads.record(paths, step, result.missed, result.searched)
        return None if own is None else self.reads.with_macro(f"{header_reads} {own}".strip(), step)

    def header(self, step: Step, environ: Mapping[str, str]) -> str | None:
        """Not an SCons node, which would be built even when all its users are current or cached. Returns its reads."""
        task, output = Task(step, environ), step.outputs[0]
        self.dispatcher.header_makers.update(dict.fromkeys(step.outputs, Maker(step, environ)))
        with self._header_locks[output]:
            if output not in self._headers:
                try:
                    current = not self.why_stale(task) or self.commit(task, self.make(task))
                    self._headers[output] = self.ledger.records[output].reads if current else None
                except Failed as failure:
                    self._headers[output] = failure
        if isinstance(result := self._headers[output], Failed):
            raise result
        return result

    def is_making(self, header: Step) -> bool:
        return header.outputs[0] not in self._headers and self._header_locks[header.outputs[0]].locked()

    @property
    def used_headers(self) -> Iterable[str]:
        return self._headers.keys()

    def commit(self, task: Task, outcome: Outcome | None) -> bool:
        """Called once the user's own actions on the node have run too."""
        outputs = " ".join(self.hashes.refresh(path, ours=True) for path in task.step.outputs)
        if outcome is None:
            outcome = Outcome("", {}, "", "", 0)
        record = BuildRecord(outcome.signature, outputs, outcome.reads, outcome.shadows, outcome.seconds)
        groups = {identifier: group.text for identifier, group in self.reads.groups(outcome.reads).items()}
        self.ledger.save(task.step.outputs[0], record, {**outcome.recipe, "files": task.step.files}, groups)
        return bool(outcome.signature)

    def push(self, task: Task, outcome: Outcome | BuildRecord, messages: Sequence[str]) -> None:
        if task.actions and isinstance(outcome, BuildRecord):
            return  # the user's actions may have changed the outputs, and would do so again after a hit
        record = BuildRecord(outcome.signature, "", outcome.reads, outcome.shadows, outcome.seconds)
        if task.cache and task.may_push:
            self._exchange.push(task.cache, task.step, record, messages)
        if self.farm:
            self.farm.push(task.step, record, messages)
