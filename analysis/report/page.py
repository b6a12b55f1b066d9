"""The report as one self-contained HTML page."""

import base64
import contextlib
import io
import logging
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import jinja2

from simcore.analysis.curves import round_sizes
from simcore.analysis.fitting import fit
from simcore.analysis.plots.canvas import file_type, render, save
from simcore.analysis.reading import as_pool
from simcore.analysis.report.figures import figures
from simcore.analysis.report.findings import findings, percent
from simcore.analysis.report.study import study
from simcore.analysis.selectors.names import usual_selectors
from simcore.pool.atomic import replacing
from simcore.streams import Seed, seed_from


def write_report(
    pool: Any,
    out: str | os.PathLike[str],
    *,
    select: str | Sequence[str] = (),
    by: str | None = None,
    quality: str | None = None,
    law: str | None = None,
    figure_folder: str | os.PathLike[str] | None = None,
    figure_type: str = "png",
    rng: Seed = 0,
    threads: int | None = None,
) -> list[str]:
    """Write a page of findings, curves and each reranker's skill, and return the findings.

    Parameters
    ----------
    pool
        A Pool, or anything that `read_pool` reads.
    out
        The page's file, ending in ``.html``.
    select
        The selectors beside the oracle and chance; by default all that the pool supports.
    by, quality
        Columns for curves by group and for mean quality, as in `curve`.
    law
        A selector whose curve is set beside the law that `fit` finds for it.
    figure_folder, figure_type
        Where to save the figures as files too, and as ``png``, ``svg`` or ``pdf``.
    """
    if Path(out).suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"the report's file must end in .html, got {os.fspath(out)!r}")
    file_type(f"figure.{figure_type}")
    with _notices() as notices:
        whole = as_pool(pool)
        names = [select] if isinstance(select, str) else select
        names = names or usual_selectors(whole, quality=quality)
        found = study(
            whole.samples, names, by=by, quality=quality, seed=seed_from(rng), threads=threads
        )
    fitted = None if law is None else fit(found.pool, law)
    images = {}
    for name, figure in figures(found, fitted):
        render(figure, stream := io.BytesIO(), "svg")
        images[name] = "data:image/svg+xml;base64," + base64.b64encode(stream.getvalue()).decode()
        if figure_folder is not None:
            save(figure, Path(figure_folder, f"{name}.{figure_type}"))
    sentences = list(findings(found))
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("simcore.analysis.report", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters["percent"] = percent
    page = environment.get_template("page.html").render(
        study=found,
        fit=fitted,
        findings=sentences,
        notices=list(dict.fromkeys(notices)),
        images=images,
        sizes=round_sizes(len(found.curves["oracle"])),
        unused_rows=whole.table.size - found.pool.table.size,
        provenance=whole.provenance,
    )
    with replacing(out) as file:
        file.write(page.encode(errors="backslashreplace"))
    return sentences


@contextlib.contextmanager
def _notices() -> Iterator[list[str]]:
    """The notices given while the block runs, which the page repeats."""
    seen: list[str] = []

    def note(record: logging.LogRecord) -> bool:
        seen.append(record.getMessage())
        return True

    loggers = [
        logging.getLogger(f"simcore.analysis.{n}") for n in ("curves", "selectors.consensus")
    ]
    for logger in loggers:
        logger.addFilter(note)
    try:
        yield seen
    finally:
        for logger in loggers:
            logger.removeFilter(note)
