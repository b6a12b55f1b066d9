"""COMET's MBR matrices against ``predict`` on every pair, with an untrained checkpoint.

Run it in COMET's environment. simcore's time includes loading the checkpoint and writing the pool.
"""

import itertools
import json
import random
import sys
import tempfile
from pathlib import Path

from gen_timing import race

from simcore import gen

sys.path.append(str(Path(__file__).parents[1] / "tests" / "gen"))
import untrained_comet

QUERIES, N = 2, 24
WORDS = "o a doente febre tosse médico lave mãos água muito dias casa sem com tem deve".split()  # noqa: SIM905

rng = random.Random(0)
texts = [[" ".join(rng.choices(WORDS, k=20)) for _ in range(N + 1)] for _ in range(QUERIES)]
with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    model = untrained_comet.build(folder / "comet", "comet", width=128, layers=6)
    rows = [{"id": i, "src": src, "text": t} for i, (src, *own) in enumerate(texts) for t in own]
    (folder / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    pairs = [
        {"src": src, "mt": mt, "ref": ref}
        for src, *own in texts
        for mt, ref in itertools.product(own, repeat=2)
    ]

    def ours():
        gen.score(folder / "rows.jsonl", f"comet-mbr:{folder / 'comet'}", out=folder / "p.parquet")
        return len(pairs)

    race(
        "COMET MBR",
        "pairs",
        ours,
        lambda: len(model.predict(pairs, gpus=0, progress_bar=False).scores),
    )
