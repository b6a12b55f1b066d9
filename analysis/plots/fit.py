"""A fitted law, a simulation of it and the observed points, as in the paper's figure 4."""

import numpy as np
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

import simcore
from simcore.analysis.fitting import Fit
from simcore.analysis.plots.canvas import colours, literal
from simcore.streams import Seed


def plot_fit(fit: Fit, *, ax: Axes, trials: int = 200_000, rng: Seed = 0) -> None:
    """The log of the failure rate over that at N = 1, for the oracle and for the selector."""
    sizes = fit.observed["n"].to_numpy()
    sparse = sizes[np.unique(np.linspace(0, len(sizes) - 1, 12).astype(int))]
    laws = {"oracle": ("oracle", simcore.Perfect(), "--")}
    if "gamma" in fit.params:
        laws[fit.select] = "selector", fit.reranker, "-"
    palette, handles = colours(list(laws)), []
    for name, (column, reranker, style) in laws.items():
        colour, rates = palette[name], fit.observed[column].to_numpy()
        seen = rates > 0
        observed = np.log(rates[seen] / rates[0])
        sns.scatterplot(x=sizes[seen], y=observed, color=colour, s=22, alpha=0.6, ax=ax)
        law = np.asarray(simcore.log_failure_rate(fit.generator, reranker, sizes))
        handles += ax.plot(sizes, law - law[0], style, color=colour, label=literal(name))
        run = simcore.simulate(fit.generator, reranker, sparse, trials=trials, rng=rng)
        counted = np.asarray(run.rate) > 0
        low, rate, high = np.log(np.array([run.low, run.rate, run.high])[:, counted]) - law[0]
        bars = [rate - low, high - rate]
        ax.errorbar(sparse[counted], rate, bars, fmt="s", color=colour, markerfacecolor="none")
    handles += [
        Line2D([], [], color="0.5", marker="o", linestyle="", label="observed"),
        Line2D([], [], color="0.5", label="fitted law"),
        Line2D([], [], color="0.5", marker="s", mfc="none", linestyle="", label="law, simulated"),
    ]
    ax.legend(
        handles=handles, frameon=False, ncols=5, loc="upper center", bbox_to_anchor=(0.5, -0.13)
    )
    values = [
        f"{name} {value:.3g}{'*' * (name in fit.on_bound)}" for name, value in fit.params.items()
    ]
    title = "Shape only: " + ", ".join(values) + " (* on a bound)" * bool(fit.on_bound)
    ax.set(xlabel="samples, N", ylabel="log of failure at N over failure at 1", title=title)
