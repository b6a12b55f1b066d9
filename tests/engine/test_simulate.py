import math
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pytest
from naive import assert_rate
from scipy import stats

import simcore
from simcore import (
    BetaCoupled,
    Independent,
    Mallows,
    Mixed,
    Perfect,
    Polynomial,
    Random,
    TopPick,
    ZipfMandelbrot,
    log_failure_rate,
    simulate,
)

GENERATORS = [
    Independent(0.7),
    BetaCoupled(0.1, 0.46),
    BetaCoupled(4, 1.5, unsolved=0.1),
    Mixed(stats.triang(0.9)),
]
RERANKERS = [
    Perfect(),
    Random(),
    Mallows(0.8),
    ZipfMandelbrot(0.1, 0.3),
    Polynomial(2),
    TopPick(lambda n: np.arange(n) % 3 + 0.1),
]
SYSTEM = BetaCoupled(0.1, 0.46), Mallows(0.5)


@pytest.mark.parametrize(
    ("method", "sizes", "trials"),
    [
        ("count", [1, 2, 16, 17, 300, 10**5], 500_000),
        ("literal", [1, 7, 70], 100_000),
        ("importance", [1, 9, 2000], 30_000),
    ],
)
def test_every_pair_matches_its_law(method, sizes, trials):
    for estimate in simulate(GENERATORS, RERANKERS, sizes, trials, method=method, rng=1):
        assert (estimate.trials, estimate.method, estimate.stopped) == (trials, method, "trials")
        assert_rate(estimate, log_failure_rate(estimate.generator, estimate.reranker, estimate.n))


@pytest.mark.parametrize(
    "system", [(BetaCoupled(2, 0.1), Perfect()), (Independent(0.4), Mallows(1 - 2e-9))]
)
def test_counting_a_billion_candidates(system):
    assert_rate(simulate(*system, 10**9, rng=1), log_failure_rate(*system, 10**9))


def test_the_interval_is_clopper_pearson():
    found = simulate(*SYSTEM, 10, trials=1001, rng=1)
    expected = stats.binomtest(found.failures, 1001).proportion_ci()
    assert (found.low, found.high) == pytest.approx(expected)
    assert found.rate == found.failures / 1001 == pytest.approx(math.exp(found.log_rate))
    assert found.rel_error == pytest.approx(math.sqrt((1 - found.rate) / found.failures))


def test_no_failures_gives_a_bound_and_not_zero():
    found = simulate(Independent(0.3), Perfect(), 100, trials=1000, rng=1)
    assert (found.failures, found.low, found.upper_bound) == (0, 0, True)
    assert found.rate == found.high == pytest.approx(1 - 0.025**0.001)
    assert str(found).startswith("below 0.00368")


def test_certain_failure():
    found = simulate(Independent(1), Mallows(0.5), [3, 30], rel_error=0.01, rng=1)
    assert found.rate.tolist() == found.high.tolist() == [1, 1]


@pytest.mark.parametrize(
    "options",
    [
        {"trials": 1_000_001},
        {"trials": 99_999, "method": "literal"},
        {"rel_error": 0.002},
        {"failures": 10**5},
    ],
)
def test_threads_and_sweeps_do_not_change_a_result(options):
    sizes = [3, 40] if "rel_error" not in options else [3, 10**6]
    one, *others = (simulate(*SYSTEM, sizes, rng=1, threads=k, **options) for k in (1, 2, 7))
    assert all(one == other for other in others)
    assert one[1] == simulate(*SYSTEM, sizes[1], rng=1, **options)


def test_an_unseeded_run_can_be_repeated():
    first = simulate(*SYSTEM, 5)
    assert first == simulate(*SYSTEM, 5, rng=first.seed)


def test_calls_from_several_threads_at_once():
    def run(seed):
        return simulate(*SYSTEM, [5, 50], trials=5e5, rng=seed, threads=2)

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(run, range(12))) == list(map(run, range(12)))


def test_a_grid_has_an_axis_for_each_sequence():
    sweep = simulate(GENERATORS[:2], Perfect(), range(1, 4), trials=100, rng=1)
    assert sweep.rate.shape == (2, 3)
    assert sweep.n.tolist() == [[1, 2, 3]] * 2
    assert sweep.to_frame()["generator"].iloc[-1] == "BetaCoupled(0.1, 0.46)"


def test_a_sweep_compiles_nothing_new():
    from numba.core import event

    simulate(GENERATORS[:3], RERANKERS, [2, 50], trials=10)
    with event.install_recorder("numba:compile") as compiled:
        simulate(
            [Independent(1), BetaCoupled(2, 3)],
            [Mallows(0), ZipfMandelbrot(1, 1)],
            range(1, 201),
            10,
        )
    assert not compiled.buffer


def test_each_limit_stops_a_run_and_is_named():
    by_failures = simulate(*SYSTEM, 100, failures=50_000, rng=1)
    assert by_failures.stopped == "failures"
    assert 50_000 <= by_failures.failures < 60_000
    by_precision = simulate(*SYSTEM, 10, rel_error=0.002, trials=1e12, rng=1)
    assert by_precision.stopped == "rel_error"
    assert 0.0018 < by_precision.rel_error <= 0.002
    assert simulate(*SYSTEM, 10, rel_error=1e-6, trials=1000, rng=1).stopped == "trials"
    by_clock = simulate(*SYSTEM, [10, 20, 30], seconds=0.05, trials=1e15, rng=1)
    assert set(by_clock.stopped) == {"seconds"}
    assert by_clock.trials.min() > 0


def test_a_run_that_cannot_fail_gives_up():
    found = simulate(Independent(0), Perfect(), 1, rel_error=0.01, rng=1)
    assert (found.stopped, found.upper_bound) == ("unresolved", True)


def test_memory_does_not_grow_with_trials():
    def peak(trials):
        tracemalloc.start()
        simulate(*SYSTEM, 5, trials=trials, threads=1)
        try:
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(1)
    assert peak(1e8) < peak(1e6) + 100_000


def test_a_new_reranker_is_one_method():
    @dataclass(frozen=True)
    class Harmonic(simcore.Ranker):
        def log_weights(self, n):
            return -np.log(np.arange(1, n + 1))

    for method in "count", "literal", "importance":
        assert_rate(
            simulate(Independent(0.5), Harmonic(), 2, method=method, rng=1), math.log(5 / 12)
        )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"trials": 0}, "trials must be a whole number from 1"),
        ({"trials": 1.5}, "got 1.5"),
        ({"rel_error": 0}, "rel_error must be in"),
        ({"seconds": -1}, "seconds must be in"),
        ({"method": "fast"}, "one of auto, count, literal, importance, got 'fast'"),
        ({"method": "importance", "failures": 5}, "use rel_error"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        simulate(*SYSTEM, 3, **options)
