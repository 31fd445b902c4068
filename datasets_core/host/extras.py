"""Imports of optional packages."""

from __future__ import annotations

import importlib
from typing import Any

from ..errors import MissingExtraError

# The other extras are named as their packages are.
_EXTRAS = {"datasets": "huggingface", "jinja2": "report", "matplotlib": "report"}


def require(module: str) -> Any:
    """Import `module`, or say how to install its package."""
    package = module.partition(".")[0]
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        if error.name != package:
            raise
        raise MissingExtraError(
            f"This needs {package}, which is not installed. Run `pip install {package}`, "
            f'or `pip install ".[{_EXTRAS.get(package, package)}]"` in a clone of datasets-core.'
        ) from error
