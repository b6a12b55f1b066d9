"""The outputs of evaluation tools, in small made-up files."""

import io
import json

import pytest

from simcore.analysis import read_pool
from simcore.analysis.formats.inspect_log import zipfile


def test_evalplus_needs_both_suites_unless_told_otherwise(write):
    statuses = [("pass", "pass"), ("pass", "fail"), ("timeout", "pass")]
    new = [{"solution": "", "base_status": b, "plus_status": p} for b, p in statuses]
    old = {"base": [[b, []] for b, _ in statuses], "plus": [[p, []] for _, p in statuses]}
    for layout in (new, old):
        path = write(json.dumps({"eval": {"T/0": layout}}))
        assert read_pool(path).correct.tolist() == [True, False, False]
        assert read_pool(path, accept="base").correct.tolist() == [True, True, False]


def document(**fields):
    record = {"doc_id": 0, "target": "4", "resps": [["It is 4"]], "filtered_resps": ["4"]}
    return record | {"filter": "strict", "metrics": ["em"], "em": 1.0} | fields


def test_lm_eval_filters_never_mix(write):
    path = write([document(em=0.0), document(filter="loose")])
    with pytest.raises(ValueError, match="'loose', 'strict'; choose"):
        read_pool(path)
    assert read_pool(path, filter="loose").correct.tolist() == [True]


def test_lm_eval_repeats_are_samples_to_be_graded(write):
    path = write([document(resps=[["a", "b", "c"]], filtered_resps=[["4", "5", "4"]])])
    assert read_pool(path, gold="gold").correct.tolist() == [True, False, True]


def test_lm_eval_runs_merge_but_tasks_do_not(write):
    first, second = write([document()], "a"), write([document(em=0)], "b")
    assert read_pool([first, second]).correct.tolist() == [True, False]
    with pytest.raises(ValueError, match="different gold answers"):
        read_pool([first, write([document(target="9")], "c")])


def epoch(number, **fields):
    output = {"choices": [{"message": {"content": [{"type": "text", "text": "attachment://k"}]}}]}
    sample = {"id": 1, "epoch": number, "input": "?", "target": "x", "output": output}
    return sample | {"attachments": {"k": "long"}, "scores": None} | fields


@pytest.mark.parametrize("packing", [None, zipfile.ZIP_DEFLATED, zipfile.ZIP_ZSTANDARD])
def test_inspect_epochs_are_samples(packing, write):
    samples = [epoch(n, scores={"match": {"value": value}}) for n, value in [(2, "I"), (1, "C")]]
    samples.append(epoch(3, error={"message": "rate limit"}))
    content = json.dumps({"eval": {"task": "t"}, "plan": {}, "samples": samples}, indent=2)
    if packing:
        with zipfile.ZipFile(stream := io.BytesIO(), "w", packing) as archive:
            for sample in samples:
                archive.writestr(f"samples/1_epoch_{sample['epoch']}.json", json.dumps(sample))
        content = stream.getvalue()
    frame = read_pool(write(content)).samples.to_frame()
    assert (frame.correct.tolist(), frame.text.tolist()) == ([True, False], ["long"] * 2)


def test_a_damaged_tool_record_is_refused_and_a_summary_is_skipped(write):
    good = {"task_id": "T/0", "completion": "pass", "result": "passed", "passed": True}
    assert read_pool(write([good, good, {"pass@1": 1.0}])).sizes.tolist() == [2]
    with pytest.raises(ValueError, match="line 2 is no human-eval record: it lacks 'passed'"):
        read_pool(write([good, {"task_id": "T/0", "completion": ""}]))


def test_an_openai_batch_is_graded_from_a_file_and_failed_requests_are_left_out(write, run):
    choices = [{"index": i, "message": {"content": text}} for i, text in enumerate("AB")]
    done = {"custom_id": "q1", "response": {"status_code": 200, "body": {"choices": choices}}}
    path = write([done, {"custom_id": "q2", "response": None, "error": {"code": "expired"}}])
    gold = write("id,answer\nq1,a\nq2,b\n", "gold.csv")
    result = run("curve", path, "--gold-file", gold, "--select", "oracle", "--format", "json")
    assert [row["failure"] for row in json.loads(result.stdout)] == [0.5, 0]


def test_from_overrules_the_content(write):
    path = write([{"id": 1, "completions": ["a", "b"], "score": 1}] * 2)
    assert read_pool(path, format="table").correct.tolist() == [True, True]
    with pytest.raises(ValueError, match="no livecodebench record"):
        read_pool(path, format="livecodebench")
