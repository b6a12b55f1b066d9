"""A task's replies, graded."""

import functools
from collections.abc import Iterator, Sequence
from typing import Any

from simcore.gen.grading.extraction import extract, gold_forms, program
from simcore.gen.grading.sandbox import Job, Sandbox
from simcore.gen.grading.words import token_f1
from simcore.gen.tasks.task import Query
from simcore.pool.answers import same

Reply = tuple[Query, str, bool]  # a query, a text, and whether the text was cut off

UNLABELLED = ("translation", "none")
_golds = functools.lru_cache(maxsize=1024)(gold_forms)


def check_ready(kind: str, sandbox: Sandbox) -> None:
    """Raise now, before anything is generated, if these answers cannot be graded here."""
    if kind == "code":
        sandbox.check()
    elif kind == "math":
        same("1", "2", "math")


def grade(kind: str, replies: Sequence[Reply], sandbox: Sandbox) -> Iterator[dict[str, Any]]:
    """The columns ``answer``, ``correct`` and, for free-form text, ``f1`` of each reply."""
    if kind == "code":
        jobs = [Job(program(text), **query.checks) for query, text, _ in replies]
        return ({"answer": o.answer, "correct": o.passed} for o in sandbox.run(jobs))
    return (_against_gold(kind, *reply) for reply in replies)


def _against_gold(kind: str, query: Query, text: str, cut_off: bool) -> dict[str, Any]:
    answer = extract(kind, text, cut_off=cut_off, choices=query.choices)
    golds = _golds(kind, query.gold, query.choices)
    if kind == "text":
        return {"answer": answer, "correct": answer in golds, "f1": token_f1(answer or "", golds)}
    if kind == "math" and answer:
        return {"answer": answer, "correct": any(same(answer, gold, "math") for gold in golds)}
    return {"answer": answer, "correct": answer in golds}
