"""``simcore fit``."""

import click

from simcore.analysis import fitting
from simcore.analysis.commands import inputs as options
from simcore.commands.output import format_option, print_rows


@click.command()
@click.option("--select", required=True, metavar="SELECTOR", help="As for simcore curve.")
@click.option(
    "--method",
    type=click.Choice(fitting.METHODS),
    default="paper",
    show_default=True,
    help="The paper's recipe fits the shape of the curve, and not its level.",
)
@options.plot_option
@format_option
@options.seed_option
@options.pool_inputs
def fit(
    inputs: options.Inputs,
    select: str,
    method: str,
    plot: str | None,
    output_format: str,
    seed: int,
) -> None:
    """Fit a Beta-coupled generator and a Zipf-Mandelbrot reranker to a selector's curve."""
    inputs.check_plot(plot)
    result = fitting.fit(inputs.read(), select, method=method)
    rows = [
        {"parameter": name, "value": value, "on_bound": result.on_bound.get(name, "no")}
        | {"method": method, "fits": "shape only"}
        for name, value in result.params.items()
    ]
    print_rows(rows, output_format)
    if plot:
        from simcore.analysis.plots.canvas import canvas, save
        from simcore.analysis.plots.fit import plot_fit

        with canvas(size=(8, 4.8)) as figure:
            plot_fit(result, ax=figure.axes[0], rng=seed)
        save(figure, plot)
