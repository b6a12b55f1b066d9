"""``simcore merge``"""

import click

import simcore


@click.command()
@click.argument("files", nargs=-1, required=True)
@click.option("--out", metavar="FILE", required=True, help="A new checkpoint, or one to add to.")
def merge(files: tuple[str, ...], out: str) -> None:
    """Join checkpoints. To see the joint result, repeat one of their runs on the new file."""
    click.echo(f"{out} holds runs with {simcore.merge_checkpoints(out, *files)} seeds", err=True)
