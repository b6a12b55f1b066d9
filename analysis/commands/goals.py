"""The options that state a target and prices."""

import functools
from collections.abc import Callable
from typing import Any

import click

from simcore.analysis.planning.plan import Prices


def _rate(text: str) -> float:
    """A rate such as 0.05 or 5%."""
    return float(text[:-1]) / 100 if text.endswith("%") else float(text)


def _judge_price(text: str) -> tuple[str, float]:
    name, sign, price = text.rpartition("=")
    if not sign:
        raise ValueError(f"expected SELECTOR=PRICE, such as score:reward=0.001, got {text!r}")
    return name.strip(), float(price)


target_option = functools.partial(
    click.option, "--target", type=_rate, metavar="RATE", help="A failure rate, as 0.05 or 5%."
)


def price_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the prices as its argument ``prices``, which is None if none is stated."""

    @click.option("--token-price", type=float, help="Of a million generated tokens.")
    @click.option("--sample-price", type=float, help="Of each sample, beside its tokens.")
    @click.option(
        "--judge-price",
        multiple=True,
        type=_judge_price,
        metavar="SELECTOR=PRICE",
        help="Of judging one sample or, for mbr, one pair.",
    )
    @functools.wraps(command)
    def run(*arguments: Any, **options: Any) -> None:
        tokens, sample, judges = (options.pop(f"{k}_price") for k in ("token", "sample", "judge"))
        prices = Prices(million_tokens=tokens or 0, sample=sample or 0, selectors=dict(judges))
        stated = tokens is not None or sample is not None or judges
        command(*arguments, prices=prices if stated else None, **options)

    return run
