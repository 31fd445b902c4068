"""Finding the lists of records among flat columns, by their dotted names and their equal lengths."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..base.field import Field
from ..base.strings import as_strings
from ..text import scripts
from ..text.detection import TOKEN_NAME
from ..text.encoding import decode_texts
from ..text.span_detection import span_columns_of
from .nesting import InnerList

if TYPE_CHECKING:
    from ..base.recording import Recording

MOST_ROLES = 16
_ROWS_TO_GUESS_BY = 200
# With fewer words in each, texts are tokens or categories.
_LEAST_MEAN_WORDS = 2.5


class FoundList(NamedTuple):
    path: str
    columns: list[str]
    #: For a list within each record of another.
    outer: FoundList | None = None
    inner: InnerList | None = None


def list_of(name: str, recording: Recording) -> FoundList | None:
    """The list of records whose field the column `name` is."""
    found = recording.table.once("lists of records", lambda: list(_lists(recording)))
    return next((each for each in found if name in each.columns), None)


def _lists(recording: Recording) -> Iterator[FoundList]:
    # The entries of a dict that is keyed by data have kinds of their own.
    fields = {name: field for name, field in recording.sample.fields.items() if "<" not in name}
    for path, inside in _sharing_an_axis(fields, 0, depth=1):
        columns = [name for name, field in inside.items() if len(field.column.shape) == 1]
        plain = [each for each in inside.values() if not span_columns_of(each.name, recording)]
        if len(inside) < 2 or not columns or path in inside or not _are_records(plain):
            continue
        yield (outer := FoundList(path, columns))
        if all(span_columns_of(name, recording) or name in recording.options.roles for name in columns):
            # An inner list is drawn for the states of the outer one, which then has none.
            continue
        for inner_path, nested in _sharing_an_axis(inside, 1, depth=path.count(".") + 2):
            names = [name for name, field in nested.items() if len(field.column.shape) == 2]
            flags = [name for name in columns if name.endswith(".present")]
            present = tuple(name for name in flags if f"{inner_path}.".startswith(name.removesuffix("present")))
            lengths = f"{inner_path}.length1" if f"{inner_path}.length1" in columns else None
            # Numbers of one length are a vector, whose positions differ in meaning.
            is_list = any(nested[name].is_text and isinstance(nested[name].column.shape[1], int) for name in names)
            if names and (lengths or is_list):
                yield FoundList(inner_path, names, outer, InnerList(lengths, present))


def _sharing_an_axis(fields: Mapping[str, Field], axis: int, depth: int) -> Iterator[tuple[str, dict[str, Field]]]:
    """The shortest paths of `depth` or more names under which all columns are equally long in `axis`, with those."""
    by_path: dict[str, dict[str, Field]] = {}
    for name, field in fields.items():
        if len(names := name.split(".")) >= depth:
            by_path.setdefault(".".join(names[:depth]), {})[name] = field
    for path, under in by_path.items():
        inside = {name: each for name, each in under.items() if name not in (f"{path}.present", f"{path}.length{axis}")}
        if inside and all(len(each.column.shape) > axis for each in inside.values()):
            first, *others = (each.shapes[:, axis] for each in inside.values())
            if first.any() and all(np.array_equal(first, each) for each in others):
                yield path, inside
                continue
        yield from _sharing_an_axis(inside, axis, depth + 1)


def _are_records(fields: list[Field]) -> bool:
    """Whether they hold sentences or a role. Words with their tags, which have a role too, are tokens."""
    texts = [_first_texts(field) for field in fields if field.is_text]
    if any(each and np.mean(list(map(scripts.count_words, each))) >= _LEAST_MEAN_WORDS for each in texts):
        return True
    has_tokens = any(TOKEN_NAME.search(field.name.rpartition(".")[2]) for field in fields)
    return not has_tokens and any(0 < len(set(each)) <= MOST_ROLES for each in texts)


def _first_texts(field: Field) -> list[str]:
    texts = [text[:1000] for row in field.values[:_ROWS_TO_GUESS_BY] for text in as_strings(row.ravel())]
    present = [text for text in texts if text and text != field.column.missing]
    return decode_texts(np.array(present, object), field.column)
