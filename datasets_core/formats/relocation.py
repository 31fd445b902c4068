"""Moving a folder whose manifests hold absolute paths into it."""

from __future__ import annotations

import html
import json
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

#: How a path is spelt in the text files that may hold one, by their suffixes.
_SPELLINGS: dict[str, Callable[[str], list[str]]] = {
    **dict.fromkeys(("", ".txt", ".lst", ".list", ".scp", ".csv", ".tsv", ".yaml", ".yml"), lambda path: [path]),
    **dict.fromkeys(
        (".json", ".jsonl", ".ndjson", ".odgt", ".manifest"),
        lambda path: [json.dumps(path, ensure_ascii=escaped)[1:-1] for escaped in (True, False)],
    ),
    ".xml": lambda path: [html.escape(path, quote=False)],
}


def relocate(folder: Path, old: Path, new: Path) -> bool:
    """In the files below `folder`, make the paths that lead into `old` lead into `new`. Returns whether any did."""
    found = False
    for file in _text_files(folder):
        content = before = file.read_bytes()
        spell = _SPELLINGS[file.suffix.lower()]
        sources, targets = (map(os.fsencode, spell(each.absolute().as_posix())) for each in (old, new))
        for source, target in dict(zip(sources, targets, strict=True)).items():
            # A longer name of a folder beside it may start the same.
            content = target.join(re.split(re.escape(source) + rb"(?![\w.-])", content))
        if content != before:
            file.write_bytes(content)
            found = True
    return found


def _text_files(folder: Path) -> Iterator[Path]:
    for start, _, names in os.walk(folder):
        yield from (Path(start, name) for name in names if Path(name).suffix.lower() in _SPELLINGS)
