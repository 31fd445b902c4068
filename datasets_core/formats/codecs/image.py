"""One image file, through Pillow or, for the pixels of an ordinary JPEG file, through simplejpeg."""

from __future__ import annotations

import io
import math
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple

import numpy as np

from ...errors import DamagedFileError
from ...schema.blocks import Array
from ..foreign import GET_AGAIN, refuse_foreign

if TYPE_CHECKING:
    from PIL import Image

# Pillow recognises these, but cannot decode them by itself. For EPS it would start Ghostscript.
_NOT_PICTURES = {"BUFR", "EPS", "GRIB", "HDF5", "IPTC", "MPEG", "WMF"}
# A twin's files are to lose little of what the twin holds, and to be made quickly.
_SAVING: dict[str, dict[str, Any]] = {
    "JPEG": {"quality": 95},
    "PNG": {"compress_level": 1},
    "WEBP": {"quality": 95, "method": 0},
}
_TIFF_WIDTH, _TIFF_HEIGHT, _ORIENTATION = 256, 257, 274
_QUARTER_TURNS = (5, 6, 7, 8)
_JPEG_SUFFIXES = (".jpg", ".jpeg", ".jpe", ".jfif")
#: Pillow's names for simplejpeg's.
_JPEG_MODES = {"YCbCr": "RGB", "Gray": "L"}
# A larger file or header is cut short when it is read, and so is left to Pillow.
_MOST_JPEG_BYTES, _MOST_JPEG_HEADER_BYTES = 1 << 26, 1 << 16

#: The values that stand for black and for white in an image of more than 8 bits.
ValueRange = tuple[float, float]


@cache
def picture_suffixes() -> dict[str, str]:
    """Pillow's name for the format of each suffix, in lower case."""
    from PIL import Image

    known = Image.registered_extensions()
    return {suffix: name for suffix, name in known.items() if name in Image.OPEN and name not in _NOT_PICTURES}


@cache
def _decoders() -> tuple[str, ...]:
    return tuple(dict.fromkeys(["JPEG", "PNG", *picture_suffixes().values()]))


def suffix_of(name: str) -> str:
    return name[name.rfind(".") :] if "." in name else ""


def is_picture(name: str) -> bool:
    """Going by the name. macOS leaves hidden files such as `._cat.jpg`, which are none."""
    return suffix_of(name).lower() in picture_suffixes() and not name.startswith(".")


@contextmanager
def _within_limit(file: BinaryIO) -> Iterator[Image.Image]:
    from PIL import Image

    with Image.open(file, formats=_decoders()) as picture:
        # Up to twice its limit, Pillow only warns.
        if Image.MAX_IMAGE_PIXELS and picture.width * picture.height > Image.MAX_IMAGE_PIXELS:
            raise Image.DecompressionBombError
        yield picture


@contextmanager
def opened(path: str) -> Iterator[Image.Image]:
    """The image with only its header read. Whatever goes wrong with it in the block names the file."""
    from PIL import Image, UnidentifiedImageError

    try:
        # Given a name, Pillow maps the file into memory, and then scrambles a TIFF that has to be turned.
        with Path(path).open("rb") as file, _within_limit(file) as picture:
            yield picture
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise DamagedFileError(
            f"{path} claims more than the limit of {Image.MAX_IMAGE_PIXELS:,} pixels. "
            "If it really is that large, raise PIL.Image.MAX_IMAGE_PIXELS."
        ) from error
    except Exception as error:  # Each of Pillow's decoders fails in its own way.
        refuse_foreign(Path(path))
        fault = "is not an image" if isinstance(error, UnidentifiedImageError) else f"is damaged ({error})"
        raise DamagedFileError(f"{path} {fault}. {GET_AGAIN} Or move it out of the dataset.") from error


def size_of(picture: Image.Image) -> tuple[int, int]:
    """The height and width that an image has once it is decoded, from its header."""
    tags = getattr(picture, "tag_v2", {})
    # Pillow turns a TIFF as it decodes it. Before release 11, `size` does not allow for that until then.
    if tags.get(_ORIENTATION) in _QUARTER_TURNS:
        return tags[_TIFF_WIDTH], tags[_TIFF_HEIGHT]
    return picture.height, picture.width


class Header(NamedTuple):
    """Under Pillow's names, and with the size that the image has once it is decoded."""

    format: str
    mode: str
    height: int
    width: int


def header_of(path: str) -> Header:
    if found := _ordinary_jpeg(path, _MOST_JPEG_HEADER_BYTES):
        return found[1]
    with opened(path) as picture:
        # A camera's JPEG with a preview inside counts as MPO.
        return Header(str(picture.format).replace("MPO", "JPEG"), picture.mode, *size_of(picture))


