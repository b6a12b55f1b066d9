"""The report on stress tests."""

import os
from typing import Any

from simcore.analysis.report.html import check_page_name, write_page
from simcore.analysis.stressing.figures import figures
from simcore.commands.output import cell


def write_stress_report(results: Any, out: str | os.PathLike[str]) -> None:
    """Write one self-contained page on what one call of `stress` returned."""
    check_page_name(out)
    results = results if isinstance(results, list) else [results]
    write_page(out, "stressing/page.html", figures(results), results=results, cell=cell)
