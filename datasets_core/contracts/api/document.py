"""The text of a contract file: strict JSON with a format version."""

from __future__ import annotations

import json
import math
import re
from itertools import pairwise
from operator import itemgetter
from pathlib import Path
from typing import Any

from ...display.text import one_line
from ...errors import ContractFileError, DatasetNotFoundError
from ..base import locations
from ..base.file_errors import RECORD_AGAIN

FORMAT, VERSION = "datasets-core contract", 3
MOST_BYTES = 64 * 2**20

# The order in which people read. Other keys follow these in alphabetical order, and the model comes last.
_FIRST_KEYS = (
    *("format", "version", "name", "kind", "dtype", "shape", "missing", "missing_as", "rows", "label", "target"),
    *("fidelity", "task", "inputs", "learner", "metric", "real", "twin", "transfer", "chance", "trusted"),
    *("warnings", "notes", "columns", "rules", "recorded_with", "tables"),
)
_RANKS = {key: rank for rank, key in enumerate(_FIRST_KEYS)} | {"model": len(_FIRST_KEYS) + 1}
# Up to here a float's whole values are all different, and Python spells it without an exponent.
_LARGEST_WHOLE = 2**53


def dumps(document: dict[str, Any]) -> bytes:
    whole = {"format": FORMAT, "version": VERSION, **document}
    try:
        text = _reviewable_layout(whole, "")
    except ValueError:
        _refuse_not_finite(whole)
        raise
    return (text + "\n").encode()


def as_if_saved(document: dict[str, Any]) -> dict[str, Any]:
    """Exactly the content that reading its file would give."""
    return parse(dumps(document), Path())[1]


def refuse_too_large(text: bytes, document: dict[str, Any], path: Path) -> None:
    if len(text) > MOST_BYTES:
        fields = document.get("model", {}).get("fields", {})
        largest = sorted(fields, key=lambda name: -len(json.dumps(fields[name])))[:3]
        raise ContractFileError(
            f"{path} was not written: it would take {len(text):,} bytes, and a contract has at most {MOST_BYTES:,}. "
            "Record fewer columns, or give large ones the role 'ignore'."
            + (f" The largest are {', '.join(map(repr, largest))}." if largest else "")
        )


def read(path: Path) -> tuple[int, dict[str, Any]]:
    """The file's version, and the rest of it."""
    try:
        with path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
    except FileNotFoundError:
        raise DatasetNotFoundError(f"There is no contract at {path}. Record one, or check the path.") from None
    except OSError as error:
        raise ContractFileError(f"{path} cannot be read: {error.strerror}. Name a contract file.") from error
    if len(content) > MOST_BYTES:
        raise ContractFileError(f"{path} is larger than {MOST_BYTES} bytes, so it is no contract. Check the path.")
    try:
        return parse(content, path)
    except (locations.BadValueError, RecursionError) as error:
        raise damaged(path, error) from None


def parse(content: bytes, path: Path) -> tuple[int, dict[str, Any]]:
    """Every object's keys are sorted, so that nothing can depend on their order in the file."""
    repeats: list[tuple[dict[str, Any], str]] = []
    constants: list[str] = []

    def sorted_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        pairs.sort(key=itemgetter(0))
        made = dict(pairs)
        if len(made) < len(pairs):
            repeats.append((made, next(key for (key, _), (after, _) in pairwise(pairs) if key == after)))
        return made

    def constant(name: str) -> float:
        constants.append(name)
        return math.nan

    try:
        # Given bytes, json also reads a byte-order mark and UTF-16.
        document = json.loads(content, object_pairs_hook=sorted_object, parse_constant=constant)
    except ValueError as error:
        raise _not_json(path, error) from None
    version = _version_of(document, path)
    # Version 1 has always taken the last of two equal keys, and 1e999 as a limit.
    if repeats and version > 1:
        holder, twice = repeats[-1]
        raise locations.BadValueError(
            locations.key_where(document, lambda each: each is holder) or "", f"{twice!r} stands twice"
        )
    if constants or version > 1:
        searched = {key: value for key, value in document.items() if constants or key != "model"}
        _refuse_not_finite(searched)
    return version, document


