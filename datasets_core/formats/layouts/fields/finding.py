"""Finding the derived fields of one part, from some of its records."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import TypeAlias

from ...codecs.record_codec import Record
from .classes import Classes, Presence
from .derived import Facts, Keys, holders, places_in, stripped
from .geometry import Convention, Shape, geometry_in
from .references import Id, KeyOrder, Reference, id_field, placeholder, reference_in

AnyDerived: TypeAlias = Reference | KeyOrder | Classes | Presence | Shape

_ID = re.compile(r"id|(ann|annotation|caption|object)_?id", re.IGNORECASE)


def derived_fields(
    examples: Sequence[tuple[Record, Facts]],
    ids: Collection[Keys],
    convention: Convention | None,
    least: int,
    are_placeholders: bool,
) -> list[AnyDerived]:
    """The fields in the order in which they are stripped. They are stripped from the examples too.

    Args:
        examples: Records, each with the facts of its sample.
        ids: The paths of the fields by which records are linked. None of them may stay in a row.
        convention: That of the boxes, if the format of the file tells it.
        least: A key or a placeholder is stored only if so many records have it.
        are_placeholders: Whether the records have no real values, as those of a sample submission.
    """
    records = [record for record, _ in examples]
    fields: list[AnyDerived] = []
    for within, found in list(places_in(records)):
        counts = Counter(key for each in found for key in each)
        keys = tuple(key for key, count in counts.items() if count >= min(least, len(found)) and 2 * count > len(found))
        own = list(_references(within, keys, examples, ids))
        for field in own:
            for record in records:
                stripped(record, [field])
        # Dicts that an outer field took with it, such as the run lengths of a mask, are gone by now.
        objects = list(holders(records, within))
        for field in geometry_in(within, objects, convention) if objects else ():
            own.append(field)
            for record in records:
                stripped(record, [field])
        if are_placeholders and not within:
            left = [key for key in keys if key in records[0]]
            own += [placeholder(key, [(each.pop(key, None), facts) for each, facts in examples], least) for key in left]
        if objects:
            fields += [KeyOrder(within, "", keys), *own]
    return fields


def _references(
    within: Keys,
    keys: Sequence[str],
    examples: Sequence[tuple[Record, Facts]],
    ids: Collection[Keys],
) -> Iterator[AnyDerived]:
    found = [(holder, facts) for record, facts in examples for holder in holders(record, within)]
    for key in keys if found else ():
        values = [(holder.get(key), facts) for holder, facts in found]
        if not all(isinstance(value, str | int | float | None) for value, _ in values):
            continue
        if field := reference_in(within, key, values):
            yield field
        elif (*within, key) in ids:
            yield id_field(within, key, values)
        elif _ID.fullmatch(key) and len({value for value, _ in values}) == len(values) > 1:
            field = id_field(within, key, values)
            yield field if field.in_name else Id(within, key, field.is_text, of_record=True)
