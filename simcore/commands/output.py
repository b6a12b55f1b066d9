"""Results on standard output, as a table, CSV or JSON."""

import csv
import io
import json
import math
from collections.abc import Mapping, Sequence
from typing import Any

import click

Row = Mapping[str, Any]

format_option = click.option(
    "--format",
    "output_format",
    type=click.Choice(["table", "csv", "json"], case_sensitive=False),
    default="table",
    show_default=True,
    help="How to print the results.",
)


def print_rows(rows: Sequence[Row], output_format: str) -> None:
    """Print rows of plain Python values that share their keys."""
    if output_format == "json":
        finite = [{key: _finite(value) for key, value in row.items()} for row in rows]
        click.echo(json.dumps(finite, indent=2))
    elif rows and output_format == "csv":
        writer = csv.writer(text := io.StringIO(), lineterminator="\n")
        writer.writerow(map(_inert, rows[0]))
        writer.writerows(map(_inert, row.values()) for row in rows)
        click.echo(text.getvalue(), nl=False, color=True)  # without color it would edit the cells
    elif rows:
        click.echo(_table(rows))


def _finite(value: Any) -> Any:
    """JSON has no NaN or infinity."""
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _inert(value: Any) -> Any:
    """Keep a spreadsheet from running text as a formula."""
    risky = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{value}" if risky else value


def cell(value: Any) -> str:
    if value is None or value != value:
        return "-"
    text = f"{value + 0:.5g}" if isinstance(value, float) else str(value)
    # Control characters in data would drive the terminal.
    return text if text.isprintable() else repr(text)


def _table(rows: Sequence[Row]) -> str:
    columns = []
    for key in rows[0]:
        cells = [cell(key), *(cell(row[key]) for row in rows)]
        align = str.ljust if isinstance(rows[0][key], str) else str.rjust
        width = max(map(len, cells))
        columns.append([align(text, width) for text in cells])
    return "\n".join("  ".join(line).rstrip() for line in zip(*columns, strict=True))
