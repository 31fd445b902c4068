"""The files that name a dataset's classes: a list such as `classes.txt`, or YOLO's `data.yaml`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from ...errors import DamagedFileError
from ..codecs.lines import numbered_lines
from ..foreign import size_of
from ..layout import check_relative
from ..splits import split_named_in
from ..text_files import TextStyle, read_text, text_style, write_lines, write_text
from .contents import CLASS_LIST, Contents

MOST_YAML_BYTES, MOST_CLASSES = 1 << 22, 1 << 16
_NAMES = "names"
#: What stands for the dataset's folder in an absolute path.
_ROOT = "{root}"
_MOST_SETTINGS, _DEEPEST = 64, 3


class ClassList(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    path: str
    names: tuple[str, ...]
    style: TextStyle = TextStyle()
    #: Of a YAML file: its numbers and the dataset's own paths, with None where the names stand and no other text.
    settings: dict[str, Any] | None = None
    #: Whether YAML has each name under its number.
    numbered: bool = False

    def __post_init__(self) -> None:
        check_relative(self.path)

    def write(self, folder: Path) -> None:
        import yaml

        def filled(value: Any, key: object = None) -> Any:
            if key == _NAMES:
                return dict(enumerate(self.names)) if self.numbered else list(self.names)
            if isinstance(value, dict):
                return {key: filled(each, key) for key, each in value.items()}
            if isinstance(value, list):
                return list(map(filled, value))
            return value.replace(_ROOT, folder.as_posix()) if isinstance(value, str) else value

        if self.settings is None:
            write_lines(folder / self.path, self.names, self.style)
        else:
            # A path stays on one line, so that it can be found again when the folder moves.
            text = yaml.safe_dump(filled(self.settings), sort_keys=False, allow_unicode=True, width=1 << 16)
            write_text(folder / self.path, text.replace("\n", self.style.newline), self.style)


def may_list_classes(path: str) -> bool:
    return bool(CLASS_LIST.fullmatch(path.lower())) or path.lower().endswith((".yaml", ".yml"))


def read_class_list(contents: Contents, path: str) -> ClassList | None:
    """None for a file that names no classes."""
    file, encoding = contents.root / path, contents.options.encoding
    if not size_of(file):
        return None
    names: list[Any]
    if CLASS_LIST.fullmatch(path.lower()):
        names, settings, numbered = [line.strip() for _, line in numbered_lines(file, encoding)], None, False
    else:
        document = _yaml(file, encoding)
        found: Any = next(_names_in(document), [])
        numbered = isinstance(found, dict)
        names = [found.get(number) for number in range(len(found))] if isinstance(found, dict) else found
        settings = _settings(document, contents, "", 0)
    if not 0 < len(names) <= MOST_CLASSES or not all(isinstance(name, str | int | float) for name in names):
        return None
    return ClassList(path, tuple(map(str, names)), text_style(file, encoding), settings, numbered)


def _yaml(file: Path, encoding: str) -> Any:
    import yaml

    if size_of(file) > MOST_YAML_BYTES:
        raise DamagedFileError(f"{file} has more than {MOST_YAML_BYTES:,} bytes, the limit for YAML. Move it away.")
    text = read_text(file, encoding)
    try:
        return yaml.safe_load(text)
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        raise DamagedFileError(f"{file} is not plain YAML ({' '.join(str(error).split())}). Mend it.") from error


def _names_in(document: Any) -> Iterator[Any]:
    """At the top, as Ultralytics has them, or one level down, as MindYOLO does."""
    for each in [document, *document.values()] if isinstance(document, dict) else ():
        if isinstance(each, dict) and isinstance(each.get(_NAMES), list | dict):
            yield each[_NAMES]


def _settings(value: Any, contents: Contents, key: str, depth: int) -> Any:
    """Aliases let a small file stand for a huge value, so only so much of it is looked at."""
    is_too_much = isinstance(value, dict | list) and (depth == _DEEPEST or len(value) > _MOST_SETTINGS)
    if key == _NAMES or is_too_much:
        return None
    if isinstance(value, dict):
        return {str(name): _settings(each, contents, str(name), depth + 1) for name, each in value.items()}
    if isinstance(value, list):
        return [_settings(each, contents, key, depth + 1) for each in value]
    if isinstance(value, str):
        return _own_path(value, contents.root) if key == "path" or split_named_in(key) else ""
    return value if isinstance(value, int | float) else None


def _own_path(text: str, root: Path) -> str:
    """A relative path as it stands. An absolute one leads to the part of it that lies in the dataset's folder."""
    if not re.match(r"[/~]|[A-Za-z]:[/\\]", text):
        return text
    names = [name for name in re.split(r"[/\\]", text) if name not in ("", "..")]
    inside = next((names[start:] for start in range(len(names)) if root.joinpath(*names[start:]).exists()), [])
    return "/".join([_ROOT, *inside])
