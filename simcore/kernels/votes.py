"""Candidates drawn one at a time, until a rule says stop."""

import numpy as np

from simcore.kernels.compiler import kernel


@kernel
def vote_until_lead(rng: np.random.Generator, shares: np.ndarray, n: int, lead: int) -> np.ndarray:
    """Each row's votes for each answer, once one leads all others by ``lead`` or ``n`` are cast."""
    votes = np.zeros(shares.shape, np.int64)
    for row in range(len(shares)):
        leader, runner_up = 0, 0  # an answer, and the most votes that another has
        for _ in range(n):
            draw, answer = rng.random() - shares[row, 0], 0
            while draw >= 0 and answer < shares.shape[1] - 1:
                answer += 1
                draw -= shares[row, answer]
            votes[row, answer] += 1
            if votes[row, answer] > votes[row, leader]:
                leader, runner_up = answer, votes[row, leader]
            elif answer != leader:
                runner_up = max(runner_up, votes[row, answer])
            if votes[row, leader] - runner_up >= lead:
                break
    return votes


@kernel
def draw_until_accepted(
    rng: np.random.Generator, rates: np.ndarray, false_accept: float, false_reject: float, n: int
) -> tuple[int, int]:
    """Failures and candidates drawn, where each trial keeps its last candidate."""
    failures = samples = 0
    for rate in rates:
        wrong = False
        for _ in range(n):
            samples += 1
            wrong = rng.random() < rate
            if rng.random() < (false_accept if wrong else 1 - false_reject):
                break
        failures += wrong
    return failures, samples
