"""Estimates a build's wall time on larger farms, from the trace of a build through a server.

scons -j200 --offload-remote=... --offload-trace=trace.json && ./dev python -m benchmarks.farm_estimate trace.json
"""

import argparse
import heapq
import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

_WORKERS = (16, 128, 1024)


class Job(NamedTuple):
    name: str
    seconds: float
    is_remote: bool
    before: tuple[int, ...]


def jobs_in(trace: Path) -> list[Job]:
    """Each after those that it waits for. A remote one also takes the shortest wait, which stands for the overhead."""
    events = sorted(json.loads(trace.read_bytes())["traceEvents"], key=lambda each: each["ts"] + each["dur"])
    wait = min((each["dur"] for each in events if each["cat"] == "queue"), default=0)
    jobs, makers = [], dict[str, int]()
    for each in (each for each in events if "outputs" in each["args"]):
        facts = each["args"]
        seconds = (each["dur"] + (wait if facts["remote"] else 0)) / 1e6
        before = tuple(makers[path] for path in facts["inputs"] if path in makers)
        makers.update(dict.fromkeys(facts["outputs"], len(jobs)))
        jobs.append(Job(each["name"], seconds, facts["remote"], before))
    return jobs


def simulated(jobs: Sequence[Job], workers: int, cores: int) -> float:
    """Jobs start in the order in which they become ready."""
    free = {True: [0.0] * workers, False: [0.0] * cores}
    users: list[list[int]] = [[] for _ in jobs]
    for index, job in enumerate(jobs):
        for each in job.before:
            users[each].append(index)
    waiting, ends = [len(job.before) for job in jobs], [0.0] * len(jobs)
    ready = [(0.0, index) for index, job in enumerate(jobs) if not job.before]
    while ready:
        since, index = heapq.heappop(ready)
        slots = free[jobs[index].is_remote]
        ends[index] = max(since, slots[0]) + jobs[index].seconds
        heapq.heapreplace(slots, ends[index])
        for user in users[index]:
            waiting[user] -= 1
            if not waiting[user]:
                heapq.heappush(ready, (max(ends[each] for each in jobs[user].before), user))
    return max(ends)


def lines(jobs: Sequence[Job], cores: int) -> Iterator[str]:
    chains: list[tuple[float, Job]] = []  # the longest that ends in each job, and its slowest job
    for job in jobs:
        seconds, slowest = max((chains[each] for each in job.before), default=(0.0, job))
        chains.append((seconds + job.seconds, max(slowest, job, key=lambda each: each.seconds)))
    chain, slowest = max(chains)
    remote, local = (sum(job.seconds for job in jobs if job.is_remote == each) for each in (True, False))
    yield "| Workers | Estimated wall time | What limits it |\n|--:|--:|---|"
    for workers in _WORKERS:
        bounds = {
            "The number of workers": remote / workers,
            f"The longest chain of stages, {chain:.0f} s, with `{slowest.name}`": chain,
            f"The stages that stay on this machine's {cores} cores": local / cores,
        }
        yield f"| {workers:,} | {simulated(jobs, workers, cores):.0f} s | {max(bounds, key=bounds.__getitem__)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trace", type=Path)
    print("\n".join(lines(jobs_in(parser.parse_args().trace), len(os.sched_getaffinity(0)))))


if __name__ == "__main__":
    main()
