"""The engine's figures in docs/performance.md. Run on a quiet machine.

The samplers' table is ``simcore bench``, with prefsampling beside it if that is installed.
"""

import resource
import subprocess
import sys
import time
import timeit
from functools import partial
from pathlib import Path

import numpy as np
from scipy import special, stats

import simcore

SIMCORE = str(Path(sys.executable).with_name("simcore"))
ERRORS, ZIPF = simcore.BetaCoupled(0.1, 0.46), simcore.ZipfMandelbrot(0.1, 0.3)
MALLOWS = simcore.Mallows(0.9)


def best(call, repeat=7):
    call()
    return min(timeit.repeat(call, number=1, repeat=repeat))


def command(*words):
    return best(partial(subprocess.run, words, check=True, capture_output=True))


def two_threads():
    for name, call in {
        "simulate": partial(simcore.simulate, ERRORS, ZIPF, 50, 5e7, progress=False),
        "Mallows": partial(MALLOWS.sample, 50, 4_000_000),
        "Zipf-Mandelbrot": partial(ZIPF.sample, 200, 500_000),
        "Beta errors": partial(ERRORS.sample, 50, 10_000_000),
    }.items():
        one, two = (best(partial(call, rng=1, threads=threads)) for threads in (1, 2))
        print(f"{name}: two threads give {one / two:.2f}x one")


def single_draws():
    for n in 10, 200:
        numpy = best(lambda n=n: np.random.default_rng(1).permutation(n), 3000)
        for model in MALLOWS, ZIPF, ERRORS:
            ours = best(partial(model.sample, n, 1, rng=1), 3000)
            print(f"{model}, n={n}: {ours * 1e6:.1f} us, {ours / numpy:.2f}x a Generator's")


def start_up():
    imports = command(sys.executable, "-c", "import numba, scipy.special")
    models = "--generator", "beta:0.1,0.46", "--reranker", "zipf:0.1,0.3"
    small = command(SIMCORE, "simulate", *models, "-n", "10", "--trials", "1e4")
    print(f"--help: {command(SIMCORE, '--help'):.2f} s")
    print(f"simulate: {small:.2f} s, {small / imports:.2f}x importing numba and scipy.special")


def sweep():
    whole = best(partial(simcore.simulate, ERRORS, ZIPF, range(1, 201), 1e5, threads=1))
    point = best(partial(simcore.simulate, ERRORS, ZIPF, 100, 2e7, threads=1))
    print(f"N = 1 to 200 at 1e5 trials each: {whole:.3f} s, {whole / point:.2f}x one point's 2e7")


def rare_events():
    plain = 10 * best(partial(simcore.simulate, ERRORS, MALLOWS, 50, 1e7, threads=1))
    for generator, reranker, n in [
        (simcore.Independent(0.3), simcore.Perfect(), 574),
        (simcore.Independent(0.3), simcore.Mallows(0.5), 5000),
        (simcore.Independent(0.3), simcore.ZipfMandelbrot(0.1, 0.99), 30_000),
        (simcore.Independent(1e-3), simcore.Polynomial(100), 10**6),
        (simcore.BetaCoupled(2, 40), simcore.Perfect(), 10**9),
        (simcore.BetaCoupled(2, 200), simcore.Mallows(0.5), 5000),
        (simcore.BetaCoupled(2, 200), simcore.ZipfMandelbrot(0.1, 0.995), 5000),
        (simcore.Mixed(stats.uniform(0, 0.5)), simcore.Mallows(0.5), 2400),
    ]:
        run = partial(simcore.simulate, generator, reranker, n, rel_error=0.01, rng=1, threads=1)
        taken = best(run, 3)
        print(f"{generator} {reranker} n={n}: {run()}, cost of {1e8 * taken / plain:.1e} plain")


def exact_laws():
    def with_scipy(n):
        picks = special.softmax(np.log(MALLOWS.dispersion) * np.arange(n))[::-1].cumsum()
        return stats.betabinom.pmf(np.arange(1, n + 1), n, ERRORS.alpha, ERRORS.beta) @ picks

    for sizes in range(1, 201), [10**6]:
        ours = best(partial(simcore.failure_rate, ERRORS, MALLOWS, sizes))
        theirs = best(lambda sizes=sizes: [with_scipy(n) for n in sizes])
        print(f"Beta and Mallows at {sizes}: {ours * 1e3:.1f} ms, {theirs / ours:.0f}x SciPy's sum")


def memory(trials):
    start = time.perf_counter()
    simcore.simulate(ERRORS, ZIPF, 50, trials, progress=False)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{trials:.0e} trials: peak {peak:.0f} MB, {time.perf_counter() - start:.0f} s")


if __name__ == "__main__":
    if sys.argv[1:] == ["memory"]:  # about ten minutes
        for trials in 1e6, 1e9, 1e11:
            memory(trials)
    else:
        subprocess.run([SIMCORE, "bench"], check=True)
        for part in two_threads, single_draws, start_up, sweep, rare_events, exact_laws:
            part()
