"""pyarrow's modules, each imported when it is first used. Writing a twin's text files needs none of them."""

from __future__ import annotations

import importlib
from typing import Any


class _Module:
    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, attribute: str) -> Any:
        if attribute.startswith("__"):
            raise AttributeError(attribute)
        return vars(self).setdefault(attribute, getattr(importlib.import_module(self._name), attribute))


pa: Any = _Module("pyarrow")
pc: Any = _Module("pyarrow.compute")
pa_csv: Any = _Module("pyarrow.csv")
pq: Any = _Module("pyarrow.parquet")
