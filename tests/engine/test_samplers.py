import naive
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from naive import LEVEL, assert_shares
from scipy import stats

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
)

unit = st.floats(0, 1)
rerankers = st.one_of(
    st.builds(Mallows, unit),
    st.builds(ZipfMandelbrot, unit, st.floats(0, 1, exclude_min=True)),
    st.builds(Polynomial, st.floats(0, 10_000)),
)


def assert_law(rows, law):
    digits = max(rows.shape[1], 2) ** np.arange(rows.shape[1])
    stated = np.zeros(digits[-1] * max(rows.shape[1], 2))
    stated[np.array(list(law)) @ digits] = list(law.values())
    assert_shares(np.bincount(rows @ digits, minlength=stated.size), stated)


@pytest.mark.parametrize("n", [1, 2, 5])
@pytest.mark.parametrize("dispersion", [0, 1e-300, 0.2, 0.9, 1 - 1e-15, 1])
def test_mallows_matches_its_enumerated_law(dispersion, n):
    assert_law(Mallows(dispersion).sample(n, 500_000, rng=1), naive.mallows_law(n, dispersion))


@pytest.mark.parametrize(
    ("reranker", "weights"),
    [
        (ZipfMandelbrot(0.2, 0.4), naive.zipf_weights(5, 0.2, 0.4)),
        (ZipfMandelbrot(0.5, 1), [8, 4, 2, 1]),
        (ZipfMandelbrot(0, 0.5), [1, 0, 0, 0]),
        (Polynomial(2), [16, 9, 4, 1]),
        (TopPick(lambda n: [0, 3, 0, 1, 2]), [0, 3, 0, 1, 2]),
        (TopPick(lambda n: [1e-300, 1e300, 2e-300, 3e300]), [1e-300, 1e300, 2e-300, 3e300]),
    ],
    ids=str,
)
def test_other_rankings_are_plackett_luce(reranker, weights):
    law = naive.plackett_luce_law([float(weight) for weight in weights])
    assert_law(reranker.sample(len(weights), 500_000, rng=1), law)


