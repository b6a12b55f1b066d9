"""``simcore bench``"""

from pathlib import Path

import click

from simcore.commands.output import format_option, print_rows
from simcore.commands.sizes import parse_sizes
from simcore.progress import Progress


@click.command()
@click.option("-n", "sizes", default="10,50,200,1000,1e5", show_default=True, help="Candidates.")
@click.option("--threads", type=click.IntRange(1, 1024), default=1, help="Ours; baselines use one.")
@click.option("--seconds", type=click.FloatRange(0, 60), default=0.05, help="For each batch.")
@click.option("--save", type=click.Path(dir_okay=False, path_type=Path), help="Save as JSON.")
@click.option(
    "--compare",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Add over_saved: this run's time over that of a saved run.",
)
@format_option
def bench(
    sizes: str,
    threads: int,
    seconds: float,
    save: Path | None,
    compare: Path | None,
    output_format: str,
) -> None:
    """Time the samplers through the public API, beside the baselines.

    \b
    ns           nanoseconds a draw: a ranking, a row of labels or a trial
    speedup      the baseline's time over ours
    over_bits    our time over that of only drawing the random bits
    over_output  our time over that of only writing the output
    compile_s    seconds compiling or loading kernels, left out of the rest
    """
    from simcore import arguments
    from simcore.bench import cases, record, timing

    saved = record.load_times(compare) if compare else None
    if save and save.exists():
        record.load_times(save)  # replace nothing but an earlier run
    if save and not save.parent.is_dir():
        raise ValueError(f"cannot save to {save}: there is no folder {save.parent}")
    chosen = [arguments.listed(n, "bench") for n in parse_sizes(sizes)]
    rows = []
    with Progress(len(chosen), "sizes", None) as bar:
        for n in chosen:
            rows += [
                row for case in cases.cases(n, threads) for row in timing.measure(case, seconds)
            ]
            bar.advance(1)
    if save:
        record.save(save, rows, threads)
    for row in rows:
        if saved is not None:
            before = saved.get((row["draw"], row["n"]))
            row["over_saved"] = row["ns"] / before if before else None
        if output_format == "table":
            row |= {k: round(v, 2 if v < 10 else 0) for k, v in row.items() if isinstance(v, float)}
            row |= {k: int(v) for k, v in row.items() if isinstance(v, float) and v >= 10}
    click.echo(", ".join(f"{k} {v}" for k, v in record.machine(threads).items()), err=True)
    print_rows(rows, output_format)
