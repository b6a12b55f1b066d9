import mpmath as mp
import naive
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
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
    failure_rate,
    log_failure_rate,
)


def powers(low, high):
    return st.floats(low, high).map(lambda exponent: 10.0**exponent)


unit = (
    st.floats(0, 1, allow_subnormal=False) | powers(-300, 0) | powers(-16, 0).map(lambda x: 1 - x)
)
gammas = unit.filter(bool)
shapes = powers(-3, 4) | powers(-100, 15)
small, huge = st.integers(1, 60), powers(0, 9).map(int)


@pytest.fixture(autouse=True, scope="module")
def digits():
    with mp.workdps(360):
        yield


def assert_close(found, expected):
    assert found == pytest.approx(float(expected), rel=1e-10, abs=1e-10)


@pytest.mark.parametrize(
    ("generator", "reranker", "n", "rate"),
    [
        (Independent(0.3), Mallows(0.5), 3, "0.171"),
        (Independent(0.3), Mallows(0.5), 200, "3.82535133475122e-38"),
        (Independent(0.3), Mallows(0.5), 5000, "3.68793462879e-936"),
        (Independent(0.3), Mallows(1 - 1e-12), 10, "0.299999999999055"),
        (Independent(1e-12), Mallows(0.5), 10, "9.77517106553763e-15"),
        (BetaCoupled(0.1, 0.46), Perfect(), 1e9, "1.20972097125821e-5"),
        (BetaCoupled(0.1, 0.46), ZipfMandelbrot(0.001, 0.182), 10, "0.0777056471572811"),
        (BetaCoupled(0.1, 0.46), ZipfMandelbrot(0.001, 0.182), 200, "0.0337947743857579"),
    ],
    ids=str,
)
def test_reference_values(generator, reranker, n, rate):
    assert_close(log_failure_rate(generator, reranker, n), mp.log(rate))


@st.composite
def systems(draw):
    """Models, with the laws of the count and of the top pick at a small n."""
    n, q = draw(small), draw(unit)
    e, a, b, gamma, degree = map(
        draw, (unit, shapes, shapes, gammas, st.integers(0, 120) | powers(-2, 4))
    )
    generator, counts = draw(
        st.sampled_from(
            [
                (Independent(e), lambda: naive.binomial(n, e)),
                (BetaCoupled(a, b), lambda: naive.beta_binomial(n, a, b)),
            ]
        )
    )
    reranker, weights = draw(
        st.sampled_from(
            [
                (Mallows(q), lambda: naive.zipf_weights(n, q, 1)),
                (ZipfMandelbrot(q, gamma), lambda: naive.zipf_weights(n, q, gamma)),
                (Polynomial(degree), lambda: [mp.mpf(n - j) ** degree for j in range(n)]),
            ]
        )
    )
    return generator, reranker, n, naive.log_failure(counts(), weights())


@given(systems())
def test_every_pair_matches_mpmath(system):
    assert_close(log_failure_rate(*system[:3]), system[3])


@given(unit, unit.filter(lambda q: q < 1), huge)
def test_mallows_formula_to_a_billion(e, q, n):
    m, base = mp.mpf(q), q + (1 - mp.mpf(q)) * e
    assert_close(
        log_failure_rate(Independent(e), Mallows(q), n), mp.log((base**n - m**n) / (1 - m**n))
    )


@given(shapes, shapes, huge)
def test_beta_moment_to_a_billion(a, b, n):
    expected = mp.log(mp.beta(mp.mpf(a) + n, b) / mp.beta(a, b))
    assert_close(log_failure_rate(BetaCoupled(a, b), Perfect(), n), expected)


@given(unit.filter(bool), huge)
def test_linear_weights_to_a_billion(e, n):
    expected = (e * (2 - mp.mpf(e)) + n * mp.mpf(e) ** 2) / (n + 1)
    assert_close(log_failure_rate(Independent(e), Polynomial(1), n), mp.log(expected))


@given(shapes, shapes, unit, st.integers(20_001, 60_000))
def test_beta_and_mallows_by_integral_equals_the_sum(a, b, q, n):
    generator, mallows = BetaCoupled(a, b), Mallows(q)
    by_sum = super(Mallows, mallows).log_failure(generator.mixing, np.array([n]))
    assert_close(log_failure_rate(generator, mallows, n), by_sum[0])


@pytest.mark.parametrize(("a", "b", "q"), [(0.1, 0.46, 0.5), (2, 30, 0.01), (0.5, 2.5, 1 - 1e-9)])
def test_beta_and_mallows_at_a_billion(a, b, q):
    n, m = 10**9, mp.mpf(q)
    with mp.workdps(40):
        expected = (mp.hyp2f1(-n, b, mp.mpf(a) + b, 1 - m) - m**n) / (1 - m**n) if q > 0.9 else None
        if expected is None:  # the integral over s = 1 - t, which beyond 1e-6 adds nothing
            f = lambda s: s ** (b - 1) * (1 - s) ** (mp.mpf(a) - 1) * (1 - (1 - m) * s) ** n  # noqa: E731
            cuts = [mp.mpf(k) ** b for k in (0, 1, 5, 15, 30, 60, 120, 1000)]
            area = mp.quad(
                lambda u: (
                    f(u ** (1 / mp.mpf(b)) / n) * u ** (1 / mp.mpf(b) - 1) * mp.mpf(n) ** (b - 1)
                ),
                cuts,
            )
            expected = area / b / mp.mpf(n) ** b / mp.beta(a, b)
    assert_close(log_failure_rate(BetaCoupled(a, b), Mallows(q), n), mp.log(expected))


