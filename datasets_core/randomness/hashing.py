"""Randomness without state: every value is a hash of a key, a row and a position.

Only integer arithmetic and correctly rounded float operations are used, so values are the same in
every process and under every NumPy version. Users' snapshots depend on them: golden tests pin them.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from ..schema.blocks import Array

try:
    # hashlib gives this very class, but first loads OpenSSL, which is a twentieth of a process's first twin.
    from _blake2 import blake2b
except ImportError:
    from hashlib import blake2b

_U = np.uint64
_GOLDEN, _FIRST, _SECOND = _U(0x9E3779B97F4A7C15), _U(0xBF58476D1CE4E5B9), _U(0x94D049BB133111EB)
_WORDS_IN_CACHE = 1 << 15
_STEPS_PER_OCTAVE = 64


def key(*parts: int | str | bytes | memoryview) -> int:
    """A 64-bit key for a sequence of parts. Parts are delimited, so (1, 0) and (0, 1) are unrelated."""
    digest = blake2b(digest_size=8)
    for part in parts:
        data = part if isinstance(part, bytes | memoryview) else str(part).encode("utf-8", "surrogatepass")
        digest.update((data.nbytes if isinstance(data, memoryview) else len(data)).to_bytes(8, "little"))
        digest.update(data)
    return int.from_bytes(digest.digest(), "little")


def mix(values: Array, seed: int = 0) -> Array:
    """One well-spread uint64 for each integer, different for different integers (SplitMix64)."""
    z: Array = values.astype(_U, copy=False) * _GOLDEN
    z += _U(seed)
    z ^= z >> _U(30)
    z *= _FIRST
    z ^= z >> _U(27)
    z *= _SECOND
    z ^= z >> _U(31)
    return z


def words(seed: int, rows: Array, count: int, finish: Callable[[Array], None] | None = None) -> Array:
    """`count` random uint64 for each row. `finish` may change each tile in place while it is in cache."""
    out = np.empty((len(rows), count), _U)
    by_row, by_position = mix(rows, seed)[:, None], _position_keys(count)
    height = max(1, _WORDS_IN_CACHE // max(count, 1))
    scratch = np.empty(min(out.size, _WORDS_IN_CACHE), _U)
    for top in range(0, len(rows), height):
        for left in range(0, count, _WORDS_IN_CACHE):
            z = out[top : top + height, left : left + _WORDS_IN_CACHE]
            high = scratch[: z.size].reshape(z.shape)
            # Both inputs are already mixed, so two short rounds are enough to hide their grid.
            np.bitwise_xor(by_row[top : top + height], by_position[left : left + _WORDS_IN_CACHE], out=z)
            for multiplier in (_FIRST, _SECOND):
                z *= multiplier
                z ^= np.right_shift(z, _U(32), out=high)
            if finish:
                finish(z)
    return out


def unit(seed: int, rows: Array, count: int) -> Array:
    """float64 values strictly between 0 and 1, shaped (rows, count)."""
    return words(seed, rows, count, _to_unit).view(np.float64)


def unit32(seed: int, rows: Array, count: int) -> Array:
    """float32 values in [0, 1), shaped (rows, count). Each word gives two."""
    return words(seed, rows, -(-count // 2), _to_unit32).view(np.float32)[:, :count]


def normal_quantile(units: Array) -> Array:
    """The standard normal's quantile function, within 1e-4, for float64 values strictly between 0 and 1.

    NumPy's logarithm differs in the last bit between versions and processors. So this interpolates
    in a table that is indexed by the float's own exponent, which keeps the tails sharp.
    """
    fraction, exponent = np.frexp(np.minimum(units, 1 - units))
    place = (exponent + 52) * _STEPS_PER_OCTAVE + (fraction - 0.5) * (2 * _STEPS_PER_OCTAVE)
    step = np.maximum(place, 0).astype(np.intp)
    table = _normal_table()
    below = table[step]
    result: Array = np.copysign(below + (table[step + 1] - below) * (place - step), units - 0.5)
    return result


def _to_unit(z: Array) -> None:
    np.multiply((z >> _U(12)).astype(np.float64) + 0.5, 2.0**-52, out=z.view(np.float64))


def _to_unit32(z: Array) -> None:
    # 23 random bits under the exponent of 1.0 are a float in [1, 2).
    z &= _U(0x007FFFFF007FFFFF)
    z |= _U(0x3F8000003F800000)
    floats = z.view(np.float32)
    floats -= np.float32(1)


@lru_cache(maxsize=16)
def _position_keys(count: int) -> Array:
    return mix(np.arange(count), 0x2545F4914F6CDD1D)


@cache
def _normal_table() -> Array:
    """Quantiles at `_STEPS_PER_OCTAVE` even steps in each octave from 2**-53 up, stored in whole 2**-20ths.

    They are a file because computing them takes as long as making a first twin. A test computes them again.
    """
    table: Array = np.fromfile(Path(__file__).with_name("normal_quantiles.bin"), "<i4") / 2**20
    return table
