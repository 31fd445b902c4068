"""The entities of a sample of any shape: in its single values, its vectors, its lists of records and its duplicates."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from ...forms.nested.guide import current_hints
from ...schema.blocks import Array
from ...schema.spec import Column
from ..base.column_names import names_a_person, names_an_identifier
from ..base.field import Field
from ..base.hierarchy import Grouping, is_constant
from ..base.personal_text import SHORT_VOCABULARY
from ..base.recording import Recording
from ..base.row_hashing import identities_of
from ..tabular.kinds.time import DAY, Time
from ..tabular.kinds.vector import Vector
from ..text.detection import is_vector_of, looks_like_tokens
from .agreement import combined
from .entities import find_groupings
from .keys import has_personal_text, is_whole

# The positions of vectors that are searched for attributes.
_MOST_POSITIONS = 200
# Dates fill a stretch of time if their mean distance is less than this many times the least.
_CALENDAR_SPARSITY = 2
# Equal rows are copies if they are this many times as common as independent columns would make them.
_TIMES_CHANCE = 100
# Two arrays of more values than this are not equal by chance.
_SMALL_ARRAY = 16
_LONG_LIST = 1024


def find_entities(recording: Recording, key: str | None = None) -> list[Grouping]:
    """The entities that the single values of the sampled rows repeat. A `key` is known to name the first."""
    singles = _single_values(recording)
    group = recording.options.group
    return find_groupings(
        singles,
        recording.min_rows,
        key=group if isinstance(group, str) else key,
        no_keys=no_keys(recording),
        calendars=[name for name, each in singles.items() if _is_a_calendar(each)],
    )


def no_keys(recording: Recording) -> set[str]:
    """The columns that name no entity: those with another role, and what is predicted."""
    options, choice = recording.options, recording.choice
    # A label that is a mere guess may be a key after all, and so may one whose classes are people.
    label = choice.label if choice.names_may_stay else None
    if label and label != options.label and has_personal_text(recording.sample.fields[label]):
        label = None
    with_a_role = {name for name, role in options.roles.items() if role not in ("id", "ignore", "category")}
    return with_a_role | {name for name in (choice.target, label) if name} | set(few_sources(recording))


def few_sources(recording: Recording) -> list[str]:
    """The columns from the names of files that have too few values to be entities, such as six speakers.

    No average could be over enough of them. So they are recorded together, as the files of a single speaker are.
    """
    fields, unnamed = recording.sample.fields, recording.options.group is True
    names = [name for name in current_hints().from_names if name in fields and name != recording.choice.label]
    return sorted(name for name in names if unnamed and fields[name].distinct < recording.options.min_class_rows)


def constants_of_one_person(fields: Mapping[str, Field]) -> list[str]:
    """Where all rows are one person's, the constant columns that are that person's name, numbers or dates."""
    constants = [each for each in fields.values() if each.single and each.distinct == 1]
    exact = [each for each in constants if _is_exact(each)]
    personal = [each.name for each in constants if has_personal_text(each)]
    personal += [each.name for each in exact if names_an_identifier(each.name) or names_a_person(each.name)]
    return [*personal, *(each.name for each in exact)] if personal else []


def _is_exact(constant: Field) -> bool:
    """A date, or a number of four or more significant digits."""
    if constant.column.dtype.kind in "iuf":
        return bool(float(f"{constant.present[0]:.3g}") != constant.present[0])
    return Time.accepts(constant)


def _single_values(recording: Recording) -> dict[str, Field]:
    """The columns that are one value in each row, and the first positions of vectors of features."""
    fields = recording.sample.fields.values()
    singles = {each.name: each for each in fields if each.single and each.column.dtype.kind != "c"}
    for each in fields:
        is_vector = len(singles) < _MOST_POSITIONS and Vector.accepts(each) and is_vector_of(each, "iuf")
        if is_vector and (each.column.dtype.kind == "f" or not looks_like_tokens(each, recording)):
            singles |= {part.name: part for part in Vector().parts(each)[:_MOST_POSITIONS]}
    return singles


def _is_a_calendar(field: Field) -> bool:
    """Whether the rows share dates that fill most of a stretch of time, as the days of a shop's sales do."""
    seldom_repeats = field.distinct > len(field.present) / 2
    if seldom_repeats or field.column.dtype.kind == "m" or not Time.accepts(field):
        return False
    days = np.unique(Time.with_format_of(field).amounts(field)[~field.missing] // DAY)
    distances = np.diff(days)
    return bool(len(distances) and distances.mean() < _CALENDAR_SPARSITY * distances.min())


def find_duplicates(fields: Mapping[str, Field]) -> list[Grouping]:
    """Rows that are copies of each other, but for a key, as entities without attributes. Empty if there are none."""
    contents = [each for each in fields.values() if not _is_a_unique_key(each)]
    # Where most columns are unique, equal rows are the same by chance in the few that are left.
    if not contents or len(contents) < len(fields) / 2:
        return []
    columns = [identities_of(each) for each in contents]
    numbers = combined(columns)
    copies, rows = np.bincount(numbers)[numbers], len(numbers)
    # A column that another decides agrees whenever that does, and is no further evidence.
    finest = max(columns, key=np.max)
    free = [each for each in columns if each is finest or 2 * finest.max() > rows or not is_constant(each, finest)]
    log_shares = (np.log(np.bincount(each + 1)[each + 1] / rows) for each in free)
    log_expected_copies = math.log(rows) + sum(log_shares)
    are_copies = (np.log(copies / _TIMES_CHANCE) > log_expected_copies) & (numbers.max() >= SHORT_VOCABULARY)
    for row in np.flatnonzero((copies > 1) & ~are_copies).tolist():
        arrays = (each.values[row].ravel() for each in contents if not each.single)
        # A blank image is nobody's.
        are_copies[row] = any(each.size > _SMALL_ARRAY and (each != each[0]).any() for each in arrays)
    if not (are_copies & (copies > 1)).any():
        return []
    return [Grouping(combined([np.where(are_copies, numbers, rows + np.arange(rows))]), [])]


def find_people_in_lists(recording: Recording) -> dict[str, Array]:
    """For each column of lists that holds attributes of people: the person of each item, with all rows end to end."""
    lists: dict[tuple[str, bytes], list[Field]] = defaultdict(list)
    for name, field in recording.sample.fields.items():
        if len(field.column.shape) == 1 and field.column.dtype.kind in "iufSUM" and field.shapes.any():
            # The fields of one list of records are named alike, and are equally long in every row.
            lists[name.rpartition(".")[0] or name, field.shapes.tobytes()].append(field)
    found: dict[str, Array] = {}
    for columns in lists.values():
        if len(columns) > 1 or columns[0].is_text or _may_list_people(columns[0]):
            items = {each.name: _items(each) for each in columns}
            for grouping in find_groupings(items, recording.min_rows, no_keys=no_keys(recording)):
                found |= dict.fromkeys(grouping.attributes if grouping.personal else (), grouping.numbers)
    return found


def _may_list_people(numbers: Field) -> bool:
    """Only its name can say so. Searching the bytes of files, or the samples of clips, would take minutes."""
    is_named = names_a_person(numbers.name) or names_an_identifier(numbers.name)
    return numbers.column.variable and (is_named or bool(np.median(numbers.shapes) <= _LONG_LIST))


def _items(field: Field) -> Field:
    values = np.concatenate([row for row in field.values if len(row)])
    return Field.of(field.name, Column((), field.column.dtype, missing=field.column.missing), values)


def _is_a_unique_key(field: Field) -> bool:
    """A measurement that differs in every row is no key, and tells rows apart."""
    return field.single and field.distinct == len(field.present) and (field.is_text or is_whole(field))