@pytest.mark.parametrize(
    "generator",
    [
        Independent(0.3),
        Independent(1e-9),
        BetaCoupled(0.1, 0.46),
        BetaCoupled(1e-30, 1),
        BetaCoupled(1e8, 1e5),
    ],
    ids=str,
)
def test_the_general_sum_at_a_million(generator):
    n = 10**6
    for formula, weights in [
        (Polynomial(3), lambda n: np.arange(n, 0.0, -1) ** 3),
        (Mallows(0.9999), lambda n: 0.9999 ** np.arange(n)),
        (Perfect(), lambda n: np.arange(n) == 0),
        (Random(), np.ones),
    ]:
        expected = log_failure_rate(generator, formula, n)
        assert_close(log_failure_rate(generator, TopPick(weights), n), expected)


@pytest.mark.parametrize(("a", "b"), [(0.1, 0.46), (2, 0.05), (1, 1), (3, 40), (500, 700)])
def test_a_scipy_density_matches_the_conjugate_law(a, b):
    mixed, beta = Mixed(stats.beta(a, b)), BetaCoupled(a, b)
    for reranker, n in (
        (Perfect(), [1, 50, 10**9]),
        (Mallows(0.5), [7, 10**6]),
        (ZipfMandelbrot(0.1, 0.4), [2, 300]),
    ):
        expected = log_failure_rate(beta, reranker, n)
        np.testing.assert_allclose(log_failure_rate(mixed, reranker, n), expected, 1e-10, 1e-10)


@pytest.mark.parametrize(
    ("distribution", "moment"),
    [
        (
            stats.uniform(0.25, 0.5),
            lambda n: (mp.mpf(0.75) ** (n + 1) - mp.mpf(0.25) ** (n + 1)) * 2 / (n + 1),
        ),
        (stats.triang(0), lambda n: mp.mpf(2) / (n + 1) / (n + 2)),
        (stats.bernoulli(0.25), lambda n: 0.25),
        (
            stats.rv_discrete(values=([0.5, 0.125], [0.25, 0.75])),
            lambda n: mp.mpf(0.5) ** n / 4 + 0.75 * mp.mpf(0.125) ** n,
        ),
        (
            stats.rv_histogram(([1, 0, 3], [0, 0.25, 0.5, 1]), density=False),
            lambda n: (mp.mpf(0.25) ** (n + 1) + 1.5 * (1 - mp.mpf(0.5) ** (n + 1))) / (n + 1),
        ),
    ],
    ids=["uniform", "triangular", "bernoulli", "discrete", "histogram"],
)
@pytest.mark.parametrize("n", [1, 10, 10**4, 10**9])
def test_other_distributions(distribution, moment, n):
    assert_close(log_failure_rate(Mixed(distribution), Perfect(), n), mp.log(moment(n)))


@pytest.mark.skipif(not hasattr(stats, "Uniform"), reason="needs SciPy 1.15")
def test_scipys_newer_distributions():
    generator = Mixed(stats.Uniform(a=0.0, b=0.5))
    assert failure_rate(generator, Perfect(), 3) == pytest.approx(1 / 32, rel=1e-10)
    assert generator.sample(3, 5, rng=1).shape == (5, 3)


@given(unit, unit)
def test_unsolved_queries_are_a_floor(share, e):
    found = failure_rate(Independent(e, unsolved=share), Perfect(), 3)
    assert found == pytest.approx(share + (1 - share) * e**3, rel=1e-10, abs=1e-300)


@given(small, unit, gammas)
def test_zipf_top_pick_matches_mpmath(n, q, gamma):
    weights = naive.zipf_weights(n, q, gamma)
    expected = [float(weight / sum(weights)) for weight in weights]
    np.testing.assert_allclose(ZipfMandelbrot(q, gamma).top_pick(n), expected, 1e-10, 1e-300)


def test_n_keeps_its_shape():
    system = Independent(0.5), Perfect()
    assert type(failure_rate(*system, np.int32(2))) is float
    np.testing.assert_allclose(
        failure_rate(*system, [[1, 2], [3, 1e0]]), [[0.5, 0.25], [0.125, 0.5]]
    )
    assert failure_rate(*system, []).shape == (0,)


@pytest.mark.parametrize("n", [0, -1, 1.5, [1, 2e9], float("nan"), "3", None, True, 10**30])
def test_bad_sizes_are_refused(n):
    with pytest.raises((TypeError, ValueError), match="n must be a whole number"):
        failure_rate(Independent(0.5), Perfect(), n)


def test_swapped_models_and_unlistable_sizes_are_refused():
    with pytest.raises(TypeError, match=r"generator must be a simcore\.Generator"):
        failure_rate(Perfect(), Independent(0.5), 3)
    with pytest.raises(ValueError, match=r"n for ZipfMandelbrot .* 10,000,000"):
        failure_rate(Independent(0.5), ZipfMandelbrot(0.5, 0.5), 10**8)