def decode(path: str, value_range: ValueRange | None = None) -> Array:
    """Rows of red, green and blue, as MindSpore decodes them: alpha is dropped, and only a TIFF is turned upright.

    Grey of more than 8 bits is scaled from `value_range`. By default that is all of 16 bits or, since floats and
    32-bit integers have no usual white, the image's own extremes.
    """
    import simplejpeg

    if found := _ordinary_jpeg(path, _MOST_JPEG_BYTES):
        # Unlike Pillow, this releases the GIL. Both use libjpeg-turbo, and so give the same pixels of a sound file.
        with suppress(ValueError):
            pixels: Array = simplejpeg.decode_jpeg(found[0], "RGB", fastdct=False, fastupsample=False, strict=True)
            return pixels
    with opened(path) as picture:
        return _colour(picture, value_range)


def _ordinary_jpeg(path: str, most_bytes: int) -> tuple[bytes, Header] | None:
    """The first bytes of a JPEG file and its header. None for any file that is left to Pillow, such as CMYK."""
    import simplejpeg
    from PIL import Image

    if not path.lower().endswith(_JPEG_SUFFIXES):
        return None
    try:
        content = _first_bytes(path, most_bytes)
        height, width, colours, _ = simplejpeg.decode_jpeg_header(content)
        header = Header("JPEG", _JPEG_MODES[colours], height, width)
    except (OSError, ValueError, KeyError):
        return None
    return (content, header) if height * width <= (Image.MAX_IMAGE_PIXELS or math.inf) else None


def _first_bytes(path: str, most: int) -> bytes:
    """In half the system calls of `Path.read_bytes`. After each, a thread has to wait for the GIL."""
    descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
    try:
        # A read first makes room for all that it asks for, which costs less than `fstat` only if that is little.
        return os.read(descriptor, most if most <= _MOST_JPEG_HEADER_BYTES else min(os.fstat(descriptor).st_size, most))
    finally:
        os.close(descriptor)


def decode_grey(path: str, dtype: str) -> Array:
    """An image's own grey values, shape (height, width, 1). Raises if `dtype` cannot hold them."""
    with opened(path) as picture:
        picture.load()
        values = np.asarray(picture if is_deep(picture.mode) else picture.convert("L"))
    with np.errstate(invalid="ignore"):
        cast = values.astype(dtype)
    if cast.dtype.kind != "f" and not np.array_equal(cast, values):
        raise DamagedFileError(f"{path} has values that {dtype} cannot hold. Pass dtype='float32'.")
    return cast[:, :, None]


def decode_bytes(content: bytes) -> Array | None:
    """As `decode`, for a file's content. None if that is no image, a damaged one or one beyond the limit."""
    try:
        with _within_limit(io.BytesIO(content)) as picture:
            return _colour(picture)
    except Exception:  # Each of Pillow's decoders fails in its own way.
        return None


class Seen(NamedTuple):
    """A file's image, under Pillow's names."""

    #: By height, width and channels: one for grey, otherwise red, green and blue, and then alpha if the mode has it.
    pixels: Array
    height: int
    width: int
    format: str
    mode: str


def decode_thumbnail(content: bytes, least_side: int | None = None, deep: bool = False) -> Seen | None:
    """None where `decode_bytes` gives None. A JPEG file is decoded quickly, at a size down to `least_side`.

    With `deep`, grey of more than 8 bits keeps its own values, as float32.
    """
    try:
        with _within_limit(io.BytesIO(content)) as picture:
            # A camera's MPO is a JPEG file with further images after the first.
            facts = *size_of(picture), (picture.format or "").replace("MPO", "JPEG"), picture.mode
            if least_side:
                picture.draft(None, (least_side, least_side))
            picture.load()
            if deep and is_deep(picture.mode):
                return Seen(np.asarray(picture).astype(np.float32)[:, :, None], *facts)
            if picture.mode in ("L", "LA", "RGBA"):
                return Seen(np.atleast_3d(np.asarray(picture)), *facts)
            pixels = _colour(picture)
            return Seen(pixels[:, :, :1] if is_grey(picture.mode) else pixels, *facts)
    except Exception:  # Each of Pillow's decoders fails in its own way.
        return None


def is_deep(mode: str) -> bool:
    """Whether a value has more than 8 bits."""
    return mode == "F" or mode.startswith("I")


def value_type(format: str | None, mode: str) -> str:
    """NumPy's name for the type of a file's values. Older Pillows give a 16-bit PNG the mode I too."""
    if not is_deep(mode):
        return "uint8"
    return "float32" if mode == "F" else "int32" if (format, mode) == ("TIFF", "I") else "uint16"


