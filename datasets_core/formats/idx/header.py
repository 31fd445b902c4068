"""The IDX header: two zero bytes, a type byte, a rank byte, and one big-endian uint32 per axis."""

from __future__ import annotations

import math
import struct
from typing import Any, NamedTuple

import numpy as np

from ...errors import IdxError
from ..foreign import GET_AGAIN, what_instead

TYPES: dict[int, np.dtype[Any]] = {
    0x08: np.dtype("u1"),
    0x09: np.dtype("i1"),
    0x0B: np.dtype(">i2"),
    0x0C: np.dtype(">i4"),
    0x0D: np.dtype(">f4"),
    0x0E: np.dtype(">f8"),
}
_OTHER_DATA = (
    (b"\x93NUMPY", "a NumPy .npy file. Give it the suffix .npy, and open it with from_path."),
    (b"\x89PNG", "a PNG image. Point at the IDX file instead."),
)


class Header(NamedTuple):
    dtype: np.dtype[Any]
    shape: tuple[int, ...]

    @property
    def offset(self) -> int:
        return 4 + 4 * len(self.shape)

    @property
    def file_bytes(self) -> int:
        return self.offset + math.prod(self.shape) * self.dtype.itemsize

    def encode(self) -> bytes:
        code = next(code for code, dtype in TYPES.items() if dtype == self.dtype)
        return struct.pack(f">HBB{len(self.shape)}I", 0, code, len(self.shape), *self.shape)

    def check_size(self, path: object, found: int, *, at_least: bool = False) -> None:
        """Refuse a file of `found` bytes, after any decompression, unless that is what the header promises."""
        if found == self.file_bytes:
            return
        swapped = Header(self.dtype, tuple(int.from_bytes(n.to_bytes(4, "big"), "little") for n in self.shape))
        if found == swapped.file_bytes:
            raise _little_endian(path)
        promise = f"its header ({self}) needs {self.file_bytes} bytes"
        if found < self.file_bytes:
            raise IdxError(f"{path} is truncated: {promise}, but it holds {found}. {GET_AGAIN}")
        raise IdxError(
            f"{path} has trailing bytes: {promise}, but it holds {'at least ' * at_least}{found}. "
            "Correct the row count if rows were appended; otherwise download or copy it again."
        )

    def check_limit(self, path: object, limit: int) -> None:
        if self.file_bytes > limit:
            # 28 with its bytes reversed is 469,762,048, so a little-endian header usually ends up here.
            swapped = all(axis % 256 == 0 for axis in self.shape)
            raise IdxError(
                f"{path} claims {self.file_bytes} bytes ({self}), more than the limit of {limit}. "
                + "Its lengths look little-endian, but IDX is big-endian. " * swapped
                + "If it really is that large, raise max_bytes or DATASETS_CORE_MAX_BYTES."
            )

    def __str__(self) -> str:
        return f"{self.dtype.name} {self.shape}"


def parse(head: bytes, path: object) -> Header:
    """The header at the start of `head`, or an error that says what the file is instead."""
    if not head:
        raise IdxError(f"{path} is empty. {GET_AGAIN}")
    if len(head) >= 4 and head[2:4] == b"\0\0" and head[1] in TYPES:
        raise _little_endian(path)
    if head[:2].strip(b"\0"):
        raise _foreign(head, path)
    if len(head) >= 4 and head[2] not in TYPES:
        known = ", ".join(f"0x{code:02X} ({dtype.name})" for code, dtype in TYPES.items())
        raise IdxError(f"{path} has the unknown type code 0x{head[2]:02X}; IDX has {known}. {GET_AGAIN}")
    needed = 4 + 4 * head[3] if len(head) >= 4 else 4
    if len(head) < needed:
        raise IdxError(f"{path} is truncated: its header needs {needed} bytes, but it holds {len(head)}. {GET_AGAIN}")
    return Header(TYPES[head[2]], struct.unpack_from(f">{head[3]}I", head, 4))


def _little_endian(path: object) -> IdxError:
    return IdxError(
        f"{path} has a little-endian header, but IDX is big-endian. "
        "Write it again with datasets_core.write_idx, or with '>' in the struct format."
    )


def _foreign(head: bytes, path: object) -> IdxError:
    if verdict := what_instead(head) or next((what for start, what in _OTHER_DATA if head.startswith(start)), None):
        return IdxError(f"{path} is {verdict}")
    return IdxError(f"{path} is not an IDX file: it starts with {head[:24]!r}, not with two zero bytes. {GET_AGAIN}")
