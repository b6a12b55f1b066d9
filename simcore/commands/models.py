"""Generators and rerankers as they are named on the command line.

A model's name is that of its file in ``generators/`` or ``rerankers/``, so a new file is all that a
new model needs.
"""

import dataclasses
import importlib
import inspect
import pkgutil
from typing import Any


def parse_model(text: str, kind: str) -> Any:
    """A ``generator`` or a ``reranker`` from its name, a colon, and numbers between commas.

    Examples
    --------
    >>> print(parse_model("beta:0.1,0.46,unsolved=0.05", "generator"))
    BetaCoupled(0.1, 0.46, unsolved=0.05)
    >>> print(parse_model("mixed:triang,0.2", "generator"))
    Mixed(triang(0.2))
    """
    name, _, rest = text.lower().partition(":")
    name, words = name.strip(), [word.strip() for word in rest.split(",")] if rest.strip() else []
    model = _model_class(name, kind)
    if model is None:
        usages = ", ".join(
            _usage(known, kind) for known in _names(kind) if _model_class(known, kind)
        )
        raise ValueError(f"unknown {kind} {name!r}; choose from {usages}")
    try:
        if hasattr(model, "from_family"):
            family, (values, named) = "".join(words[:1]), _numbers(words[1:])
            return model.from_family(family, *values, **named)
        values, named = _numbers(words)
        return model(*values, **named)
    except TypeError:
        raise ValueError(
            f"the {kind} {name} is written {_usage(name, kind)}, got {text!r}"
        ) from None


def _names(kind: str) -> list[str]:
    package = importlib.import_module(f"simcore.{kind}s")
    names = (module.name for module in pkgutil.iter_modules(package.__path__))
    return [name for name in names if name != "base" and not name.startswith("_")]


def _model_class(name: str, kind: str) -> Any:
    """The class in the named file, unless it takes a function."""
    if name not in _names(kind):
        return None
    module = importlib.import_module(f"simcore.{kind}s.{name}")
    classes = (value for _, value in inspect.getmembers(module, inspect.isclass))
    model: Any = next(value for value in classes if value.__module__ == module.__name__)
    numeric = all(field.type in (float, int) for field in dataclasses.fields(model))
    return model if numeric or hasattr(model, "from_family") else None


def _usage(name: str, kind: str) -> str:
    model = _model_class(name, kind)
    if hasattr(model, "from_family"):
        return f"{name}:SCIPY_NAME,SHAPES"
    fields = [f.name.upper() for f in dataclasses.fields(model) if f.init and not f.kw_only]
    return f"{name}:{','.join(fields)}".rstrip(":")


def _numbers(words: list[str]) -> tuple[list[float], dict[str, float]]:
    values, named = [], {}
    for word in words:
        key, equals, value = (part.strip() for part in word.rpartition("="))
        try:
            number = float(value)
        except ValueError:
            raise TypeError(word) from None
        if key in named:
            raise TypeError(word)
        if equals:
            named[key] = number
        else:
            values.append(number)
    return values, named