@pytest.mark.parametrize("n", [64, 65, 300, 5000])
@pytest.mark.parametrize("reranker", [ZipfMandelbrot(0.5, 0.6), ZipfMandelbrot(0.7, 1)], ids=str)
def test_long_rankings_order_pairs_by_their_weights(reranker, n):
    rankings, logs = reranker.sample(n, 4000, rng=2), reranker.log_weights(n)
    places = np.argsort(rankings, axis=1)
    assert_shares(np.bincount(rankings[:, 0], minlength=n), reranker.top_pick(n))
    for a, b in (0, 1), (3, 10), (n // 2, n - 1), (n - 2, n - 1):
        ahead, p = (places[:, a] < places[:, b]).sum(), 1 / (1 + np.exp(logs[b] - logs[a]))
        assert_shares([ahead, 4000 - ahead], [p, 1 - p])


@pytest.mark.parametrize(
    ("n", "q"), [(240, 0.99), (250, 0.9), (3000, 0.999), (10**6, 0.5), (10**6, 1)]
)
def test_long_mallows_rankings_have_the_right_number_of_inversions(n, q):
    rankings = Mallows(q).sample(n, max(2, 100_000 // n), rng=3)
    found = [(1 - stats.kendalltau(row, range(n)).statistic) * n * (n - 1) / 4 for row in rankings]
    j = np.arange(1.0, n + 1)
    if q == 1:
        mean, variance = ((j - 1) / 2).sum(), ((j * j - 1) / 12).sum()
    else:
        mean = (q / (1 - q) - j * q**j / (1 - q**j)).sum()
        variance = (q / (1 - q) ** 2 - j * j * q**j / (1 - q**j) ** 2).sum()
    assert abs(np.mean(found) - mean) < stats.norm.isf(LEVEL / 2) * np.sqrt(variance / len(found))


@given(rerankers, st.integers(1, 600), st.integers(0, 70), st.integers(0, 2**70))
def test_rankings_are_permutations_in_the_narrowest_type(reranker, n, size, seed):
    rankings = reranker.sample(n, size, rng=seed)
    assert rankings.shape == (size, n)
    assert rankings.dtype == np.min_scalar_type(n - 1)
    assert (np.sort(rankings) == np.arange(n)).all()


@pytest.mark.parametrize("reranker", [Mallows(0.99999), ZipfMandelbrot(0.1, 0.3)], ids=str)
def test_a_million_items(reranker):
    assert (np.sort(reranker.sample(10**6, 2, rng=1)) == np.arange(10**6)).all()


@pytest.mark.parametrize(
    ("generator", "moment"),
    [
        (Independent(0.3), lambda m: 0.3**m),
        (Independent(0.3, unsolved=0.1), lambda m: 0.3**m),
        (BetaCoupled(0.1, 0.46), stats.beta(0.1, 0.46).moment),
        (BetaCoupled(3, 2, unsolved=0.2), stats.beta(3, 2).moment),
        (Mixed(stats.triang(0.2), unsolved=0.05), stats.triang(0.2).moment),
    ],
)
def test_labels_match_their_enumerated_law(generator, moment):
    t = np.polynomial.Polynomial([0, 1])
    solved = [(t**k * (1 - t) ** (4 - k)).coef @ [moment(m) for m in range(5)] for k in range(5)]
    each = np.array(solved) * (1 - generator.unsolved) + generator.unsolved * np.eye(5)[4]
    labels = generator.sample(4, 500_000, rng=1)
    assert labels.dtype == bool
    assert_law(labels, {row: each[sum(row)] for row in np.ndindex(2, 2, 2, 2)})


@pytest.mark.parametrize("n", [16, 17, 64, 65, 3000])
def test_counts_are_beta_binomial_at_any_row_length(n):
    counts = BetaCoupled(2, 0.7).sample(n, 30_000, rng=1).sum(1)
    assert_shares(
        np.bincount(counts, minlength=n + 1), stats.betabinom.pmf(range(n + 1), n, 2, 0.7)
    )


@pytest.mark.parametrize("rate", [0, 3e-6, 1 - 3e-6, 1])
def test_labels_resolve_rates_finer_than_their_first_bits(rate):
    wrong = np.count_nonzero(Independent(rate).sample(1000, 200_000, rng=1))
    assert_shares([wrong, 2 * 10**8 - wrong], [rate, 1 - rate])


def test_one_seed_gives_independent_labels_and_rankings():
    labels, rankings = Independent(0.5).sample(2, 10**5, rng=1), Random().sample(2, 10**5, rng=1)
    assert_shares(np.bincount(2 * labels[:, 1] + rankings[:, 0]), [0.25] * 4)


@pytest.mark.parametrize(
    "model", [Mallows(0.8), Polynomial(1), BetaCoupled(1, 2), Mixed(stats.uniform())], ids=str
)
def test_threads_do_not_change_a_sample(model):
    one, *others = (model.sample(100, 30_001, rng=5, threads=k) for k in (1, 2, 7))
    assert all((one == other).all() for other in others)
    assert len(np.unique(one, axis=0)) > 25_000
    assert (one != model.sample(100, 30_001, rng=6)).any()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Mallows(1.5), r"dispersion must be in \[0, 1\], got 1.5"),
        (lambda: Mallows(float("nan")), "got nan"),
        (lambda: Independent("0.3"), "error_rate must be a number, got '0.3'"),
        (lambda: BetaCoupled(0, 1), "alpha must be in"),
        (lambda: BetaCoupled(1, 1, unsolved=2), "unsolved must be in"),
        (lambda: ZipfMandelbrot(0.5, 0), r"gamma must be in \(0, 1\]"),
        (lambda: Mixed(stats.norm()), "support from -inf to inf"),
        (lambda: Mixed(stats.beta), "with its parameters"),
        (lambda: Perfect().sample(0), "from 1 to 10,000,000, got 0"),
        (lambda: Perfect().sample(2.5), "got 2.5"),
        (lambda: Perfect().sample(10, 10**12), "size must be"),
        (lambda: Perfect().sample(10, threads=0), "threads must be"),
        (lambda: TopPick([1, 2]), "must be a function"),
        (lambda: TopPick(lambda n: [1, -1]).sample(2), "got -1.0 at rank 1"),
        (lambda: TopPick(lambda n: [1]).sample(2), "must give 2 numbers"),
        (lambda: TopPick(np.zeros).sample(2), "only zeros"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


def test_edited_weights_take_effect():
    weights = [1, 0]
    reranker = TopPick(lambda n: weights)
    assert reranker.sample(2).tolist() == [[0, 1]]
    weights.reverse()
    assert reranker.sample(2).tolist() == [[1, 0]]
