"""A task: queries, and the way to put them to a model."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Query:
    """One problem.

    Attributes
    ----------
    question
        The bare question or source sentence, which scorers read.
    body
        What the model is shown, with any passage or choices.
    gold
        The acceptable answers, or the reference translation.
    solution
        The reply that is shown when this query serves as a few-shot example.
    group
        Queries that give each other away share this, and stay on one side of a split.
    checks
        For a program, the fields of a `simcore.gen.grading.sandbox.Job` that test it.
    """

    id: str
    question: str
    body: str
    gold: tuple[str, ...] = ()
    solution: str = ""
    split: str | None = None
    group: str | None = None
    choices: tuple[str, ...] = ()
    checks: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Style:
    """How replies are asked for and read.

    ``cue`` and ``stop`` serve models with no chat template: one starts a reply, the others end it.
    """

    answers: str
    instruction: str
    max_tokens: int
    cue: str = "Answer:"
    stop: tuple[str, ...] = ("\nQuestion:",)


@dataclass(frozen=True)
class Prompt:
    """One query as turns of a chat, and as plain text with the strings that end a reply to it."""

    messages: tuple[dict[str, str], ...]
    text: str
    stop: tuple[str, ...] = ()


@dataclass(frozen=True)
class Task:
    """Queries with their style and few-shot examples. Make one with `read_task`."""

    name: str
    style: Style
    queries: tuple[Query, ...] = field(repr=False)
    shots: tuple[Query, ...] = field(default=(), repr=False)
    file: str = ""

    def request(self, query: Query) -> str:
        """A query with the instruction, and without examples."""
        return f"{self.style.instruction}\n\n{query.body}" if self.style.instruction else query.body

    def prompt(self, query: Query) -> Prompt:
        """The instruction comes once, first, so that every prompt opens with the same tokens."""
        first, *later = *self.shots, query
        asked = [self.request(first), *(each.body for each in later)]
        cue = f"\n{self.style.cue}" if self.style.cue else ""
        messages, text = [], ""
        for question, shot in zip(asked, self.shots, strict=False):
            messages.append({"role": "user", "content": question})
            messages.append({"role": "assistant", "content": shot.solution})
            text += f"{question}{cue} {shot.solution}\n\n"
        messages.append({"role": "user", "content": asked[-1]})
        return Prompt(tuple(messages), text + asked[-1] + cue, self.style.stop)
