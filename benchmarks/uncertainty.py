"""The figures in docs/uncertainty.md that need no model: speed, and where each estimator wins."""

import runpy
import time
from pathlib import Path

import pandas as pd
from scipy.special import softmax

import simcore
from simcore import analysis

looped = runpy.run_path(str(Path(__file__).parents[1] / "tests/uncertainty/looped.py"))


def speed(queries, width):
    """simcore's time includes finding each query's rows, weights and matrices in the pool."""
    pool, similarity, logprob, n_tokens = looped["made_up"](queries, width, 0)
    inputs = similarity, softmax(logprob[:, 1:], axis=1), logprob[:, 0], n_tokens[:, 0]
    start = time.process_time()
    methods = list(list(map(looped["estimates"], *inputs))[-1])
    loop, ours = time.process_time() - start, []
    for _ in range(3):
        start = time.process_time()
        analysis.uncertainty(pool, methods, threads=1)
        ours.append(time.process_time() - start)
    print(f"{queries} x {width}: {min(ours):.3f} s, loop {loop:.1f} s, {loop / min(ours):.0f}x")


def gain(exponent, decay):
    answers = simcore.PeakedAnswers(exponent, decay=decay)
    found = simcore.simulate_estimators(answers, 10, 20_000, rng=0, progress=False)
    rival = min("sample", "beam", key=found.squared_error)
    return "{:.2f} +- {:.2f} over {}s".format(*found.hybrid_gain, rival)


if __name__ == "__main__":
    for size in (100_000, 10), (10_000, 5), (2000, 50):
        speed(*size)
    print("The hybrid's gain in mean squared error, by exponent (columns) and decay (rows)")
    decays, exponents = (0, 0.05, 0.1, 0.3, 1), (1.2, 1.5, 2, 3)
    table = pd.DataFrame({s: [gain(s, decay) for decay in decays] for s in exponents}, decays)
    print(table.to_string())
