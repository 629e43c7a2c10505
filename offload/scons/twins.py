"""Pairs each Step with the same work for the architecture before it, whose result it may be able to copy."""

import itertools
import os
from collections import defaultdict
from collections.abc import Iterable, Mapping

from offload.engine.ledger import BuildRecord
from offload.model import Step

# To prove that a front end would give the same costs up to two runs of the preprocessor.
_WORTH_A_PROOF_SECONDS = 1.2


class Twins:
    def __init__(self, steps: Iterable[Step], records: Mapping[str, BuildRecord]) -> None:
        self._records = records
        families = defaultdict(list)
        for step in steps:
            if step.family:
                folder = os.path.dirname(step.outputs[0])
                families[step.stage, step.family, step.subject.target, step.subject.item, folder].append(step)
        in_order = (sorted(family, key=lambda step: step.subject.arch) for family in families.values())
        self._earlier = {later.outputs[0]: first for each in in_order for first, later in itertools.pairwise(each)}

    def of(self, step: Step) -> Step | None:
        """None where the work is known to be too short to gain."""
        twin = self._earlier.get(step.outputs[0])
        record = self._records.get(twin.outputs[0]) if twin and twin.search else None
        return None if record and record.seconds < _WORTH_A_PROOF_SECONDS else twin
