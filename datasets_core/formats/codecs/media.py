"""Files that each hold one array: images, masks, clips and NumPy files. A struct says how a set of them is stored."""

from __future__ import annotations

import io
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, NamedTuple, TypeAlias

import msgspec
import numpy as np

from ...errors import ArgumentError, DamagedFileError
from ...schema.blocks import Array
from ...schema.spec import Column, common_shape
from ..foreign import GET_AGAIN, refuse_foreign
from . import audio, image

#: A palette is stored only if so many masks share it, since one that an encoder chose for a file tells of its colours.
_MASKS_WITH_ONE_PALETTE = 8


class Encoding(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One sort of file, under the names of Pillow or of libsndfile, and how many there were."""

    suffix: Annotated[str, msgspec.Meta(pattern=r"^\.[A-Za-z0-9]+\Z")]
    format: str
    mode: str
    files: Annotated[int, msgspec.Meta(ge=1)] = 1

    def __str__(self) -> str:
        return f"{self.format} {self.mode} {self.suffix}"


class Header(NamedTuple):
    """What a file says of itself before its values."""

    encoding: Encoding
    #: Such as "width" or "duration".
    measures: Mapping[str, float]
    #: Of the values as they are stored.
    shape: tuple[int, ...]
    dtype: str


class _Media(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, tag_field="codec"):
    #: The commonest first.
    encodings: Annotated[tuple[Encoding, ...], msgspec.Meta(min_length=1)]


class Images(_Media, frozen=True, tag="images"):
    """Read as red, green and blue, whatever their mode."""

    @property
    def column(self) -> Column:
        return Column((None, None, 3), np.uint8)

    def decode(self, path: str) -> Array:
        return image.decode(path)

    def encode(self, values: Array, encoding: Encoding, rate: int) -> bytes:
        return image.encode(values, encoding.format, encoding.mode)


class Masks(_Media, frozen=True, tag="masks"):
    """Images whose stored numbers matter: a palette's indices, or all of 16 bits."""

    channels: Annotated[int, msgspec.Meta(ge=1, le=4)] = 1
    #: Red, green and blue of each index, in hexadecimal.
    palette: Annotated[str, msgspec.Meta(pattern=r"^([0-9a-f]{6}){0,256}\Z")] = ""

    @property
    def column(self) -> Column:
        dtype = np.result_type(*(image.value_type(each.format, each.mode) for each in self.encodings))
        return Column((None, None) if self.channels == 1 else (None, None, self.channels), dtype)

    def decode(self, path: str) -> Array:
        with image.opened(path) as picture:
            fits = len(picture.getbands()) == self.channels
            values = np.array(picture if fits else picture.convert(("L", "LA", "RGB", "RGBA")[self.channels - 1]))
        return values.astype(self.column.dtype)

    def encode(self, values: Array, encoding: Encoding, rate: int) -> bytes:
        # A mask that was stored with other channels than most was converted when it was read.
        encoding = encoding if image.channels_of(encoding.mode) == self.channels else self.encodings[0]
        return image.encode_values(np.atleast_3d(values), encoding.format, encoding.mode, bytes.fromhex(self.palette))


class Clips(_Media, frozen=True, tag="audio"):
    #: None where the files differ in that.
    channels: Annotated[int, msgspec.Meta(ge=1)] | None = 1

    @property
    def column(self) -> Column:
        return Column((None,) if self.channels == 1 else (None, self.channels), np.float32)

    def decode(self, path: str) -> Array:
        samples = audio.decode(path)[0]
        if self.channels not in (None, samples.shape[1]):
            raise DamagedFileError(f"{path} has {samples.shape[1]} channels, and not {self.channels}. Convert it.")
        return samples[:, 0] if self.channels == 1 else samples

    def encode(self, values: Array, encoding: Encoding, rate: int) -> bytes:
        return audio.encode(values, rate, encoding.format, encoding.mode)


class Arrays(_Media, frozen=True, tag="arrays"):
    """An encoding's mode is the name of a type."""

    shape: tuple[Annotated[int, msgspec.Meta(ge=0)] | None, ...] = ()

    @property
    def column(self) -> Column:
        return Column(self.shape, np.result_type(*(each.mode for each in self.encodings)))

    def decode(self, path: str) -> Array:
        values = _mapped(path)
        if common_shape([values.shape, self.shape]) != self.shape:
            raise DamagedFileError(f"{path} has the shape {values.shape}, unlike the others' {self.shape}. Reshape it.")
        return np.array(values, self.column.dtype)

    def encode(self, values: Array, encoding: Encoding, rate: int) -> bytes:
        np.save(buffer := io.BytesIO(), values.astype(encoding.mode), allow_pickle=False)
        return buffer.getvalue()


Media: TypeAlias = Images | Masks | Clips | Arrays


def sort_of(name: str) -> str | None:
    """Going by the name of a file: "image", "audio", "array" or None."""
    if image.is_picture(name):
        return "image"
    return "audio" if audio.is_audio(name) else "array" if name.lower().endswith(".npy") else None


def header_of(path: str) -> Header:
    suffix = image.suffix_of(path)
    if audio.is_audio(f"clip{suffix}"):
        format, subtype, rate, channels, frames = audio.header_of(path)
        measures = {"duration": frames / rate, "frames": frames, "sample_rate": rate, "channels": channels}
        return Header(Encoding(suffix, format, subtype), measures, (frames, channels), "float32")
    if suffix.lower() == ".npy":
        values = _mapped(path)
        frames = len(values) if values.ndim else 1
        return Header(Encoding(suffix, "NPY", values.dtype.name), {"frames": frames}, values.shape, values.dtype.name)
    format, mode, height, width = image.header_of(path)
    channels = image.channels_of(mode)
    measures = {"width": width, "height": height, "channels": channels}
    return Header(Encoding(suffix, format, mode), measures, (height, width, channels), image.value_type(format, mode))


def media_of(headers: Mapping[str, Header], are_masks: bool) -> Media:
    """How the files at these paths are stored."""
    counts = Counter(each.encoding for each in headers.values())
    encodings = tuple(msgspec.structs.replace(each, files=files) for each, files in counts.most_common())
    shape = common_shape(each.shape for each in headers.values())
    if audio.is_audio(f"clip{encodings[0].suffix}"):
        return Clips(encodings, shape[1] if shape and isinstance(shape[1], int) else None)
    if encodings[0].format == "NPY":
        if shape is None:
            raise ArgumentError(
                f"The arrays beside {next(iter(headers))} differ in their number of axes. Reshape them."
            )
        return Arrays(encodings, tuple(axis if isinstance(axis, int) else None for axis in shape))
    if not are_masks and not all(image.is_deep(each.mode) for each in encodings):
        return Images(encodings)
    with_palettes = [path for path, each in headers.items() if each.encoding.mode == "P"]
    return Masks(encodings, image.channels_of(encodings[0].mode), _shared_palette(with_palettes))


def _shared_palette(paths: Sequence[str]) -> str:
    palettes = set()
    for path in paths[:_MASKS_WITH_ONE_PALETTE]:
        with image.opened(path) as picture:
            palettes.add(bytes(picture.getpalette() or ()).hex())
    return palettes.pop() if len(palettes) == 1 and len(paths) > 1 else ""


def _mapped(path: str) -> Array:
    try:
        values: Array = np.load(path, mmap_mode="r", allow_pickle=False)
    except (OSError, ValueError, EOFError) as error:
        refuse_foreign(Path(path))
        raise DamagedFileError(f"{path} is no array of numbers ({error}). {GET_AGAIN}") from error
    return values
