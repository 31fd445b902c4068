"""The file that a contract is about to replace: whether it is a contract, and what can be read of it if damaged."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...errors import ContractFileError
from ...host import atomic
from ..base.locations import BadValueError
from . import document

_FORMAT_KEY = re.compile(rf'"format"\s*:\s*"{document.FORMAT}"')
#: How files start, less the spaces. Version 1 has its keys in alphabetical order, and so its format far down.
_STARTS = ('{"format":"datasets-corecontract"', '{"constraints":{"axes":{')
#: These tell a contract whose "format" is damaged.
_OWN_KEYS = ({"columns", "recorded_with", "model"}, {"constraints", "provenance", "schema", "statistics"})
_CONFLICT = re.compile(r"^<{7}.*?\n(.*?)(?:^\|{7}.*?)?^={7}\r?\n(.*?)^>{7}[^\n]*", re.MULTILINE | re.DOTALL)


def refuse_another_file(path: Path) -> None:
    """Raise `OverwriteError` if `path` holds anything but a contract, which may be damaged."""
    atomic.refuse_another_file(path, "a contract", _is_a_contract)


def documents_in(path: Path) -> list[tuple[int, dict[str, Any]]]:
    """The version and the content, unchecked: twice for the sides of a merge conflict, and never if it is no JSON."""
    text, found = _decoded(path.read_bytes()), []
    for side in dict.fromkeys(_CONFLICT.sub(group, text) for group in (r"\1", r"\2")):
        with suppress(ContractFileError, BadValueError, RecursionError):
            found.append(document.parse(side.encode(), path))
    return found


def is_of_a_later_release(path: Path) -> bool:
    with suppress(ValueError, RecursionError, LookupError, TypeError):
        return bool(json.loads(path.read_bytes())["version"] > document.VERSION)
    return False


def _is_a_contract(content: bytes) -> bool:
    text = _decoded(content).strip()
    try:
        # Of JSON Lines this gives the first row.
        value, _ = json.JSONDecoder().raw_decode(text)
    except (ValueError, RecursionError):
        start = "".join(text[:200].split())
        is_cut_short = any(each.startswith(start) or start.startswith(each) for each in _STARTS)
        return is_cut_short or (text.startswith(("{", "<" * 7)) and _FORMAT_KEY.search(text) is not None)
    if not isinstance(value, dict):
        # Without its first brace, a contract starts with a string.
        return _FORMAT_KEY.match(text) is not None
    return value.get("format") == document.FORMAT or any(value.keys() >= keys for keys in _OWN_KEYS)


def _decoded(content: bytes) -> str:
    return content.decode(json.detect_encoding(content), "replace")
