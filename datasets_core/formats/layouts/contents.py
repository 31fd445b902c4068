"""`Contents`: the files of a folder, listed once, and those with records, parsed once."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path

from ...errors import ArgumentError, DatasetNotFoundError
from ..codecs.record_codec import RecordCodec, RecordFile
from ..csv.options import Options
from ..image_folder.tree import entries
from ..listing import leads_back
from ..splits import is_hidden
from .record_files import open_records
from .templates import Key, Template, template_of

MOST_FILES = 5_000_000
#: The usual names of a list of classes, in lower case. It may lie among the samples' own text files.
CLASS_LIST = re.compile(r"(.*/)?_?(classes|class_?names|labels|label_?(list|names|map)|synset_words)\.txt|.*\.names")


class Contents:
    """Paths start at `root`, and have "/" between names."""

    def __init__(self, root: Path, options: Options, left_out: Collection[Path] = ()) -> None:
        if not root.is_dir():
            raise DatasetNotFoundError(f"{root} is a file. Pass the folder that holds the dataset.")
        self.root, self.options, self.left_out = root, options, left_out
        self._opened: dict[str, RecordFile] = {}

    @cached_property
    def files(self) -> list[str]:
        found = sorted(islice(self._below(""), MOST_FILES + 1))
        if len(found) > MOST_FILES:
            raise ArgumentError(f"{self.root} holds more than {MOST_FILES:,} files, the limit. Pass a part of it.")
        return found

    def records(self, path: str, like: RecordCodec | None = None) -> RecordFile:
        if path not in self._opened:
            self._opened[path] = open_records(self.root / path, self.options, like)
        return self._opened[path]

    def assigned(self, templates: Iterable[str]) -> dict[str, dict[Key, str]]:
        """The files of each template, by their keys. No file is in two, and a second one with a key is in none."""
        found: dict[str, dict[Key, str]] = {}
        left = self.files
        for text in sorted(set(templates), key=lambda text: (-template_of(text).fixed_length, text)):
            keys = [_key_of(path, template_of(text)) for path in left]
            found[text] = {}
            for key, path in zip(keys, left, strict=True):
                if key is not None:
                    found[text].setdefault(key, path)
            left = [path for key, path in zip(keys, left, strict=True) if key is None]
        return found

    def _below(self, start: str) -> Iterator[str]:
        folders, files = entries(self.root / start, self.left_out)
        yield from (start + name for name in files if not is_hidden(name))
        for name in folders:
            if not is_hidden(name) and not leads_back(self.root / start / name):
                yield from self._below(f"{start}{name}/")


def _key_of(path: str, template: Template) -> Key | None:
    key = template.match(path)
    return None if key and template.has_stem and CLASS_LIST.fullmatch(path.lower()) else key