def _refuse_not_finite(document: dict[str, Any]) -> None:
    key = locations.key_where(document, lambda each: isinstance(each, float) and not math.isfinite(each))
    if key is not None:
        raise locations.BadValueError(key, "JSON has no NaN or infinity")


def damaged(path: object, error: Exception) -> ContractFileError:
    return ContractFileError(one_line(f"{path} is damaged: {error}. {RECORD_AGAIN}"))


def _version_of(document: Any, path: Path) -> int:
    """Takes the format and the version out of the document."""
    if not isinstance(document, dict) or document.pop("format", None) != FORMAT:
        raise ContractFileError(
            f'{path} is not a contract, or is damaged: it lacks "format": "{FORMAT}". {RECORD_AGAIN}'
        )
    version = document.pop("version", None)
    if isinstance(version, int) and version > VERSION:
        raise ContractFileError(
            f"{path} has format version {version}, newer than this release's {VERSION}. Upgrade datasets-core."
        )
    if not isinstance(version, int) or version < 1:
        raise ContractFileError(f"{path} is damaged: its format version is {version!r}. {RECORD_AGAIN}")
    return version


def _not_json(path: Path, error: ValueError) -> ContractFileError:
    if not isinstance(error, json.JSONDecodeError):
        return ContractFileError(f"{path} is damaged: it is not valid JSON ({error}). {RECORD_AGAIN}")
    if marker := re.search(r"^(<{7}|={7}|>{7}).*", error.doc, re.MULTILINE):
        line, key = error.doc.count("\n", 0, marker.start()) + 1, locations.key_after(error.doc, marker.end())
        return ContractFileError(
            f"{path} holds merge conflict markers, from line {line}{f', at {one_line(key)}' if key else ''}. "
            "Take one side of the whole file, or record it again."
        )
    if error.doc.startswith("version https://git-lfs"):
        return ContractFileError(f"{path} is a Git LFS pointer, not the contract itself. Run `git lfs pull`.")
    return damaged(
        path, locations.BadValueError(locations.key_before(error.doc, error.pos), f"it is not valid JSON ({error})")
    )


def _reviewable_layout(value: Any, indent: str) -> str:
    """A line for each key, and for each entry of a list. So a diff shows which columns and rules changed."""
    inner, lines = indent + " ", []
    # A split may have columns of its own.
    if not isinstance(value, dict) or (indent and not value.keys() & {"own", "rules"}):
        return _readable(value)
    for key in _in_reading_order(value):
        if key == "model":
            text = json.dumps(value[key], allow_nan=False, separators=(",", ":"), sort_keys=True)
        elif isinstance(value[key], list) and value[key]:
            entries = (f"{inner} {_reviewable_layout(each, inner + ' ')}" for each in value[key])
            text = "[\n" + ",\n".join(entries) + f"\n{inner}]"
        else:
            text = _reviewable_layout(value[key], inner)
        lines.append(f"{inner}{json.dumps(key)}: {text}")
    return "{\n" + ",\n".join(lines) + f"\n{indent}}}"


def _in_reading_order(value: dict[str, Any]) -> list[str]:
    return sorted(value, key=lambda key: (_RANKS.get(key, len(_FIRST_KEYS)), key))


def _readable(value: object) -> str:
    """Letters of any script stand as they are. What cannot be seen, or could steer a terminal, is escaped."""
    text = json.dumps(_tidied(value), allow_nan=False, ensure_ascii=False)
    return (
        text if text.isprintable() else "".join(each if each.isprintable() else json.dumps(each)[1:-1] for each in text)
    )


def _tidied(value: object) -> object:
    if isinstance(value, dict):
        return {key: _tidied(value[key]) for key in _in_reading_order(value)}
    if isinstance(value, list | tuple):
        return list(map(_tidied, value))
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < _LARGEST_WHOLE else value
