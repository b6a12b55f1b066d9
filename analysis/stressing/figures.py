"""Figures of stress tests."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, LogNorm
from matplotlib.figure import Figure

from simcore import Perfect, Random, failure_rate
from simcore.analysis.plots.canvas import canvas, colours, literal, n_axis, percent
from simcore.analysis.stressing.modelled import Stress
from simcore.analysis.stressing.resampled import HARDEST, SPOILED, PoolStress
from simcore.analysis.stressing.verdict import KINDS

_VERDICT_COLOURS = ("#7fc8a9", "#b9e0a5", "#f3eaa0", "#e4e4e4", "#f6bd8b", "#f4aaa6")
_SHORT = {"exponential": "exp", "power law": "power", "slower than power law": "slower"}


def _heat_map(
    ax: Axes, table: pd.DataFrame, axes: tuple[str, str], values: Any, notes: Any, **look: Any
) -> None:
    cells = table.assign(value=values, note=notes).drop_duplicates(list(axes))
    grid, text = (cells.pivot(index=axes[0], columns=axes[1], values=v) for v in ("value", "note"))
    sns.heatmap(
        grid.astype(float),
        annot=text.fillna(""),
        fmt="",
        cbar=False,
        linewidths=1,
        ax=ax,
        annot_kws={"size": 9},
        **look,
    )
    ax.set(xlabel=axes[1].replace("_", " "), ylabel=axes[0].replace("_", " "))
    ax.tick_params(axis="y", rotation=0)
    ax.grid(False)


def _failure_map(
    ax: Axes, table: pd.DataFrame, axes: tuple[str, str], least: pd.Series, floor: float
) -> None:
    notes = [f"{rate:.2g}" if rate > 1e-99 else "<1e-99" for rate in least]
    _heat_map(ax, table, axes, least.clip(floor), notes, cmap="rocket_r", norm=LogNorm(floor, 1))


def maps(result: Stress) -> Figure:
    table, axes = result.table, ("coupling", "error_rate")
    notes = [
        _SHORT.get(verdict, verdict) + ("" if pd.isna(value) else f"\n{value:.3g}")
        for verdict, value in zip(table.verdict, table.parameter, strict=True)
    ]
    with canvas(2, size=(5.4, 3.6)) as figure:
        look = {"cmap": ListedColormap(_VERDICT_COLOURS), "vmin": -0.5, "vmax": len(KINDS) - 0.5}
        _heat_map(figure.axes[0], table, axes, table.verdict.map(KINDS.index), notes, **look)
        figure.axes[0].set_title("Verdict, with its rate, exponent, level or best N")
        _failure_map(figure.axes[1], table, axes, table.least_failure, 1e-8)
        figure.axes[1].set_title("Least failure rate")
    return figure


def plot_curves(ax: Axes, results: Sequence[Stress], index: int) -> None:
    """Each reranker with one generator, between the perfect and the random reranker."""
    first = results[0].outcomes[index]
    n, palette = first.curve.n.to_numpy(), colours([result.name for result in results])
    for name, model, shade in ("random", Random(), "random"), ("perfect", Perfect(), "oracle"):
        rates = failure_rate(first.generator, model, n).clip(1e-300)
        ax.plot(n, rates, color=palette[shade], linestyle="--", label=name)
    lowest = results[0].target
    for result in results:
        curve, colour = result.outcomes[index].curve, palette[result.name]
        known, bounds = curve[~curve.upper_bound], curve[curve.upper_bound]
        ax.plot(known.n, known.failure.clip(1e-300), color=colour, label=literal(result.name))
        ax.fill_between(known.n, known.low, known.high, color=colour, alpha=0.2, linewidth=0)
        ax.plot(bounds.n, bounds.high, "v", color=colour, markersize=4)
        lowest = min(lowest, curve.failure.min())
    ax.axhline(results[0].target, color="firebrick", linestyle=":", label="target")
    ax.set(yscale="log", ylim=(max(lowest / 30, 1e-12), 1.5), ylabel="failure rate")
    ax.set_title(literal(first.generator))
    n_axis(ax, n[-1])


def curves(results: Sequence[Stress]) -> Figure:
    """Up to six generators: for the default grid, three error rates with and without coupling."""
    table = results[0].table
    ends = table[table.coupling.isin([table.coupling.min(), table.coupling.max()])]
    chosen = (
        table.index
        if len(table) <= 6
        else ends[ends.error_rate.isin(_spread(ends.error_rate))].index[:6]
    )
    columns = min(len(chosen), 3)
    with canvas(columns, -(-len(chosen) // columns), size=(max(3.8, 8 / columns), 3.4)) as figure:
        for ax, index in zip(figure.axes, chosen, strict=False):
            plot_curves(ax, results, index)
        for ax in figure.axes[len(chosen) :]:
            ax.set_visible(False)
        _legend(figure)
    return figure


def _spread(values: pd.Series) -> np.ndarray:
    return np.quantile(values.unique(), [0, 0.5, 1], method="nearest")


def _legend(figure: Figure) -> None:
    lines, names = figure.axes[0].get_legend_handles_labels()
    figure.legend(lines, names, loc="outside lower center", ncols=min(len(names), 4), frameon=False)


def pool_map(result: PoolStress) -> Figure:
    with canvas(2, size=(5.4, 3.0)) as figure:
        table, axes = result.table, ("hardest", "spoiled")
        _failure_map(figure.axes[0], table, axes, table.failure, 0.03)
        figure.axes[0].set_title(f"Failure rate at N = {result.behaviour.n_checked}")
        _heat_map(
            figure.axes[1],
            table,
            axes,
            table.n_in_data,
            table.n_in_data.astype(str),
            cmap="Blues",
            vmin=0,
        )
        figure.axes[1].set_title("Largest N within the data")
    return figure


def pool_curves(result: PoolStress) -> Figure:
    with canvas(len(HARDEST), size=(3.8, 3.8)) as figure:
        for ax, (hardest, table) in zip(
            figure.axes, result.curves.groupby("hardest", sort=False), strict=True
        ):
            for colour, (spoiled, curve) in zip(
                sns.color_palette("flare", len(SPOILED)), table.groupby("spoiled"), strict=True
            ):
                inside = curve[curve.beyond_data <= 0.5]
                ax.plot(curve.n, curve.failure, color=colour, linestyle=":")
                ax.plot(inside.n, inside.failure, color=colour, label=f"{spoiled:.0%} spoiled")
                ax.fill_between(
                    curve.n, curve.low, curve.high, color=colour, alpha=0.12, linewidth=0
                )
            plain = table[table.spoiled == 0]
            ax.plot(
                plain.n, plain.oracle, color="0.15", linestyle="--", label="perfect, none spoiled"
            )
            ax.axhline(
                plain.failure.iloc[0], color="0.55", linestyle="--", label="random, none spoiled"
            )
            title = "All queries" if hardest == 1 else f"Hardest {hardest:.0%} of solvable queries"
            ax.set(title=title, ylim=(0, 1), ylabel="failure rate")
            ax.yaxis.set_major_formatter(percent)
            n_axis(ax, plain.n.max())
        measured = result.measured
        figure.axes[0].plot(
            measured.n, measured.failure, ".", color="tab:blue", markersize=4, label="measured"
        )
        _legend(figure)
    return figure


def figures(results: Sequence[Any]) -> Iterator[tuple[str, Figure]]:
    models = [result for result in results if isinstance(result, Stress)]
    if models:
        yield "curves", curves(models)
    for number, result in enumerate(results, 1):
        if isinstance(result, PoolStress):
            yield f"curves-{number}", pool_curves(result)
            yield f"maps-{number}", pool_map(result)
        elif len(result.outcomes) > 1:
            yield f"maps-{number}", maps(result)
