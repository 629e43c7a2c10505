"""One run of SCons: all the Steps that its SConscripts declare, and the engine that they share."""

import atexit
import os
import signal
import threading
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import SCons.Action
import SCons.Errors
import SCons.Node
import SCons.Node.Alias
import SCons.Node.FS
import SCons.Script

from offload.engine.console import Console
from offload.engine.databases import Databases
from offload.engine.engine import Engine, Task
from offload.engine.executors import LocalExecutor, Witnesses
from offload.engine.hashes import hash_of
from offload.engine.ledger import Ledger
from offload.engine.running import remove_temporaries
from offload.model import AlternativeFor, Step, Subject, unique
from offload.scons.files import Node, ProjectFiles
from offload.scons.scanner import Scanner

_SECONDS_PER_BYTE = 1e-4  # a guess, for a source that has never been compiled


class Build:
    def __init__(self, files: ProjectFiles, build_dir: str, witnesses: Mapping[str, Witnesses]) -> None:
        """The first target's `build_dir` holds the records of all."""
        option = SCons.Script.GetOption
        writes = not any(option(name) for name in ("no_exec", "question", "clean", "help"))
        trace = option("offload_trace") and os.path.join(SCons.Script.GetLaunchDir(), option("offload_trace"))
        console = Console(bool(option("silent")), bool(option("offload_verbose")), trace)
        console.has_bar &= writes
        self.files, self._witnesses = files, witnesses
        ledger = Ledger(os.path.normpath(os.path.join(files.top, build_dir)), writes)
        self.engine = Engine(ledger, console, LocalExecutor(console.command, console.colour))
        self.nodes: dict[str, Node] = {}  # by each output
        self.alternatives: dict[Subject, AlternativeFor] = {}
        self.pretended: set[Node] = set()  # under -n, these would have run
        self._costs: dict[Node, float] = {}
        self._environs: dict[int, Mapping[str, str]] = {}
        self._scanner = Scanner(files)
        self.databases = Databases(files.top)
        self._writes, self._cleans = writes, option("clean") and not option("no_exec")
        self._phase: str | None = None
        self._shown = False
        self.build_dirs: set[str] = set()
        atexit.register(self._close)
        self._stop_children_on_signals()

    def _close(self) -> None:
        # Only now, since the tools of a killed build may have gone on writing beside this one.
        if self.engine.ledger.follows_a_kill or self.engine.executor.interrupted or self._cleans:
            for folder in self.build_dirs:
                remove_temporaries(os.path.join(self.files.top, folder))
        self.engine.close()

    def _stop_children_on_signals(self) -> None:
        """SCons's own handlers only wait for running jobs. This hears of a signal without replacing them."""
        reader, writer = os.pipe()
        os.set_blocking(writer, False)
        with suppress(ValueError):  # not the main thread
            signal.set_wakeup_fd(writer, warn_on_full_buffer=False)

        def listen() -> None:
            while number := os.read(reader, 1):
                if number[0] in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                    self.engine.executor.interrupt()

        threading.Thread(target=listen, daemon=True).start()

    def add(self, node: Node, step: Step) -> list[Node]:
        """Notes the node of a Step. Returns those of its inputs."""
        sources = unique(map(self.node, step.inputs))
        self._costs[node] = sum(self._costs.get(source, 0.0) for source in sources) + self._own_cost(step)
        for path in step.outputs:
            self.nodes[path] = node
        # SCons starts a node's children in order, so the long ones go first.
        return self.longest_first(sources) if len(sources) > 1 else list(sources)

    def task(self, node: Node, with_cache: bool = False) -> Task:
        step: Step = node.attributes.step
        task = Task(step, self.environ(node.env), witnesses=self._witnesses.get(step.outputs[0], tuple))
        if with_cache:
            task = task._replace(alternative=self.alternatives.get(step.subject._replace(arch="")))
        if node.depends:
            task = task._replace(depends={str(each): self.signature_of(each) for each in node.depends})
        if added := [*node.executor.pre_actions, *node.executor.post_actions]:
            contents = (action.get_contents([node], node.sources, node.env) for action in added)
            task = task._replace(actions=hash_of(b"".join(map(bytes, contents))))
        if with_cache and not node.nocache and (cache := node.env.get_CacheDir()).is_enabled():
            from offload.engine.cache import SharedCache

            task = task._replace(cache=SharedCache(cache.path), may_push=not cache.is_readonly())
        return task

    def longest_first(self, nodes: Iterable[Node]) -> list[Node]:
        return sorted(nodes, key=lambda node: -self._costs.get(node, 0.0))

    def _own_cost(self, step: Step) -> float:
        if record := self.engine.ledger.records.get(step.outputs[0]):
            return record.seconds
        with suppress(OSError):
            if step.search and step.search.source:
                return 1 + os.path.getsize(os.path.join(self.files.top, step.search.source)) * _SECONDS_PER_BYTE
        return 0.0

    def node(self, path: str) -> Node:
        return self.nodes.get(path) or self.files.node(path)

    def environ(self, env: Any) -> Mapping[str, str]:
        if id(env) not in self._environs:
            self._environs[id(env)] = environ_of(env)
        return self._environs[id(env)]

    def signature_of(self, node: Node) -> str:
        if isinstance(node, SCons.Node.FS.File):
            return self.engine.hashes[self.files.locate(self.files.path_of(node))]
        return str(node.get_csig())

    def begin(self) -> None:
        """Only once all SConscripts are read is it known what they generate. A Configure check builds before that."""
        phase = "configure" if SCons.Script.sconscript_reading else "build"
        if self._phase == phase:
            return
        self.forget()
        cleaning = SCons.Script.GetOption("clean")
        for path, message in self.files.awaited.items() if phase == "build" and not cleaning else ():
            if not self.files.exists(path):
                raise SCons.Errors.UserError(message)
        self._phase = phase
        self.engine.expect(self._scanner.generated)
        if self._writes and phase == "build":
            self.files.remove_orphaned_copies()
            self.databases.write(self.engine.console)
        elif self._cleans:
            self.databases.remove()

    def forget(self) -> None:
        if self._phase:
            self._phase, self._shown, self.engine.executor.interrupted = None, False, False
            self._scanner = Scanner(self.files)
            self.pretended.clear()
            self.engine.forget()
            self.engine.console.forget()

    def generated_inputs(self, step: Step) -> list[Node]:
        assert step.search
        if not step.search.is_for_headers:
            return self._scanner.needs(step, [])
        if not self._scanner.generated:
            return []
        record = self.engine.ledger.records.get(step.outputs[0])
        groups = self.engine.reads.groups(record.reads).values() if record else ()
        recorded = [
            path for group in groups if not group.folder.startswith(("/<", "/usr/")) for path in group.paths(())
        ]
        return self._scanner.needs(step, recorded)

    def why_stale(self, node: Node, in_detail: bool = False) -> str | None:
        if not SCons.Action.execute_actions:
            for child in node.children(scan=False):
                if child in self.pretended or (child.has_builder() and child.get_state() == SCons.Node.executed):
                    return f"`{child}' would be rebuilt"
        return self.engine.why_stale(self.task(node), in_detail)

    def show_progress(self) -> None:
        """Called before the first node runs. Counts those that are stale, and all that follow from them."""
        if self._shown or self._phase != "build" or not self.engine.console.has_bar:
            return
        self._shown = True
        wanted = self._wanted()
        expected: set[Node] = set()
        for node in unique(self.nodes.values()):
            is_ahead = node in wanted and node.get_state() < SCons.Node.up_to_date
            if is_ahead and (not expected.isdisjoint(node.sources) or self.engine.why_stale(self.task(node))):
                expected.add(node)
        # Some of what was just looked at is yet to be generated.
        self.engine.forget()
        self.engine.console.expect({node.attributes.step.outputs[0] for node in expected})

    def _wanted(self) -> set[Node]:
        requested: Sequence[Any] = SCons.Script.BUILD_TARGETS or ["."]
        top, aliases = self.files.dir_node("."), SCons.Node.Alias.default_ans
        pending = [(aliases.lookup(each) or top.Entry(each)) if isinstance(each, str) else each for each in requested]
        wanted: set[Node] = set()
        while pending:
            if (node := pending.pop()) not in wanted:
                wanted.add(node)
                pending += [*node.sources, *(node.depends or ()), *(node.prerequisites or ())]
                entries = getattr(node, "entries", {}).items()
                pending += [
                    child for name, child in entries if name not in (".", "..") and child not in node.ignore_set
                ]
        return wanted


def environ_of(env: Any) -> dict[str, str]:
    return {
        name: os.pathsep.join(map(str, value)) if isinstance(value, list | tuple) else str(value)
        for name, value in env["ENV"].items()
    }
