"""Telling what a file is, when it is not what its name says."""

from __future__ import annotations

import re
from pathlib import Path

from ..errors import DamagedFileError

#: Enough of a file's start to tell what it is, and for the longest IDX header.
HEAD_BYTES = 1024
#: For a damaged file. It may be the user's only copy, so this never says to delete it.
GET_AGAIN = "Download or copy it again from where it came."

_SERVER_ERROR = "page, probably a server's error message. Download it again, from another mirror."
_EXTRACT = "archive. Extract it, and point at the files inside."
_TEXT_START = rb"(?i)(\xef\xbb\xbf)?\s*"
_SIGNATURES = (
    (rb"\Z", f"empty. {GET_AGAIN}"),
    (rb"(?s)PK\x03\x04.*\.npy", "a NumPy .npz (zip) archive. Give it the suffix .npz, and open it with from_path."),
    (rb"PK(\x03\x04|\x05\x06)", f"a zip {_EXTRACT}"),
    (rb"(?s).{257}ustar(\x00|  \x00)", f"a tar {_EXTRACT}"),
    (
        _TEXT_START + rb"version https://git-lfs",
        "a Git LFS pointer, not the data. Run `git lfs pull` in its repository.",
    ),
    (_TEXT_START + rb"<(\?xml|error>)", f"an XML {_SERVER_ERROR}"),
    (_TEXT_START + rb"<(!doctype|!--|(html|head|body|title|h1|meta|script)[\s>])", f"an HTML {_SERVER_ERROR}"),
)


def what_instead(head: bytes) -> str | None:
    """What a file that starts so is, and what to do, to follow "PATH is". None if it is nothing well known."""
    return next((verdict for signature, verdict in _SIGNATURES if re.match(signature, head)), None)


def broken_link(path: Path) -> str | None:
    """What to say of a symbolic link whose target is missing. None for any other path."""
    if not path.is_symlink() or path.exists():
        return None
    return (
        f"{path} is a link to {path.readlink()}, which does not exist. Fetch the data that it stands for, or if the "
        "folder was copied, copy it again with the files behind its links (cp -rL)."
    )


def unreadable(path: Path, error: OSError) -> DamagedFileError:
    is_missing = isinstance(error, FileNotFoundError)
    return DamagedFileError(
        (is_missing and broken_link(path))
        or f"{path} cannot be opened: {error.strerror}. Check it and its permissions."
    )


def size_of(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError as error:
        raise unreadable(path, error) from error


def refuse_foreign(path: Path) -> None:
    """Raise if the file cannot be read, or is empty, an archive, a web page or a Git LFS pointer."""
    try:
        with path.open("rb") as file:
            verdict = what_instead(file.read(HEAD_BYTES))
    except OSError as error:
        raise unreadable(path, error) from error
    if verdict:
        raise DamagedFileError(f"{path} is {verdict}")
