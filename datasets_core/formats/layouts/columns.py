"""From the records and the names of some samples to columns."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...errors import ArgumentError, ArgumentTypeError
from ...forms.nested.structure import Structure
from ...forms.row_reader import all_rows
from ...forms.rows import from_rows
from ...pipeline.arrays import ArrayDataset
from ...schema.blocks import Block
from ...schema.spec import Column
from ..codecs.record_codec import Record
from ..codecs.sample_files import Text
from ..listing import listed
from .fields.classes import Classes
from .fields.derived import Keys, has_values, holders, stripped
from .joining import Sample
from .layout import Part
from .survey import Survey


class Columns(NamedTuple):
    """Those of some samples that need no image or clip."""

    spec: dict[str, Column]
    block: Block
    #: How those that come from records are nested, and the fields that no column can hold.
    row: Structure | None
    omitted: tuple[Keys, ...]


def columns_of(survey: Survey, samples: Sequence[Sample], omitted: Sequence[Keys]) -> Columns:
    """`omitted` are the fields that the recorded rows lacked."""
    parts = [part for part in survey.parts if not part.media and not part.bare]
    spec: dict[str, Column] = {}
    block: Block = {}
    structure = None
    if parts:
        structure, spec, block, omitted = _flattened([_row(survey, parts, sample) for sample in samples], omitted)
    for part in parts:
        for field in (each for each in part.fields if isinstance(each, Classes)):
            if (name := part.column_of(field.within, field.column)) in spec and spec[name].dtype.kind == "i":
                spec[name] = dataclasses.replace(spec[name], classes=field.names)
    own = _from_names(survey, samples)
    own |= {
        part.flag: [bool(survey.join.file_of(part, each)) for each in samples] for part in survey.parts if part.optional
    }
    if own:
        labels = {slot.text: slot.classes for slot in survey.names.slots if slot.classes}
        rows = ArrayDataset(own)
        of_names = {name: dataclasses.replace(column, classes=labels.get(name)) for name, column in rows.spec.items()}
        # A document comes before its label, as an image does.
        first = {name: spec[name] for name in spec if name == survey.parts[0].name}
        spec, block = first | of_names | spec, all_rows(rows) | block
    return Columns(spec, {name: block[name] for name in spec}, structure, tuple(omitted))


def why_omitted(fields: Iterable[Keys]) -> str:
    """The end of a sentence."""
    names = listed(list(dict.fromkeys(map(".".join, fields))))
    return f"the fields {names}, since no column can hold them. Give each one type, and lists inside lists one length."


def _row(survey: Survey, parts: Sequence[Part], sample: Sample) -> Record:
    row: Record = {}
    for part in parts:
        records = [stripped(record, part.fields) for record in survey.join.records(part, sample)]
        if part.many:
            row[part.name] = records
        elif isinstance(part.codec, Text):
            row[part.name] = records[0]["text"] if records else None
        elif records:
            row.update(records[0] if part.merged else {part.name: records[0]})
    return row


def _from_names(survey: Survey, samples: Sequence[Sample]) -> dict[str, Any]:
    parsed = [survey.names.parse(str(sample.key)) for sample in samples] if survey.names.columns else []
    columns: dict[str, Any] = {}
    for name, number in survey.names.columns.items():
        slot, texts = survey.names.slots[number], [each and each[number] for each in parsed]
        if slot.classes:
            labels = {text: label for label, text in enumerate(slot.classes)}
            columns[name] = np.array([labels.get(text or "", -1) for text in texts], np.int32)
        else:
            columns[name] = [text and int(text) for text in texts] if slot.holds_integers else texts
    return columns


def _flattened(
    rows: list[Record], omitted: Sequence[Keys]
) -> tuple[Structure | None, dict[str, Column], Block, Sequence[Keys]]:
    for path in omitted:
        for holder in holders(rows, path[:-1]):
            holder.pop(path[-1], None)
    if not any(map(has_values, rows)):
        return None, {}, {}, omitted
    try:
        form, flat = from_rows(rows)
    except (ArgumentError, ArgumentTypeError):
        if not (unfit := [path for path in _unfit(rows, ()) if path not in omitted]):
            raise
        return _flattened(rows, [*omitted, *unfit])
    return form.row, dict(flat.spec), all_rows(flat), omitted


def _unfit(rows: list[Record], within: Keys) -> Iterator[Keys]:
    """The fields that no column can hold: of mixed types, or lists of differing lengths inside a list."""

    def only(value: Any, path: Keys) -> Any:
        if path and isinstance(value, list):
            return [only(item, path) for item in value]
        return {path[0]: only(value.get(path[0]), path[1:])} if path and isinstance(value, dict) else value

    for key in dict.fromkeys(key for holder in holders(rows, within) for key in holder):
        path = (*within, key)
        try:
            from_rows([{"": 0, **only(row, path)} for row in rows])
        except (ArgumentError, ArgumentTypeError):
            inside = {key for holder in holders(rows, path) for key in holder if holder[key] != {}}
            unfit = list(_unfit(rows, path))
            yield from unfit if unfit and not inside <= {each[-1] for each in unfit} else [path]
