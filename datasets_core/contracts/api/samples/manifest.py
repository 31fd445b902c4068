"""`Manifest`: what a stored sample holds, and the check that its folder still holds just that."""

from __future__ import annotations

import hashlib
import os
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from ....errors import ArgumentError, DamagedFileError, DatasetNotFoundError
from ....formats.layout import check_relative

VERSION = 1
MARK = "datasets-core sample"
#: The files of one sample may take so much in all. GitHub warns of a single file of this size.
MOST_BYTES = 50_000_000

MANIFEST, FILES, ROWS = "manifest.json", "files", "rows.msgpack"
#: Git must neither change the line ends, nor leave a file out because the project ignores `*.csv`.
GIT_FILES = {".gitattributes": "* -text\n", ".gitignore": "!*\n"}
#: What file managers leave in any folder that they show.
LITTER = {".DS_Store", "Thumbs.db", "desktop.ini"}
#: Stands for the folder `FILES` where a file holds an absolute path into it.
ANY_PLACE = Path("/datasets-core-sample")

AGAIN = "Restore it from version control, or write the sample again with pytest --dataset-record."
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"

Count = Annotated[int, Meta(ge=0, le=MOST_BYTES)]


class StoredFile(Struct, frozen=True, forbid_unknown_fields=True):
    bytes: Count
    sha256: Annotated[str, Meta(pattern=r"^[0-9a-f]{64}\Z")]

    @classmethod
    def of(cls, file: Path) -> StoredFile:
        content = file.read_bytes()
        return cls(len(content), hashlib.sha256(content).hexdigest())


class Manifest(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """Paths start at the sample's folder, and have "/" between names."""

    format: Literal["datasets-core sample"]
    version: Literal[1]
    #: The rows that were asked for.
    size: Annotated[int, Meta(ge=1)]
    seed: int
    #: "files", "tables" for related DataFrames, or the tag of a form.
    form: str
    #: By split or, of related tables, by "table" or "table/split".
    rows: dict[str, Count]
    #: That of the data which it was drawn from.
    contract_digest: str
    #: Of files: what stands for the real path.
    path: str | None = None
    #: Whether a file holds a path that starts with `ANY_PLACE`.
    has_absolute_paths: bool = False
    #: Git does not keep them, and a loader may count them as classes.
    empty_folders: list[str] = []
    files: dict[str, StoredFile]

    def __post_init__(self) -> None:
        of_files = self.form == FILES
        if of_files != (self.path is not None) or not (of_files or list(self.files) == [ROWS]):
            raise ValueError(f"its files do not fit the form {self.form!r}")
        for path in (self.path or FILES, *self.empty_folders, *(self.files if of_files else ())):
            check_relative(path)
            if path.partition("/")[0] != FILES:
                raise ValueError(f"{path!r} does not lie in {FILES}/")
        if sum(each.bytes for each in self.files.values()) > MOST_BYTES:
            raise ValueError(f"its files take more than {MOST_BYTES:,} bytes")

    def text(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self), indent=1) + b"\n"


def read_manifest(folder: Path) -> Manifest:
    file = folder / MANIFEST
    if not file.is_file():
        raise DatasetNotFoundError(
            f"There is no sample in {folder}. Run pytest --dataset-record, and commit the folder."
        )
    if file.stat().st_size > MOST_BYTES:
        raise DamagedFileError(f"{file} is too large to be a sample's manifest. {AGAIN}")
    content = file.read_bytes()
    _refuse_pointer(file, content)
    try:
        document = msgspec.json.decode(content.removeprefix(b"\xef\xbb\xbf"))
        if version := later_version(document):
            raise NewerSampleError(
                f"{file} is of version {version}, and this release reads version {VERSION}. Upgrade datasets-core."
            )
        return msgspec.convert(document, Manifest)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise DamagedFileError(f"{file} is no sound manifest: {error}. {AGAIN}") from error


class NewerSampleError(DamagedFileError):
    """A later release wrote the sample."""


def later_version(document: object) -> int | None:
    version = document.get("version") if isinstance(document, dict) and document.get("format") == MARK else None
    return version if isinstance(version, int) and version > VERSION else None


def too_large(total: float, size: int, advice: str = "") -> ArgumentError:
    fitting = max(int(0.9 * size * MOST_BYTES / total), 1)
    return ArgumentError(
        f"A sample of {size:,} rows would take about {total / 1e6:,.0f} MB, and at most {MOST_BYTES / 1e6:.0f} MB are "
        f"stored. Ask for about size={fitting}, or leave out sample=True to use a twin.{advice}"
    )


def listing(folder: Path) -> tuple[list[str], list[str]]:
    """The files and the empty folders of a sample, but for the manifest and git's. A link counts as a file."""
    files, empty = [], []
    for start, folders, names in os.walk(folder):
        inside = Path(start).relative_to(folder)
        links = [name for name in folders if Path(start, name).is_symlink()]
        files += [(inside / name).as_posix() for name in (*names, *links)]
        if inside.parts and not folders and not names:
            empty.append(inside.as_posix())
    return sorted(set(files) - {MANIFEST, *GIT_FILES}), sorted(empty)


def unlisted(files: list[str], manifest: Manifest) -> list[str]:
    return [name for name in files if name not in manifest.files and name.rpartition("/")[2] not in LITTER]


def verify(folder: Path, manifest: Manifest) -> None:
    """Raise `DamagedFileError` unless the folder holds just the manifest's files, each as it was written."""
    found = listing(folder)[0]
    for name in found:
        if (folder / name).is_symlink():
            raise DamagedFileError(f"{folder / name} is a link, and a sample holds only files. {AGAIN}")
    if extra := unlisted(found, manifest):
        raise DamagedFileError(
            f"{folder / extra[0]} is no part of the sample, whose manifest does not list it. Remove it."
        )
    if lost := manifest.files.keys() - set(found):
        raise DamagedFileError(
            f"The sample lacks {folder / min(lost)}. Was it committed, or does git ignore it? {AGAIN}"
        )
    for name, stored in manifest.files.items():
        file = folder / name
        content = file.read_bytes() if file.is_file() and file.stat().st_size <= 2 * MOST_BYTES else None
        if content is None or hashlib.sha256(content).hexdigest() != stored.sha256:
            _refuse_pointer(file, content or b"")
            _refuse_other_line_ends(file, content or b"", stored)
            raise DamagedFileError(
                f"{file} has been changed since the sample was written. {AGAIN} If a formatter or a pre-commit hook "
                "changed it, exclude the sample's folder from that."
            )


def _refuse_pointer(file: Path, content: bytes) -> None:
    if content.startswith(_LFS_POINTER):
        raise DamagedFileError(f"{file} is a Git LFS pointer, and not the file. Run git lfs pull.")


def _refuse_other_line_ends(file: Path, content: bytes, stored: StoredFile) -> None:
    plain = content.replace(b"\r\n", b"\n")
    if stored.sha256 in (hashlib.sha256(each).hexdigest() for each in (plain, plain.replace(b"\n", b"\r\n"))):
        raise DamagedFileError(
            f"The line ends of {file} have been changed, as git's autocrlf does. Write the sample again with pytest "
            "--dataset-record, and commit it with its .gitattributes, which prevents that."
        )
