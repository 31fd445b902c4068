"""`RelatedTables`: what a contract of several tables holds, and its plain data."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import Any

import msgspec
from msgspec import Struct

from ....randomness import hashing
from ....schema.spec import Spec
from ...base.fidelity import Fidelity
from ...base.locations import at
from ...base.messages import percent
from ...base.options import Options
from ...base.profile import DatasetProfile
from ...base.splits import Files
from ...relational.tables.schema import Reference, Schema
from .. import edits
from ..stored_entries import plain
from ..storing import from_document, to_document


class _Model(Struct, forbid_unknown_fields=True):
    checksum: str
    schema: Schema


class _Document(Struct, forbid_unknown_fields=True):
    #: Of the largest table.
    rows: int
    notes: list[str]
    recorded_with: Options
    #: Each is an ordinary contract, with a "name".
    tables: list[dict[str, Any]]
    model: _Model


class StoredTable:
    """One table's contract. Checks read it as they do a `Contract`."""

    _tables = None

    def __init__(self, content: dict[str, Any]) -> None:
        self.content, self._profile = content, from_document(content)

    @property
    def profile(self) -> DatasetProfile:
        return self._profile

    @cached_property
    def _files(self) -> Files | None:
        return None if self._profile.layout is None else Files.of(self._profile, from_document)

    @property
    def files(self) -> Files | None:
        return self._files

    @property
    def profiles(self) -> list[DatasetProfile]:
        """With those of the splits that have their own."""
        return [self._profile, *(self._files.own.values() if self._files else ())]


class RelatedTables:
    def __init__(self, content: dict[str, Any]) -> None:
        """Anything unsound is a `BadValueError`, which names its key."""
        with at(""):
            document = msgspec.convert(content, _Document, str_keys=True)
        self.options, self.schema, self._notes = document.recorded_with, document.model.schema, document.notes
        #: In the order in which they were given.
        self.tables: dict[str, StoredTable] = {}
        for number, table in enumerate(document.tables):
            with at(f"tables[{number}]"):
                self.tables[table["name"]] = StoredTable({key: each for key, each in table.items() if key != "name"})
        with at("model"):
            edits.verify_checksum(content["model"])
            self.schema.validate()
            if self.tables.keys() != self.schema.by_name.keys() or len(self.tables) != len(document.tables):
                raise ValueError("tables cannot be added, renamed or taken out")
            for each in self.schema.references:
                if each.column not in self.tables[each.table].profile.spec or (
                    each.parent and each.key not in self.tables[each.parent].profile.spec
                ):
                    raise ValueError(f"{each.name!r} names a column that was not recorded")

    @property
    def rows(self) -> int:
        return next(iter(self.schema.largest.splits.values()))

    @cached_property
    def main(self) -> str:
        """The table of what is predicted, if it was named or guessed. Otherwise the largest."""

        def rank(name: str) -> tuple[bool, bool, int]:
            profile = self.tables[name].profile
            is_named = isinstance(profile.options.label, str) or profile.options.target is not None
            return is_named, profile.outcome is not None, self.schema.by_name[name].rows

        return max(self.tables, key=rank)

    def named(self, column: Callable[[DatasetProfile], str | None]) -> str | None:
        """A column such as the label, as "table.column". The main table's comes first."""
        columns = ((name, column(self.tables[name].profile)) for name in (self.main, *self.tables))
        return next((f"{table}.{name}" for table, name in columns if name), None)

    @property
    def spec(self) -> Spec:
        specs = {name: each.profile.stored_spec for name, each in self.tables.items()}
        return Spec({f"{table}.{name}": column for table, spec in specs.items() for name, column in spec.items()})

    @property
    def digest(self) -> str:
        digests = (f"{name} {each.digest}" for name in sorted(self.tables) for each in self.tables[name].profiles)
        return f"{hashing.key(*digests):016x}"

    @property
    def fidelity(self) -> Fidelity | None:
        fidelity = self.tables[self.main].profile.fidelity
        return fidelity and msgspec.structs.replace(fidelity, trusted=fidelity.trusted and not self.warnings)

    @property
    def warnings(self) -> list[str]:
        return self._remarks(lambda profile: profile.warnings)

    @property
    def notes(self) -> list[str]:
        return self._notes + self._remarks(lambda profile: profile.notes)

    def notes_on_references(self, table: str) -> list[str]:
        return [_note_on(self.schema, each) for each in self.schema.references if each.table == table]

    def literals(self) -> dict[str, list[object]]:
        """Each table's under its name, as in "users.town" and "users.[fields]"."""
        from ...privacy.literals import literals

        found = {"[tables]": list[object](self.tables)}
        for table, each in self.tables.items():
            found |= {f"{table}.{name}": values for name, values in literals(each.profile, each.files).items()}
        return found

    def _remarks(self, of: Callable[[DatasetProfile], list[str]]) -> list[str]:
        """One that is about the whole folder is told once."""
        tables: dict[str, list[str]] = defaultdict(list)
        for name, each in self.tables.items():
            for remark in of(each.profile):
                tables[remark].append(name)
        return [f"In {', '.join(map(repr, names))}: {remark}" for remark, names in tables.items()]


def tables_document(schema: Schema, profiles: Mapping[str, DatasetProfile], options: Options) -> dict[str, Any]:
    tables = [{"name": name, **to_document(profile)} for name, profile in profiles.items()]
    rows = next(iter(schema.largest.splits.values()))
    document = _Document(rows, list(_notes(schema)), options, tables, _Model("", schema))
    content = plain(document)
    content["model"]["checksum"] = edits.checksum(content["model"])
    return content


def _note_on(schema: Schema, reference: Reference) -> str:
    if reference.parent is None:
        return f"{reference.name!r} repeats {reference.parents:,} entities that no table lists."
    share = percent(reference.orphans / schema.by_name[reference.table].rows)
    return f"{reference.name!r} refers to {reference.target!r}" + (
        f", but for {share} of its rows." if reference.orphans else "."
    )


def _notes(schema: Schema) -> Iterator[str]:
    yield from sorted(_note_on(schema, each) for each in schema.references)
    found = (
        "To change that" if any(each.parent for each in schema.references) else "No key links the tables. If one does"
    )
    yield f"{found}, pass references={{'table.column': 'table.key'}}, or None for a key to remove its link."
