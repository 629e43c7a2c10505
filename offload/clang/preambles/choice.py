"""Decides, as a source is about to be compiled, whether a preamble would pay, and which."""

import os
import threading
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property

from offload.clang.preambles import hazards, leading
from offload.clang.preambles.building import Preamble, facts_of
from offload.clang.preambles.leading import Prefix, Setting
from offload.clang.preambles.weights import Weights
from offload.clang.precompile import EMPTY_SOURCE
from offload.clang.source_pass import Pass
from offload.engine.engine import Engine, Failed, Task
from offload.engine.hashes import hash_text
from offload.model import PREAMBLES_DIR, Argv, Step, work_root

# Making one costs this many parses of its headers, and then a sum in the unit of `Weights`.
_PARSES, _FIXED_COST = 2, 200_000
_EXPECTED_EDITS = 5  # of a source that has been edited twice running
_MOST_EDITED = 2  # when more sources have changed, it was hardly by hand


def _is_eligible(step: Step) -> bool:
    """Headers that the user puts first are precompiled already."""
    return (
        step.stage in ("device", "host")
        and isinstance(step.job, Pass)
        and bool(step.search and not step.search.names)
        and not any(map(hazards.UNFIT_FLAG.match, (*step.job.argv, *step.job.own_flags)))
    )


class Chooser:
    def __init__(self, engine: Engine, stale: Sequence[Step], jobs: int, cores: int) -> None:
        self._engine, self._stale, self._cores = engine, stale, min(jobs, cores)
        self._waiting_idles_a_core = jobs <= cores
        self._lock = threading.Lock()
        self._sharers: dict[tuple[Argv, Setting], Counter[Argv]] = {}
        self._weights: dict[Argv, Weights] = {}

    @cached_property
    def _sources(self) -> dict[tuple[Argv, Argv], list[str]]:
        """Those that must be compiled, by their command."""
        sources = defaultdict(list)
        for step in self._stale:
            if isinstance(step.job, Pass):
                sources[step.job.argv, step.macro_flags].append(step.job.source)
        return sources

    def __call__(self, task: Task) -> Step | None:
        """A preamble that is ready, and that fits the source."""
        step = task.step
        if not _is_eligible(step):
            return None
        assert isinstance(step.job, Pass)
        with self._lock:
            ranked = sorted(self._candidates(task, step.job), key=lambda each: -each[0])
        for _, prefix in ranked:
            header = _header_for(step, prefix, task.is_paired)
            # To wait for another job to make it would take longer than to do without.
            if self._waiting_idles_a_core and self._engine.is_making(header) and not self._is_built(header, task):
                continue
            with suppress(Failed):
                if self._engine.header(header, task.environ) and facts_of(header).admits(prefix, step.job.source):
                    twin = task.twin and _header_for(task.twin, prefix, task.is_paired)
                    return header._replace(twin=twin if twin and self._is_built(twin, task) else None)
        return None

    def _candidates(self, task: Task, job: Pass) -> Iterator[tuple[int, Prefix]]:
        """Each with its weight. A longer one must pay by what it adds to the one before."""
        setting = Setting.of(task.step, job.argv)
        weights = self._weights.setdefault(setting.folders, Weights(setting.folders))
        sharers = self._sharers_among(tuple(self._sources.get((job.argv, task.step.macro_flags), ())), setting)
        ways = [way for way in leading.prefixes(job.source, setting, leading.Texts()) if way]
        best = 0
        for way in ways:
            saved = 0
            for prefix, longer in zip(way, [*way[1:], None], strict=True):
                users = sharers[prefix.lines]
                is_shared = users > 1 and not (longer and sharers[longer.lines] == users)
                is_built = self._is_built(_header_for(task.step, prefix, task.is_paired), task)
                if is_built or is_shared:
                    weight = weights.of(each.header for each in prefix.directives if each.header)
                    if is_built or _pays(users, weight, saved):
                        saved, best = weight, max(best, weight)
                        yield weight, prefix
        if ways and not ways[0][-1].own_include and self._is_being_edited(task.step):
            whole = ways[0][-1]
            weight = weights.of(each.header for each in whole.directives if each.header)
            if _pays(_EXPECTED_EDITS, weight, best):
                yield weight, whole

    def _sharers_among(self, sources: Argv, setting: Setting) -> Counter[Argv]:
        """With cores to spare, sources would only wait for a preamble, where they could all be parsed at once."""
        if (sources, setting) not in self._sharers:
            is_busy = sum(map(len, self._sources.values())) >= 2 * self._cores
            counted = self._sharers[sources, setting] = Counter()
            for source in sources if is_busy else ():
                ways = leading.prefixes(source, setting, leading.Texts())
                counted.update({prefix.lines for way in ways for prefix in way})
        return self._sharers[sources, setting]

    def _is_built(self, header: Step, user: Task) -> bool:
        engine = self._engine
        return header.outputs[0] in engine.ledger.records and not engine.why_stale(Task(header, user.environ))

    def _is_being_edited(self, step: Step) -> bool:
        """The source has changed again, its headers have not, and few others are stale."""
        assert step.search
        edited = {source for sources in self._sources.values() for source in sources}
        if len(edited) > _MOST_EDITED or step.outputs[0] not in self._engine.ledger.records:
            return False
        last = self._engine.ledger.recipe(step.outputs[0])
        is_edited = (
            last.get("was_edited") and last["inputs"].get(step.search.source) != self._engine.hashes[step.search.source]
        )
        return bool(is_edited and not self._engine.why_reads_differ(step))


def _pays(users: int, weight: int, saved_already: int) -> bool:
    return users * (weight - saved_already) > _PARSES * weight + _FIXED_COST


def _header_for(user: Step, prefix: Prefix, is_paired: bool) -> Step:
    job = user.job
    assert user.search and isinstance(job, Pass)
    common = Pass((*job.argv, *user.macro_flags), EMPTY_SOURCE, job.emits, (), job.side, job.as_cuda, job.is_portable)
    base = user.precompiled.outputs[:1] if user.precompiled else ()
    name = hash_text(repr((common.argv, prefix.lines, base, is_paired)))[:16]
    output = os.path.join(work_root(user.outputs[0]), PREAMBLES_DIR, f"{job.side}.{name}.pch")
    return Step(
        "precompile",
        user.subject._replace(item=os.path.basename([each.header for each in prefix.directives if each.header][-1])),
        Preamble(common, prefix.lines, is_paired),
        base,
        (output, f"{output}.mends", f"{output}.facts", f"{output}.expansion"),
        user.tools,
        user.search._replace(source=""),
        user.roots,
        precompiled=user.precompiled,
        scratch=(f"{output}.checked",),
        cacheable=False,
        is_bound_to_folder=True,
    )
