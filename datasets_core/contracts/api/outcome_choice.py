"""Which column is predicted: the one that was named, or a guess."""

from __future__ import annotations

import re

import numpy as np

from ...errors import ArgumentError
from ...schema import arguments
from ...schema.spec import LABEL_NAMES
from ..annotations.detection import is_a_list_of_boxes
from ..base.column_names import is_named_as_a_label
from ..base.field import Field
from ..base.options import Options
from ..base.recording import OutcomeChoice
from ..tabular.kinds.number import Number
from ..tabular.kinds.one_hot import OneHot
from ..text.detection import counts_tokens

MOST_CLASSES = 1 << 16
# Without a telling name or declared classes, a column is taken for the label up to this many values. Beside
# images or sequences it is the only candidate, and may have the second number.
_GUESSED_CLASSES, _GUESSED_CLASSES_BESIDE_ARRAYS = 20, 1000
_OUTCOME_WORDS = re.compile(
    r"(^|[\W_])(class|label|target|outcome|status|result|churn(ed)?|survived|species|default|fraud|diagnosis"
    r"|sentiment|spam|topic|intent)s?$",
    re.IGNORECASE,
)
# A column with one value in this share of the rows is no label, unless its name or its declared classes say so.
_NEARLY_CONSTANT = 0.99
# A value with no more rows than this is noise, and no class.
_ROWS_OF_A_RARE_VALUE = 3
_NO_LABEL = re.compile(
    r"mask|weight|length|split|fold|(^|[\W_])(id|len|size|width|height|index|sampl\w+_rate)$", re.IGNORECASE
)
_NOT_PACKED = "The rows do not look like packs of many samples either. For several labels of one, pass label=None."
_TO_CHANGE = "To change that, pass label= or target=."


def choose(fields: dict[str, Field], options: Options) -> OutcomeChoice:
    if options.target is not None:
        arguments.one_of("column", options.target, fields)
        if not Number.accepts(fields[options.target]) or fields[options.target].column.classes:
            raise ArgumentError(
                f"Column {options.target!r} is {fields[options.target].column}, but a target is one number for each "
                "row. Name a class with label=, or leave out target= for an array."
            )
    if isinstance(options.label, str):
        arguments.one_of("column", options.label, fields)
        if not 0 < _class_count(fields[options.label]) <= MOST_CLASSES:
            raise ArgumentError(
                f"Column {options.label!r} is {fields[options.label].column}, but a label is one integer, text or "
                f"one-hot vector for each row, with at most {MOST_CLASSES:,} values. "
                f"{'Name a number with target=.' if fields[options.label].single else _NOT_PACKED}"
            )
        return OutcomeChoice(options.label, options.target, True)
    if options.target is not None or not options.label:
        return OutcomeChoice(None, options.target, False)
    candidates = {name: field for name, field in fields.items() if options.roles.get(name, "category") == "category"}
    if options.ordered:
        # A series is there to be forecast, unless a name says otherwise. Its last column may well be the month.
        candidates = {name: field for name, field in candidates.items() if is_telling(name)}
    if any(map(is_a_list_of_boxes, fields.values())):
        # So are objects to be found. The other columns may well be an image's licence, or a field of a side table.
        candidates = {name: field for name, field in candidates.items() if is_telling(name) and "." not in name}
    return _guess(candidates, fields)


def is_telling(name: str) -> bool:
    return is_named_as_a_label(name) or bool(_OUTCOME_WORDS.search(name))


def _guess(candidates: dict[str, Field], fields: dict[str, Field]) -> OutcomeChoice:
    """A usual name wins, then a telling one, then declared classes beside arrays, and then the last column."""
    beside_arrays = any(not field.single for field in fields.values())
    ranked = []
    for position, (name, field) in enumerate(candidates.items()):
        usual = name.lower().rpartition(".")[2] in LABEL_NAMES
        telling = is_telling(name)
        many = (beside_arrays and not field.is_text) or (
            usual and (name.lower() not in ("y", "target") or field.is_text)
        )
        if field.column.classes:
            most = MOST_CLASSES if many or usual else _GUESSED_CLASSES
        else:
            most = min(_GUESSED_CLASSES_BESIDE_ARRAYS if many else _GUESSED_CLASSES, len(field) // 2)
        if 2 <= _class_count(field) <= most:
            if telling or not (_NO_LABEL.search(name) or _is_a_length(field, fields) or _is_nearly_constant(field)):
                ranked.append((usual, telling, beside_arrays and bool(field.column.classes), position, name))
        elif usual and Number.accepts(field) and field.distinct > 2:
            return OutcomeChoice(None, name, False, f"Took {name!r} for the number to predict. {_TO_CHANGE}")
    if not ranked:
        return OutcomeChoice(None, None, False)
    usual, telling, _, _, name = max(ranked)
    return OutcomeChoice(name, None, telling, None if usual else f"Took {name!r} for the label. {_TO_CHANGE}")


def _class_count(field: Field) -> int:
    """0 for a column that cannot be a label."""
    if not field.single:
        return field.values.shape[1] if OneHot.accepts(field) else 0
    kind = field.column.dtype.kind
    whole = kind == "f" and bool(np.isfinite(field.present).all() and (field.present % 1 == 0).all())
    return len(field.column.classes or ()) or (field.distinct if kind in "biuSU" or whole else 0)


def _is_nearly_constant(field: Field) -> bool:
    """As a pixel at the edge is: one value in most rows, and otherwise values too rare to be classes."""
    if not field.single or field.column.classes:
        return False
    *others, commonest = np.sort(np.bincount(field.identities[~field.missing])).tolist()
    share = commonest / len(field.present)
    mostly_rare = 2 * sum(count <= _ROWS_OF_A_RARE_VALUE for count in others) > len(others)
    return bool(share >= _NEARLY_CONSTANT or (share > 0.5 and mostly_rare))


def _is_a_length(field: Field, fields: dict[str, Field]) -> bool:
    ragged = [other for other in fields.values() if other.column.variable]
    if not Number.accepts(field):
        return False
    as_long = any((other.shapes == field.values[:, None]).all(axis=0).any() for other in ragged)
    return as_long or any(counts_tokens(field, other) for other in fields.values())
