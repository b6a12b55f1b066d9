import csv
import io
import json

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

import simcore
from simcore.cli import main
from simcore.commands.models import parse_model
from simcore.commands.output import print_rows
from simcore.commands.sizes import parse_sizes

MODELS = "--generator beta:0.1,0.46 --reranker mallows:0.5"


def run(line):
    return CliRunner().invoke(main, line.split())


def test_simulate_prints_what_the_api_returns():
    line = f"simulate {MODELS} -n 1,10,100 --trials 1e5 --seed 1 --format"
    sweep = simcore.simulate(
        simcore.BetaCoupled(0.1, 0.46), simcore.Mallows(0.5), [1, 10, 100], 1e5, rng=1
    )
    assert json.loads(run(f"{line} json").stdout) == [estimate.to_dict() for estimate in sweep]
    rows = list(csv.DictReader(io.StringIO(run(f"{line} csv").stdout)))
    assert [float(row["rate"]) for row in rows] == sweep.rate.tolist()
    assert f"{sweep[2].rate:.5g}" in run(f"{line} table").stdout


def test_tables_show_bounds_and_tiny_rates():
    line = "simulate --generator independent:0.3 --reranker perfect --reranker Mallows:0.5 -n 5000"
    assert run(line).stdout.count("<3.6889e-06") == 2
    assert "e-936" in run(f"{line} --rel-error 0.01").stdout


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (
            "--generator beta:0.1 --reranker perfect -n 1",
            "is written beta:ALPHA,BETA, got 'beta:0.1'",
        ),
        (
            "--generator gauss --reranker perfect -n 1",
            "unknown generator 'gauss'; choose from beta",
        ),
        ("--generator mixed:norm --reranker perfect -n 1", "within [0, 1]"),
        ("--generator mixed:ttest_ind --reranker perfect -n 1", "got 'ttest_ind'"),
        (
            "--generator independent:1 --reranker mallows:2 -n 1",
            "dispersion must be in [0, 1], got 2",
        ),
        ("--generator independent:1 --reranker mallows:0,5 -n 1", "is written mallows:DISPERSION"),
        (f"{MODELS} -n 0", "at least 1"),
        (f"{MODELS} -n 1,000", "write 1000"),
        (f"{MODELS} -n 1..1e9", "at most 1,000,000"),
        (f"{MODELS} -n 1e10", "1,000,000,000"),
        (f"{MODELS} -n 1 --trials lots", "got 'lots'"),
        (f"{MODELS} -n 1 --rel-error nan", "got nan"),
    ],
)
def test_bad_input_is_named_with_status_2(line, message):
    result = run(f"simulate {line}")
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


pieces = st.sampled_from(
    [*"0123456789.,:=-e _", "..", "beta:", "zipf:", "mixed:", "triang", "unsolved=", "nan", "loc="]
)


@given(st.lists(pieces, max_size=9).map("".join) | st.text())
def test_parsers_give_a_value_or_a_value_error(text):
    for parse, kind in [
        (parse_sizes, list),
        (lambda text: parse_model(text, "generator"), simcore.Generator),
        (lambda text: parse_model(text, "reranker"), simcore.Reranker),
    ]:
        try:
            value = parse(text)
        except ValueError:
            continue
        assert isinstance(value, kind)


def test_text_stays_text(capsys):
    print_rows([{"=name": "=1+1", "x": -1.0}], "csv")
    print_rows([{"name": "\x1b[2J"}], "table")
    assert capsys.readouterr().out == "'=name,x\n'=1+1,-1.0\nname\n'\\x1b[2J'\n"


def test_bench_saves_and_compares(tmp_path):
    line, saved = "bench -n 5 --seconds 0.001 --format json", tmp_path / "run.json"
    first = json.loads(run(f"{line} --save {saved}").stdout)
    second = json.loads(run(f"{line} --compare {saved}").stdout)
    assert {row["baseline"] for row in first} >= {"NumPy", "plain Numba"}
    for before, after in zip(first, second, strict=True):
        assert after["over_saved"] == pytest.approx(after["ns"] / before["ns"])
    saved.write_text("notes")
    assert (
        run(f"{line} --save {saved}").exit_code == run(f"{line} --compare {saved}").exit_code == 2
    )
    assert saved.read_text() == "notes"
