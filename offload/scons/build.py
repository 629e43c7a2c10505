"""One run of SCons: all the Steps that its SConscripts declare, and the engine that they share."""

import atexit
import os
import signal
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

import SCons.Action
import SCons.Errors
import SCons.Node
import SCons.Node.FS
import SCons.Script

from offload.engine import pruning, unused
from offload.engine.console import Console
from offload.engine.databases import Databases
from offload.engine.engine import Engine, Task
from offload.engine.executors import LocalExecutor, Witnesses
from offload.engine.hashes import hash_of
from offload.engine.ledger import Ledger
from offload.engine.running import remove_temporaries
from offload.model import AlternativeFor, OffloadError, Step, Subject, faults_of
from offload.remote import farm_for, server_from
from offload.scons import internals
from offload.scons.extent import expected_outputs, wanted_nodes
from offload.scons.files import ProjectFiles
from offload.scons.graph import Graph
from offload.scons.internals import Node, user_errors
from offload.scons.nodes import make_step_node
from offload.scons.twins import Twins

if TYPE_CHECKING:
    from offload.config.merge import Scope
    from offload.engine.cache import SharedCache


class Build:
    def __init__(self, files: ProjectFiles, build_dir: str, witnesses: Mapping[str, Witnesses], scope: "Scope") -> None:
        """The first target's `build_dir` holds the records of all, and its config says how to reach a server."""
        option = SCons.Script.GetOption
        writes = not any(option(name) for name in ("no_exec", "question", "clean", "help"))
        trace = option("offload_trace") and os.path.join(SCons.Script.GetLaunchDir(), option("offload_trace"))
        console = Console(bool(option("silent")), bool(option("offload_verbose")), trace)
        console.has_bar &= writes
        self.files = files
        self._caches: dict[str, SharedCache] = {}
        with faults_of("--offload-cache-size"):
            self._cache_size = None if (size := option("offload_cache_size")) is None else pruning.bytes_in(size)
        ledger = Ledger(os.path.normpath(os.path.join(files.top, build_dir)), writes)
        self.engine = Engine(ledger, console, LocalExecutor(console.command, console.colour))
        self.graph = Graph(files, self.engine, witnesses, partial(make_step_node, build=self))
        self.engine.dispatcher.maker_of = self.graph.maker_of
        server = server_from(*map(option, ("offload_remote", "offload_remote_mode", "offload_remote_strict")))
        if server and writes:
            self.engine.dispatcher.use(farm_for(server, scope, files.top, self.engine), internals.jobs_and_cores()[1])
        # A worker has no preambles or twins, and to wait for one would leave the farm idle.
        self._shares_work = not (self.engine.farm and self.engine.farm.runs_steps)
        self.alternatives: dict[Subject, AlternativeFor] = {}
        self.pretended: set[Node] = set()  # under -n, these would have run
        self._wanted: set[Node] = set()
        self.databases = Databases(files.top)
        self._writes, self._cleans = writes, option("clean") and not option("no_exec")
        self._phase: str | None = None
        self._shown = False
        self._chooser: Callable[[Task], Step | None] | None = None
        self._twins: Twins | None = None
        self._choosing = threading.Lock()
        self.build_dirs: set[str] = set()
        internals.before_building(lambda: self.graph.declare_named(self.build_dirs, SCons.Script.BUILD_TARGETS))
        internals.after_success(self._tidy)
        atexit.register(self._close)
        self._stop_children_on_signals()

    def _in_use(self) -> set[str]:
        headers = {each.step.precompiled.outputs[0] for each in self.graph.steps.values() if each.step.precompiled}
        return {*self.graph.steps, *headers, *self.engine.used_headers}

    def _tidy(self) -> None:
        if self._writes:
            with suppress(OffloadError):  # the build is whole without it
                unused.remove_old(self.engine.ledger, self._in_use())

    def _close(self) -> None:
        if self._cleans:
            unused.remove_all(self.engine.ledger, self._in_use())
        for cache in self._caches.values():
            if cache.has_grown and self._cache_size is not None:
                pruning.prune(cache.folder, self._cache_size)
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
                    self.engine.interrupt()

        threading.Thread(target=listen, daemon=True).start()

    def children_of(self, node: Node) -> tuple[list[Node], list[Node]]:
        """Its sources, and what is only built with it."""
        step: Step = node.attributes.step
        with_current = bool(SCons.Script.sconscript_reading) or internals.wants_every_node()
        if not with_current:
            self._begin()
        has_actions = bool(node.executor.pre_actions or node.executor.post_actions)  # which may name $SOURCES
        with user_errors():
            sources = self.graph.nodes_of(step.inputs, with_current or has_actions)
            return sources, self.graph.nodes_of(step.after, with_current)

    def task(self, node: Node, with_cache: bool = False) -> Task:
        step: Step = node.attributes.step
        task = self.graph.task(step)
        if with_cache:
            alternative = self.alternatives.get(step.subject._replace(arch=""))
            task = task._replace(alternative=alternative, choose_preamble=self._choose_preamble)
            if self._twins:
                task = task._replace(twin=self._twins.of(step), is_paired=self._twins.is_paired(step))
        if node.depends:
            task = task._replace(depends={str(each): self.signature_of(each) for each in node.depends})
        if added := [*node.executor.pre_actions, *node.executor.post_actions]:
            contents = (action.get_contents([node], node.sources, node.env) for action in added)
            task = task._replace(actions=hash_of(b"".join(map(bytes, contents))))
        if with_cache and not node.nocache and (cache := node.env.get_CacheDir()).is_enabled():
            from offload.engine.cache import SharedCache

            shared = self._caches.setdefault(cache.path, SharedCache(cache.path))
            task = task._replace(cache=shared, may_push=not cache.is_readonly())
        return task

    def _choose_preamble(self, task: Task) -> Step | None:
        if task.step.stage not in ("device", "host") or not self._shares_work:
            return None
        with self._choosing:
            from offload.clang.preambles.choice import Chooser

            self._chooser = self._chooser or Chooser(self.engine, self.graph.stale, *internals.jobs_and_cores())
        return self._chooser(task)

    def signature_of(self, node: Node) -> str:
        if isinstance(node, SCons.Node.FS.File):
            return self.engine.hashes[self.files.locate(self.files.path_of(node))]
        return str(node.get_csig())

    def look_ahead(self) -> None:
        """Before the first node runs."""
        self._begin()
        if self._phase == "build" and self._writes and not self._wanted:
            self._wanted = wanted_nodes(self.files.dir_node("."))
            self._twins = Twins(self.graph.all_steps() if self._shares_work else [])
            if len(self.graph.stale) + len(self.graph.unsure) >= 2 * min(internals.jobs_and_cores()):
                self._put_twins_first(self._twins)

    def _put_twins_first(self, twins: Twins) -> None:
        """Only where there is other work to do meanwhile."""
        for node in self._wanted.intersection(self.graph.nodes.values()):
            twin = twins.of(node.attributes.step)
            if twin and (first := self.graph.nodes.get(twin.outputs[0])) in self._wanted:
                node.add_prerequisite([first])

    def _begin(self) -> None:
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
        self.engine.expect(self.graph.scanner.generated)
        if self._writes and phase == "build":
            self.files.remove_orphaned_copies()
            self.databases.write(self.engine.console)
        elif self._cleans:
            self.databases.remove()

    def forget(self) -> None:
        if self._phase:
            self._phase, self._shown, self.engine.executor.interrupted = None, False, False
            self._wanted, self._chooser, self._twins = set(), None, None
            self.graph.forget()
            self.pretended.clear()
            self.engine.forget()
            self.engine.console.forget()

    def why_stale(self, node: Node, in_detail: bool = False) -> str | None:
        if not SCons.Action.execute_actions:
            for child in node.children(scan=False):
                if child in self.pretended or (child.has_builder() and child.get_state() == SCons.Node.executed):
                    return f"`{child}' would be rebuilt"
        return self.engine.why_stale(self.task(node), in_detail)

    def show_progress(self) -> None:
        """Called before the first node runs."""
        if self._shown or self._phase != "build" or not self.engine.console.has_bar:
            return
        self._shown = True
        self.engine.console.expect(expected_outputs(self.graph, self.engine, self._wanted, self.task))

    def is_all_current(self) -> bool:
        """Whether a next build would do nothing. The engine's hashes then hold every file that this rests on."""
        if not self._writes or self.engine.saw_an_edit:
            return False
        self.engine.forget_searches()
        if not all(map(self._is_still_current, self.graph.all_steps())):
            return False
        for path in self.databases.paths:
            self.engine.hashes.refresh(path, ours=True)
        return True

    def _is_still_current(self, step: Step) -> bool:
        if self.graph.was_found_current(step):
            return not (step.search and self.engine.why_reads_differ(step))
        node = self.graph.nodes.get(step.outputs[0])
        # The Step alone is stale if an SConscript added actions or dependencies to its node.
        return bool(node and not node.always_build and not self.engine.why_stale(self.graph.task(step)))
