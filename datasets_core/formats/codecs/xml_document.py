"""One XML document as a record. An attribute is a key that starts with "@", and text beside elements is "#text"."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any
from xml.etree import ElementTree

import msgspec

from ...errors import DamagedFileError
from ..foreign import GET_AGAIN, HEAD_BYTES, unreadable, what_instead
from .lines import number_of
from .record_codec import WHOLE, Record, RecordCodec, Sections

MOST_BYTES, MOST_DEPTH = 1 << 26, 32
_TEXT = "#text"
_TAG = re.compile(r"(\{[^{}<>]*\})?[^\W\d][\w.-]*")
#: VOC's element, which is a list even where no file has two.
_ALWAYS_A_LIST = "object"


class Xml(RecordCodec, frozen=True, tag="xml"):
    root: Annotated[str, msgspec.Meta(pattern=rf"^{_TAG.pattern}\Z")]
    #: The paths, such as "object/bndbox/xmin", of all that is read, of what may repeat, and of what holds numbers.
    paths: tuple[str, ...]
    lists: tuple[str, ...] = ()
    numbers: tuple[str, ...] = ()
    indent: Annotated[str, msgspec.Meta(pattern=r"^[ \t]{0,16}\Z")] | None = None
    declaration: bool = False

    @classmethod
    def of(cls, files: Sequence[Path], least: int) -> Xml:
        """An element or an attribute is left out unless `least` of the files have it, or half of them."""
        roots, lists, texts = list(map(_parsed, files)), set(), defaultdict(set)
        holders: dict[str, set[int]] = defaultdict(set)
        for number, root in enumerate(roots):
            for path, element in _elements(root):
                tags = Counter(child.tag for child in element)
                lists |= {path + tag for tag, count in tags.items() if count > 1 or tag == _ALWAYS_A_LIST}
                values = {f"{path}@{name}": value for name, value in element.items()}
                for own, value in {path[:-1]: (element.text or "").strip(), **values}.items():
                    texts[own].add(value)
                    holders[own].add(number)
        paths = [path for path in sorted(holders) if path and len(holders[path]) >= min(least, len(roots) / 2)]
        numbers = [path for path in paths if texts[path] - {""} and all(map(_is_number, texts[path] - {""}))]
        indented = re.fullmatch(r"\n([ \t]{0,16})", roots[0].text or "")
        declaration = b"<?xml" in files[0].read_bytes()[:16]
        repeated = tuple(path for path in paths if path in lists)
        return cls(roots[0].tag, tuple(paths), repeated, tuple(numbers), indented[1] if indented else None, declaration)

    def read(self, file: Path, encoding: str) -> list[Record]:
        if (root := _parsed(file)).tag != self.root:
            raise DamagedFileError(f"{file} holds <{root.tag}>, and the files beside it <{self.root}>. {GET_AGAIN}")
        return [self._record(root, "")]

    def write(self, sections: Sections, file: Path) -> None:
        tree = ElementTree.ElementTree(_element(self.root, sections[WHOLE][0]))
        if self.indent is not None:
            ElementTree.indent(tree, self.indent)
        tree.write(file, "utf-8", self.declaration, short_empty_elements=False)

    def _record(self, element: ElementTree.Element, path: str) -> Record:
        attributes = {f"@{name}": text for name, text in element.items() if f"{path}@{name}" in self.paths}
        record = {key: self._value(text, path + key) for key, text in attributes.items()}
        if text := (element.text or "").strip():
            record[_TEXT] = self._value(text, path[:-1])
        for child in (each for each in element if path + each.tag in self.paths):
            inner = path + child.tag
            is_record = len(child) or child.attrib
            value = self._record(child, f"{inner}/") if is_record else self._value((child.text or "").strip(), inner)
            if inner in self.lists:
                record.setdefault(child.tag, []).append(value)
            else:
                record[child.tag] = value
        for each in self.lists:
            if each.startswith(path) and "/" not in (tag := each.removeprefix(path)):
                record.setdefault(tag, [])
        return record

    def _value(self, text: str, path: str) -> Any:
        if path in self.numbers and _is_number(text):
            return number_of(text)
        return text or None


def _parsed(file: Path) -> ElementTree.Element:
    """Entities and references to other files are refused."""
    from defusedxml import ElementTree as safely

    try:
        if file.stat().st_size > MOST_BYTES:
            raise DamagedFileError(f"{file} has more than {MOST_BYTES:,} bytes, the limit for XML. Split it.")
        root: ElementTree.Element = safely.fromstring(content := file.read_bytes())
    except DamagedFileError:
        raise
    except OSError as error:
        raise unreadable(file, error) from error
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        is_xml = b"<?xml" in content[:16] or not isinstance(error, ElementTree.ParseError)
        verdict = None if is_xml else what_instead(content[:HEAD_BYTES])
        raise DamagedFileError(f"{file} is {verdict or f'not sound XML ({error}). Mend it.'}") from error
    if any(path.count("/") > MOST_DEPTH for path, _ in _elements(root)):
        raise DamagedFileError(f"{file} is nested more than {MOST_DEPTH} deep, the limit. {GET_AGAIN}")
    return root


def _elements(root: ElementTree.Element) -> Iterator[tuple[str, ElementTree.Element]]:
    """Each with its path, which has "/" after every tag."""
    pending = [("", root)]
    while pending:
        path, element = pending.pop()
        yield path, element
        pending += [(f"{path}{child.tag}/", child) for child in element]


def _element(tag: str, value: Any) -> ElementTree.Element:
    # A twin's stand-in for a rare key may be any text.
    element = ElementTree.Element(tag if _TAG.fullmatch(tag) else "field")
    for key, item in value.items() if isinstance(value, dict) else [(_TEXT, value)]:
        if key == _TEXT:
            element.text = "" if item is None or item != item else str(item)
        elif key.startswith("@") and _TAG.fullmatch(key[1:]):
            element.set(key[1:], "" if item is None else str(item))
        else:
            element.extend([_element(key, each) for each in (item if isinstance(item, list) else [item])])
    return element


def _is_number(text: str) -> bool:
    """A name such as 000012 is none."""
    with suppress(ValueError):
        return not re.match(r"0\d", text) and "_" not in text and abs(number_of(text)) < float("inf")
    return False
