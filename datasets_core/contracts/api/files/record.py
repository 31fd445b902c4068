"""From a path to a contract. One split is described in full, and the others only where they differ from it."""

from __future__ import annotations

from functools import partial

import msgspec
import numpy as np
from msgspec.structs import replace

from ....formats.columns import label_name, labels_of
from ....formats.format import Inspected
from ....formats.kept import read_kept
from ....formats.opening import DataFiles
from ....formats.subsets import picked
from ....forms.nested.guide import Guide, guided
from ....forms.registry import take_in
from ....pipeline.pipeline import Pipeline
from ....randomness.permutation import permute
from ....schema.spec import Column, Spec
from ...base.corners import MissingValues
from ...base.field import Field
from ...base.findings import Finding
from ...base.ignored import Ignored
from ...base.options import Options
from ...base.profile import DatasetProfile
from ...base.sample import Sample
from ...base.splits import Split
from ...drift.files import row_findings
from ...tabular.kinds.category import Category
from ...tabular.kinds.vector import Vector
from ..record import record as record_rows
from ..storing import to_document
from .other_files import warn_of_other_files
from .split_corners import FEW_ODD_ROWS, corners_of_split, note_unseen_categories

#: Options that say how much to read and how fast, and so are no part of a layout.
_KEPT = ("nrows", "threads")
_MOST_ROWS_WITH_ARRAYS = 2000


def record(data: DataFiles, options: Options, first_split: str | None = None) -> DatasetProfile:
    kept = read_kept(data.path, options.keep)
    first = data.split_meant_by(first_split)
    layout = data.layout()
    # As a check will open them: with the size that all images share, say.
    reading = data.format.reading_options(layout) | {key: data.options[key] for key in _KEPT if key in data.options}
    data = data.with_options(reading)
    rows, total, _ = data.inspect(first)
    with guided(Guide(options.min_class_rows, hints=layout.hints())):
        profile = record_rows(take_in(rows), options, has_order=data.format.has_order)
        profile.rows += total - len(rows)
        splits = [Split(first, total)]
        splits += [
            _other_split(name, data.inspect(name), profile, rows, data.format.has_order)
            for name in layout.splits
            if name != first
        ]
    if isinstance(nrows := data.options.get("nrows"), int):
        splits = [replace(split, first_rows=nrows) for split in splits]
    profile.layout = msgspec.to_builtins(layout)
    profile.splits = [msgspec.to_builtins(split) for split in splits]
    profile.kept = kept
    warn_of_other_files(profile, data)
    profile.warnings += data.format.cautions(rows, layout, options.min_class_rows)
    return profile


def _other_split(
    name: str, inspected: Inspected, first: DatasetProfile, first_rows: Pipeline, has_order: bool
) -> Split:
    """The split's line. Adds to the warnings and notes of `first`."""
    rows = inspected.rows
    split = Split(name, inspected.total, [column for column in first.spec if column not in rows.spec])
    sample, findings = row_findings(first, rows, split.lacks)
    split.shares = _shared_keys(first, first_rows, rows)
    _note_missing(split, sample, first)

    def values_of(column: str) -> set[object]:
        reads_again = not sample.is_whole and not any(each.shape for each in rows.spec.values())
        return _values_of(rows, column) if reads_again else _named_values(sample.fields[column])

    corners = corners_of_split(first, sample, values_of, partial(_values_of, first_rows))
    first.split_corners[name] = corners
    has_its_own = split.gaps or corners.unseen or corners.reach
    if findings and has_its_own and all(gaps.share <= FEW_ODD_ROWS for gaps in split.gaps.values()):
        _, findings = row_findings(split.allowing_its_missing(first), rows, split.lacks)
    _describe_if_it_differs(split, rows, first, findings, has_order)
    if split.own_twin:
        split.complete, split.gaps = [], {}
        del first.split_corners[name]
    return split


def _shared_keys(first: DatasetProfile, first_rows: Pipeline, rows: Pipeline) -> list[str]:
    """The keys of the first split's groups of which another split has a value too."""
    keys = [*first.row_model.group_columns, *(each.key for each in first.parent_of.values() if each.key)]
    names = [name for name in dict.fromkeys(keys) if name in rows.spec]
    return [name for name in names if _values_of(first_rows, name) & _values_of(rows, name)]


def _values_of(rows: Pipeline, name: str) -> set[object]:
    """With declared classes as their names. Rows that hold arrays are costly to read, so only some of those are."""
    column = rows.spec[name]
    if len(rows) > _MOST_ROWS_WITH_ARRAYS and any(each.shape for each in rows.spec.values()):
        rows = picked(rows, np.sort(permute(np.arange(_MOST_ROWS_WITH_ARRAYS), len(rows), 0)))
    return _named_values(Field.of(name, column, labels_of(rows, name)))


