"""Results at a prompt and in a notebook."""

import numpy as np

from simcore import analysis

SCORE = "score:<b>"


def test_results_show_their_findings_and_data_stays_text():
    rng = np.random.default_rng(0)
    correct = rng.random((60, 6)) < rng.random((60, 1))
    pool = analysis.read_pool({"correct": correct, "<b>": correct + rng.normal(size=(60, 6))})
    plan = analysis.plan(pool, SCORE, target=0.4)
    assert "score:&lt;b&gt;" in plan._repr_html_()
    others = analysis.compare(pool, SCORE, "oracle"), analysis.diagnose(pool, SCORE)
    for result in plan, analysis.fit(pool, SCORE), analysis.stress(SCORE, pool), *others:
        assert repr(result).startswith(result.findings[0])
        assert "<b>" not in result._repr_html_()
