"""What one column's name and values tell: whether it could be a key, and whether it describes people."""

from __future__ import annotations

import numpy as np

from ..base import column_names
from ..base.field import Field
from ..base.personal_text import SHORT_VOCABULARY, looks_personal
from ..stats.pattern import look_like_codes

# Codes such as "P017" under a name such as "patient" are people from this many on. Two may be a yes and a no.
_LEAST_CODED_PEOPLE = 3
# Numbers are too exact to repeat by chance if neighbouring ones usually lie this many of their steps apart.
_STEPS_BETWEEN_EXACT_NUMBERS = 20
# As in "3/4/61". A phone number has more.
_DIGITS_OF_A_DATE = 4
# No name of a class is this long, and no two people write so much alike by chance.
_CHARACTERS_OF_A_PASSAGE = 100


def is_named_key(field: Field, min_entities: int) -> bool:
    """Whether a column is a key by its name and sort alone, with no other column to bear that out."""
    if not could_be_a_key(field) or field.distinct < 2:
        return False
    is_key = column_names.names_a_key(field.name) and not column_names.names_a_thing(field.name)
    return is_personal(field, min_entities) or (is_key and field.distinct > SHORT_VOCABULARY)


def could_be_a_key(field: Field) -> bool:
    """Text, declared classes, or whole numbers under the name of a key or a person."""
    if field.is_text or field.column.classes:
        return True
    is_named = column_names.names_a_key(field.name) or column_names.names_a_person(field.name)
    return is_named and is_whole(field)


def is_personal(field: Field, min_entities: int) -> bool:
    """Whether a column names people, or holds something by which one can be found."""
    if column_names.names_an_identifier(field.name) and has_many_digits(field):
        return True
    is_named = column_names.names_a_person(field.name) and could_be_a_key(field)
    return (is_named and field.distinct >= _least_people(field, min_entities)) or has_personal_text(field)


def has_personal_text(field: Field) -> bool:
    """Whether a field's single texts, or its declared classes, look personal."""
    texts = field.column.classes or (field.present.tolist() if field.is_text and field.single else ())
    return looks_personal(field.name, texts)


def is_whole(field: Field) -> bool:
    return field.column.dtype.kind in "iuf" and bool((field.present % 1 == 0).all())


def are_words(field: Field) -> bool:
    """As opposed to numbers, and to codes such as `P017`."""
    if field.column.classes:
        return not look_like_codes(np.array(field.column.classes))
    return field.is_text and not look_like_codes(field.present)


def are_passages(field: Field, min_entities: int) -> bool:
    """Whether the values are long texts that most rows share with others, as questions share their paragraph."""
    if not field.is_text or not min_entities <= field.distinct <= len(field.present) / 2:
        return False
    return bool(np.median([len(text) for text in field.present]) >= _CHARACTERS_OF_A_PASSAGE)


def has_many_digits(field: Field) -> bool:
    """Whether values are so exact that two rows would not share one by chance, as with 87654.32."""
    if field.is_text and field.distinct <= SHORT_VOCABULARY:
        # A few words are a category, such as the quarter or the country of a birth.
        digits = (sum(map(str.isdigit, str(text))) for text in np.unique(field.present))
        return field.distinct > 2 and max(digits) >= _DIGITS_OF_A_DATE
    if field.is_text or field.column.dtype.kind in "mM":
        return field.distinct > 2
    values = np.unique(field.present).astype(np.float64)
    distances = np.diff(values[np.isfinite(values)])
    return bool(len(distances) and np.median(distances) > _STEPS_BETWEEN_EXACT_NUMBERS * min(distances.min(), 1))


def _least_people(field: Field, min_entities: int) -> int:
    """The fewest values with which a column that is named as people holds people.

    A few words under "subject" may be topics, and a few numbers under "driver" a count.
    """
    if column_names.names_a_key(field.name):
        return _LEAST_CODED_PEOPLE
    if are_words(field):
        return SHORT_VOCABULARY + 1
    return _LEAST_CODED_PEOPLE if field.is_text else min_entities
