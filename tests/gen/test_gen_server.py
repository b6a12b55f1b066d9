import itertools
import socket

import pytest
from scipy.stats import chisquare

from simcore.gen import Model, generate
from simcore.gen.backends.client import _key

KEY = "sk-test-0123456789"


def test_no_sampling_parameter_is_left_to_the_server(server, colours, out):
    generate(colours, out, model=server.model(), n=2, greedy=False)
    neutral = {"temperature": 1, "top_p": 1, "top_k": -1, "min_p": 0, "repetition_penalty": 1}
    assert all(body.items() >= neutral.items() for body in server.bodies)
    assert len({body["seed"] + i for body in server.bodies for i in range(2)}) == 12


def test_a_strict_server_with_one_choice_gives_the_same_samples(server, colours, out):
    usual = generate(colours, out.with_name("usual.parquet"), model=server.model(), n=5)

    def strict(body):
        if "max_tokens" in body:
            return 400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
        extra = [
            name for name in ("top_k", "min_p", "repetition_penalty", "logprobs") if name in body
        ]
        return (400, f"Unrecognized request argument supplied: {extra[0]}") if extra else None

    server.fault, server.most_choices = strict, 1
    pool = generate(colours, out, model=server.model(), n=5)
    assert pool.table["text"].equals(usual.table["text"])
    assert "logprob" not in pool.table
    assert server.bodies[-1]["max_completion_tokens"] == 32


def test_passing_faults_are_retried(server, colours, out):
    faults = iter([(429, "slow down", ("Retry-After", "1")), (503, "starting")])
    server.fault = lambda body: next(faults, None)
    pool = generate(colours, out, model=server.model(retries=2), n=1, limit=1, greedy=False)
    assert pool.has_word("status", "ok").all()
    assert server.bodies == [server.bodies[0]] * 3


def test_concurrency_is_bounded(server, colours, out):
    server.pause = 0.1
    generate(colours, out, model=server.model(concurrency=3), n=1)
    assert 1 < server.busiest <= 3


def test_a_server_that_goes_down_stops_the_run_and_loses_nothing(server, colours, out):
    calls = itertools.count()
    server.fault = lambda body: (500, "down") if next(calls) >= 4 else None
    with pytest.raises(ConnectionError, match="in a row failed"):
        generate(colours, out, model=server.model(concurrency=1), n=640, greedy=False)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        gone = Model("toy", server=f"http://127.0.0.1:{unused.getsockname()[1]}", retries=0)
        pool = generate(colours, out, model=gone, n=640, limit=1, greedy=False)
    assert pool.has_word("status", "ok").sum() == 4 * 64


def test_the_key_reaches_the_server_and_nothing_else(server, colours, out, monkeypatch, caplog):
    monkeypatch.setenv("SIMCORE_API_KEY", KEY)
    caplog.set_level("DEBUG")
    server.fault = lambda body: (
        (400, f"bad request from {KEY}") if "Colour 0" in str(body) else None
    )
    pool = generate(colours, out, model=server.model(), n=1)
    assert set(server.keys) == {f"Bearer {KEY}"}
    assert "bad request from [key]" in pool.table["status"][0].as_py()
    server.fault = lambda body: (401, f"Incorrect key {KEY[:10]}...")
    with pytest.raises(ValueError, match="refused access") as error:
        generate(colours, out, model=server.model(), n=1)
    assert KEY[:10] not in f"{error.value}{caplog.text}{pool.provenance}{pool.to_frame().to_csv()}"


def test_openai_key_goes_to_no_other_server(server, colours, out, monkeypatch):
    monkeypatch.delenv("SIMCORE_API_KEY", raising=False)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    generate(colours, out, model=server.model(), n=1)
    assert set(server.keys) == {None}
    assert _key(None, ("https", "api.openai.com")) == KEY


def test_redirects_and_keys_in_the_address_are_refused(server, colours, out):
    server.fault = lambda body: (307, "", ("Location", f"{server.address}/elsewhere"))
    with pytest.raises(ValueError, match="check the server's address"):
        generate(colours, out, model=server.model(concurrency=1), n=1, limit=1, greedy=False)
    assert len(server.bodies) == 1
    with pytest.raises(ValueError, match="not in its address"):
        generate(colours, out, model=Model("toy", server=f"{server.address}?key={KEY}"))


def test_plain_prompts_carry_their_stops(server, colours, out):
    pool = generate(colours, out, model=server.model(chat=False), n=1, limit=1)
    assert server.bodies[0]["prompt"].endswith("Question: Colour 0?\nAnswer:")
    assert server.bodies[0]["stop"] == ["\n"]
    assert pool.scores("logprob").max() < 0


def test_tails_follow_the_model_outside_the_head(server, write, out):
    task = write([{"question": f"{i}?", "answer": "red"} for i in range(150)])
    server.replies = {"a": 0.6, "b": 0.1, "c": 0.1, "d": 0.1, "e": 0.05, "f": 0.05}
    rows = generate(task, out, model=server.model(), n=0, beams=3, greedy=False).to_frame()
    assert set(rows["head_size"]) == {1}
    counts = rows[rows["source"] == "tail"]["text"].value_counts().sort_index()
    assert "".join(counts.index) == "bcdef"
    assert chisquare(counts, [75, 75, 75, 37.5, 37.5]).pvalue > 1e-6


def test_copies_of_the_greedy_answer_are_not_taken_for_beams(server, colours, out):
    server.searches = False
    with pytest.raises(ValueError, match="does no beam search"):
        generate(colours, out, model=server.model(), n=0, beams=3)
