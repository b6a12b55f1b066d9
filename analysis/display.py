"""How a result shows at a prompt and in a notebook."""

from html import escape

import pandas as pd


class Shown:
    """Shows a subclass's ``findings``, which are sentences, and its main table."""

    @property
    def findings(self) -> list[str]:
        raise NotImplementedError

    @property
    def _shown(self) -> pd.DataFrame | None:
        return getattr(self, "table", None)

    def __repr__(self) -> str:
        table = self._shown
        rows = [] if table is None else [table.to_string(**_STYLE)]
        return "\n".join([*self.findings, *rows])

    def _repr_html_(self) -> str:
        table = self._shown
        words = "".join(f"<p>{escape(sentence)}</p>" for sentence in self.findings)
        return words + ("" if table is None else table.to_html(**_STYLE))


_STYLE: dict = {"index": False, "max_rows": 30, "float_format": "{:.4g}".format, "na_rep": "-"}
