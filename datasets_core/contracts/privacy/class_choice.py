"""Which declared classes a contract may not store."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from ...forms.nested.guide import current_hints
from ...schema.blocks import Array
from ..base.kind import Kind
from ..base.personal_text import SHORT_VOCABULARY, looks_personal
from ..stats.pattern import look_like_codes

if TYPE_CHECKING:
    from ..base.field import Field
    from ..base.options import Options
    from ..base.profile import DatasetProfile
    from ..base.recording import Recording


def classes_to_rename(recording: Recording, rows: int) -> list[str]:
    """The columns whose classes get stand-ins, and the keys of any such lists that only the form holds.

    Args:
        recording: The sample and the options.
        rows: The rows of the whole dataset.
    """
    fields, options = recording.sample.fields, recording.options
    declared = [(name, field.column.classes) for name, field in fields.items() if field.column.classes]
    keys = {each.key for each in recording.hierarchy.groupings}
    private: dict[str, frozenset[str]] = {}
    stored: set[frozenset[str]] = set()
    for key, classes in [*declared, *recording.form.literals().items()]:
        field = fields.get(key) or _field_that_uses(classes, fields, recording.choice.label)
        column = field.name if field else key
        # A detection dataset's classes are a taxonomy, however few of its images show each.
        is_taxonomy = isinstance(kind := recording.kinds.get(column), Kind) and kind.annotates
        is_long = len(classes) > SHORT_VOCABULARY and not is_taxonomy
        are_rare = is_long and (not field or _are_mostly_rare(_entities_per_class(field, classes), recording, rows))
        # Beside the label, a code in the names of files is as a rule a speaker's or a patient's.
        is_group = column in current_hints().from_names and column != recording.choice.label
        are_ids = column in keys or (is_group and look_like_codes(np.array(classes)))
        if _are_private(column, classes, are_rare or are_ids, options):
            private[key] = frozenset(classes)
        else:
            stored.add(frozenset(classes))
    # Stand-ins would hide nothing of a list that another column stores.
    return [key for key, classes in private.items() if classes not in stored]


def noted_classes_to_rename(profile: DatasetProfile) -> list[str]:
    """The same for classes that only a file's metadata declares, as it does for the labels in a list."""
    keys = []
    for name, classes in noted_classes(profile.layout):
        if name not in profile.spec or not profile.spec[name].classes:
            most = max(SHORT_VOCABULARY, profile.rows // profile.options.min_class_rows)
            keys += [name] if _are_private(name, classes, len(classes) > most, profile.options) else []
    return keys


def noted_classes(value: object, column: str | None = None) -> Iterator[tuple[str, tuple[str, ...]]]:
    """The column and the names of each of Hugging Face's class labels in a layout, or in a part of one."""
    if isinstance(value, list | tuple):
        for each in value:
            yield from noted_classes(each, column)
    elif isinstance(value, dict) and value.get("_type") == "ClassLabel" and isinstance(value.get("names"), list):
        yield column or "", tuple(map(str, value["names"]))
    elif isinstance(value, dict):
        for key, each in value.items():
            if column is None:
                yield from noted_classes(each, "" if key == "features" else None)
            else:
                yield from noted_classes(each, column if "_type" in value else f"{column}.{key}".removeprefix("."))


def _are_private(column: str, classes: Sequence[str], are_rare: bool, options: Options) -> bool:
    if _are_serial_numbers(classes):
        return False
    if options.roles.get(column) == "ignore":
        return True
    is_named = isinstance(options.text_values, list) and column in options.text_values
    return not is_named and (are_rare or looks_personal(column, classes))


def _entities_per_class(field: Field, classes: Sequence[str]) -> Array:
    """For each class, how many of the sampled entities have it, shape (classes,)."""
    number_of = {name if field.is_text else number: number for number, name in enumerate(classes)}
    entities: list[set[int]] = [set() for _ in classes]
    for row in np.flatnonzero(~field.missing).tolist():
        for value in np.ravel(field.values[row]).tolist():
            if value in number_of:
                entities[number_of[value]].add(row if field.entities is None else int(field.entities[row]))
    return np.array(list(map(len, entities)))


def _are_mostly_rare(counts: Array, recording: Recording, rows: int) -> bool:
    """Whether fewer than half the classes have enough entities in the whole dataset."""
    sampled = len(recording.sample)
    # Where entities repeat, the rows beyond the sample may be of the same ones, so the counts are not scaled up.
    scale = 1 if recording.parents else rows / sampled
    filled = float(np.mean(counts * scale >= recording.min_rows))
    if scale > 1 and counts.mean() * scale >= recording.min_rows:
        # A small sample misses well-filled classes too. Of equally likely ones it finds 1 - exp(-mean) (Poisson).
        filled /= -math.expm1(-counts.mean())
    return filled < 0.5


def _field_that_uses(classes: Sequence[str], fields: Mapping[str, Field], label: str | None) -> Field | None:
    """For classes that name no column, as a PyTorch dataset's do: the label, or else the likeliest column."""
    used = {}
    for name, field in fields.items():
        if field.column.dtype.kind in "iu" and len(field.column.shape) <= 1 and len(field.present):
            values = np.unique(np.concatenate(list(field.present)) if field.column.variable else field.present)
            if values.max(initial=0) < len(classes) or name == label:
                used[name] = name == label, len(values)
    return fields[max(used, key=used.__getitem__)] if used else None


def _are_serial_numbers(classes: Sequence[str]) -> bool:
    """Whether the names are 0, 1, 2 and so on, or count from 1."""
    return any(all(name == str(number) for number, name in enumerate(classes, start)) for start in (0, 1))