def _named_values(field: Field) -> set[object]:
    names: dict[object, object] = dict(enumerate(field.column.classes or ()))
    return {names.get(each, each) for each in set(field.present.tolist())}


def _describe_if_it_differs(
    split: Split, rows: Pipeline, first: DatasetProfile, findings: list[Finding], has_order: bool
) -> None:
    name = split.name
    if not findings and first.row_model.exchangeable:
        return
    own = record_rows(take_in(rows), _options_for(rows.spec, first), has_order=has_order)
    note_unseen_categories(own, first, first.split_corners[name])
    if not findings:
        # Another stretch of a series passes the check, but has dates and a level of its own.
        if _own_twin_is_truer(own):
            split.own, split.own_twin = to_document(own), True
        return
    split.own, split.own_twin = to_document(own), _needs_own_twin(own, first)
    # A twin of its own would invent other entities.
    split.own_twin |= _own_twin_is_truer(own) and not first.parent_of.keys() & split.shares
    # These sentences are stored, and a finding's own may quote a single row.
    place = f" in {findings[0].column!r}" if findings[0].column else ""
    if split.own_twin:
        first.notes.append(f"The {name} split differs from the first{place}, and has a twin of its own.")
        warnings = [f"In the {name} split: {warning}" for warning in own.warnings]
    else:
        warnings = [
            f"The {name} split differs from the first{place}, and its twin does not. "
            "If a test depends on that, record the split's own path as well."
        ]
    first.warnings += warnings
    if warnings and first.fidelity:
        first.fidelity = replace(first.fidelity, trusted=False)


def _note_missing(split: Split, sample: Sample, first: DatasetProfile) -> None:
    """Fills in the columns in which only the first split has missing values, and those in which only this one has."""
    for name in filter(sample.fields.__contains__, first.spec):
        column, kind = sample.fields[name], first.kinds[name]
        is_vector = isinstance(kind, Vector) and column.column.shape == first.spec[name].shape
        for field in kind.parts(column) if is_vector else [column]:
            if not field.single or first.entries[field.name].column.shape or isinstance(kind, Ignored):
                continue
            share = float(field.totals.missing if field.totals else np.mean(field.missing))
            if share and not first.entries[field.name].missing:
                split.gaps[field.name] = MissingValues(float(f"{share:.2g}"), field.column.missing)
            elif not share and first.entries[name].missing and sample.rows == sample.available:
                split.complete.append(name)


def _options_for(spec: Spec, first: DatasetProfile) -> Options:
    """The first split's choices, for the columns that this one has. No other label is guessed."""
    options = first.options
    texts = options.text_values
    return replace(
        options,
        label=first.label if first.label and _is_alike(first, first.label, spec) else label_name(spec) or False,
        target=first.target if first.target and _is_alike(first, first.target, spec) else None,
        roles={name: role for name, role in options.roles.items() if role == "ignore" and name in spec}
        | {name: role for name, role in options.roles.items() if _is_alike(first, name, spec)},
        text_values=[name for name in texts if _is_alike(first, name, spec)] if isinstance(texts, list) else texts,
        group=options.group if isinstance(options.group, bool) or options.group in spec else True,
        keep=[],
    )


def _is_alike(first: DatasetProfile, name: str, spec: Spec) -> bool:
    return name in spec and name in first.spec and _type(first.stored_spec[name]) == _type(spec[name])


def _type(column: Column) -> object:
    return column.dtype.kind if column.dtype.kind in "SU" else column.dtype, len(column.shape)


def _needs_own_twin(own: DatasetProfile, first: DatasetProfile) -> bool:
    """Whether the files hold a column, a shape or a class that the first split's twin cannot give."""
    return not all(
        _is_alike(first, name, own.stored_spec)
        and (column.shape == first.stored_spec[name].shape or first.spec[name].variable)
        and _classes_with_rows(own, name) <= _classes_with_rows(first, name)
        for name, column in own.stored_spec.items()
    )


def _classes_with_rows(profile: DatasetProfile, name: str) -> set[str]:
    """A split may declare a class that only another split has rows of."""
    classes, kind = profile.spec[name].classes or (), profile.kinds[name]
    if not classes or not isinstance(kind, Category):
        return set(classes)
    return set(classes) - {each for each, count in zip(kind.classes, kind.counts, strict=False) if not count}


def _own_twin_is_truer(own: DatasetProfile) -> bool:
    """A model is trained on one split's twin and tested on another's, so the two must mean the same by a value.

    Tables with their real spellings do. Stand-ins for text, and images that were modelled apart, may not.
    """
    is_table = not any(column.shape for column in own.spec.values())
    has_stand_ins = any(own.kinds[name].gains_from_text() for name in own.spec)
    return is_table and not has_stand_ins and not own.warnings
