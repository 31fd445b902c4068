"""Our `stubs` package, even in a project whose own `stubs` folder hides it."""

from __future__ import annotations

import importlib
import importlib.util
import sys
from pathlib import Path
from typing import Any

_OURS = Path(__file__).parent.parent / "stubs" / "__init__.py"
_ALIAS = "_datasets_core_stubs"


def our_stubs(module: str = "") -> Any:
    """The package, or the `module` in it, such as "_twins.twin"."""
    package = _package()
    return importlib.import_module(f"{package.__name__}.{module}") if module else package


def _package() -> Any:
    if "stubs" in sys.modules:
        origin = getattr(sys.modules["stubs"], "__file__", None)
    else:
        origin = getattr(importlib.util.find_spec("stubs"), "origin", None)
    if origin and _OURS.samefile(origin):
        return importlib.import_module("stubs")
    if _ALIAS not in sys.modules:
        spec = importlib.util.spec_from_file_location(_ALIAS, _OURS)
        assert spec is not None and spec.loader is not None
        sys.modules[_ALIAS] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[_ALIAS])
    return sys.modules[_ALIAS]
