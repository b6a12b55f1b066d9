"""Numba's CUDA target, or a clear error."""

from typing import Any

THREADS = 128  # to a CUDA block

try:
    import numba_cuda  # noqa: F401
    from numba import cuda
except ImportError as error:
    raise ImportError("device='cuda' needs numba-cuda: install simcore's cuda extra") from error

__all__ = ["THREADS", "cuda", "launch", "require_gpu"]


def require_gpu() -> None:
    try:
        found = cuda.is_available()
    except Exception:  # without a driver, the bindings raise errors of their own
        found = False
    if not found:
        raise ValueError("device='cuda' needs an NVIDIA GPU and its driver, and none was found")


def launch(kernel: Any, threads: int, *args: Any) -> None:
    kernel[-(-threads // THREADS), THREADS](*args)
