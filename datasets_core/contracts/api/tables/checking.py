"""The check of related tables: each table by its own contract, and then the references."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ....formats.opening import DataFiles
from ....schema import arguments
from ...base.findings import Finding
from ...drift.contract_diff import changes
from ...drift.files import UNREADABLE
from ...relational.tables.finding import split_name
from ...relational.tables.fitting import split_numbers
from ...relational.tables.graph import Graph
from .reading import Source
from .real import read_keys, sources_of
from .reference_checks import reference_changes, reference_findings
from .stored import RelatedTables, StoredTable

#: `findings_of`, for one table.
CheckTable = Callable[[StoredTable, Source, Sequence[str], str | None], list[Finding]]


def findings(
    related: RelatedTables, data: Any, ignore: Collection[str], split: str | None, check_table: CheckTable
) -> list[Finding]:
    """With `split`, of only that split's rows in the tables that have it. References are checked in all."""
    sources, ignored = sources_of(related, data), [split_name(name, related.tables, "ignore=") for name in ignore]
    if split is not None:
        arguments.one_of("recorded split", split, [name for each in related.schema.tables for name in each.splits])
    found = list(_of_names(related.tables, sources))
    for name in filter(sources.__contains__, related.tables):
        has_split = isinstance(sources[name], DataFiles) and split in related.schema.by_name[name].splits
        own = [column for table, column in ignored if table == name]
        own_findings = check_table(related.tables[name], sources[name], own, split if has_split else None)
        found += (replace(each, table=name) for each in own_findings)
    return found + findings_between(related, sources, ignore)


def findings_between(related: RelatedTables, sources: Mapping[str, Source], ignore: Collection[str]) -> list[Finding]:
    """Of the references whose columns can be read. The others have a finding in their table."""
    tables = {}
    for name in filter(sources.__contains__, related.tables):
        with suppress(*UNREADABLE):
            tables[name] = read_keys(related, name, sources[name])
    there = {f"{table}.{name}" for table, each in tables.items() for name in each.columns} - set(ignore)
    references = [each for each in related.schema.references if each.name in there and each.target in {None, *there}]
    graph = Graph({name: split_numbers(each.splits.values()) for name, each in tables.items()})
    graph.link(references, {name: each.columns for name, each in tables.items()})
    return list(reference_findings(related.schema, graph))


def changes_between(old: RelatedTables | None, new: RelatedTables | None) -> list[Finding]:
    if old is None or new is None:
        recorded, found = ("one table" if each is None else "related tables" for each in (old, new))
        return [Finding("source", values={"recorded": recorded, "found": found})]
    differences = [*_of_names(old.tables, new.tables), *reference_changes(old.schema, new.schema)]
    for name in filter(new.tables.__contains__, old.tables):
        before, now = old.tables[name], new.tables[name]
        own = [] if before.content == now.content else changes(before.profile, now.profile, before.files, now.files)
        differences += (replace(each, table=name) for each in own)
    return [replace(each, contract="the old contract") for each in differences]


def _of_names(recorded: Collection[str], found: Collection[str]) -> Iterator[Finding]:
    yield from (Finding("table_missing", values={"name": name}) for name in recorded if name not in found)
    yield from (Finding("table_new", values={"name": name}) for name in found if name not in recorded)
