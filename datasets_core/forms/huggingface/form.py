"""A Hugging Face `Dataset` or `IterableDataset`."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from functools import partial
from typing import Annotated, Any, Literal, get_args

import msgspec

from ...errors import ArgumentError, ArgumentTypeError
from ...host.extras import require
from ...pipeline.pipeline import Pipeline
from ..excerpt import Excerpt
from ..form import Form
from ..nested.built import BuiltRows
from ..nested.guide import current_guide
from ..nested.indexed import IndexedIntake
from ..nested.stream import Classes, StreamReader
from ..nested.structure import Record, Structure
from ..readable import ReadableForm
from ..row_reader import RowReader
from .audio import Embedded, as_struct, audio_columns, embedded, undecoded
from .features import ClassLabel, Fields, describe_fields, stored
from .formatting import FormatOptions

#: "custom" is what `with_transform` sets.
Format = Literal["numpy", "torch", "jax", "pandas", "arrow", "polars", "custom"]

# These formats yield a table for each row, so the rows are read without them.
_TABLES = ("pandas", "arrow", "polars")
# Beneath a transform, the column that says which of the rebuilt rows is meant.
_ROW_NUMBER = "__row__"


class HuggingFaceForm(ReadableForm, frozen=True, tag="huggingface"):
    """`row` describes what the dataset yields, and `features` how it stores those of the columns that it yields."""

    row: Structure
    features: Fields
    format: Format | None = None
    iterable: bool = False
    options: FormatOptions = FormatOptions()
    #: Of an iterable one.
    shards: Annotated[int, msgspec.Meta(ge=1)] = 1

    def __post_init__(self) -> None:
        if not isinstance(self.row.root, Record):
            raise ValueError("The rows of a Hugging Face dataset are records.")

    @classmethod
    def claims(cls, data: object) -> bool:
        # A project's own module may well be called datasets, so this looks for Hugging Face's by its inner ones.
        return _is(data, "arrow_dataset", "Dataset") or _is(data, "iterable_dataset", "IterableDataset")

    @classmethod
    def flatten(cls, data: Any) -> RowReader:
        iterable, format_type = _is(data, "iterable_dataset", "IterableDataset"), _format_of(data)
        options, shards = FormatOptions.of(data), max(data.num_shards, 1) if iterable else 1
        rows = data.with_format(None) if format_type in _TABLES else _with_hidden_columns(data, options)
        clips = [] if format_type == "custom" else audio_columns(rows)
        rows = undecoded(rows, clips)

        def features(row: Structure) -> Fields:
            yielded = row.root.keys if isinstance(row.root, Record) else ()
            found = {name: feature for name, feature in (data.features or {}).items() if name in yielded}
            if format_type == "custom":
                found = {name: feature for name, feature in found.items() if type(feature).__name__ == "ClassLabel"}
            return describe_fields(found)

        def describe(row: Structure) -> Form:
            return cls(row, features(row), format_type, iterable, options, shards)

        def classes(row: Structure) -> Classes:
            # A transform may give the labels another meaning.
            return {} if format_type == "custom" else dict(features(row).class_names())

        if iterable:
            return StreamReader(lambda: (embedded(row, clips) for row in rows), describe, classes=classes)
        return IndexedIntake(Embedded(rows, clips), describe, classes)

    def rebuild(self, pipeline: Pipeline) -> Any:
        rows = BuiltRows(self.row, pipeline)
        if self.format == "custom":
            labels = Fields(tuple(item for item in self.features.items if _is_label(item, rows)))
            numbered = [
                {_ROW_NUMBER: number} | {name: row[name] for name, _ in labels.items}
                for number, row in enumerate(rows.all())
            ]
            return _dataset(numbered, labels).with_transform(partial(_transformed, rows))
        dataset = _dataset(rows.all(), self.features)
        if self.iterable:
            return dataset.to_iterable_dataset(max(min(self.shards, len(dataset)), 1)).with_format(self.format)
        return self.options.applied(dataset, self.format)

    @classmethod
    def cut(cls, data: Any, excerpt: Excerpt) -> Any:
        if _is(data, "arrow_dataset", "Dataset"):
            return data.select(excerpt.positions_among(len(data), lambda numbers: cls.flatten(data.select(numbers))))
        return data.take(excerpt.size) if excerpt.ordered else super().cut(data, excerpt)

    def literals(self) -> dict[str, tuple[str, ...]]:
        return dict(self.features.class_names())


def _is(data: object, module: str, name: str) -> bool:
    return isinstance(data, getattr(sys.modules.get(f"datasets.{module}"), name, ()))


def _format_of(data: Any) -> Any:
    # An IterableDataset does not tell its format in public.
    name = data.format["type"] if hasattr(data, "format") else getattr(data._formatting, "format_type", None)
    if name is not None and name not in get_args(Format):
        raise ArgumentError(f"A dataset in the format {name!r} cannot be taken. Pass dataset.with_format(None).")
    return name


def _with_hidden_columns(data: Any, options: FormatOptions) -> Any:
    """For a contract, the dataset also yields the columns that its format hides, since another format shows them."""
    guide = current_guide()
    if guide is None or options.columns is None or options.output_all_columns:
        return data
    hidden = [name for name in data.column_names if name not in options.columns]
    if isinstance(guide.form, HuggingFaceForm):
        left_out = [name for name in hidden if name not in dict(guide.form.features.items)]
    else:
        left_out = [name for name in hidden if guide.form or not _can_be_rebuilt(data.features[name])]
    shown = msgspec.structs.replace(options, output_all_columns=True)
    return shown.applied(data.remove_columns(left_out), data.format["type"])


def _can_be_rebuilt(feature: Any) -> bool:
    try:
        describe_fields({"": feature})
    except ArgumentTypeError:
        return False
    return True


def _is_label(item: tuple[str, Any], rows: BuiltRows) -> bool:
    """Whether a transform has left this column a single label."""
    name, feature = item
    return isinstance(feature, ClassLabel) and rows.holds_labels(name, len(feature.names))


def _dataset(rows: list[Any], known: Fields) -> Any:
    """Hugging Face infers the features of the columns that have none on record."""
    datasets, features = require("datasets"), dict(known.items)
    columns, types = {}, {}
    # A format yields its own columns first, but `column_names` follows the features.
    names = list(rows[0] if rows else features)
    for name in features if set(names) == set(features) else names:
        values = [row.get(name) for row in rows]
        if name in features:
            columns[name], types[name] = [stored(features[name], value) for value in values], features[name].make()
        else:
            columns[name], types[name] = values, datasets.Dataset.from_dict({name: values}).features[name]
    plain = types | {name: as_struct(features[name]).make() for name in types if name in features}
    dataset = datasets.Dataset.from_dict(columns, datasets.Features(plain))
    if plain == types:
        return dataset
    return datasets.Dataset(dataset.data, datasets.DatasetInfo(features=datasets.Features(types)))


def _transformed(rows: BuiltRows, batch: Mapping[str, list[Any]]) -> Mapping[str, list[Any]]:
    if _ROW_NUMBER not in batch:
        return batch
    built = [rows[number] for number in batch[_ROW_NUMBER]]
    return {name: [row[name] for row in built] for name in (built[0] if built else ())}
