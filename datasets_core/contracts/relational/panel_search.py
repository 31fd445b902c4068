"""Finding a panel: columns that name a group and columns that tell the time, which together never repeat."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import combinations

import numpy as np

from ...forms.row_reader import RowReader
from ...schema.blocks import Array
from ..base import column_names
from ..base.field import Field
from ..base.hierarchy import Grouping, PanelRows
from ..base.personal_text import SHORT_VOCABULARY
from ..base.recording import Recording
from ..stats.scale import MOST_LEVELS
from . import keys
from .agreement import are_distinct, combined, is_a_key
from .clock_search import find_clocks, is_named_as_a_clock
from .sampled_entities import find_entities, no_keys

# What is sold or traded, and where. Like the things of `column_names`, these need no protection.
_GOODS = {"store", "shop", "branch", "sku", "ticker", "symbol", "series"}
_LEAST_ROWS, _MOST_ROWS, _MOST_KEYS_TRIED = 20, 5_000_000, 12
# As many as a `Parent` has room for.
_MOST_GROUPS = _MOST_ROWS_OF_A_GROUP = 2**20


def with_panel(recording: Recording, groupings: list[Grouping], reader: RowReader | None) -> list[Grouping] | None:
    """The groupings with that of a panel first, or None if the rows are no panel.

    A sample has holes that the data has not, so a `reader` is asked for the groups and times of all rows.
    """
    fields = recording.sample.fields
    for names, clock in _candidates(recording, groupings) if len(recording.sample) >= _LEAST_ROWS else ():
        # What a date decides looks like an entity's attributes, but is none.
        others = [each for each in groupings if each.personal or not set(clock) & set(each.attributes)]
        if any(set(clock) & set(each.attributes) for each in others):
            continue
        rows = _all_rows(recording, [*names, *clock], reader) if clock else {name: fields[name] for name in names}
        sizes = np.bincount(combined([rows[name].identities for name in names]))
        if len(sizes) > _MOST_GROUPS or sizes.max() > _MOST_ROWS_OF_A_GROUP:
            return None
        if clock and (any(each.missing.any() for each in rows.values()) or not are_distinct(list(rows.values()))):
            return None
        if found := _with_grouping(recording, PanelRows(names, clock, rows), others):
            return found
    return None


def _candidates(recording: Recording, groupings: list[Grouping]) -> Iterator[tuple[list[str], list[str]]]:
    """The columns of a group's key and those of its clock, the likeliest first."""
    options, excluded = recording.options, no_keys(recording)
    fields = {
        name: each
        for name, each in recording.sample.fields.items()
        if each.single and each.distinct > 1 and not each.missing.any()
    }
    usable = {name: each for name, each in fields.items() if name not in excluded and name not in options.roles}
    clocks = find_clocks(usable)
    if isinstance(options.group, str):
        tuples = [[options.group]] if options.group in fields else []
    else:
        names = _key_columns({name: each for name, each in fields.items() if name not in excluded}, groupings)
        tuples = [list(each) for length in (1, 2) for each in combinations(names, length)]
    is_told = options.ordered and isinstance(options.group, str)
    named = {name for name in {clock[-1] for clock in clocks} if is_named_as_a_clock(fields[name])}
    for names in tuples:
        for clock in (each for each in clocks if not set(each) & set(names)):
            columns = [fields[name] for name in (*names, *clock)]
            if clock[-1] in named:
                is_panel = are_distinct(columns) if is_told else is_a_key(columns)
            else:
                is_panel = len(names) == 1 and is_a_key(columns) and _counts_within(*columns)
            if is_panel:
                yield names, clock
        if is_told:
            yield names, []


def _key_columns(fields: Mapping[str, Field], groupings: list[Grouping]) -> list[str]:
    """The keys of entities, then what looks like a key, then other whole numbers."""
    known = {each.key for each in groupings}
    repeating = [each for each in fields.values() if each.distinct <= len(each) / 2 and not is_named_as_a_clock(each)]
    discrete = [each for each in repeating if each.is_text or keys.is_whole(each)]
    discrete.sort(key=lambda each: (each.name not in known, not keys.could_be_a_key(each)))
    return [each.name for each in discrete[:_MOST_KEYS_TRIED]]


def _counts_within(key: Field, number: Field) -> bool:
    """Whether a number counts the rows of each group, all from one start, which makes it a clock by any name."""
    sizes = np.bincount(key.identities)[key.identities]
    return keys.could_be_a_key(key) and bool((number.values - number.values.min() < sizes).all())


def _all_rows(recording: Recording, names: list[str], reader: RowReader | None) -> dict[str, Field]:
    """Some columns of all the data if it can be read again, and otherwise of the sample."""
    sample = recording.sample
    is_plain = all(sample.stored_spec[name] == sample.spec[name] for name in names)
    if sample.is_whole or reader is None or reader.length != sample.rows or sample.rows > _MOST_ROWS or not is_plain:
        return {name: sample.fields[name] for name in names}
    pieces: dict[str, list[Field]] = {name: [] for name in names}
    for block in reader.blocks():
        for name in names:
            piece = Field.of(name, sample.spec[name], block[name])
            if piece.is_text:
                piece.values[:] = list(map(sys.intern, piece.values))
            pieces[name].append(piece)
    return {name: Field.joined(each) for name, each in pieces.items()}


def _with_grouping(recording: Recording, panel: PanelRows, groupings: list[Grouping]) -> list[Grouping] | None:
    fields = [recording.sample.fields[name] for name in panel.keys]
    numbers: Array = combined([each.identities for each in fields])
    owner = next((each for each in groupings if set(panel.keys) & set(each.attributes)), None)
    if owner is None and all(_is_public(each, panel, recording) for each in fields):
        return [Grouping(numbers, [], panel=replace(panel, public=True)), *groupings]
    if len(fields) > 1:
        return None
    if owner is None or len(owner.sizes) != fields[0].distinct:
        owner, *groupings = find_entities(recording, fields[0].name)
        groupings = [each for each in groupings if not set(panel.clock) & set(each.attributes)]
    if set(panel.clock) & set(owner.attributes):
        return None
    owner.key, owner.panel = fields[0].name, panel
    return [owner, *(each for each in groupings if each is not owner)]


def _is_public(key: Field, panel: PanelRows, recording: Recording) -> bool:
    """Whether a key that the search for entities passed over names things, and each often enough to be stored.

    Any other is taken for an entity's: a subject that has no attribute shows itself only by its series.
    """
    if isinstance(recording.options.group, str) or key.distinct != panel.fields[key.name].distinct:
        return False
    is_thing = column_names.names_a_thing(key.name) or bool(_GOODS & set(column_names.words_of(key.name)))
    is_vocabulary = keys.are_words(key) and key.distinct <= SHORT_VOCABULARY
    is_common = key.distinct <= MOST_LEVELS and np.bincount(key.identities).min() >= recording.min_rows
    return bool(is_common and (is_thing or is_vocabulary or key.distinct < recording.min_rows))
