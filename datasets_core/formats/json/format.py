"""JSON documents as a `Format`: a list of rows, an object that holds one or is keyed by id, or lists within lists."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np
from msgspec.structs import replace

from ...errors import ArgumentError, DamagedFileError
from ...forms.nested.structure import Record
from ...pipeline.pipeline import Pipeline
from ...schema.blocks import Array
from ...schema.spec import Spec
from .. import json_rows
from ..codecs.json_document import JsonDialect, JsonDocument
from ..columns import whole_columns
from ..copying import CopyingFormat, StoredPart
from ..foreign import GET_AGAIN, broken_link
from ..format import Precedence
from ..json_rows import JsonRows, dayfirst_of, parse_rows, shared_keys
from ..layout import Layout, changed_files, changed_names, named_file, relative_splits
from ..parts import OpenedSource, not_one_dataset, parse_options, shared_out
from ..sniffing import first_text, is_a_contract, is_a_note, outweigh_the_rest
from ..splits import split_named_in
from ..subsets import picked
from ..text_files import suffix_of, text_damages
from .nesting import DocumentRows, Nesting

# A larger file is taken for data without a look at it.
_BYTES_OF_SETTINGS = 1 << 22
_LIST_OF_OBJECTS = re.compile(r"\[\s*\{")
# A twin scatters the rows of one entity over as many rows as were sampled, which by default is at most this.
_LARGEST_POOL = 20_000


class Options(json_rows.Options, frozen=True):
    #: The keys that lead to the list of rows, as for `pandas.json_normalize`.
    record_path: tuple[str, ...] | None = None


class Document(JsonRows, frozen=True):
    """How the rows of one split are nested and spelt. Parts are all spelt as the first one is."""

    nesting: Nesting = Nesting()
    dialect: JsonDialect = JsonDialect()
    #: Among so many rows of a twin, all the rows of an enclosing object are found.
    pool: Annotated[int, msgspec.Meta(ge=0, le=_LARGEST_POOL)] = 0

    def __post_init__(self) -> None:
        if (self.nesting.levels or self.nesting.id_field) and not isinstance(self.row.root, Record):
            raise ArgumentError("Rows that are enclosed or keyed must be objects.")


class JsonLayout(Layout, frozen=True, kw_only=True, tag="json"):
    documents: dict[str, Document]
    columns: tuple[str, ...] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.documents.keys() != self.splits.keys():
            raise ArgumentError("Each split needs the structure of its document.")


class StoredItems(StoredPart[Array]):
    """A copy is the document's own text, less the other rows and the objects that enclose only those."""

    def __init__(self, found: DocumentRows) -> None:
        self.file = self.dialect = found.document.file
        self._found = found

    def __len__(self) -> int:
        return len(self._found.rows)

    def take(self, numbers: Array) -> Array:
        return numbers

    def write(self, pieces: Sequence[Array], copy: Path) -> None:
        self._found.document.write_part(self._found.items_of(chain(*pieces)), copy)