def extremes_of(values: Array) -> ValueRange:
    """The least and the greatest finite value."""
    finite = values[np.isfinite(values)]
    return (float(finite.min()), float(finite.max())) if finite.size else (0.0, 0.0)


def stored_values(content: bytes) -> Array | None:
    """A file's own numbers, as a mask needs them: a palette's indices, and all 16 bits. None if it is no image."""
    try:
        with _within_limit(io.BytesIO(content)) as picture:
            return np.array(picture)
    except Exception:  # Each of Pillow's decoders fails in its own way.
        return None


def encode_values(values: Array, format: str, mode: str, palette: bytes = b"") -> bytes:
    """The inverse of `stored_values`, for an array with a last axis of channels. The usual palette is of greys."""
    from PIL import Image

    values, buffer = values[..., 0] if values.shape[2] == 1 else values, io.BytesIO()
    if is_deep(mode):
        picture = _deep_picture(values, format, mode)
    else:
        picture = Image.fromarray(values.astype(bool if mode == "1" else np.uint8))
    if mode == "P":
        picture.putpalette(palette or np.arange(256, dtype=np.uint8).repeat(3).tobytes())
    picture.save(buffer, format, lossless=True, optimize=False)
    return buffer.getvalue()


def channels_of(mode: str) -> int:
    from PIL import Image

    return Image.getmodebands(mode)


def is_grey(mode: str) -> bool:
    return mode in ("1", "L", "LA", "F") or mode.startswith("I")


def _colour(picture: Image.Image, value_range: ValueRange | None = None) -> Array:
    picture.load()
    if picture.mode == "RGB":
        return np.array(picture)
    if is_deep(picture.mode):
        # Pillow would clip the values to 255, which leaves the image white, or black if they are fractions.
        values = np.asarray(picture)
        if value_range is None and value_type(picture.format, picture.mode) == "uint16":
            grey = values >> 8
        else:
            low, high = value_range or extremes_of(values)
            grey = np.rint(np.nan_to_num((values - np.float64(low)) / (high - low or 1)).clip(0, 1) * 255)
        return np.stack([grey.astype(np.uint8)] * 3, axis=-1)
    # With this, Pillow would warn that the transparency is lost.
    picture.info.pop("transparency", None)
    return np.array(picture.convert("RGB"))


def encode(pixels: Array, format: str, mode: str, *, value_range: ValueRange | None = None) -> bytes:
    """Grey or colour pixels as a file of that format and, as far as Pillow can write it, of that mode.

    In a mode of more than 8 bits, uint8 pixels are scaled to `value_range`, by default that of 16 bits or, for floats,
    0 to 1. Pixels of another type are the file's own values.
    """
    from PIL import Image

    pixels, buffer = pixels[..., 0] if pixels.shape[2:] == (1,) else pixels, io.BytesIO()
    if is_deep(mode):
        if pixels.dtype == np.uint8:
            low, high = value_range or (0, 1 if mode == "F" else 0xFFFF)
            pixels = low + np.asarray(Image.fromarray(pixels).convert("L")) / 255 * (high - low)
        picture = _deep_picture(pixels, format, mode)
    else:
        picture = Image.fromarray(_as_integers(pixels, "uint8"))
    if mode == "P":
        picture = picture.convert("RGB").quantize(method=Image.Quantize.FASTOCTREE)
    elif mode in ("1", "L", "LA", "RGB", "RGBA", "CMYK"):
        picture = picture.convert(mode, dither=Image.Dither.NONE)
    picture.save(buffer, format, **_SAVING.get(format, {}))
    return buffer.getvalue()


def _deep_picture(values: Array, format: str, mode: str) -> Image.Image:
    from PIL import Image

    if mode == "F":
        return Image.fromarray(values.astype(np.float32))
    whole = _as_integers(values, value_type(format, mode))
    if mode == "I;16B":
        return Image.frombytes(mode, (whole.shape[1], whole.shape[0]), whole.astype(">u2").tobytes())
    # Pillow writes a PGM file of 16 bits only from the mode I.
    return Image.fromarray(whole.astype(np.int32) if format == "PPM" else whole)


def _as_integers(values: Array, dtype: str) -> Array:
    """The nearest values that the type holds."""
    if values.dtype == dtype:
        return values
    limits = np.iinfo(dtype)
    nearest: Array = np.rint(np.nan_to_num(values.astype(np.float64))).clip(limits.min, limits.max).astype(dtype)
    return nearest
