"""Pairs each Step with the same work for the architecture before it, whose result it may be able to copy."""

import itertools
import os
from collections import defaultdict
from collections.abc import Iterable

from offload.model import Step


class Twins:
    def __init__(self, steps: Iterable[Step]) -> None:
        families = defaultdict(list)
        for step in steps:
            if step.family:
                folder = os.path.dirname(step.outputs[0])
                families[step.stage, step.family, step.subject.target, step.subject.item, folder].append(step)
        in_order = (sorted(family, key=lambda step: step.subject.arch) for family in families.values())
        self._earlier = {later.outputs[0]: first for each in in_order for first, later in itertools.pairwise(each)}
        self._paired = {*self._earlier, *(step.outputs[0] for step in self._earlier.values())}

    def of(self, step: Step) -> Step | None:
        return self._earlier.get(step.outputs[0])

    def is_paired(self, step: Step) -> bool:
        """With an earlier one or a later one."""
        return step.outputs[0] in self._paired
