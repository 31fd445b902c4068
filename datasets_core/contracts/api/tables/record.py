"""From related tables to a contract: the schema, and then each table by the ordinary recording, parents first."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

from msgspec.structs import replace

from ....errors import ArgumentError, DatasetError
from ....formats.opening import DataFiles
from ...base.draw import Draw
from ...base.field import Field
from ...base.options import Options
from ...base.personal_text import looks_personal
from ...base.profile import DatasetProfile
from ...base.twin import Twin
from ...evaluation.fidelity import LEAST_ROWS
from ...evaluation.reference_audit import lost_references
from ...evaluation.structure_audit import warn_of
from ...relational.tables.finding import split_name
from ...relational.tables.fitting import SchemaFitter
from ...relational.tables.linking import Links, linked
from ...relational.tables.schema import Schema, TableInfo
from ...relational.tables.twin import RelatedTwin
from ..outcome_choice import is_telling
from .discovery import FoundTables
from .reading import Source, categoricals_of, without_categoricals
from .stored import tables_document

_AUDITED_ROWS = 1000


def record_tables(
    found: FoundTables, options: Options, record_one: Callable[[Source, Options], DatasetProfile]
) -> dict[str, Any]:
    """The content of the contract's file. `record_one` records a DataFrame or the files of one table."""
    fitter, columns = fit_schema(found, options), {name: table.columns for name, table in found.tables.items()}
    schema, profiles, inputs = fitter.schema, {}, dict[str, list[Field]]()
    for table in schema.tables:
        own = _options_of(table.name, schema, options, found)
        source = found.sources[table.name]
        table.categorical = [name for name in categoricals_of(source) if name in _roles_of_keys(table.name, schema)]
        if isinstance(source, DataFiles):
            source = source.of_table(table.name, own.keep)
        links = Links(table.name, schema, fitter.graph, columns[table.name], fitter.people, inputs)
        try:
            with linked(links):
                profile = profiles[table.name] = record_one(without_categoricals(source, table.categorical), own)
        except DatasetError as error:
            error.args = (f"In the table {table.name!r}: {error}",)
            raise
        if schema.references_to(table.name):
            inputs[table.name] = links.inputs(profile)
        if table.rows < LEAST_ROWS and table is not schema.largest and not profile.outcome:
            # A lookup table is as long as it is, and nothing is learnt from it alone.
            profile.notes, profile.warnings = [*profile.notes, *profile.warnings], []
    _audit_references(found, schema, profiles, options)
    return tables_document(schema, {name: profiles[name] for name in found.tables}, options)


def fit_schema(found: FoundTables, options: Options) -> SchemaFitter:
    """Which table's rows are grouped by which, and the graph of the real rows."""
    _refuse_unfit(found, options)
    predicted = {name for name in (options.label, options.target) if isinstance(name, str)}
    return SchemaFitter(
        {name: table.columns for name, table in found.tables.items()},
        [TableInfo(name, list(table.splits.items())) for name, table in found.tables.items()],
        found.references,
        options.min_class_rows,
        declared=[options.group] if isinstance(options.group, str) else [],
        no_keys={*predicted, *options.references, *(name for name, role in options.roles.items() if role != "id")},
    )


def _audit_references(
    found: FoundTables, schema: Schema, profiles: dict[str, DatasetProfile], options: Options
) -> None:
    """A column whose link or role the user has given is as the user wants it."""
    given = {*options.references, *options.roles}
    real = {
        table: {
            name: field
            for name, field in each.columns.items()
            if f"{table}.{name}" not in given and name in profiles[table].spec
        }
        for table, each in found.tables.items()
    }
    size = min(schema.largest.rows, _AUDITED_ROWS)
    twin = RelatedTwin(schema, {name: [each] for name, each in profiles.items()}, 0, "judge", size)

    @cache
    def drawn(table: str) -> Draw:
        return Twin(twin.linked(table, profiles[table]), 0, f"{table}/judge", 1).draw(twin.rows[table])

    lost = list(lost_references(real, lambda table, name: drawn(table).field(name)))
    for table, profile in profiles.items():
        warn_of([each for owner, each in lost if owner == table], profile)


def _refuse_unfit(found: FoundTables, options: Options) -> None:
    if options.ordered:
        raise ArgumentError("ordered=True is for one series, but these are related tables. Record that table alone.")
    if looks_personal("", list(found.tables)):
        raise ArgumentError(
            "The tables' names look like those of people, and a contract stores the name of every table. Put the "
            "people's rows into one table."
        )
    named = [*options.roles, *(options.text_values if isinstance(options.text_values, list) else ())]
    for name in (options.label, options.target, options.group, *named):
        if isinstance(name, str):
            split_name(name, found.tables, "an option")


def _roles_of_keys(table: str, schema: Schema) -> dict[str, str]:
    own = {each.column: "category" if each.is_lookup else "id" for each in schema.references if each.table == table}
    return own | dict.fromkeys(schema.keys_of(table), "id")


def _options_of(table: str, schema: Schema, options: Options, found: FoundTables) -> Options:
    """Those of the options that name a table's columns, and the roles of its keys."""

    def own(name: object) -> str | None:
        if not isinstance(name, str):
            return None
        owner, column = split_name(name, found.tables, "an option")
        return column if owner == table else None

    keys, label, target = _roles_of_keys(table, schema), own(options.label), own(options.target)
    if predicted := next((name for name in (label, target) if keys.get(str(name)) == "id"), None):
        raise ArgumentError(
            f"{predicted!r} is a key of {table!r}, and cannot also be predicted. Leave out label= and target=, or "
            f"remove its link with references={{'{table}.{predicted}': None}}."
        )
    # Most tables have nothing to predict, so only a telling name is reason to guess.
    guesses = options.label is True and options.target is None
    guesses &= any(is_telling(name) for name in found.tables[table].columns if name not in keys)
    texts, group = options.text_values, own(options.group)
    if isinstance(texts, list):
        texts = [column for name in texts if (column := own(name))] or False
    is_first = table == schema.tables[0].name
    return replace(
        options,
        label=label or guesses,
        target=target,
        roles={column: role for name, role in options.roles.items() if (column := own(name))} | keys,
        text_values=texts,
        group=group if group and group not in keys else bool(options.group),
        # One table holds the kept files for all.
        keep=options.keep if is_first else [f"!{pattern.removeprefix('!')}" for pattern in options.keep],
        references={},
    )
