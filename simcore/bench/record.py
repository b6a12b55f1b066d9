"""Saved benchmark runs."""

import json
import platform
from importlib.metadata import version
from pathlib import Path
from typing import Any

from llvmlite import binding
from numba import config

Rows = list[dict[str, Any]]


def machine(threads: int) -> dict[str, Any]:
    cpu = config.CPU_NAME or binding.get_host_cpu_name()
    found = {"cpu": cpu, "threads": threads, "python": platform.python_version()}
    return found | {name: version(name) for name in ("simcore", "numba", "numpy")}


def save(path: Path, rows: Rows, threads: int) -> None:
    path.write_text(json.dumps({"machine": machine(threads), "rows": rows}, indent=1))


def load_times(path: Path) -> dict[tuple[str, int], float]:
    """Nanoseconds for each draw and n of a saved run."""
    try:
        return {(r["draw"], r["n"]): float(r["ns"]) for r in json.loads(path.read_bytes())["rows"]}
    except (ValueError, KeyError, TypeError, RecursionError):
        raise ValueError(f"{path} is not a run saved by simcore bench --save") from None
