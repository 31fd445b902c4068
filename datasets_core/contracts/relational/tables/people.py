"""Which tables hold people. Thresholds count those, also in the tables below them."""

from __future__ import annotations

from dataclasses import replace
from enum import IntEnum

from ...base import column_names
from ...base.field import Field
from ..keys import has_personal_text
from .graph import Columns


class People(IntEnum):
    """How sure it is that rows are people."""

    NO = 0
    #: An invoice may have an address, too.
    BY_VALUES = 1
    BY_NAME = 2
    #: `group=` says so.
    DECLARED = 3


def looks_like_people(table: str, columns: Columns) -> People:
    own = [each for each in columns.values() if each.distinct > len(each) / 2]
    keys = [each.name for each in own if each.distinct == len(each) and column_names.names_a_key(each.name)]
    names = [*column_names.singulars_of(table), *keys]
    if any(names_people(name) for name in names):
        return People.BY_NAME
    is_personal = any(column_names.names_an_identifier(each.name) or _has_personal_text(each) for each in own)
    return People.BY_VALUES if is_personal else People.NO


def _has_personal_text(column: Field) -> bool:
    """Genres and airports have a "name" too, so that word alone tells nothing."""
    return has_personal_text(replace(column, name="") if column.name.lower() == "name" else column)


def names_people(name: str) -> bool:
    """In one flat table a bare "id" that repeats is taken for a person's. Among several, every table has one."""
    return column_names.names_a_person(name) and column_names.words_of(name) != ["id"]
