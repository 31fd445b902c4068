"""What Hugging Face's `save_to_disk` writes: Arrow stream files and two JSON files, in a folder for each split."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec

from ..errors import ArgumentError, DamagedFileError, DatasetError
from ..host.lazy_arrow import pa
from ..pipeline.pipeline import Pipeline
from ..schema.blocks import Array
from ..schema.spec import Spec
from .allowance import Allowance
from .copying import CopyingFormat, StoredPart
from .damages import ANY_FILE
from .foreign import GET_AGAIN, refuse_foreign
from .format import Precedence
from .layout import Layout, check_name, relative_splits
from .parquet.columns import Field
from .parquet.partitions import rows_of
from .parquet.reading import Options
from .parquet.table import Table, byte_arrays, flattened, held_alike
from .parts import OpenedSource, not_one_dataset, parse_options, shared_out
from .splits import ONLY_SPLIT, in_order
from .subsets import Choice

_SPLITS, _STATE, _INFO = "dataset_dict.json", "state.json", "dataset_info.json"
_MOST_JSON_BYTES = 2**26
S = TypeVar("S")


class Formatting(msgspec.Struct, frozen=True, rename=lambda name: f"_{name}"):
    """What `state.json` says of `set_format`, and the name that the split knows itself by."""

    format_type: str | None = None
    format_columns: tuple[str, ...] | None = None
    format_kwargs: dict[str, str | int | bool | None] = {}
    output_all_columns: bool = False
    split: str | None = None


class _DataFile(msgspec.Struct):
    filename: str

    def __post_init__(self) -> None:
        check_name(self.filename)


class _State(msgspec.Struct):
    files: Annotated[list[_DataFile], msgspec.Meta(min_length=1)] = msgspec.field(name="_data_files")


class _Splits(msgspec.Struct):
    splits: Annotated[tuple[str, ...], msgspec.Meta(min_length=1)]

    def __post_init__(self) -> None:
        for name in self.splits:
            check_name(name)


class _Info(msgspec.Struct):
    features: dict[str, Any] | None = None


class ArrowLayout(Layout, frozen=True, kw_only=True, tag="arrow"):
    tables: dict[str, Table]
    formatting: dict[str, Formatting]
    #: The splits in the order of a `DatasetDict`. Empty for one `Dataset`.
    order: tuple[str, ...] = ()
    columns: tuple[str, ...] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.splits.keys() == self.tables.keys() == self.formatting.keys() == set(self.order or self.splits):
            raise ArgumentError("Each split needs a table, its formatting and its place in the order.")
        if not all(self.splits.values()):
            raise ArgumentError("Each split needs at least one Arrow file.")


class _StoredStream(StoredPart[Any]):
    def __init__(self, file: Path, table: Any) -> None:
        self.file, self._table, self.dialect = file, table, table.schema

    def __len__(self) -> int:
        return len(self._table)

    def take(self, numbers: Array) -> Any:
        return rows_of(self._table, numbers.tolist())

    def write(self, pieces: Sequence[Any], copy: Path) -> None:
        _write_stream(pa.concat_tables(pieces), copy)


class Arrow(CopyingFormat[ArrowLayout]):
    layout_type = ArrowLayout
    precedence = Precedence.DATASET
    options = Options.__struct_fields__
    damages = ANY_FILE

    def is_data(self, file: Path) -> bool:
        return file.suffix == ".arrow"

    def claims(self, path: Path) -> bool:
        return (path / _SPLITS).is_file() or ((path / _STATE).is_file() and (path / _INFO).is_file())

    def split_names(self, path: Path) -> list[str]:
        return in_order(_order(path)) or [ONLY_SPLIT]

    def splits(self, path: Path) -> dict[str, tuple[Path, ...]]:
        return {split: self.files(path, split) for split in self.split_names(path)}

    def files(self, path: Path, split: str) -> tuple[Path, ...]:
        folder = _folder(path, split)
        return tuple(folder / each.filename for each in _read_json(folder / _STATE, _State).files)

    def unread_files(self, path: Path) -> list[Path]:
        """`map` and `filter` leave their caches beside the data."""
        unread = super().unread_files(path)
        return [
            file for file in unread if file.name not in (_SPLITS, _STATE, _INFO) and not file.match("cache-*.arrow")
        ]

    def open(self, path: Path, split: str, **options: object) -> Pipeline:
        return Pipeline(OpenedSource(_rows, self.files(path, split), parse_options(options, Options)))

    def stored_parts(self, path: Path, split: str, **options: object) -> list[list[_StoredStream]]:
        files, most_rows = self.files(path, split), parse_options(options, Options).nrows
        return [list(map(_StoredStream, files, _read_streams(files, most_rows)))]

    def layout(self, path: Path, **options: object) -> ArrowLayout:
        asked, splits = parse_options(options, Options), self.splits(path)
        return ArrowLayout(
            splits=relative_splits(path.absolute(), splits),
            tables=held_alike(lambda split, how: _read(splits[split], how)[0], splits, asked),
            formatting={split: _read_json(_folder(path, split) / _STATE, Formatting) for split in splits},
            order=_order(path),
            columns=asked.columns,
        )

    def usual_layout(self, spec: Spec, splits: Sequence[str]) -> ArrowLayout:
        return ArrowLayout(
            splits={split: (f"{split}/data-00000-of-00001.arrow",) for split in splits},
            tables=dict.fromkeys(splits, Table(tuple(Field.usual(name, column) for name, column in spec.items()))),
            formatting=dict.fromkeys(splits, Formatting()),
            order=tuple(splits),
        )

    def write(self, rows: Mapping[str, Pipeline], layout: ArrowLayout, folder: Path) -> None:
        for split, names in layout.splits.items():
            files = [folder / name for name in names]
            for file, part in zip(files, shared_out(rows[split], len(files)), strict=False):
                table = layout.tables[split].arrow_table(part, file)
                _write_stream(table, file)
            notes = json.loads((table.schema.metadata or {}).get(b"huggingface", b'{"info": {}}'))
            _describe(files, layout.formatting[split], _Info(**notes["info"]))
        _list_splits(layout.order, folder)

    def write_subset(self, path: Path, choice: Choice, size: int, folder: Path, **options: object) -> Path:
        super().write_subset(path, choice, size, folder, **options)
        for split, files in self.splits(path).items():
            real, copies = _folder(path, split), [folder / file.relative_to(path.absolute()) for file in files]
            _describe(copies, _read_json(real / _STATE, Formatting), _read_json(real / _INFO, _Info))
        _list_splits(_order(path), folder)
        return folder

    def reading_options(self, layout: ArrowLayout) -> dict[str, object]:
        return {"columns": layout.columns, "byte_arrays": byte_arrays(*layout.tables.values())}


def fingerprint(files: Sequence[Path]) -> str:
    """A hash of the content. Hugging Face would serve other rows from its cache if theirs were the same."""
    digest = hashlib.sha256()
    for file in files:
        digest.update(file.read_bytes())
    return digest.hexdigest()[:16]


def _order(path: Path) -> tuple[str, ...]:
    return _read_json(path / _SPLITS, _Splits).splits if (path / _SPLITS).is_file() else ()


def _folder(path: Path, split: str) -> Path:
    return path.absolute() / split if (path / _SPLITS).is_file() else path.absolute()


def _read_json(file: Path, struct: type[S]) -> S:
    refuse_foreign(file)
    try:
        with file.open("rb") as stream:
            return msgspec.json.decode(stream.read(_MOST_JSON_BYTES), type=struct)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise DamagedFileError(f"{file} is not as save_to_disk writes it ({error}). {GET_AGAIN}") from error


def _rows(files: Sequence[Path], options: Options) -> Pipeline:
    return _read(files, options)[1]


def _read(files: Sequence[Path], options: Options) -> tuple[Table, Pipeline]:
    table = pa.concat_tables(_read_streams(files, options.nrows))
    names = [name for name in table.column_names if options.columns is None or name in options.columns]
    if not names:
        raise ArgumentError(f"{files[0]} has the columns {table.column_names}, and none of columns={options.columns}.")
    # As in `load_from_disk`, these features overrule those in the Arrow schema.
    info = _read_json(files[0].with_name(_INFO), _Info)
    table = table.select(names).replace_schema_metadata({"huggingface": msgspec.json.encode({"info": info})})
    tables = (pa.Table.from_batches([batch]) for batch in table.to_batches())
    return flattened(table.schema, tables, files[0], options, {})


def _read_streams(files: Sequence[Path], most_rows: int | None) -> Iterator[Any]:
    """A table for each file, up to `most_rows` in all."""
    allowance, first = Allowance(), None
    for file in files:
        refuse_foreign(file)
        batches, count = [], 0
        try:
            with pa.OSFile(str(file)) as source, pa.ipc.open_stream(source) as stream:
                for batch in stream:
                    allowance.spend(batch.nbytes, file)
                    batch.validate(full=True)
                    batches.append(batch)
                    if (count := count + len(batch)) >= (most_rows or count + 1):
                        break
                table = pa.Table.from_batches(batches, stream.schema).slice(0, most_rows)
        except DatasetError:
            raise
        except (pa.ArrowException, OSError, UnicodeError) as error:
            raise DamagedFileError(f"{file} is no sound Arrow stream ({str(error).strip()}). {GET_AGAIN}") from error
        if table.schema != (first := first or table.schema):
            raise not_one_dataset(files[0], file, "their columns or types differ")
        yield table
        if most_rows is not None and not (most_rows := most_rows - len(table)):
            return


def _write_stream(table: Any, file: Path) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("xb") as sink, pa.ipc.new_stream(sink, table.schema) as stream:
        stream.write_table(table)


def _describe(files: Sequence[Path], formatting: Formatting, info: _Info) -> None:
    """Write the JSON files of a split. With few rows, some of its `files` were not written."""
    written = [file for file in files if file.exists()]
    state = {"_data_files": [{"filename": file.name} for file in written], "_fingerprint": fingerprint(written)}
    _write_json(state | msgspec.to_builtins(formatting), written[0].with_name(_STATE))
    _write_json(msgspec.to_builtins(info), written[0].with_name(_INFO))


def _list_splits(order: Sequence[str], folder: Path) -> None:
    if order:
        _write_json({"splits": order}, folder / _SPLITS)


def _write_json(value: object, file: Path) -> None:
    file.write_text(json.dumps(value, indent=2), "utf-8")


FORMAT = Arrow()
