"""Curves on real-sized pools: beside scorio, and at scale. Exits 1 if a target is missed.

python benchmarks/pools.py [peers] [selectors] [scale]

Times are processor seconds of one thread, which other work on the machine changes little.
"""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from simcore import analysis

# The command, in a process of its own so that its peak memory can be read (Linux).
_CHILD = """
import re, sys, time
start = time.process_time()
from simcore.cli import main
main(sys.argv[1:], standalone_mode=False)
peak = re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]
print([time.process_time() - start, int(peak) * 1024])
"""


def made_up(queries: int, samples: int, seed: int = 0, *, scatter: float = 0.3) -> dict:
    """Queries of Beta difficulty, whose wrong answers spread the more as ``scatter`` falls."""
    rng = np.random.default_rng(seed)
    correct = rng.random((queries, samples)) > rng.beta(0.5, 0.7, (queries, 1))
    reward = 1 / (1 + np.exp(-correct.astype(float) - rng.normal(size=correct.shape)))
    answer = np.where(correct, 0, rng.geometric(scatter, correct.shape))
    return {"correct": correct, "answer": answer, "reward": reward}


def seconds(run: Callable[[], object], repeats: int) -> float:
    """The best of several runs, so compilation is left out."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        run()
        times.append(time.process_time() - start)
    return min(times)


def peers() -> bool:
    """Both sides start from the same arrays; simcore's time includes reading them and intervals."""
    from scorio.aggregate import majority_vote
    from scorio.eval import pass_at_k

    sizes, labels = range(1, 257), made_up(500, 256)["correct"].astype(int)
    races = [
        (
            "oracle",
            10,
            seconds(lambda: [pass_at_k(labels, k) for k in sizes], 10),
            seconds(lambda: analysis.curve(labels, "oracle", threads=1), 10),
        )
    ]
    for name, scatter in ("vote, few answers", 0.3), ("vote, many answers", 0.02):
        pool = made_up(500, 256, scatter=scatter)
        theirs = seconds(lambda p=pool: [majority_vote(p["answer"][:, :k]) for k in sizes], 2)
        races.append(
            (name, 5, theirs, seconds(lambda p=pool: analysis.curve(p, "vote", threads=1), 3))
        )
    print("500 queries of 256 samples, one thread")
    for name, target, theirs, ours in races:
        print(
            f"{name:20} scorio {theirs:.4f} s  simcore {ours:.4f} s  "
            f"{theirs / ours:.1f}x (target {target}x)"
        )
    return all(theirs / ours >= target for _, target, theirs, ours in races)


def selectors() -> bool:
    """Each kind of selector, which has no target."""
    for queries, samples in (1000, 50), (500, 256):
        arrays = made_up(queries, samples)
        closeness = [-abs(row[:, None] - row) for row in arrays["reward"]]
        pool = analysis.read_pool(arrays).with_matrices("closeness", closeness)
        print(f"{queries} queries of {samples} samples, one thread")
        for select in "oracle", "score:reward", "vote", "vote:reward", "mbr:closeness":
            taken = seconds(lambda p=pool, s=select: analysis.curve(p, s, threads=1), 2)
            print(f"{select:20} {taken:.4f} s")
    return True


def write_large(path: Path, queries: int, characters: int) -> None:
    """1,000 samples a query, each with a text of its own."""
    writer = None
    for start in range(0, queries, 100):
        columns = {"query_id": np.repeat([f"task/{start + i}" for i in range(100)], 1000)}
        columns |= {"sample": np.tile(np.arange(1000), 100)}
        columns |= {name: values.ravel() for name, values in made_up(100, 1000, start).items()}
        texts = [f"{start} {row} ".ljust(characters, "x") for row in range(100_000)]
        table = pa.table(columns | {"answer": columns["answer"].astype(str), "text": texts})
        if writer is None and path.suffix == ".csv":
            plain = pyarrow.csv.WriteOptions(quoting_style="none")
            writer = pyarrow.csv.CSVWriter(path, table.schema, write_options=plain)
        if path.suffix == ".jsonl":
            writer = writer or path.open("w")
            table.to_pandas().to_json(writer, orient="records", lines=True)
            continue
        writer = writer or pq.ParquetWriter(path, table.schema)
        writer.write_table(table)
    writer.close()


def scale() -> bool:
    """The whole command, for the oracle, a score and the vote at every N."""
    met = True
    words = [word for s in ("oracle", "score:reward", "vote") for word in ("--select", s)]
    for name, characters in ("pool.parquet", 400), ("pool.csv", 100), ("pool.jsonl", 100):
        times = []
        for queries in 1000, 10_000:
            with tempfile.TemporaryDirectory() as folder:
                write_large(path := Path(folder, name), queries, characters)
                command = [sys.executable, "-c", _CHILD, "curve", path, *words, "--threads", "1"]
                done = subprocess.run(command, capture_output=True, text=True, check=True)
            taken, peak = json.loads(done.stdout.splitlines()[-1])
            print(f"{name:13} {queries:6} x 1000  {taken:.1f} s  {peak / 1e9:.2f} GB (target 2 GB)")
            times.append(taken)
            met &= peak < 2e9
        print(f"{name:13} ten times the queries take {times[1] / times[0]:.1f}x (target 12x)")
        met &= times[1] <= 12 * times[0]
    return met


if __name__ == "__main__":
    parts = {part.__name__: part for part in (peers, selectors, scale)}
    results = [parts[name]() for name in sys.argv[1:] or parts]
    sys.exit(0 if all(results) else 1)
