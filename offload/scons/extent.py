"""How far a build reaches: the nodes that it was asked for, and those of them that will have to run."""

from collections.abc import Callable, Sequence
from typing import Any

import SCons.Node
import SCons.Node.Alias
import SCons.Script

from offload.engine.engine import Engine, Task
from offload.scons.graph import Graph
from offload.scons.internals import Node
from offload.scons.nodes import StepNode


def wanted_nodes(top: Node) -> set[Node]:
    requested: Sequence[Any] = SCons.Script.BUILD_TARGETS or ["."]
    aliases = SCons.Node.Alias.default_ans
    pending = [(aliases.lookup(each) or top.Entry(each)) if isinstance(each, str) else each for each in requested]
    wanted: set[Node] = set()
    while pending:
        if (node := pending.pop()) not in wanted:
            wanted.add(node)
            pending += [*node.sources, *(node.depends or ()), *(node.prerequisites or ())]
            entries = getattr(node, "entries", {}).items()
            pending += [child for name, child in entries if name not in (".", "..") and child not in node.ignore_set]
    return wanted


def expected_outputs(graph: Graph, engine: Engine, wanted: set[Node], task_of: Callable[[Node], Task]) -> set[str]:
    """Of the nodes that are stale, and of all that follow from them."""
    expected: set[Node] = set()
    unsure: set[Node] = set()  # what they read may yet change, so it is not looked at
    for step in graph.all_steps():
        node = graph.nodes.get(step.outputs[0])
        if node and node in wanted and _is_ahead(node):
            children = [*node.sources, *node.depends, *graph.generated_inputs(step)]
            others = (each for each in children if each.has_builder() and not isinstance(each, StepNode))
            if not expected.isdisjoint(children) or step.outputs[0] not in engine.ledger.records:
                expected.add(node)
            elif not unsure.isdisjoint(children) or any(map(_is_ahead, others)):
                unsure.add(node)
            elif engine.why_stale(task_of(node)):
                expected.add(node)
    return {node.attributes.step.outputs[0] for node in expected}


def _is_ahead(node: Node) -> bool:
    return bool(node.get_state() < SCons.Node.up_to_date)
