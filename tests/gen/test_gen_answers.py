from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from simcore.gen.grading.extraction import extract, program
from simcore.gen.grading.grade import grade
from simcore.gen.grading.words import normalise
from simcore.gen.tasks.task import Query


@pytest.mark.parametrize(
    ("kind", "text", "answer"),
    [
        ("number", "3 + 4 = 7. The answer is 7.", "7"),
        ("number", "The answer is **$1,250.50**, after 3 days", "1250.5"),
        ("number", "So 10-3 is left, which is 7", "7"),
        ("number", "It falls to \N{MINUS SIGN}4.", "-4"),
        ("number", "The answer is -4", "-4"),
        ("number", "Answer: 2.0\nCheck: 5", "2"),
        ("number", "That makes \\boxed{\\frac{1}{2}} of 8", "0.5"),
        ("number", "#### 1,000", "1000"),
        ("number", "<think>The answer is 3</think>It is 4", "4"),
        ("number", "1/0", None),
        ("number", "I cannot say.", None),
        ("yes-no", "No bird is a fish. So the answer is Yes.", "yes"),
        ("yes-no", "No, it is too far.", "no"),
        ("yes-no", "It is too far.\nNo.", "no"),
        ("yes-no", "No one knows", None),
        ("choice", "B", "B"),
        ("choice", "**B.** a cat", "B"),
        ("choice", "The correct answer is: (c)", "C"),
        ("choice", "A cat", "B"),
        ("choice", "A long story", None),
        ("choice", "E", None),
        ("text", "Answer: The Hague.\nIt is a city", "hague"),
        ("text", " \n", None),
        ("math", "so \\boxed{x^{2}}.", "x^{2}"),
    ],
)
def test_extraction(kind, text, answer):
    assert extract(kind, text, choices=["a dog", "a cat", "a cow"]) == answer


def test_a_number_in_unfinished_reasoning_is_no_answer():
    assert extract("number", "First, 3 + 4 = 7, and then", cut_off=True) is None
    assert extract("number", "The answer is 7. To check", cut_off=True) == "7"


@given(st.integers(-(10**12), 10**12), st.integers(1, 1000))
def test_equal_values_vote_together(whole, factor):
    forms = [f"{whole}", f"{whole:,}.00", f"{whole * factor}/{factor}", f"\\boxed{{{whole}}}"]
    assert {extract("number", f"The answer is {form}.") for form in forms} == {str(whole)}
    assert Fraction(extract("number", f"{whole}.5")) == Fraction(f"{whole}.5")


@given(st.sampled_from(["text", "number", "yes-no", "choice", "math"]), st.text())
def test_any_reply_has_an_answer_or_none(kind, text):
    assert extract(kind, text, choices=["x"]) != ""


def test_different_answers_stay_apart():
    texts = ["3.5", "35", "-35", "C", "C++", "C#", "007", "7", "A", "?", "काम", "कम"]
    assert len(set(map(normalise, texts))) == len(texts)


def test_every_alias_counts_for_match_and_f1():
    query = Query("1", "", "", ("New York City", "NYC"))
    replies = [(query, text, False) for text in ("nyc.", "New York", "")]
    found = [(v["correct"], v["f1"]) for v in grade("text", replies, None)]
    assert found == [(True, 1), (False, 0.8), (False, 0)]


def test_mathematical_answers_are_compared_by_value():
    replies = [
        (Query("1", "", "", ("\\sqrt{4}x",)), f"\\boxed{{{a}}}", False) for a in ("2x", "3x")
    ]
    assert [verdict["correct"] for verdict in grade("math", replies, None)] == [True, False]


def test_code_is_taken_from_its_fences():
    assert (
        program("Here:\n```python\ndef f():\n  pass\n```\nUse:\n```\nf()\n```")
        == "def f():\n  pass"
    )
    assert program("```py\ndef f(): pass") == program(" def f(): pass\n") == "def f(): pass"
