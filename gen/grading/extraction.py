"""The answer in a reply, spelled so that equal answers are equal strings."""

import re
import string
from collections.abc import Sequence
from fractions import Fraction

from simcore.gen.grading.words import normalise
from simcore.pool.answers import extract as boxed

_MARK = re.compile(r"answer(?:\W{0,3}\bis\b\W?|\**\s?:)|^####", re.IGNORECASE | re.MULTILINE)
_DIGITS = r"(?:\d{1,3}(?:,\d{3}){1,30}(?!\d)|\d{1,100})(?:\.\d{1,100})?|\.\d{1,100}"
_NUMBER = re.compile(rf"((?<![\w)])-)?\$?({_DIGITS})(?:/({_DIGITS})|[eE]([-+]?\d\d?)\b)?")
_YES_NO = {"yes": "yes", "true": "yes", "no": "no", "false": "no"}
_VERDICT = re.compile(r"^[^\w\n]*(yes|no|true|false) *(?:[^\w\s]|$)", re.IGNORECASE | re.MULTILINE)
# A letter counts where it stands alone: "A dog" and "I think" name no option.
_LETTER = re.compile(r"\W*(?:(?i:option|choice)\W+)?([A-Za-z])(?:[.):,*\]}]|\s+-|\s+is\b|\s*$)")
_FENCED = re.compile(r"```[^\n`]*\n(.*?)(?:```|\Z)", re.DOTALL)


def reply(text: str) -> str:
    """A text without a reasoning model's thoughts."""
    return text.rpartition("</think>")[2].partition("<think>")[0]


def extract(
    kind: str, text: str, *, cut_off: bool = False, choices: Sequence[str] = ()
) -> str | None:
    """A reply's answer, or None. Reasoning that is cut off before it states one has none.

    >>> extract("number", "So 2 * 500 = 1000. The answer is $1,000.00, for 2 boxes.")
    '1000'
    >>> extract("choice", "The answer is (b)."), extract("text", "The Beatles!\\nThey were")
    ('B', 'beatles')
    """
    text = reply(text)
    marks = list(_MARK.finditer(text))
    stated = boxed(text) or (text[marks[-1].end() :] if marks else None)
    if kind == "text":
        return normalise(_first_line(stated or text)) or None
    if kind == "choice":
        return as_choice(_first_line(stated or text), choices)
    if kind == "math":
        return (boxed(text) or _first_line(stated or "").rstrip(".")).strip("$ ") or None
    if kind == "yes-no":
        opening = _VERDICT.search(stated or text)
        words = re.findall(r"\w+", stated or "")[:1] or (opening.groups() if opening else [""])
        return as_yes_no(words[0])
    if stated and (first := _NUMBER.search(_plain(stated))):
        return _spelled(first)
    numbers = [] if cut_off else list(_NUMBER.finditer(_plain(text)))
    return _spelled(numbers[-1]) if numbers else None


def gold_forms(kind: str, gold: Sequence[str], choices: Sequence[str] = ()) -> set[str]:
    """Gold answers as `extract` would spell them, without those that cannot be read."""
    read = {
        "text": normalise,
        "number": as_number,
        "yes-no": as_yes_no,
        "choice": lambda text: as_choice(text, choices),
    }.get(kind, str)
    return {form for form in map(read, gold) if form}


def program(text: str) -> str:
    """The code in a reply: its fenced blocks that define something, or else all of it."""
    blocks = _FENCED.findall(text := reply(text))
    defining = [block for block in blocks if re.search(r"^(def|class|import|from) ", block, re.M)]
    return "\n".join(defining or blocks[:1] or [text]).strip()


def as_number(text: str) -> str | None:
    """One spelling for each value.

    >>> [as_number(text) for text in ("1/2", "0.50", "-$3.0", "3 cats")]
    ['0.5', '0.5', '-3', None]
    """
    match = _NUMBER.fullmatch(_plain(text).strip().removesuffix("%"))
    return match and _spelled(match)


def as_yes_no(text: str) -> str | None:
    return _YES_NO.get(text.strip().casefold())


def as_choice(text: str, choices: Sequence[str]) -> str | None:
    """The letter of the option that a text names, by its letter or by its words."""
    letters = string.ascii_uppercase[: len(choices) or None]
    if (match := _LETTER.match(text)) and match[1].upper() in letters:
        return match[1].upper()
    named = [a for a, b in zip(letters, choices, strict=False) if normalise(b) == normalise(text)]
    return named[0] if named else None


def _first_line(text: str) -> str:
    return text.strip().partition("\n")[0]


def _plain(text: str) -> str:
    text = re.sub(r"\\[dt]?frac\{(\d+)\}\{(\d+)\}", r"\1/\2", text)
    return text.replace("\N{MINUS SIGN}", "-").replace("{,}", ",").replace("\\$", "$")


def _spelled(match: re.Match[str]) -> str | None:
    sign, top, bottom, power = (part and part.replace(",", "") for part in match.groups())
    if not Fraction(bottom or 1):
        return None
    value = Fraction(f"{sign or ''}{top}e{power or 0}") / Fraction(bottom or 1)
    return str(value) if value.denominator == 1 else repr(float(value))
