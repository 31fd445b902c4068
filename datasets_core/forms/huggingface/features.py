"""Hugging Face's features as plain data. Its own `Features.from_dict` would call whatever a `_type` names."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Annotated, Any, TypeAlias

import msgspec
import numpy as np

from ...errors import ArgumentTypeError
from ...host.extras import require
from ...schema.tensors import to_numpy
from ..form import Part
from ..nested.images import Mode
from ..nested.tensors import library_of


class Value(Part, frozen=True, tag_field="is", tag="value"):
    dtype: str

    def make(self) -> Any:
        return require("datasets").Value(self.dtype)


class ClassLabel(Part, frozen=True, tag_field="is", tag="class_label"):
    names: tuple[str, ...]

    def make(self) -> Any:
        return require("datasets").ClassLabel(names=list(self.names))


class Image(Part, frozen=True, tag_field="is", tag="image"):
    mode: Mode | None = None
    decode: bool = True

    def make(self) -> Any:
        return require("datasets").Image(mode=self.mode, decode=self.decode)


class Audio(Part, frozen=True, tag_field="is", tag="audio"):
    sampling_rate: int | None = None
    decode: bool = True
    num_channels: int | None = None

    def make(self) -> Any:
        # The first releases of version 4 lack this argument.
        channels = {"num_channels": self.num_channels} if self.num_channels else {}
        return require("datasets").Audio(sampling_rate=self.sampling_rate, decode=self.decode, **channels)


class Tensor(Part, frozen=True, tag_field="is", tag="tensor"):
    """`Array2D` to `Array5D`."""

    shape: Annotated[tuple[int | None, ...], msgspec.Meta(min_length=2, max_length=5)]
    dtype: str

    def make(self) -> Any:
        return getattr(require("datasets"), f"Array{len(self.shape)}D")(self.shape, self.dtype)


class List(Part, frozen=True, tag_field="is", tag="list"):
    """`List`, which `Sequence` also makes, or `LargeList`."""

    item: Feature
    length: int = -1
    large: bool = False

    def make(self) -> Any:
        datasets = require("datasets")
        return datasets.LargeList(self.item.make()) if self.large else datasets.List(self.item.make(), self.length)


class Fields(Part, frozen=True, tag_field="is", tag="fields"):
    """A dict of features, or a `Translation`, which has a text for each language."""

    items: tuple[tuple[str, Feature], ...]
    translation: bool = False

    def make(self) -> Any:
        if self.translation:
            return require("datasets").Translation([name for name, _ in self.items])
        return {name: item.make() for name, item in self.items}

    def class_names(self, path: str = "") -> Iterator[tuple[str, tuple[str, ...]]]:
        """The flat column and the names of each `ClassLabel`."""
        for name, item in self.items:
            while isinstance(item, List):
                item = item.item
            if isinstance(item, Fields):
                yield from item.class_names(f"{path}{name}.")
            elif isinstance(item, ClassLabel) and item.names:
                yield path + name, item.names


Feature: TypeAlias = Value | ClassLabel | Image | Audio | Tensor | List | Fields


def describe_fields(features: Mapping[str, Any], path: str = "") -> Fields:
    return Fields(tuple((name, _describe(feature, path + name)) for name, feature in features.items()))


def _describe(feature: Any, path: str) -> Feature:
    if isinstance(feature, Mapping):
        return describe_fields(feature, f"{path}.")
    match type(feature).__name__:
        case "Value":
            return Value(feature.dtype)
        case "ClassLabel":
            return ClassLabel(tuple(feature.names))
        case "Image":
            return Image(feature.mode, feature.decode)
        case "Audio":
            return Audio(feature.sampling_rate, feature.decode, getattr(feature, "num_channels", None))
        case "Array2D" | "Array3D" | "Array4D" | "Array5D":
            return Tensor(tuple(feature.shape), feature.dtype)
        case "List":
            return List(_describe(feature.feature, path), feature.length)
        case "LargeList":
            return List(_describe(feature.feature, path), large=True)
        case "Translation":
            return Fields(tuple((language, Value("string")) for language in feature.languages), translation=True)
    raise ArgumentTypeError(
        f"Field {path!r} has the feature {type(feature).__name__}, which cannot be rebuilt. "
        "Turn it into arrays or text with map, or leave it out with remove_columns."
    )


def stored(feature: Feature, value: Any) -> Any:
    """A value as a dataset with a format yields it, made into one that the feature can store."""
    library = library_of(type(value))
    if library != "array" or isinstance(value, np.ndarray | np.generic):
        array = to_numpy(value)
        if isinstance(feature, Image) and library == "torch":
            # The "torch" format alone puts the channels first, and gives a grey image one.
            return array[0] if len(array) == 1 else np.moveaxis(array, 0, -1)
        if isinstance(feature, Image | Tensor):
            return array
        value = list(value) if isinstance(feature, List) and not isinstance(feature.item, Value) else array.tolist()
    if isinstance(feature, Fields) and isinstance(value, Mapping):
        return {name: stored(item, value.get(name)) for name, item in feature.items}
    if isinstance(feature, List) and isinstance(value, list):
        return [stored(feature.item, item) for item in value]
    return value
