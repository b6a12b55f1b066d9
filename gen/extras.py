"""Optional libraries, imported when they are first needed."""

import importlib
from typing import Any


def require(module: str, extra: str) -> Any:
    """Import a module, or say which of simcore's extras provides it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        alone = ", in an environment of its own" if extra == "comet" else ""
        raise ValueError(
            f"{error}: install simcore with its {extra!r} extra{alone} "
            f"(pip install '.[{extra}]' in simcore's folder)"
        ) from error
