"""All the Steps of a run of SCons, and the nodes of those that need one.

SCons spends far more on a node than it costs to find a Step current. So products get nodes at once, and an
intermediate file gets one only if it may have to be made, or if something asks for it.
"""

import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import SCons.Node.FS

from offload.engine.dispatch import Maker
from offload.engine.engine import Engine, Task
from offload.engine.executors import Witnesses
from offload.model import OffloadError, Step, unique
from offload.scons.environment import environ_of
from offload.scons.files import ProjectFiles
from offload.scons.internals import Node, nodes_below
from offload.scons.nodes import StepNode, is_intermediate
from offload.scons.scanner import Scanner

_SECONDS_PER_BYTE = 1e-4  # a guess, for a source that has never been compiled


class Declared(NamedTuple):
    step: Step
    env: Any
    cost: float  # with that of all the Steps before it


class Graph:
    def __init__(
        self,
        files: ProjectFiles,
        engine: Engine,
        witnesses: Mapping[str, Witnesses],
        make_node: Callable[[Node, Step, Any], None],
    ) -> None:
        self._files, self._engine, self._witnesses, self._make_node = files, engine, witnesses, make_node
        self.steps: dict[str, Declared] = {}  # by each output
        self.nodes: dict[str, Node] = {}  # by each first output
        self._named: set[str] = set()  # an SConscript may have added to their nodes
        self._environs: dict[int, Mapping[str, str]] = {}
        self.forget()

    def forget(self) -> None:
        self.scanner = Scanner(self._files)
        self._may_run: dict[str, bool] = {}
        self.stale: list[Step] = []  # those known to be, before anything has run
        self.unsure: list[Step] = []  # they read what another builder may yet change

    def add(self, env: Any, steps: Iterable[Step]) -> None:
        """Each Step comes after those that make its inputs."""
        for step in steps:
            if other := self.steps.get(step.outputs[0]):
                raise _made_twice(step, other.step.subject.target)
            cost = sum([self.steps[path].cost for path in step.inputs if path in self.steps], self._own_cost(step))
            self.steps.update(dict.fromkeys(step.outputs, Declared(step, env, cost)))
            if not is_intermediate(step):
                self.node(step.outputs[0])

    def _own_cost(self, step: Step) -> float:
        if record := self._engine.ledger.records.get(step.outputs[0]):
            return record.seconds
        if step.seconds:
            return step.seconds
        with suppress(OSError):
            if step.search and step.search.source:
                return 1 + os.path.getsize(os.path.join(self._files.top, step.search.source)) * _SECONDS_PER_BYTE
        return 0.0

    def node(self, path: str) -> Node:
        """Of any file."""
        if declared := self.steps.get(path):
            self._named.add(declared.step.outputs[0])
        return self._node(path)

    def _node(self, path: str) -> Node:
        if not (declared := self.steps.get(path)):
            return self._files.node(path)
        step = declared.step
        if step.outputs[0] not in self.nodes:
            node = self._files.node(step.outputs[0])
            if node.has_builder():
                raise _made_twice(step, "another builder")
            self._make_node(node, step, declared.env)
            self.nodes[step.outputs[0]] = node
        return self.nodes[step.outputs[0]]

    def declare_named(self, build_dirs: Iterable[str], asked: Iterable[object]) -> None:
        """The intermediate files that an SConscript or the command line names, by their paths or as $SOURCES."""
        if any(".work" in str(each) for each in asked):
            paths = list(self.steps)
        else:
            folders = (each for each in map(self._files.known, build_dirs) if isinstance(each, SCons.Node.FS.Dir))
            paths = [self._files.path_of(node) for folder in folders for node in nodes_below(folder)]
        for node in self.nodes.values():
            if node.executor.pre_actions or node.executor.post_actions:
                paths += node.attributes.step.inputs
        for path in paths:
            if path in self.steps:
                self.node(path)

    def longest_first(self, nodes: Iterable[Node]) -> list[Node]:
        """SCons starts a node's children in order."""
        return sorted(nodes, key=lambda node: -self.steps[_output(node)].cost if isinstance(node, StepNode) else 0)

    def nodes_of(self, paths: Iterable[str], with_current: bool) -> list[Node]:
        wanted = (path for path in paths if with_current or path not in self.steps or self.may_run(path))
        return self.longest_first(unique(map(self._node, wanted)))

    def task(self, step: Step) -> Task:
        env = self.steps[step.outputs[0]].env
        if id(env) not in self._environs:
            self._environs[id(env)] = environ_of(env)
        witnesses, is_named = self._witnesses.get(step.outputs[0], tuple), step.outputs[0] in self._named
        return Task(step, self._environs[id(env)], witnesses=witnesses, must_be_here=is_named)

    def maker_of(self, path: str) -> Maker | None:
        declared = self.steps.get(path)
        return Maker(declared.step, self.task(declared.step).environ) if declared else None

    def may_run(self, path: str) -> bool:
        """Whether what makes this file may have to. It looks at no file that the build could yet change."""
        if (answer := self._may_run.get(path)) is None:
            if not (declared := self.steps.get(path)):
                answer = self._files.derived(path) is not None
            elif path != declared.step.outputs[0]:
                answer = self.may_run(declared.step.outputs[0])
            else:
                answer = path in self._named or self._may_be_stale(declared.step)
            self._may_run[path] = answer
        return answer

    def _may_be_stale(self, step: Step) -> bool:
        before = list(map(self.may_run, step.inputs))
        if step.after or True in before or self.generated_inputs(step):
            if step.search:
                (self.unsure if step.outputs[0] in self._engine.ledger.records else self.stale).append(step)
            return True
        if is_stale := not self._engine.is_untouched(step) and bool(self._engine.why_stale(self.task(step))):
            self.stale.append(step)
        return is_stale

    def was_found_current(self, step: Step) -> bool:
        return self._may_run.get(step.outputs[0]) is False

    def generated_inputs(self, step: Step) -> list[Node]:
        if not step.search:
            return []
        if not step.search.is_for_headers:
            return self.scanner.needs(step, [])
        if not self.scanner.generated:
            return []
        record = self._engine.ledger.records.get(step.outputs[0])
        groups = self._engine.reads.groups(record.reads).values() if record else ()
        recorded = [
            path for group in groups if not group.folder.startswith(("/<", "/usr/")) for path in group.paths(())
        ]
        return self.scanner.needs(step, recorded)

    def all_steps(self) -> list[Step]:
        """Each after those that make its inputs."""
        return [each.step for path, each in self.steps.items() if path == each.step.outputs[0]]


def _output(node: Node) -> str:
    return str(node.attributes.step.outputs[0])


def _made_twice(step: Step, other: str) -> OffloadError:
    return OffloadError(
        f"{step.outputs[0]} is the output of both {other} and {step.subject.target}.\n"
        "Give one of them another name or output."
    )
