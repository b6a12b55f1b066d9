"""CUDA without a GPU: every kernel compiles to PTX, and runs in Numba's simulator."""

import importlib.util
import os
import subprocess
import sys
from pathlib import Path

import pytest

import simcore as s

needs_extra = pytest.mark.skipif(
    not importlib.util.find_spec("numba_cuda"), reason="needs the cuda extra"
)
SCRIPT = Path(__file__).parents[2] / "benchmarks" / "gpu.py"


def python(*words, **env):
    return subprocess.run(
        [sys.executable, *words], env=os.environ | env, capture_output=True, text=True, timeout=400
    )


@needs_extra
def test_every_kernel_compiles_to_ptx():
    code = """
from types import SimpleNamespace
from numba import cuda, types as t
from numba.cuda import dispatcher
# Compiling a device function asks which GPU it is for.
dispatcher.get_current_device = lambda: SimpleNamespace(compute_capability=(9, 0))
from simcore.cuda import kernels
stream, generator, words = t.UniTuple(t.int64, 4), t.UniTuple(t.float64, 4), t.int64[::1]
signatures = {
    "count_failures": (stream, generator, words, t.float64, t.float64, t.int64, words),
    "draw_rates": (stream, generator, t.float64[::1]),
    "draw_labels": (stream, t.float64[::1], t.boolean[:, ::1]),
    "draw_mallows": (stream, t.float64[:, ::1], t.uint8[:, ::1]),
    "draw_race": (stream, t.float64[::1], t.float64[:, ::1], t.uint16[:, ::1]),
}
for name, kernel in vars(kernels).items():
    if getattr(kernel, "targetoptions", {}).get("device") is False:
        ptx, _ = cuda.compile_ptx(kernel.py_func, signatures.pop(name), cc=(9, 0))
        assert ".entry" in ptx and "sm_90" in ptx
assert not signatures, signatures
"""
    done = python("-c", code)
    assert done.returncode == 0, done.stderr


@needs_extra
def test_the_simulator_matches_the_exact_laws():
    done = python(SCRIPT, "--small", NUMBA_ENABLE_CUDASIM="1")
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.count("holds") >= 10


def test_no_gpu_is_an_error_and_not_a_fall_back():
    line = "simulate --generator independent:0.3 --reranker perfect -n 3 --device cuda"
    done = python(
        "-c", f"from simcore.cli import main; main({line.split()})", CUDA_VISIBLE_DEVICES=""
    )
    assert (done.returncode, done.stdout) == (2, "")
    assert "device='cuda' needs" in done.stderr


@pytest.mark.parametrize("options", [{"device": "gpu"}, {"device": "cuda", "method": "literal"}])
def test_bad_options(options):
    with pytest.raises(ValueError, match="device"):
        s.simulate(s.Independent(0.3), s.Perfect(), 3, **options)
