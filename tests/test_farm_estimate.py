import pytest

from benchmarks.farm_estimate import Job, lines, simulated

pytestmark = pytest.mark.quick


def test_more_workers_help_until_the_chain_limits():
    jobs = [*(Job(f"[device] {n}", 10, True, ()) for n in range(64)), Job("[link] app", 1, False, tuple(range(64)))]
    assert [simulated(jobs, workers, 2) for workers in (1, 16, 128)] == [641, 41, 11]
    _, few, many, _ = lines(jobs, 2)
    assert "The number of workers" in few and "The longest chain of stages, 11 s" in many
