"""Options that several commands share."""

from typing import Any

import click

from simcore.commands.sizes import parse_whole

seed_option = click.option(
    "--seed", type=click.IntRange(0, 2**63 - 1), metavar="N", help="Makes the run repeatable."
)
threads_option = click.option(
    "--threads", type=click.IntRange(1, 1024), metavar="N", help="All cores by default."
)


def whole_option(name: str, help: str) -> Any:
    """An option for a count, which may be written as 1e8."""
    return click.option(name, type=parse_whole, metavar="N", help=help)


checkpoint_option = click.option(
    "--checkpoint",
    type=click.Path(dir_okay=False),
    help="Save the counts here every second, and resume from them.",
)
scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="Run on the Dask cluster with this scheduler."
)
