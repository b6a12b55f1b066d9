"""Free-form answers compared word by word, after Rajpurkar et al. (2016)."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

# Unlike SQuAD's script, this keeps 3.5 apart from 35, -5 from 5, and C++ from C.
_MEANINGFUL = re.compile(r"((?<=\d)[./](?=\d)|(?<!\w)-(?=\d)|(?<=\w)[+#]+(?!\w))|[^\w\s]|_")


def normalise(text: str) -> str:
    """A text without its letter case, punctuation and articles, unless nothing else is left.

    >>> normalise("The U.S.A."), normalise("-3.5 m"), normalise("A")
    ('usa', '-3.5 m', 'a')
    """
    text = unicodedata.normalize("NFKC", text).casefold()
    words = _MEANINGFUL.sub(_kept, text).split() or text.split()
    return " ".join([word for word in words if word not in ("a", "an", "the")] or words)


def _kept(match: re.Match[str]) -> str:
    """Many scripts write vowels as marks, which are no word characters to `re`."""
    return match[0] if match[1] or unicodedata.category(match[0])[0] == "M" else ""


def token_f1(answer: str, golds: Iterable[str]) -> float:
    """The best F1 of a normalised answer's words against any gold answer's.

    >>> token_f1("new york city", ["york", "new york"])
    0.8
    """
    given = Counter(answer.split())
    wanted = [Counter(gold.split()) for gold in golds]
    return max(2 * (given & words).total() / (given.total() + words.total()) for words in wanted)
