"""PRR and the AUCs, a whole study, its command and its section of the report."""

import io
import json

import looped
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.stats import binomtest, mannwhitneyu

from simcore import analysis
from simcore.analysis import pr_auc, prr, roc_auc, study_uncertainty, write_pool
from simcore.analysis.uncertainties.abstention import highest_safe
from simcore.cli import main


def test_prr_by_hand():
    quality = [1, 1, 0, 1, 0, 1]
    assert prr(range(6), quality) == pytest.approx(0.0357, abs=5e-5)
    assert prr(range(6), quality, max_rejection=1) == pytest.approx(0.4659, abs=5e-5)


@given(st.permutations([1, 1, 0, 0]))
def test_constant_uncertainty_has_a_prr_of_zero(quality):
    assert prr([3] * 4, quality) == 0


@given(
    st.lists(st.tuples(st.integers(0, 5), st.integers(0, 4)), min_size=4, max_size=40),
    st.sampled_from([0.5, 1]),
)
def test_the_metrics_are_their_definitions(rows, share):
    scores, quality = np.array(rows, float).T
    assume(np.ptp(quality))
    assert prr(scores, quality, share) == pytest.approx(looped.prr(scores, quality, share))
    wrong = quality < quality.mean()
    pairs = wrong.sum() * (~wrong).sum()
    area = mannwhitneyu(scores[wrong], scores[~wrong], method="exact").statistic / pairs
    assert roc_auc(scores, quality) == pytest.approx(area)
    precision = np.mean([wrong[scores >= score].mean() for score in scores[wrong]])
    assert pr_auc(scores, quality) == pytest.approx(precision)


def test_series_are_matched_by_their_index():
    quality = pd.Series([1, 1, 0, 0], index=list("abcd"))
    assert prr(pd.Series([4, 3, 2, 1], index=list("dcba")), quality) == 1


@pytest.mark.parametrize(
    ("scores", "quality", "message"),
    [
        ([1, 2, 3, 4], [1, 1, 1, 1], "same quality"),
        ([1, 2, 3, 4], [1, 0], "one quality an uncertainty"),
        ([1, np.nan, 3, 4], [1, 0, 0, 1], "answer 1 has no uncertainty"),
    ],
)
def test_an_undefined_prr_is_refused(scores, quality, message):
    with pytest.raises(ValueError, match=message):
        prr(scores, quality)


def drawn(queries, seed, width=4):
    """Answer 0 is right. Beams are the likeliest answers, and samples are drawn from all."""
    rng = np.random.default_rng(seed)
    chances = rng.dirichlet([1] + [0.15] * 7, queries)
    beams = np.argsort(-chances)[:, :width]
    samples = (rng.random((queries, 8, 1)) > chances.cumsum(axis=1)[:, None, :-1]).sum(axis=2)
    answers = np.c_[beams[:, :1], beams, samples]
    columns = {
        "source": np.tile(["greedy"] + ["beam"] * width + ["sample"] * 8, (queries, 1)),
        "text": answers.astype(str),
        "correct": answers == 0,
        "f1": (answers == 0) * 0.5 + rng.random(answers.shape) / 2,
        "logprob": np.log(np.take_along_axis(chances, answers, 1)),
        "n_tokens": rng.integers(1, 5, answers.shape),
    }
    return analysis.read_pool(columns)


def test_intervals_of_prr_and_of_its_differences_cover():
    def found(queries, seed):
        study = study_uncertainty(drawn(queries, seed), "dissimilarity")
        return study.ranking.set_index("candidates").loc["beam"], study.differences.iloc[0]

    truths, runs = found(40_000, 0), [found(300, seed) for seed in range(1, 61)]
    for truth, rows in zip(truths, zip(*runs, strict=True), strict=True):
        covered = sum(row.prr_low <= truth.prr <= row.prr_high for row in rows)
        assert binomtest(covered, len(rows), 0.95, alternative="less").pvalue > 1e-3
    assert truths[1].prr_low > 0  # these beams hold nearly all the mass


def test_a_threshold_seldom_misses_its_target():
    rng, missed = np.random.default_rng(0), 0
    for _ in range(400):
        scores = rng.random(500)  # each is its answer's chance of being wrong
        missed += (highest_safe(scores, rng.random(500) < scores, 0.2) or 0) / 2 > 0.2
    assert binomtest(missed, 400, 0.05, alternative="greater").pvalue > 1e-3


def test_the_threshold_is_chosen_on_dev_and_checked_on_test():
    frame = drawn(4000, 0).to_frame()
    test = frame["query_id"].astype(int) >= 2000
    frame["split"] = np.where(test, "test", "dev")
    honest = study_uncertainty(frame, target=0.25).abstention
    shifted = study_uncertainty(frame.assign(correct=frame.correct & ~test), target=0.25).abstention
    assert honest.verdict != "missed"
    assert (shifted.threshold, shifted.verdict, shifted.error) == (honest.threshold, "missed", 1)


def test_the_breakdowns_are_those_of_the_rows():
    pool = drawn(200, 0)
    study, frame = study_uncertainty(pool, widths=[drawn(200, 0, 2)]), pool.to_frame()
    beams = np.exp(frame[frame.source == "beam"].logprob.to_numpy()).reshape(200, 4)
    np.testing.assert_allclose(study.by_rank.mass, beams.mean(axis=0))
    assert study.facts.above_paper.sum() == (beams.sum(axis=1) > 0.75).sum()
    assert study.facts.above_sharp.sum() == (beams.sum(axis=1) > 0.8).sum()
    texts = frame[frame.source == "sample"].text.to_numpy().reshape(200, 8)[:, :4]
    assert study.facts.duplicates.tolist() == [1 - len(set(row)) / 4 for row in texts]
    assert study.by_length.queries.sum() == 200
    assert set(study.ranking_by_width.width) == {2, 4}
    assert (study.spread.runs == 2).all()
    assert (study.spread.prr_sd > 0).all()


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_pool(drawn(300, 0), "p.parquet")
    drawn(300, 0).to_frame().drop(columns="correct").to_csv("bare.csv", index=False)
    return lambda line: CliRunner().invoke(main, line.split(), catch_exceptions=False)


def test_the_command_ranks_scores_and_draws(run, tmp_path):
    text = run("uncertainty p.parquet --target 30% --plot u.svg").output
    assert "abstain when" in text
    assert "Rejecting by dissimilarity" in (tmp_path / "u.svg").read_text()
    scores = pd.read_csv(io.StringIO(run("uncertainty bare.csv --format csv").stdout))
    np.testing.assert_allclose(scores["dissimilarity:beam"], analysis.uncertainty("p.parquet"))
    ranked = json.loads(
        run("uncertainty bare.csv --quality f1 --show ranking --format json").stdout
    )
    assert ranked[0]["prr"] > ranked[-1]["prr"]
    refused = run("uncertainty bare.csv --show ranking")
    assert (refused.exit_code, "needs labels" in refused.stderr) == (2, True)


def test_the_report_has_a_section_only_where_there_is_an_answer_to_judge(run, tmp_path):
    run("report p.parquet --select oracle")
    assert "eigvec_dissimilarity" in (tmp_path / "report.html").read_text()
    run("report p.parquet --select oracle --where source=='sample'")
    assert "distrust" not in (tmp_path / "report.html").read_text()
