"""Fits recover the models that their pools were drawn from."""

import numpy as np
import pytest
from known_pools import draw, labels

import simcore as sc
from simcore.analysis import fit

BETA = sc.BetaCoupled(0.8, 0.6)


def assert_recovered(found, *models):
    for name, (low, high) in found.intervals.items():
        truth = next(getattr(model, name) for model in models if hasattr(model, name))
        assert abs(found.params[name] - truth) < high - low  # about four standard errors
    assert not found.unpinned


@pytest.mark.parametrize(
    ("generator", "reranker", "family", "in_paper"),
    [
        (sc.Independent(0.7), sc.Perfect(), "independent / perfect", True),
        (BETA, sc.Perfect(), "beta / perfect", True),
        (sc.BetaCoupled(2, 2, unsolved=0.2), sc.Perfect(), "beta+unsolved / perfect", False),
        (sc.Independent(0.5), sc.Verifier(0.2, 0.3), "independent / verifier", False),
        (BETA, sc.HackableReward(0.85, 0.3), "beta / hackable", False),
        (BETA, sc.Vote(1), "beta / vote:1", None),
    ],
)
def test_the_family_and_its_parameters_are_recovered(generator, reranker, family, in_paper):
    found = fit(*draw(generator, reranker, 8000, 24, 0))
    assert found.family == family
    assert_recovered(found, generator, reranker)
    assert found.adequacy.describes
    assert in_paper is None or found.paper.describes == in_paper
    run = sc.simulate(found.generator, found.reranker, 3, trials=100_000, rng=0)
    assert run.rate == pytest.approx(found.failure_rate(3), abs=4 * 0.5 / 100_000**0.5)


def test_one_mallows_ranking_of_all_samples_gives_back_its_dispersion():
    best_first = ~np.sort(~labels(BETA, 3000, 16, np.random.default_rng(0)))
    places = np.argsort(sc.Mallows(0.7).sample(16, 3000, rng=0))
    found = fit({"correct": best_first, "place": places}, "score:-place")
    assert found.family == "beta / mallows (ranked once)"
    assert_recovered(found, BETA, sc.Mallows(0.7))
    assert found.paper.describes


def test_a_small_pool_pins_nothing_down_and_judges_nothing():
    found = fit(*draw(BETA, sc.Perfect(), 12, 12, 0))
    assert found.unpinned
    assert found.paper.describes is None
    assert "cannot pin down" in repr(found)


def test_a_split_fits_dev_and_shows_test():
    rng = np.random.default_rng(0)
    correct = np.r_[rng.random((1000, 8)) < 0.3, rng.random((1000, 8)) < 0.8]
    split = np.repeat(["dev", "test"], 8000).reshape(2000, 8)
    found = fit({"correct": correct, "split": split}, "oracle")
    assert_recovered(found, sc.Independent(0.7))
    assert found.test.selector[0] == pytest.approx(1 - correct[1000:].mean())


@pytest.mark.parametrize("correct", [np.ones((9, 4)), np.zeros((9, 4)), np.eye(4), np.eye(9, 1)])
def test_a_pool_with_no_curve_is_refused(correct):
    with pytest.raises(ValueError, match=r"no law to fit|a fit needs"):
        fit(correct, "oracle")
