"""COMET's own code on untrained checkpoints: simcore's scores must be those of ``predict``."""

import itertools

import numpy as np
import pytest
import untrained_comet

from simcore.gen import score

pytestmark = pytest.mark.comet

SOURCE, REFERENCE = "Wash your hands.", "Lave as mãos."
TEXTS = ["Lave as suas mãos com muito cuidado.", "Lava mãos", "", "Lava mãos"]


@pytest.fixture
def table(write):
    return write([{"id": 1, "src": SOURCE, "text": text, "ref": REFERENCE} for text in TEXTS])


def predicted(model, samples):
    scores = np.array(model.predict(samples, gpus=0, progress_bar=False).scores)
    assert np.ptp(scores) > 1e-3  # so that agreeing to 1e-5 means something
    return pytest.approx(scores, abs=1e-5)


def test_comet_and_mbr(table, tmp_path, out, monkeypatch):
    model = untrained_comet.build(folder := tmp_path / "comet", "comet")
    pool = score(table, f"comet:{folder}", out=out)
    assert pool.scores("comet") == predicted(
        model, [{"src": SOURCE, "mt": t, "ref": REFERENCE} for t in TEXTS]
    )
    pairs = [{"src": SOURCE, "mt": a, "ref": b} for a, b in itertools.product(TEXTS, repeat=2)]
    expected, embedded, embed = predicted(model, pairs), [], type(model).get_sentence_embedding

    def counted(self, ids, mask):
        embedded.append(len(ids))
        return embed(self, ids, mask)

    monkeypatch.setattr(type(model), "get_sentence_embedding", counted)
    assert score(out, f"comet-mbr:{folder}").matrices("comet")[0].ravel() == expected
    assert sum(embedded) == len({SOURCE, *TEXTS})
    with pytest.raises(ValueError, match="needs references"):
        score(out, f"cometkiwi:{folder}")


def test_cometkiwi(table, tmp_path, out):
    model = untrained_comet.build(folder := tmp_path / "kiwi", "cometkiwi")
    pool = score(table, f"cometkiwi:{folder}", out=out)
    assert pool.scores("cometkiwi") == predicted(model, [{"src": SOURCE, "mt": t} for t in TEXTS])
