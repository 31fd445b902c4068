"""The annotation files that belong to one sample each: YOLO's lines, a JSON value, or plain text."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from ...errors import DamagedFileError
from ..foreign import size_of
from ..text_files import TextStyle, read_text, text_style, write_lines, write_text
from .json_document import JsonDialect, JsonDocument
from .lines import Lines, number_of, numbered_lines, places_of
from .record_codec import WHOLE, Record, RecordCodec, Sections
from .xml_document import Xml

#: The suffixes of such files.
SUFFIXES = (".txt", ".xml", ".json", ".lab", ".caption")
#: The class, the centre and the size.
_YOLO_FIELDS = 5
#: A line with so many numbers is an object, such as the corners of a word, and no sentence.
_NUMBERS_OF_AN_OBJECT = 4


class Yolo(RecordCodec, frozen=True, tag="yolo"):
    """A line for each object: its class, and then a box or the points of its outline, as fractions of the image."""

    #: What follows the class. After a box may come a confidence, or x, y and visibility of each keypoint.
    shape: Literal["box", "confidence", "keypoints", "points"] = "box"
    places: Annotated[int, msgspec.Meta(ge=0, le=17)] = 6
    style: TextStyle = TextStyle()

    def read(self, file: Path, encoding: str) -> list[Record]:
        records = []
        for number, line in numbered_lines(file, encoding):
            try:
                records.append(self._record(*map(float, line.split())))
            except (TypeError, ValueError, OverflowError) as error:
                fault = f"is no class and {'outline' if self.shape == 'points' else 'box'}, as YOLO writes them"
                raise DamagedFileError(f"Line {number} of {file} {fault}. Mend that line.") from error
        return records

    def write(self, sections: Sections, file: Path) -> None:
        write_lines(file, map(self._line, sections[WHOLE]), self.style)

    def _record(self, label: float, first: float, second: float, third: float, fourth: float, *rest: float) -> Record:
        box = [first, second, third, fourth]
        if self.shape == "points":
            # A file of outlines may give some objects only their box.
            left, top, right, bottom = first - third / 2, second - fourth / 2, first + third / 2, second + fourth / 2
            points = [*box, *rest] if rest else [left, top, right, top, right, bottom, left, bottom]
            return {"class": int(label), "points": points}
        if bool(rest) == (self.shape == "box"):
            raise ValueError
        further: dict[str, Any] = {self.shape: list(rest) if self.shape == "keypoints" else rest[0]} if rest else {}
        return {"class": int(label), "bbox": box, **further}

    def _line(self, record: Record) -> str:
        numbers = record["points"] if self.shape == "points" else [*record["bbox"], *record.get("keypoints", ())]
        numbers += [record["confidence"]] if self.shape == "confidence" else []
        return " ".join([str(record["class"]), *(f"{each:.{self.places}f}" for each in numbers)])


class Json(RecordCodec, frozen=True, tag="json"):
    """One object, or a list of them."""

    dialect: JsonDialect = JsonDialect()
    is_list: bool = False

    def read(self, file: Path, encoding: str) -> list[Record]:
        document = JsonDocument(file, encoding)
        values = list(document.values(document.root))
        records = values if document.root.keys is None else [dict(zip(document.root.keys, values, strict=True))]
        if (document.root.keys is None) != self.is_list or not all(isinstance(each, dict) for each in records):
            wanted = "a list of objects" if self.is_list else "one object"
            raise DamagedFileError(f"{file} does not hold {wanted}. Give it the form of the files beside it.")
        return records

    def write(self, sections: Sections, file: Path) -> None:
        self.dialect.write(sections[WHOLE] if self.is_list else sections[WHOLE][0], file)


class Text(RecordCodec, frozen=True, tag="text"):
    """A document, a caption or a transcript."""

    style: TextStyle = TextStyle()
    ends_its_line: bool = False

    def read(self, file: Path, encoding: str) -> list[Record]:
        text = read_text(file, encoding) if size_of(file) else ""
        return [{"text": text.replace("\r\n", "\n").removesuffix("\n" * self.ends_its_line)}]

    def write(self, sections: Sections, file: Path) -> None:
        text = (sections[WHOLE][0].get("text") or "") + "\n" * self.ends_its_line
        write_text(file, text.replace("\n", self.style.newline), self.style)


def codec_of(files: Sequence[Path], encoding: str, least: int, are_documents: bool) -> Yolo | Json | Text | Lines | Xml:
    """The dialect of some files of one set. `are_documents` says that they are the samples, and no annotations."""
    if files[0].suffix.lower() == ".xml":
        return Xml.of(files, least)
    if files[0].suffix.lower() == ".json":
        document = JsonDocument(files[0], encoding)
        return Json(document.dialect, document.root.keys is None)
    filled = [file for file in files if size_of(file)]
    if not filled:
        return Text() if are_documents else Yolo()
    style = text_style(filled[0], encoding)
    lines = [line for file in filled for _, line in numbered_lines(file, encoding)]
    rows = [_numbers_in(line) for line in lines]
    objects = [row for row in rows if len(row) >= _NUMBERS_OF_AN_OBJECT]
    if are_documents or 2 * len(objects) < len(rows):
        return Text(style, read_text(filled[0], encoding).endswith("\n"))
    like_yolo = [row for row, line in zip(rows, lines, strict=True) if _YOLO_FIELDS <= len(row) == len(line.split())]
    if 2 * len(like_yolo) >= len(rows) and all(row[0] % 1 == 0 for row in like_yolo) and places_of(lines):
        return Yolo(_yolo_shape(like_yolo), places_of(lines), style)
    return Lines.of(filled, encoding)


def _numbers_in(line: str) -> list[float]:
    numbers: list[float] = []
    for word in line.replace(",", " ").split():
        with suppress(ValueError):
            numbers.append(number_of(word))
    return numbers


def _yolo_shape(rows: Sequence[Sequence[float]]) -> Literal["box", "confidence", "keypoints", "points"]:
    lengths = set(map(len, rows))
    if lengths <= {_YOLO_FIELDS}:
        return "box"
    if lengths == {_YOLO_FIELDS + 1}:
        return "confidence"
    in_threes = len(lengths) == 1 and (len(rows[0]) - _YOLO_FIELDS) % 3 == 0
    has_visibilities = in_threes and all(set(row[_YOLO_FIELDS + 2 :: 3]) <= {0, 1, 2} for row in rows)
    return "keypoints" if has_visibilities else "points"
