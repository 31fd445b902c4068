"""Opening a stored sample. It imports no more than serving its form takes."""

from __future__ import annotations

import hashlib
import shutil
import tempfile
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec

from ....errors import ArgumentError, DamagedFileError, MissingExtraError
from ....formats.relocation import relocate
from ....host.paths import PathLike
from .manifest import AGAIN, ANY_PLACE, FILES, ROWS, Manifest, read_manifest, verify

TABLES = "tables"


def open_sample(folder: PathLike) -> StoredSample:
    """The sample that recording stored in a folder, once every file has been found as it was written."""
    folder = Path(folder).expanduser().absolute()
    manifest = read_manifest(folder)
    verify(folder, manifest)
    return StoredSample(folder, manifest)


class StoredSample:
    """Real rows: files in their layout, or data that was in memory."""

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self.folder, self._manifest = folder, manifest
        self.size, self.seed, self.contract_digest = manifest.size, manifest.seed, manifest.contract_digest
        #: By split or, of related tables, by "table" or "table/split".
        self.rows = dict(manifest.rows)
        self.is_files = manifest.form == FILES
        #: Changes with any of its bytes.
        self.digest = hashlib.sha256(msgspec.json.encode(manifest, order="deterministic")).hexdigest()

    @cached_property
    def path(self) -> Path:
        """What stands for the real path, for reading only.

        It lies in the sample, or in a temporary copy that lasts as long as this object if its files must know their
        place or have empty folders.
        """
        inside = self._path_in_files()
        if not (self._manifest.has_absolute_paths or self._manifest.empty_folders):
            return self.folder / FILES / inside
        self._copy = tempfile.TemporaryDirectory(prefix="datasets-core-sample-")
        return self.copy_to(Path(self._copy.name, FILES))

    def copy_to(self, folder: Path) -> Path:
        """Write the files into a new or empty folder, for a loader that may write there. Returns `path` in it."""
        inside, manifest = self._path_in_files(), self._manifest
        copies = {name: folder / Path(name).relative_to(FILES) for name in (*manifest.files, *manifest.empty_folders)}
        for each in {copy.parent if name in manifest.files else copy for name, copy in copies.items()}:
            each.mkdir(parents=True, exist_ok=True)
        for name in manifest.files:
            shutil.copyfile(self.folder / name, copies[name])
        if manifest.has_absolute_paths:
            relocate(folder, ANY_PLACE, folder)
        return folder / inside

    def data(self) -> Any:
        """The rows, held as the real ones were. Each call gives new objects."""
        from .flat_rows import decode

        if self.is_files:
            raise ArgumentError(f"The sample in {self.folder} is of files, and not of data in memory. Record it again.")
        try:
            tables = decode((self.folder / ROWS).read_bytes())
            if {name: len(each.pipeline()) for name, each in tables.items()} != self.rows:
                raise ValueError("it has other rows than the manifest says")
            rebuilt = {name: each.rebuild() for name, each in tables.items()}
            return rebuilt if self._manifest.form == TABLES else rebuilt["train"]
        except MissingExtraError:
            raise
        except (msgspec.DecodeError, ValueError, TypeError, LookupError) as error:
            raise DamagedFileError(f"{self.folder / ROWS} cannot be read: {error}. {AGAIN}") from error

    def _path_in_files(self) -> Path:
        if self._manifest.path is None:
            raise ArgumentError(f"The sample in {self.folder} is of data in memory, and not of files. Record it again.")
        return Path(self._manifest.path).relative_to(FILES)