class Json(CopyingFormat[JsonLayout]):
    layout_type = JsonLayout
    precedence = Precedence.DOCUMENTS
    options = Options.__struct_fields__
    files_called = ".json"
    damages = text_damages(lambda content: content[: len(content) // 2])

    def claims(self, path: Path) -> bool:
        return outweigh_the_rest(self, path) if path.is_dir() else suffix_of(path) == ".json"

    def is_data(self, file: Path) -> bool:
        """Settings and vocabularies are not. A file that cannot be read is, if its name or its start says so."""
        if suffix_of(file) != ".json" or is_a_note(file):
            return False
        if broken_link(file):
            return True
        if not file.is_file() or is_a_contract(file):
            return False
        if file.stat().st_size > _BYTES_OF_SETTINGS:
            return True
        try:
            return shared_keys(DocumentRows(JsonDocument(file), None).rows) is not None
        except DamagedFileError:
            return split_named_in(file.name) is not None or _LIST_OF_OBJECTS.search(first_text(file)[0]) is not None
        except ArgumentError:
            return False

    def column_names(self, file: Path) -> Iterable[str] | None:
        return shared_keys(DocumentRows(JsonDocument(file), None).rows)

    def stored_parts(self, path: Path, split: str, **options: object) -> list[list[StoredItems]]:
        return [list(map(StoredItems, _parts(self.files(path, split), parse_options(options, Options))))]

    def open(self, path: Path, split: str, **options: object) -> Pipeline:
        return Pipeline(OpenedSource(_rows, self.files(path, split), parse_options(options, Options)))

    def layout(self, path: Path, **options: object) -> JsonLayout:
        asked, splits, documents = parse_options(options, Options), self.splits(path), {}
        for split, files in splits.items():
            documents[split] = _read(files, asked)[0]
            # A test split without answers would otherwise have rows of another level.
            asked = replace(asked, record_path=documents[split].nesting.record_path)
        return JsonLayout(
            splits=relative_splits(path, splits),
            named_file=named_file(path),
            documents=documents,
            columns=asked.columns,
        )

    def usual_layout(self, spec: Spec, splits: Sequence[str]) -> JsonLayout:
        documents = dict.fromkeys(splits, Document.usual(spec))
        return JsonLayout(splits={split: (f"{split}.json",) for split in splits}, documents=documents)

    def rows_to_write(self, rows: Callable[[int], Pipeline], size: int, split: str, layout: JsonLayout) -> Pipeline:
        """Whole enclosing objects, whose rows stand together."""
        document = layout.documents[split]
        if not document.nesting.levels:
            return rows(size)
        pool = rows(max(size, document.pool))
        owners = _owners(pool, document.nesting)
        kept = np.argsort(owners[-1], kind="stable")[:size]
        return picked(pool, kept[np.lexsort(owners[::-1, kept])])

    def write(self, rows: Mapping[str, Pipeline], layout: JsonLayout, folder: Path) -> None:
        for split, files in layout.splits.items():
            document = layout.documents[split]
            for file, part in zip(files, shared_out(rows[split], len(files)), strict=False):
                document.dialect.write(document.nesting.document(document.values(part, folder / file)), folder / file)

    def reading_options(self, layout: JsonLayout) -> dict[str, object]:
        first = next(iter(layout.documents.values()))
        return {
            "encoding": first.dialect.style.encoding,
            "dayfirst": dayfirst_of(layout.documents.values()),
            "columns": layout.columns,
            "record_path": first.nesting.record_path,
        }

    def changes(self, path: Path, recorded: JsonLayout) -> Iterator[str]:
        found = self.layout(path, **self.reading_options(recorded), nrows=1)
        yield from changed_files(recorded, found)
        for split in filter(found.splits.__contains__, recorded.splits):
            before, now = (dict(each.documents[split].nesting.outer) for each in (recorded, found))
            yield from changed_names(found.splits[split][0], "outer keys", before, now)


def _parts(files: Sequence[Path], options: Options) -> Iterator[DocumentRows]:
    path, wanted = options.record_path, options.nrows
    for file in files:
        found = DocumentRows(JsonDocument(file, options.encoding), path)
        path, found.rows = found.nesting.record_path, found.rows[:wanted]
        yield found
        if wanted is not None and not (wanted := wanted - len(found.rows)):
            return


def _read(files: Sequence[Path], options: Options) -> tuple[Document, Pipeline]:
    parts = _parts(files, options)
    first = next(parts)
    values, keys = first.rows, shared_keys(first.rows)
    for part in parts:
        if keys and part.rows and not set(keys).intersection(shared_keys(part.rows) or ()):
            raise not_one_dataset(files[0], part.document.file, "their rows have other keys")
        values += part.rows
    if not values:
        raise DamagedFileError(f"{files[0]} holds no rows. {GET_AGAIN}")
    found, rows = parse_rows([lambda: values], [len(values)], options, files[0])
    nesting = first.nesting.with_only(getattr(found.row.root, "keys", ()))
    pool = min(len(values), _LARGEST_POOL) if nesting.levels else 0
    return Document(found.row, found.times, nesting, first.document.dialect, pool), rows


def _rows(files: Sequence[Path], options: Options) -> Pipeline:
    return _read(files, options)[1]


def _owners(rows: Pipeline, nesting: Nesting) -> Array:
    """For each level, the first row that has the same enclosing object as each row, shape (levels, rows)."""
    owners = [[0] * len(rows)]
    for level in nesting.levels:
        names = [name for name in level.names if name in rows.spec and not rows.spec[name].shape]
        columns = whole_columns(rows.project(names)).values() if names else ()
        firsts: dict[object, int] = {}
        keys = zip(owners[-1], *(map(str, column) for column in columns), strict=True)
        owners.append([firsts.setdefault(key, number) for number, key in enumerate(keys)])
    return np.array(owners[1:])


FORMAT = Json()
