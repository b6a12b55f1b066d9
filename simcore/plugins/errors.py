"""Faults in a user's function, told without a traceback."""

import traceback
from pathlib import Path


class BadCall(ValueError):
    """A fault at one position of a block."""

    def __init__(self, position: int, message: str) -> None:
        super().__init__(message)
        self.position = position


def describe(error: Exception) -> str:
    """An error with its place."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__}: {error} ({Path(frame.filename).name}, line {frame.lineno})"


def in_trial(trial: int, n: int, seed: int, problem: object) -> ValueError:
    return ValueError(f"in trial {trial} at n={n} with seed {seed}, {problem}")
