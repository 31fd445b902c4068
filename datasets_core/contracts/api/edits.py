"""What may be edited in a contract file. The model keeps a copy of the rest, and a checksum.

Most keys describe what the model was fitted to. A `"decimals"` of 3 in place of 2 would make a twin's values ten times
smaller without a word, and so would half a merge. The checksum finds such accidents. It is no defence against intent.
"""

from __future__ import annotations

import json
import re
import zlib
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from msgspec import Struct

from ...schema import arguments
from ..base.locations import BadValueError

if TYPE_CHECKING:
    from ..base.profile import DatasetProfile

_TEXT_TYPES = {"U": "text", "S": "bytes"}
_NUMBER_TYPES = ("int16", "int32", "int64", "uint16", "uint32", "uint64", "float16", "float32", "float64")
_LONGEST_QUOTE = 80
_NAME_OR_FIGURE = re.compile(r"""(?<!\w)('[^']*'|"[^"]*")|-?\d[\d,.]*""")


class Unedited(Struct, omit_defaults=True, forbid_unknown_fields=True):
    """What recording wrote in the places that may be edited, where the rest of the model does not tell."""

    #: By column: the editable keys of its line.
    columns: dict[str, dict[str, Any]] = {}
    #: The ids of the rules that recording itself left out of the check.
    unchecked: list[str] = []
    #: The `fingerprint` of each warning and note. Not its text, which goes from the file with its line.
    #: None in a migrated file that does not tell.
    remarks: list[str] | None = []
    #: Where a migrated file does not tell an edit from what was recorded: keys by column, and ids of absent rules.
    doubtful_keys: dict[str, list[str]] = {}
    doubtful_rules: list[str] = []

    @classmethod
    def of(cls, profile: DatasetProfile, lines: list[dict[str, Any]]) -> Unedited:
        """Of a fresh recording, and the lines of its columns."""
        columns = {line["name"]: editable_part(line, profile.kinds[line["name"]].editable) for line in lines}
        return cls(
            {name: keys for name, keys in columns.items() if keys},
            sorted(profile.unchecked),
            [fingerprint(each) for each in (*profile.warnings, *profile.notes)],
        )


def editable_part(line: dict[str, Any], keys_of_its_kind: Iterable[str]) -> dict[str, Any]:
    return {key: line[key] for key in ("missing", *keys_of_its_kind) if key in line}


def fingerprint(remark: str) -> str:
    """The same for two warnings or notes that differ only in their figures.

    >>> fingerprint("'x1' has 60 rows.") == fingerprint("'x1' has 1,061 rows.") != fingerprint("'x2' has 60 rows.")
    True
    """
    words = _NAME_OR_FIGURE.sub(lambda found: found[1] or "", remark)
    return f"{zlib.crc32(words.encode(errors='replace')):08x}"


def checksum(model: Mapping[str, Any]) -> str:
    """The same however a tool lays the JSON out, orders its keys, or spells 1.0."""
    text = json.dumps({**model, "checksum": ""}, separators=(",", ":"), sort_keys=True)
    for end in ",]}":
        text = text.replace(f"-0.0{end}", f"0{end}").replace(f".0{end}", end)
    return f"{zlib.crc32(text.encode()):08x}"


def verify_checksum(model: Mapping[str, Any]) -> None:
    if model["checksum"] != checksum(model):
        raise ValueError("it does not match its checksum. Only the lines above it can be edited")


def refuse_a_change(key: str, found: object, recorded: object, advice: str = "") -> None:
    if found != recorded:
        # Down to the key that differs, so that what is quoted is short.
        if isinstance(found, dict) and isinstance(recorded, dict):
            for inner in sorted({*found, *recorded}):
                refuse_a_change(f"{key}.{inner}", found.get(inner), recorded.get(inner), advice)
        problem = f"it is {_quoted(found)}, but the model was fitted with {_quoted(recorded)}"
        raise BadValueError(key, f"{problem}. {advice or 'It cannot be edited'}")


def extended(key: str, found: object, recorded: list[Any]) -> list[Any]:
    """A list to whose end values may have been added."""
    if not isinstance(found, list) or found[: len(recorded)] != recorded:
        raise BadValueError(key, "values may be added at the end of the list, but none changed, moved or taken out")
    return recorded + found[len(recorded) :]


def type_name(dtype: np.dtype[Any]) -> str:
    """Text has no width here. A check ignores it, and one more row may change it."""
    return _TEXT_TYPES.get(dtype.kind, str(dtype))


def edited_type(found: object, recorded: np.dtype[Any]) -> np.dtype[Any]:
    """The type that a line names, if the twin's values can have it."""
    if found == type_name(recorded):
        return recorded
    if recorded.kind in "iuf" and found in _NUMBER_TYPES:
        dtype = arguments.data_type(found)
        if np.can_cast(recorded, dtype) or (recorded.kind == "f" and dtype == np.float32):
            return dtype
    advice = "A number's type may be widened, or float64 made float32, and no other changed"
    raise BadValueError("dtype", f"it is {_quoted(found)}, but the model was fitted to {type_name(recorded)}. {advice}")


def _quoted(value: object) -> str:
    text = "nothing" if value is None else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _LONGEST_QUOTE else f"{text[:_LONGEST_QUOTE]}…"
