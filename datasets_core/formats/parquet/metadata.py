"""What pandas and Hugging Face note in a file about its columns' types. Other metadata is free text, and is left."""

from __future__ import annotations

import json
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import Any, Literal

import msgspec
from msgspec.structs import replace

from ...host.lazy_arrow import pa

# Marks the column that stands in a subset for the real file's range index.
_SPELT_OUT = {b"datasets_core": b"range index"}
_INDEX_FIELD = "__index_level_0__"


class RangeIndex(msgspec.Struct, frozen=True):
    """An index of pandas that counts the rows. It is stored only in the metadata, and is no column."""

    kind: Literal["range"]
    name: str | int | float | None
    start: int
    stop: int
    step: int

    @property
    def values(self) -> range:
        return range(self.start, self.stop, self.step or 1)

    def for_rows(self, first: int, count: int) -> RangeIndex:
        start = self.start + first * self.step
        return replace(self, start=start, stop=start + count * self.step)


class _PandasColumn(msgspec.Struct, frozen=True):
    name: str | int | float | None
    pandas_type: str
    numpy_type: str
    #: Files of before 2018 lack it.
    field_name: str | int | float | msgspec.UnsetType | None = msgspec.UNSET
    #: Such as a time zone, or how many categories there are.
    metadata: dict[str, str | int | bool | None] | None = None


class _Pandas(msgspec.Struct, frozen=True):
    columns: tuple[_PandasColumn, ...]
    index_columns: tuple[str | RangeIndex, ...] = ()
    column_indexes: tuple[_PandasColumn, ...] = ()


class _Info(msgspec.Struct, frozen=True):
    features: dict[str, Any]


class _HuggingFace(msgspec.Struct, frozen=True):
    info: _Info


class Metadata(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    pandas: _Pandas | None = None
    huggingface: _HuggingFace | None = None

    @classmethod
    def of(cls, stored: Mapping[bytes, bytes], names: Sequence[str]) -> Metadata:
        """`names` are the columns that were read. What cannot be understood is left."""
        pandas = huggingface = None
        with suppress(msgspec.DecodeError):
            pandas = msgspec.json.decode(stored.get(b"pandas", b""), type=_Pandas)
            index = [each for each in pandas.index_columns if isinstance(each, RangeIndex) or each in names]
            pandas = replace(pandas, index_columns=tuple(index))
        with suppress(msgspec.DecodeError):
            features = msgspec.json.decode(stored.get(b"huggingface", b""), type=_HuggingFace).info.features
            huggingface = _HuggingFace(_Info({name: each for name, each in features.items() if name in names}))
        return cls(pandas, huggingface)

    @property
    def range_index(self) -> RangeIndex | None:
        index = self.pandas.index_columns if self.pandas else ()
        return index[0] if len(index) == 1 and isinstance(index[0], RangeIndex) else None

    def classes(self, name: str) -> list[str]:
        feature = self.huggingface.info.features.get(name) if self.huggingface else None
        names = feature.get("names") if isinstance(feature, dict) and feature.get("_type") == "ClassLabel" else None
        return names if isinstance(names, list) else []

    def without_values(self, labels: Collection[str]) -> Metadata:
        """For a layout: without the class names of `labels`, which their columns have, and the first row's number."""
        kept = self._with_classes(dict.fromkeys(labels, ()))
        if (index := self.range_index) is None:
            return kept
        if (index.name, index.start, index.step) == (None, 0, 1):
            return kept._with_index(())
        one_digit = round(index.start, 1 - len(str(abs(index.start))))
        return kept._with_index((replace(index, start=one_digit, stop=one_digit),))

    def stored(self, classes: Mapping[str, Sequence[str]], first_row: int, count: int) -> dict[str, bytes]:
        """For a file of `count` rows that start at `first_row` of their split, and whose columns have `classes`."""
        index = self.range_index
        whole = (self._with_index((index.for_rows(first_row, count),)) if index else self)._with_classes(classes)
        return {key: msgspec.json.encode(value) for key, value in msgspec.to_builtins(whole).items()}

    def _with_index(self, index: tuple[RangeIndex, ...]) -> Metadata:
        return replace(self, pandas=self.pandas and replace(self.pandas, index_columns=index))

    def _with_classes(self, classes: Mapping[str, Sequence[str]]) -> Metadata:
        if self.huggingface is None:
            return self
        features = dict(self.huggingface.info.features)
        for name, feature in features.items():
            if name in classes and isinstance(feature, dict) and feature.get("_type") == "ClassLabel":
                features[name] = {**feature, "names": list(classes[name])}
        return replace(self, huggingface=_HuggingFace(_Info(features)))


def with_index_values(table: Any, index: RangeIndex, values: Sequence[int], *, as_column: bool) -> Any:
    """Some rows of a table that has a range index, with metadata by which pandas gives them these index values.

    They become a column if they are no range, or if that is asked for: parts must agree in their columns.
    """
    notes = json.loads(table.schema.metadata[b"pandas"])
    as_range = replace(index, start=values[0]).for_rows(0, len(values))
    if not as_column and list(as_range.values) == list(values):
        notes["index_columns"] = [msgspec.to_builtins(as_range)]
    else:
        table = table.append_column(pa.field(_INDEX_FIELD, pa.int64(), metadata=_SPELT_OUT), [values])
        notes["index_columns"] = [_INDEX_FIELD]
        notes["columns"].append(msgspec.to_builtins(_PandasColumn(index.name, "int64", "int64", _INDEX_FIELD)))
    return table.replace_schema_metadata({**table.schema.metadata, b"pandas": json.dumps(notes)})


def is_spelt_out_range(field: Any) -> bool:
    """Whether `with_index_values` added this field. A subset is read without it, to have the real file's columns."""
    return _SPELT_OUT.items() <= (field.metadata or {}).items()
