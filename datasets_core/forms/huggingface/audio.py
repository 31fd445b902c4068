"""Columns of `Audio` as the bytes of their files. Hugging Face needs torchcodec to decode them, and to encode any."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from msgspec.structs import replace

from ...errors import DatasetNotFoundError
from ...host.extras import require
from .features import Audio, Feature, Fields, List, Value


def audio_columns(dataset: Any) -> list[str]:
    return [name for name, feature in (dataset.features or {}).items() if type(feature).__name__ == "Audio"]


def undecoded(dataset: Any, names: list[str]) -> Any:
    for name in names:
        dataset = dataset.cast_column(name, require("datasets").Audio(decode=False))
    return dataset


def embedded(row: Any, names: list[str]) -> Any:
    """The row with the bytes of the clips that it only names, and without their folders, as in a Parquet file."""
    for name in names:
        if (clip := row.get(name)) and clip["path"] is not None:
            path = Path(clip["path"])
            try:
                row[name] = {"bytes": path.read_bytes() if clip["bytes"] is None else clip["bytes"], "path": path.name}
            except OSError as error:
                raise DatasetNotFoundError(
                    f"Column {name!r} names {clip['path']}, which cannot be read: {error.strerror}. Only local files "
                    "are read, so download the clips first."
                ) from error
    return row


class Embedded:
    """A dataset whose rows are `embedded` as they are read."""

    def __init__(self, dataset: Any, names: list[str]) -> None:
        self._dataset, self._names = dataset, names

    def __len__(self) -> int:
        return len(self._dataset)

    def __getitem__(self, index: int) -> Any:
        return embedded(self._dataset[index], self._names)


def as_struct(feature: Feature) -> Feature:
    """The feature with each `Audio` as the struct that stores it."""
    if isinstance(feature, Audio):
        return Fields((("bytes", Value("binary")), ("path", Value("string"))))
    if isinstance(feature, List):
        return replace(feature, item=as_struct(feature.item))
    if isinstance(feature, Fields):
        return replace(feature, items=tuple((name, as_struct(item)) for name, item in feature.items))
    return feature
