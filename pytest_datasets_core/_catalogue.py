"""What the fixtures serve that needs no contract of the project's: the catalogue's datasets, and plain stubs."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import datasets_core as dc
from datasets_core.catalogue.layouts import LAYOUTS, is_laid_out, real_rows, write_dataset
from datasets_core.catalogue.load import FAKE_SIZE, LoadArguments, Loader, load_real, passed_through, substituted
from datasets_core.catalogue.registry import entries
from datasets_core.errors import DownloadError
from datasets_core.schema import arguments

from ._data import Data
from ._served import Served
from ._stubs import our_stubs


class Catalogue:
    def __init__(self, data: Data, mode: str, download: bool) -> None:
        self._data, self._download = data, download
        # A recording proves only what it records, and so needs no dataset of the catalogue.
        self._is_real = mode == "real" and not data.variant.proves

    def pipeline(self, name: str, split: str = "train", size: int | None = None) -> dc.Pipeline:
        __tracebackhide__ = True
        asked = LoadArguments.checked(name, split, size, self._data.seed)
        return self._mutated(self._real(asked, load_real) if self._is_real else self._twin(asked), asked)

    @contextmanager
    def swapped(self) -> Iterator[None]:
        swap = substituted(self._real) if self._is_real else our_stubs().fake_datasets(seed=self._data.seed)
        with swap, passed_through(self._mutated):
            yield

    def path(self, name: str, real: Callable[[], Path] | None, size: int | None, layout: str | None) -> Path:
        """`real` gives the folder that the test has named."""
        __tracebackhide__ = True
        if layout is not None:
            arguments.one_of("layout", layout, LAYOUTS)
        asked = LoadArguments(entries[name], "train", size if self._is_real else size or FAKE_SIZE, self._data.seed)
        if not self._is_real:
            return self._laid_out(asked, layout, None)
        if real is None:
            return self._laid_out(asked, layout, lambda each: self._real(each, real_rows))
        # A folder that the test names is the only one to look in, and nothing is downloaded into it.
        try:
            return self._laid_out(asked._replace(root=real(), download=False), layout, real_rows)
        except dc.DatasetNotFoundError as error:
            raise dc.DatasetNotFoundError(
                f"{error}\n{name!r} is in the catalogue. To record files of another sort, give them another name."
            ) from None

    def _laid_out(self, asked: LoadArguments, layout: str | None, real: Loader | None) -> Path:
        __tracebackhide__ = True
        name, folders = asked.entry.name, self._data.folders
        key = (str(asked.root), asked.seed, asked.size, layout, real is None)

        def write_twin(folder: Path) -> tuple[Path, Sequence[str]]:
            return our_stubs().write_files(name, folder, size=asked.size, seed=asked.seed, layout=layout), ()

        def spoilt(spoiler: Any, sound: Path) -> Path:
            rows = real or our_stubs("_twins.twin").catalogue_twin
            loader = lambda each: spoiler.pipeline(rows(each), each.split)  # noqa: E731
            return folders.subset(name, (*key, spoiler), lambda to: write_dataset(asked, loader, to, layout))

        if real is None:
            path = folders.twin(name, repr(asked.entry), key, write_twin)[0]
        elif asked.root is not None and asked.size is None and is_laid_out(asked, Path(asked.root), layout):
            path = Path(asked.root)
        else:
            path = folders.subset(name, key, lambda folder: write_dataset(asked, real, folder, layout))
        return self._data.mutated(path, spoilt)

    def _twin(self, asked: LoadArguments) -> dc.Pipeline:
        name, size = asked.entry.name, asked.fake_size()
        twin: dc.Pipeline = our_stubs().twin(name, asked.split, seed=asked.seed, size=size)
        key = (asked.split, asked.seed, size)
        stored = self._data.folders.rows(
            name, repr(asked.entry), key, lambda stored_twin: stored_twin.of_pipeline(twin)
        )
        return stored.served() if stored else twin

    def _real(self, asked: LoadArguments, loader: Loader) -> dc.Pipeline:
        """Real data from the root that the code under test names or, failing that, from --dataset-root."""
        __tracebackhide__ = True
        if asked.root is not None and self._data.root is not None:
            try:
                return loader(asked._replace(download=False))
            except dc.DatasetNotFoundError:
                pass
        try:
            return loader(asked._replace(root=self._data.root or asked.root, download=self._download))
        except DownloadError:
            raise
        except dc.DatasetNotFoundError as error:
            raise dc.DatasetNotFoundError(
                f"{error}\nReal mode never falls back to fake data. "
                "Pass --dataset-root=FOLDER, or --dataset-download to fetch it."
            ) from None

    def _mutated(self, rows: dc.Pipeline, asked: LoadArguments) -> dc.Pipeline:
        return self._data.mutated(rows, lambda spoiler, sound: spoiler.pipeline(sound, asked.split))


def minddata(data: Data, *args: Any, **options: Any) -> Any:
    """Its values are noise already, so a test that passes on them has passed that mutation."""
    data.served.append(Served(mutations=["noise"]))
    return our_stubs().MindData(*args, **{"seed": data.seed, **options})


def idx_folder(data: Data, folder: Path, name: Any, **options: Any) -> Path:
    def spoilt(spoiler: Any, sound: Path) -> Path:
        # With a layout, the files lie in a folder of that library's choosing, or in one for each split.
        for inner in {file.parent for file in sound.rglob("*") if file.is_file()}:
            spoiler.files(inner, copy / inner.relative_to(sound))
        return copy

    our_stubs().write_idx_folder(folder, name, **{"seed": data.seed, **options})
    copy = folder.with_name(f"{folder.name}-spoilt")
    return data.mutated(folder, spoilt)
