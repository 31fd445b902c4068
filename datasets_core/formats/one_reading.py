"""`one_reading`: work that passes over a table several times parses it once, and does not hold it in memory."""

from __future__ import annotations

import pickle
import tempfile
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from ..errors import DatasetError
from ..forms.nested.guide import current_guide
from ..host.lazy_arrow import pa
from .source import Stamp

T = TypeVar("T")

#: Gives a value that was put away.
Held: TypeAlias = Callable[[], T]

#: A table is parsed in chunks of about this size.
CHUNK_BYTES = 1 << 22

# By the files and the arguments: how nested rows were flattened, and the result.
_results: ContextVar[dict[str, tuple[object, Any]] | None] = ContextVar("results", default=None)


@contextmanager
def one_reading() -> Iterator[None]:
    """The rows of tables that are opened in this block lie in temporary files, and are best read in their order."""
    outer = _results.get()
    token = _results.set({} if outer is None else outer)
    try:
        yield
    finally:
        _results.reset(token)


def is_one_reading() -> bool:
    return _results.get() is not None


def read_once(read: Callable[..., T], files: Sequence[Path], *arguments: object) -> T:
    """`read(files, *arguments)`, or within `one_reading` what that gave before."""
    results, key, guide = _results.get(), _key(read, files, arguments), current_guide()
    if results is None:
        return read(files, *arguments)
    nesting = guide and (guide.min_rows, guide.structures)
    if key not in results or nesting not in (None, results[key][0]):
        results[key] = nesting, read(files, *arguments)
    result: T = results[key][1]
    return result


def reads_alike(read: object, files: Sequence[Path], given: Sequence[object], other: Sequence[object]) -> None:
    """Tell `read_once` that the `other` arguments only spell out what was found with the `given` ones."""
    if (results := _results.get()) and (key := _key(read, files, given)) in results:
        results.setdefault(_key(read, files, other), results[key])


def _key(read: object, files: Sequence[Path], arguments: Sequence[object]) -> str:
    return repr((read, [(file.absolute(), Stamp.of(file)) for file in files], *arguments))


class Spool:
    """Holds chunks: within `one_reading` in a file without a name, which only it can reach, and otherwise in memory."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(CHUNK_BYTES) if is_one_reading() else None  # noqa: SIM115
        if self._file:
            weakref.finalize(self, self._file.close)

    def put(self, chunk: T) -> Held[T]:
        if self._file is None:
            return lambda: chunk
        content = pickle.dumps(chunk, pickle.HIGHEST_PROTOCOL)
        # A chunk that has grown so much is mostly the padding of NumPy's text.
        is_packed, size = len(content) > 2 * CHUNK_BYTES, len(content)
        try:
            start = self._file.seek(0, 2)
            stored = self._file.write(pa.compress(content, "lz4") if is_packed else content)
            self._file.flush()
        except OSError as error:
            raise DatasetError(
                f"A large table waits in {tempfile.gettempdir()} while it is read, which failed ({error}). "
                "Make room there, or name another folder in TMPDIR."
            ) from error
        return partial(self._get, start, stored, size if is_packed else None)

    def _get(self, start: int, stored: int, unpacked_size: int | None) -> Any:
        assert self._file is not None
        self._file.seek(start)
        content = self._file.read(stored)
        return pickle.loads(pa.decompress(content, unpacked_size, "lz4") if unpacked_size else content)
