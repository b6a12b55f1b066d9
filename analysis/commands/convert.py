"""``simcore convert``."""

from pathlib import Path

import click

from simcore.analysis.commands import inputs as options
from simcore.commands.output import format_option, print_rows
from simcore.pool.store import write_pool


@click.command()
@click.option("--out", required=True, metavar="FILE", help="The pool file, ending in .parquet.")
@click.option("--force", is_flag=True, help="Replace that file if it exists and is no input.")
@click.option("--by", metavar="COLUMN", help="A group column within which query ids repeat.")
@format_option
@options.pool_inputs
def convert(
    inputs: options.Inputs, out: str, force: bool, by: str | None, output_format: str
) -> None:
    """Store samples, with their labels and every other column, as one pool file."""
    inputs.protect(out)
    if Path(out).suffix.lower() != ".parquet":
        raise ValueError(f"a pool file is Parquet, so its name must end in .parquet, got {out!r}")
    if Path(out).expanduser().exists() and not force:
        raise ValueError(f"{out} exists; choose another file, or replace it with --force")
    pool = inputs.read(by=by)
    write_pool(pool, out)
    columns = " ".join(["query_id", *pool.table.names])
    summary = {"file": out, "queries": pool.n_queries, "samples": int(pool.sizes.sum())}
    print_rows([summary | {"columns": columns}], output_format)
