"""One audio file, through soundfile."""

from __future__ import annotations

import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from ...errors import DamagedFileError
from ...schema.blocks import Array
from ..foreign import GET_AGAIN, refuse_foreign

#: The most frames times channels that are decoded: 1 GiB as float32, or 46 minutes of stereo at 48 kHz.
MAX_SAMPLES = 2**28

_SUFFIXES = (".wav", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".aif", ".aiff", ".aifc", ".au", ".caf", ".w64", ".sph")
# libsndfile reads what is left of a truncated file, and says so only in its log.
_SHORT_CHUNK = re.compile(r"^ *(?:data|SSND|Data Size|riff|Riff size) *: (\d+) \(should be (\d+)\)", re.MULTILINE)
_SHORT_OGG = "ended unexpectedly"
# A program that writes to a pipe cannot know the size, and states one near the largest.
_UNKNOWN_SIZE = 0x7F000000
# The Vorbis encoder overflows the stack if it is given a long clip at once.
_FRAMES_PER_WRITE = 2**16
_BITS_REVERSED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


class Header(NamedTuple):
    """What a file says of itself. The format and subtype have soundfile's names, such as "WAV" and "PCM_16"."""

    format: str
    subtype: str
    rate: int
    channels: int
    frames: int


class _Refused(Exception):
    """Its message follows the file's name."""


def is_audio(name: str) -> bool:
    """Going by the name. macOS leaves hidden files such as `._dog.wav`, which are none."""
    return name.lower().endswith(_SUFFIXES) and not name.startswith(".")


def header_of(path: str) -> Header:
    """Decodes nothing, so a compressed file may yet prove damaged."""
    with _named(path) as file, _opened(file) as sound:
        return _header(sound)


def header_of_bytes(content: bytes) -> Header | None:
    """As `header_of`, for a file's content. None if that is no audio, or is damaged."""
    try:
        with _opened(io.BytesIO(content)) as sound:
            return _header(sound)
    except (_Refused, RuntimeError):
        return None


def decode(path: str) -> tuple[Array, int]:
    """The float32 samples, shape (frames, channels), and the rate. Integers are scaled to -1..1."""
    with _named(path) as file, _opened(file) as sound:
        return _samples(sound), sound.samplerate


def decode_bytes(content: bytes) -> tuple[Array, Header] | None:
    """As `decode`, for a file's content. None if that is no audio, or is damaged or beyond the limit."""
    try:
        with _opened(io.BytesIO(content)) as sound:
            return _samples(sound), _header(sound)
    except (_Refused, RuntimeError):
        return None


def encode(samples: Array, rate: int, format: str, subtype: str) -> bytes:
    """A file of samples of shape (frames,) or (frames, channels), clipped to -1..1. Equal input gives equal bytes."""
    import soundfile

    clipped, buffer = np.nan_to_num(samples.astype(np.float32)).clip(-1, 1), io.BytesIO()
    channels = 1 if clipped.ndim == 1 else clipped.shape[1]
    # Before Python 3.12, `wave` refuses the extensible header.
    container = "WAV" if format == "WAVEX" else format
    with soundfile.SoundFile(buffer, "w", int(rate), channels, subtype, format=container) as sound:
        for start in range(0, len(clipped), _FRAMES_PER_WRITE):
            sound.write(clipped[start : start + _FRAMES_PER_WRITE])
    content = bytearray(buffer.getvalue())
    if format == "OGG":
        _clear_serial_numbers(content)
    elif format != "CAF" and subtype in ("FLOAT", "DOUBLE") and (peak := content.find(b"PEAK", 0, 128)) >= 0:
        content[peak + 12 : peak + 16] = bytes(4)  # The time of writing.
    return bytes(content)


@contextmanager
def _named(path: str) -> Iterator[BinaryIO]:
    """The open file. Whatever goes wrong with it in the block names it."""
    try:
        with Path(path).open("rb") as file:
            yield file
    except _Refused as error:
        raise DamagedFileError(f"{path} {error}") from None
    except (OSError, RuntimeError) as error:
        refuse_foreign(Path(path))
        reason = getattr(error, "error_string", str(error)).rstrip(".")
        raise DamagedFileError(
            f"{path} is not audio, or is damaged ({reason}). {GET_AGAIN} Or move it out of the dataset."
        ) from error


@contextmanager
def _opened(file: BinaryIO) -> Iterator[Any]:
    import soundfile

    with soundfile.SoundFile(file) as sound:
        log = sound.extra_info
        # A last byte of padding is often left out.
        short = any(int(found) + 1 < int(stated) < _UNKNOWN_SIZE for stated, found in _SHORT_CHUNK.findall(log))
        if short or _SHORT_OGG in log:
            raise _Refused(f"is truncated. {GET_AGAIN}")
        yield sound


def _header(sound: Any) -> Header:
    return Header(sound.format, sound.subtype, sound.samplerate, sound.channels, sound.frames)


def _samples(sound: Any) -> Array:
    if sound.frames * sound.channels > MAX_SAMPLES:
        raise _Refused(
            f"claims {sound.frames * sound.channels:,} samples, more than the limit of {MAX_SAMPLES:,}. "
            f"Cut it into shorter clips, or raise {__name__}.MAX_SAMPLES."
        )
    samples: Array = sound.read(sound.frames, dtype="float32", always_2d=True)
    # The length of an MP3 file may be only an estimate.
    if len(samples) < sound.frames * (0.9 if sound.format == "MP3" else 1):
        raise _Refused(f"is truncated: it has {len(samples):,} of {sound.frames:,} frames. {GET_AGAIN}")
    return samples


def _clear_serial_numbers(content: bytearray) -> None:
    """libsndfile gives an Ogg stream a random number, which each page's header and checksum hold (RFC 3533)."""
    start = 0
    while start < len(content):
        body = start + 27 + content[start + 26]
        end = body + sum(content[start + 27 : body])
        content[start + 14 : start + 18] = content[start + 22 : start + 26] = bytes(4)
        # Ogg's CRC-32 is zlib's with the bits in the other order, and without its two inversions.
        checksum = zlib.crc32(content[start:end].translate(_BITS_REVERSED), 0xFFFFFFFF) ^ 0xFFFFFFFF
        content[start + 22 : start + 26] = checksum.to_bytes(4, "big").translate(_BITS_REVERSED)
        start = end
