"""The SCons node that stands for a Step.

SCons schedules it like any other, but asks the engine whether it is current: SCons's own records know nothing of
depfiles, trust old modification times, and are lost when a build is killed.
"""

from typing import TYPE_CHECKING, Any

import SCons.Action
import SCons.Builder
import SCons.CacheDir
import SCons.Errors
import SCons.Node
import SCons.Node.FS

from offload.engine.console import line_of
from offload.engine.engine import Failed
from offload.engine.unused import remove_files
from offload.model import OffloadError, Step, work_root
from offload.scons.internals import Node

if TYPE_CHECKING:
    from offload.scons.build import Build

_SOURCES = SCons.Node.Node.sources


class StepNode(SCons.Node.FS.File):  # type: ignore[misc]
    """`attributes` has its `step` and its `build`."""

    __slots__ = ()
    implicit: list[Node] | None

    @property
    def sources(self) -> list[Node]:
        """Declared when they are first asked for, by which time it is known which of them need a node."""
        sources: list[Node] = _SOURCES.__get__(self)
        if self.attributes.lacks_sources:
            self.attributes.lacks_sources = False
            found, after = self.attributes.build.children_of(self)
            self.add_source(found)
            self.executor.add_sources(found)
            self.add_prerequisite(after)
        return sources

    def scan(self) -> None:
        if self.implicit is None:
            build: Build = self.attributes.build
            build.look_ahead()
            self.add_to_implicit(build.graph.generated_inputs(self.attributes.step))

    def make_ready(self) -> None:
        pass

    def is_up_to_date(self) -> bool:
        build: Build = self.attributes.build
        if build.why_stale(self):
            build.show_progress()
            return False
        return True

    def changed(self, node: Node | None = None, allowcache: bool = False) -> bool:
        return not self.is_up_to_date()

    def explain(self) -> str:
        reason = self.attributes.build.why_stale(self, in_detail=True) or "AlwaysBuild() is specified"
        return f"rebuilding `{self}' because {reason}\n"

    def prepare(self) -> None:
        for node in self.depends:
            if node.missing():
                raise SCons.Errors.StopError(f"Explicit dependency `{node}' not found, needed by target `{self}'.")

    def retrieve_from_cache(self) -> bool:
        return False

    def push_to_cache(self) -> None:
        pass

    def build(self, **keywords: Any) -> None:
        # The record is made here, once the user's own actions on the node have run too.
        super().build(**keywords)
        build: Build = self.attributes.build
        if not SCons.Action.execute_actions:
            build.pretended.add(self)
            return
        try:
            build.engine.commit(build.task(self), self.attributes.outcome)
        except OffloadError as error:
            raise SCons.Errors.BuildError(self, str(error)) from None
        self.attributes.outcome = None

    def built(self) -> None:
        for parent in self.waiting_parents:
            for node in (parent, *getattr(parent, "target_peers", ())):
                node.implicit = None
        self.clear_memoized_values()
        self.attributes.build.engine.console.settle(self.attributes.step.outputs[0], ran=True)

    def visited(self) -> None:
        build: Build = self.attributes.build
        engine, step = build.engine, self.attributes.step
        engine.console.settle(step.outputs[0], ran=False)
        if (
            SCons.CacheDir.cache_force
            and SCons.Action.execute_actions
            and not engine.why_stale(task := build.task(self, with_cache=True))
        ):
            engine.push(task, engine.ledger.records[step.outputs[0]], [])
        if self.attributes.exposed:
            # SCons's own builders keep these in their records.
            self.get_ninfo().update(self)

    def release_target_info(self) -> None:
        pass

    def get_csig(self) -> str:
        digest: str = self.attributes.build.engine.hashes[self.attributes.step.outputs[0]]
        self.get_ninfo().csig = digest
        return digest

    def clear(self) -> None:
        """Under --interactive, between two builds."""
        super().clear()
        self.attributes.build.forget()

    def remove(self) -> bool:
        step: Step = self.attributes.step
        remove_files((*step.files[1:], *(step.precompiled.files if step.precompiled else ())))
        return bool(super().remove())


class _StepAction(SCons.Action.FunctionAction):  # type: ignore[misc]
    def get_presig(self, target: list[Node], source: list[Node], env: Any, executor: Any = None) -> bytes:
        attributes = target[0].attributes
        return bytes(attributes.build.engine.digest(attributes.step), "ascii")


def _run_step(target: list[Node], source: list[Node], env: Any) -> None:
    node = target[0]
    build: Build = node.attributes.build
    try:
        node.attributes.outcome = build.engine.make(build.task(node, with_cache=True))
    except Failed as failure:
        raise SCons.Errors.BuildError(node, f"{line_of(node.attributes.step)}: {failure}") from None


def _dry_run_line(target: list[Node], source: list[Node], env: Any) -> str | None:
    """In a real build the engine prints the line, once it knows whether the cache has the result."""
    return None if SCons.Action.execute_actions else line_of(target[0].attributes.step)


_BUILDER = SCons.Builder.Builder(action=_StepAction(_run_step, {"strfunction": _dry_run_line}), name="OffloadStep")


def make_step_node(node: Node, step: Step, env: Any, build: "Build") -> None:
    node.__class__ = StepNode
    attributes = node.attributes
    attributes.step, attributes.build, attributes.shared, attributes.lacks_sources = step, build, 1, False
    attributes.exposed = not is_intermediate(step) or step.stage == "register"
    _BUILDER(env, [node], [])
    attributes.lacks_sources = True


def is_intermediate(step: Step) -> bool:
    return bool(work_root(step.outputs[0]))
