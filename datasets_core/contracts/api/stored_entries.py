"""Each `Entry` of a profile as plain data, and back: a line that people may edit, and what was fitted."""

from __future__ import annotations

from functools import lru_cache
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from ...schema import arguments
from ...schema.spec import Column
from ..base import memory_limits
from ..base.kind import kinds
from ..base.locations import BadValueError, at
from ..base.profile import Entry, Place, Summary
from ..base.registry import tag_of
from . import edits

Share = Annotated[float, Meta(ge=0, le=1)]


class _Schema(Struct, omit_defaults=True, forbid_unknown_fields=True):
    dtype: str
    shape: list[Annotated[int, Meta(ge=0)] | str | None] = []
    class_names: list[str] | Annotated[int, Meta(ge=1, le=memory_limits.MOST_NUMBERED_CLASSES)] | None = None
    #: What stands in a row without a value, if not NaN or NaT.
    missing_as: int | str | None = None


class Fitted(Struct, omit_defaults=True, forbid_unknown_fields=True):
    """What the model holds of one field: all but what may be edited in its line. A hidden field has no line."""

    schema: _Schema
    kind: dict[str, Any]
    place: Place = "column"
    missing: Share = 0.0
    slack: Share = 0.0
    missing_flags: list[str] = msgspec.field(name="gaps_of", default_factory=list)
    summaries: dict[str, Summary] = {}
    effective_ratio: Share = msgspec.field(name="worth", default=1.0)
    #: None for 0, since msgspec writes a float even if it equals the default.
    ratio_in_period: Share | None = None


def plain(struct: Struct) -> dict[str, Any]:
    content: dict[str, Any] = msgspec.to_builtins(struct, str_keys=True)
    return content


def line_and_fitted(entry: Entry) -> tuple[dict[str, Any], Fitted]:
    column, kind = entry.column, plain(entry.kind)
    names = list(column.classes) if column.classes else None
    numbered = names is not None and tuple(names) == _numbers(len(names))
    schema = _Schema(str(column.dtype), list(column.shape), len(names or ()) if numbered else names, column.missing)
    fitted = Fitted(
        schema,
        kind,
        entry.place,
        slack=entry.slack,
        missing_flags=entry.missing_flags,
        summaries=entry.summaries,
        effective_ratio=entry.effective_ratio,
        ratio_in_period=entry.ratio_in_period or None,
    )
    if entry.place == "hidden":
        fitted.missing = entry.missing
        return {}, fitted
    line = {"name": entry.name, "kind": kind["kind"], **plain(schema), "dtype": edits.type_name(column.dtype)}
    line |= {"missing": entry.missing} if entry.missing else {}
    for key in [key for key in entry.kind.reviewed if key in kind]:
        line[key] = kind.pop(key) if key in entry.kind.editable else kind[key]
    return line, fitted


def entries_from(lines: list[dict[str, Any]], fields: dict[str, Fitted]) -> dict[str, Entry]:
    counts = (each.schema.class_names for each in fields.values())
    if sum(count for count in counts if isinstance(count, int)) > memory_limits.MOST_CLASSES_IN_ALL:
        raise BadValueError(
            "columns", f"they have more than {memory_limits.MOST_CLASSES_IN_ALL:,} classes in all, the limit"
        )
    shown = {name: each for name, each in fields.items() if each.place != "hidden"}
    entries: dict[str, Entry] = {}
    for number, line in enumerate(lines):
        name = line.get("name")
        if not isinstance(name, str) or name not in shown or name in entries:
            problem = (
                "stands twice" if name in list(entries) else "was not recorded. Columns cannot be added or renamed"
            )
            raise BadValueError(f"columns[{number}].name", f"{name!r} {problem}")
        with at(f"columns[{name!r}]"):
            entries[name] = _entry(name, shown[name], line)
    for name, fitted in fields.items():
        if fitted.place == "hidden":
            with at(f"model.fields[{name!r}]"):
                entries[name] = _entry(name, fitted, None)
        elif name not in entries:
            raise BadValueError("columns", f'{name!r} has no line. To leave it out of checks, make its "kind" "ignore"')
    return entries


def _entry(name: str, fitted: Fitted, line: dict[str, Any] | None) -> Entry:
    schema, content, missing, tolerance = fitted.schema, fitted.kind, fitted.missing, 0.0
    dtype = arguments.data_type(schema.dtype)
    if line is not None:
        content = _as_edited(fitted, line)
        dtype = edits.edited_type(line.get("dtype"), dtype)
        with at("missing"):
            missing = msgspec.convert(line.get("missing", 0), Share)
        with at("tolerance"):
            tolerance = msgspec.convert(line.get("tolerance", 0), Share)
    memory_limits.refuse_a_huge_row(schema.shape, dtype.itemsize)
    classes = _numbers(schema.class_names) if isinstance(schema.class_names, int) else schema.class_names
    with at("dtype"):
        column = Column(schema.shape, dtype, classes, missing=schema.missing_as)
    kind = kinds.parse(content)
    return Entry(
        name,
        column,
        kind,
        fitted.place,
        missing,
        fitted.slack,
        fitted.missing_flags,
        fitted.summaries,
        fitted.effective_ratio,
        tolerance,
        fitted.ratio_in_period or 0.0,
    )


def _as_edited(fitted: Fitted, line: dict[str, Any]) -> dict[str, Any]:
    """The content of the field's kind, with the edits of its line."""
    kind = kinds.class_in(fitted.kind)
    if line.get("kind") != "ignore" or fitted.place != "column":
        advice = 'A column\'s can be made "ignore". For another kind, record with roles='
        edits.refuse_a_change("kind", line.get("kind"), tag_of(kind), advice)
    content = dict(fitted.kind)
    recorded = {**dict.fromkeys(_Schema.__struct_fields__), **plain(fitted.schema)}
    recorded |= {key: content.get(key) for key in kind.reviewed}
    known = ["name", "kind", "missing", "tolerance", *recorded]
    if unknown := [key for key in line if key not in known]:
        raise ValueError(arguments.unknown("key", unknown[0], known))
    for key, value in recorded.items():
        if key in kind.editable:
            content |= {key: line[key]} if key in line else {}
        elif key in kind.extendable:
            content[key] = edits.extended(key, line.get(key, []), value or [])
        elif key != "dtype":
            edits.refuse_a_change(key, line.get(key), value)
    return content


@lru_cache(maxsize=1)
def _numbers(count: int) -> tuple[str, ...]:
    """The positions of a vector share these texts."""
    return tuple(map(str, range(count)))
