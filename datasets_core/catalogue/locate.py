"""Deciding where a catalogue dataset's files are, and downloading them if they are nowhere."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from ..errors import DatasetNotFoundError, DownloadError
from ..host import settings
from ..host.paths import PathLike
from .builtin import FASHION_MNIST_MINI
from .entry import MNIST_FILES, CatalogueEntry
from .registry import named_by

DATA = Path(__file__).parent / "data"


def find_files(entry: CatalogueEntry, split: str, root: PathLike | None, download: bool) -> tuple[Path, ...]:
    """Look in `root` alone if given, otherwise in `DATASETS_CORE_ROOT` and then among the downloads."""
    names = entry.split_files(split)
    if entry is FASHION_MNIST_MINI:
        return tuple(DATA / entry.name / name for name in names)

    def affinity(folders: tuple[str, ...]) -> int:
        named = named_by(folders)
        # Files whose own names tell the dataset may lie anywhere.
        return 1 if named == entry.name else -1 if named and names in MNIST_FILES.values() else 0

    def downloads() -> Path:
        return _own_downloads() if root is None else Path(root).expanduser()

    problems = []
    for folder in (settings.root, lambda: downloads() / entry.name) if root is None else (downloads,):
        try:
            if (place := folder()) is not None:
                return entry.storage.find(place, names, affinity)
        except DatasetNotFoundError as error:
            problems.append(str(error))
        except PermissionError as error:
            problems.append(f"{error.filename} cannot be read. Check its permissions.")
    missing = f"The {split} split of {entry.name} is not on this machine. {problems[0]}"
    if not download:
        raise DatasetNotFoundError(f"{missing} Or run `datasets-core fetch {entry.name}`.")
    if settings.offline():
        raise DatasetNotFoundError(f"{missing} Or unset DATASETS_CORE_OFFLINE, which forbids downloading it.")
    from .download import fetch

    try:
        return fetch(entry, names, downloads())
    except DownloadError as error:
        raise DownloadError(f"{missing}\n{error}") from error


def was_downloaded(entry: CatalogueEntry, paths: Sequence[Path]) -> bool:
    """Whether these are surely our own copies, and can be fetched again. Those under a `root` may be the user's."""
    return bool(entry.sha256) and all(path.parent == _own_downloads() / entry.name for path in paths)


def _own_downloads() -> Path:
    return settings.cache() / "downloads"
