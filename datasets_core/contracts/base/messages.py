"""The sentence for each code of a `Finding`. Only people read these, so any of them can be reworded."""

from __future__ import annotations

from collections.abc import Sequence
from string import Formatter
from typing import Any

_VALUES_SHOWN = 12
# `change` is a `ShareChange`.
_BUT = "but {change.recorded} in {contract} (a check accepts {change.accepted})."
_BUT_CORRELATION = "{found:.2f}, but {recorded:.2f} in {contract} (a check accepts down to {accepted:.2f})."
_OUT_OF_RANGE = "is {side} its usual range, which ends at {end}, in {offending}: more than chance explains."
_SUMMARY = "{subject} is distributed differently: its {summary} "

#: Besides a finding's values, a template may use its `column`, `summary` and `contract`, and `subject`: "Column 'x'".
#: `violation` is a `Violation` or its words, and `offending` a `RowCount`.
TEMPLATES = {
    # Recordings and files
    "row_count": "There are {found:,} rows, but {contract} has {recorded:,}.",
    "setting": "The {setting} is {found!r}, but {contract} has {recorded!r}.",
    "option": "It was recorded with {option}={found!r}, and before with {recorded!r}.",
    "packing": "A row packs {found:,} samples, but packed {recorded:,}.",
    "format": "The files are {found}, but {contract} has {recorded}.",
    "source": "It was recorded from {found}, and before from {recorded}.",
    "path_type": "{path} is a {found}, but {contract} was recorded from {recorded}.",
    "split_missing": "The {name} split is missing.",
    "split_new": "The {name} split is not in {contract}.",
    "split_setting": "In the {name} split, {setting} is {found!r}, but was {recorded!r}.",
    "split_members": "The {setting} of the {name} split have {changes:changes}.",
    "file_types": "{change.found} of the files are {value!r}, " + _BUT,
    # What a format says of its files, or the error with which it refuses them.
    "files": "{message}",
    # The schema
    "column_missing": "{subject} is missing.",
    "column_new": "{subject} is not in {contract}.",
    "column_new_in_split": "{subject} is not in {contract} of this split.",
    "column_order": "The columns come in the order {found:list}, but {contract} has {recorded:list}.",
    "index": "The index holds {found}, but {contract} has {recorded}.",
    "shape": "Column {column!r} has the shape {found}, but {contract} has {recorded}.",
    "type": "Column {column!r} has the type {found}, but {contract} has {recorded}.",
    "class_order": "Column {column!r} numbers its classes in the order {found:list}, but {contract} has "
    "{recorded:list}.",
    "classes": "{subject} has other classes: it {changes:changes}.",
    "class_count": "{subject} has {found:,} classes, but {contract} has {recorded:,}.",
    "kind": "{subject} is of the kind {found!r}, but was {recorded!r}.",
    "invariant": "{subject} has the {setting} {found!r}, but had {recorded!r}.",
    "key_repeats": "{subject} repeats values, but was a unique key.",
    "key_became_number": "{subject} was taken for a key, and is now a number between {low} and {high}.",
    # Single rows
    "violations": "{subject} {violations:violations}.",
    "beyond_limit": "{subject} is {side} {limit}, its old limit, in {offending}.",
    "violation_beyond_sample": "{subject} {violation}: it reaches {value}.",
    "soft_violation": "{subject} {violation} in {offending}, which no recorded row did.",
    "violation_rate": "{subject} {violation} in {change.found} of the rows, " + _BUT,
    "twin_violation": "{subject} {violation} in {change.found} of its twin's rows, by what {contract} holds.",
    "fractions_appear": "{subject} holds fractions, but held only whole numbers.",
    "fractions_vanish": "{subject} holds only whole numbers, but did not.",
    # Missing values
    "missing_appear": "{subject} has no value in {offending}, but {contract} has no missing values.",
    "missing_beyond_sample": "{subject} has no value in some rows, but {contract} has no missing values.",
    "missing_share": "{subject} is {change.found} missing, " + _BUT,
    "missing_pattern": "Whether {follower!r} is missing no longer follows {leader!r} as it did: {change.found} of the "
    "rows go against that, " + _BUT,
    # Numbers
    "out_of_range": "{subject} " + _OUT_OF_RANGE,
    "stuck_value": "{subject} is {value} in {change.found} of its values, " + _BUT,
    "shift": "{subject} is distributed differently: it is {relation} {value} in {change.found} of its values, " + _BUT,
    "summary_out_of_range": _SUMMARY + _OUT_OF_RANGE,
    "summary_stuck_value": _SUMMARY + "is {value} in {change.found} of the rows, " + _BUT,
    "summary_shift": _SUMMARY + "is {relation} {value} in {change.found} of the rows, " + _BUT,
    "placeholder": "{subject} is {placeholders} in {offending}, but its usual range starts at {low}.",
    "infinite_share": "{subject} is infinite in {change.found} of its values, " + _BUT,
    "scaled": "{subject} is about {factor:,.10g} times what it was: its median was near {recorded} and is near "
    "{found}.",
    # Categories
    "category_respelt": "{subject} holds {values:list6} in {offending}, where {contract} has {recorded:list3}.",
    "category_spelling": "{subject} holds {values:list6} in {offending}, unlike the recorded values in length or "
    "capitals.",
    "category_new": "{subject} holds {values:list6} in {offending}, which {contract} does not list.",
    "category_new_and_common": "{subject} holds {values:list6} in {offending}, though any value that {contract} does "
    "not list had at most {most:share}.",
    "category_rare": "{subject} holds rare or new values{examples:such_as} in {change.found} of its values, " + _BUT,
    "category_singletons": "{subject} has a value of its own in {change.found} of the rows, " + _BUT,
    "category_count": "{subject} has {found:,} different values, but {contract} has {recorded:,}.",
    "category_more": "{subject} has {found:,} different values, but {contract} has {recorded:,}: {values:list}.",
    "category_fewer": "{subject} holds only {values:list}, but {contract} has {recorded:,} different values.",
    "category_gone": "{subject} never holds {values:list}, which had {share:share} in {contract}.",
    "category_share": "{subject} is distributed differently: {value!r} has {change.found} of the rows, " + _BUT,
    "category_rank_share": "{subject} is distributed differently: its value of rank {rank}, now {value!r}, has "
    "{change.found} of the rows, " + _BUT,
    "category_spelling_share": "{subject} is distributed differently: {spelling!r}{examples:such_as} have "
    "{change.found} of the rows, " + _BUT,
    # Rows and columns together
    "duplicates": "The data has duplicates: {offending} repeat an earlier one, and chance explains {most:share}.",
    "duplicates_vanish": "The data has fewer duplicates: in {contract}, {offending} repeat an earlier one.",
    "rule": "A rule is broken in {offending}: {rule}",
    "rule_lost": "This rule no longer holds in every row: {rule}",
    "correlation": "Columns {first!r} and {second!r} no longer go together as they did: their correlation is "
    + _BUT_CORRELATION,
    "correlation_new": "Columns {first!r} and {second!r} now go together: their correlation is about {recorded:.2f}, "
    "but was about {found:.2f}.",
    "rank_disagreement": "Columns {first!r} and {second!r} disagree in {offending}: their percentiles lie more than "
    "{percentiles:.0f} apart, as in no recorded row.",
    "prediction": "Column {predicted!r} no longer fits its rows: a quick model's guess of {guessed} from the other "
    "columns has a correlation of " + _BUT_CORRELATION + " Was it shuffled or renumbered?",
    "predictability": "{subject} follows {direction} from the other columns: a quick model's guess has a correlation "
    "of {found:.2f} with it, but had {recorded:.2f}.",
    # Related tables
    "table_missing": "The table {name!r} is missing.",
    "table_new": "The table {name!r} is not in {contract}.",
    "orphans": "{subject} holds a value that {target!r} lacks in {offending}, but never does in {contract}.",
    "orphan_share": "{subject} holds a value that {target!r} lacks in {change.found} of the rows, " + _BUT,
    "reference_repeats": "{subject} repeats a value in {offending}, but has each only once in {contract}.",
    "pair_repeats": "Columns {other!r} and {column!r} repeat a pair in {offending}, but never do in {contract}.",
    "cycle": "{subject} leads in a circle from {offending}, but never does in {contract}.",
    "children": "{subject} has other numbers of children: {change.found} of the {parents} have {most}, " + _BUT,
    "reference_new": "{subject} refers to {target!r}, but does not in {contract}.",
    "reference_lost": "{subject} no longer refers to {target!r}.",
    # Remarks, which follow another finding
    "unit": "Its values are about {factor:.15g} times the recorded ones: has the unit changed?",
    "never_holds": "It never holds {values:list3}.",
    "other_parts": "Other parts differ too: {parts:list3}.",
    "other_summaries": "Also changed: {titles:titles}.",
    "other_relations": "In all, {count} relations of {culprit!r} are broken.",
    "side_effects": "That may be why {columns:list5} moved too.",
}


def render(code: str, **values: object) -> str:
    return _Formatter().format(TEMPLATES[code], **values)


def some(values: Sequence[object], shown: int = _VALUES_SHOWN) -> str:
    """The first values, and a count of the others."""
    more = f" and {len(values) - shown:,} more" if len(values) > shown else ""
    return ", ".join(map(repr, values[:shown])) + more


def percent(share: float) -> str:
    return f"{share:.2%}" if 0 < min(share, 1 - share) < 0.005 else f"{share:.1%}"


class _Formatter(Formatter):
    def format_field(self, value: Any, format_spec: str) -> str:
        if format_spec.startswith("list"):
            return some(value, int(format_spec.removeprefix("list") or _VALUES_SHOWN))
        if format_spec == "share":
            return percent(value)
        if format_spec == "such_as":
            return f", such as {some(value)}," if value else ""
        if format_spec == "titles":
            return ", ".join(value[:3]) + (" and more" if value[3:] else "")
        if format_spec == "violations":
            return ", and ".join(f"{violation} in {rows}" for violation, rows in value.items())
        if format_spec == "changes":
            return " and ".join(f"{verb} {some(names)}" for verb, names in value.items() if names)
        return format(value, format_spec)
