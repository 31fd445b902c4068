"""Columns of Faker values."""

from __future__ import annotations

import datetime
import numbers
import os
import threading
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from datasets_core.errors import ArgumentError, ArgumentTypeError, DatasetError, OperationError
from datasets_core.randomness import hashing
from datasets_core.schema import arguments
from datasets_core.schema.blocks import Array
from datasets_core.schema.spec import Column

from .generator import ColumnGenerator, Rows
from .text import text_type, width_of

REFERENCE_DATE = datetime.datetime(2025, 6, 15, 12)
UNIQUE_LIMIT = 1_000_000

_VALUES_PROBED = 48
_ATTEMPTS = 100
_NEVER_COLLIDE = {"md5", "sha1", "sha256", "uuid4"}

# One lock for all columns, since they share Faker generators. Faker is pure Python, so it costs nothing.
_lock = threading.RLock()
if hasattr(os, "register_at_fork"):
    # Or a child would inherit it from a prefetching thread, and wait for ever.
    os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release)


class Fake(ColumnGenerator):
    """Values of a Faker provider. Each row seeds Faker afresh.

    It is a little slower than a Faker loop. `unique` is cheap for emails, user names, hashes and UUIDs. Any other
    provider generates all earlier rows, up to row 1,000,000, and fails when it runs out. In a provider of your own,
    choose from a list or a tuple, since a set has another order in each process.

    Args:
        provider: The name of a Faker method that returns text, numbers or dates, such as "email".
        args: Passed to the provider.
        locale: One of Faker's locales.
        providers: Provider classes of your own.
        unique: Whether no value may occur twice in the dataset.
        pool: Draw the rows from this many generated values, at array speed.
        max_length: The fixed width of text, by default about twice the longest sample. Longer values are drawn again.
        reference_date: What "now" is.
        options: Provider arguments whose names clash with these.
        kwargs: Passed to the provider.

    >>> from stubs import SyntheticDataset
    >>> ds = SyntheticDataset({"age": Fake("random_int", min=18, max=20, unique=True)}, size=3)
    >>> sorted(int(age) for (age,) in ds)
    [18, 19, 20]
    """

    def __init__(
        self,
        provider: str,
        *args: object,
        locale: str = "en_US",
        providers: Sequence[type] = (),
        unique: bool = False,
        pool: int | None = None,
        max_length: int | None = None,
        reference_date: datetime.date = REFERENCE_DATE,
        options: Mapping[str, object] | None = None,
        **kwargs: object,
    ) -> None:
        if not isinstance(reference_date, datetime.date):
            raise ArgumentTypeError(f"reference_date must be a date or datetime, but got {reference_date!r}.")
        if not isinstance(locale, str):
            raise ArgumentTypeError(f"A column has one locale, but got {locale!r}. To mix them, concat two datasets.")
        if unique and pool is not None:
            raise ArgumentError("A pool repeats its values, so it cannot be unique. Leave out one of the two.")
        self._provider, self._args, self._kwargs = provider, args, {**kwargs, **(options or {})}
        self._faker = (locale, tuple(providers), datetime.datetime(*reference_date.timetuple()[:6]))
        self._unique = unique and provider not in _NEVER_COLLIDE
        self._numbered = unique and (provider == "user_name" or provider.endswith("email"))
        self._pool = None if pool is None else arguments.integer("pool", pool, 1)
        self._pools: dict[int, Array] = {}
        self._found: dict[int, tuple[list[Any], set[Any]]] = {}
        samples = [np.asarray(self._call(seed)) for seed in range(_VALUES_PROBED)]
        if len({each.shape for each in samples}) > 1 or len({each.dtype.kind in "SU" for each in samples}) > 1:
            raise self._unfit("values of differing shapes or kinds")
        dtype = np.result_type(*{sample.dtype for sample in samples})
        if dtype.kind in "SU" and max_length is not None:
            dtype = np.dtype((dtype.type, arguments.integer("max_length", max_length, 1)))
        elif dtype.kind in "SU":
            dtype = text_type(dtype)
        self.column = Column(samples[0].shape, dtype)

    def generate(self, rows: Rows) -> Array:
        key = rows.key()
        with _lock:
            if self._pool:
                if key not in self._pools:
                    self._pools[key] = self._array([self._value(key, row) for row in range(self._pool)])
                chosen = hashing.words(key, rows.indices, 1)[:, 0] % np.uint64(self._pool)
                pooled: Array = self._pools[key].take(chosen.astype(np.intp), axis=0)
                return pooled
            if self._unique and not self._numbered:
                values = self._distinct(key, int(rows.indices.max(initial=-1)) + 1, rows.name)
                return self._array([values[row] for row in rows.indices.tolist()])
            return self._array([self._value(key, row) for row in rows.indices.tolist()])

    def _array(self, values: list[Any]) -> Array:
        if not all(np.can_cast(np.asarray(value).dtype, self.column.dtype) for value in values):
            raise self._unfit(f"a value that is not {self.column.dtype}, unlike its first ones")
        return np.array(values, self.column.dtype).reshape(len(values), *np.shape(values[0]))

    def _value(self, key: int, row: int, round_: int = 0) -> Any:
        for attempt in range(_ATTEMPTS):
            value = self._call(hashing.key(key, row, round_, attempt))
            if self._numbered:
                # The row's number makes it unique without a look at any other row.
                name, at, domain = value.partition("@")
                value = f"{name}.{row}{at}{domain}"
            if self.column.dtype.kind not in "SU" or width_of(np.asarray(value).dtype) <= width_of(self.column.dtype):
                return value
        raise OperationError(
            f"Fake({self._provider!r}) keeps giving text wider than {self.column.dtype}. Raise max_length."
        )

    def _distinct(self, key: int, count: int, name: str) -> list[Any]:
        """The first `count` rows, each the first of its draws that no earlier row has."""
        if count > UNIQUE_LIMIT:
            raise OperationError(
                f"Row {count - 1} of column {name!r} is unique only if all rows before it are generated, and the limit "
                f"is {UNIQUE_LIMIT:,}. Use a smaller size, or a provider that needs no search: email, user_name, uuid4."
            )
        values, seen = self._found.setdefault(key, ([], set()))
        while len(values) < count:
            # Enough to find the last value of a small range, and no more than the rows so far have cost.
            draws = (self._value(key, len(values), round_) for round_ in range(1000 + 15 * len(values)))
            value = next((each for each in draws if repr(each) not in seen), None)
            if value is None:
                raise OperationError(
                    f"Column {name!r} cannot be unique: Fake({self._provider!r}) gave only {len(values)} different "
                    "values. Use a smaller size or a provider with more values, or leave out unique."
                )
            values.append(value)
            seen.add(repr(value))
        return values

    def _call(self, seed: int) -> Any:
        from .frozen_faker import frozen_faker

        with _lock:
            faker = frozen_faker(*self._faker)
            if not callable(getattr(faker, self._provider, None)):
                import difflib

                nearest = difflib.get_close_matches(self._provider, dir(faker), n=3)
                raise ArgumentError(
                    f"Faker has no provider {self._provider!r} in this locale. The nearest are {nearest}."
                )
            faker.seed_instance(seed)
            try:
                return self._plain(getattr(faker, self._provider)(*self._args, **self._kwargs))
            except DatasetError:
                raise
            except Exception as error:
                raise ArgumentError(f"Faker's {self._provider} failed: {type(error).__name__}: {error}") from error

    def _plain(self, value: Any) -> Any:
        if isinstance(value, str | bytes | float) or (isinstance(value, int) and abs(value) < 2**63):
            return value
        if isinstance(value, datetime.datetime):
            offset = value.utcoffset() or datetime.timedelta()
            return np.datetime64(value.replace(tzinfo=None) - offset, "us")
        if isinstance(value, datetime.date):
            return np.datetime64(value, "D")
        if isinstance(value, datetime.timedelta):
            return np.timedelta64(value, "us")
        if isinstance(value, datetime.time):
            return value.isoformat()
        if isinstance(value, numbers.Number) and not isinstance(value, int | complex):
            return float(value)  # type: ignore[arg-type]
        if isinstance(value, tuple | list):
            return [self._plain(each) for each in value]
        raise self._unfit("an integer beyond int64" if isinstance(value, int) else f"a {type(value).__name__}")

    def _unfit(self, what: str) -> DatasetError:
        return ArgumentTypeError(
            f"Faker's {self._provider} gave {what}, which a column cannot hold. "
            "Wrap it in a provider of your own that returns one text, number or date."
        )

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_pools": {}, "_found": {}}
