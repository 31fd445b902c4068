"""From the values of a text column to Python strings and back. A `Field` holds bytes as Latin-1 strings."""

from __future__ import annotations

import numpy as np

from ...schema.blocks import Array
from ...schema.spec import Column
from ..base.field import Field
from .scripts import has_words


def decode_texts(values: Array, column: Column) -> list[str]:
    """`Field.values`, shape (texts,), as strings. Bytes are read as UTF-8."""
    texts: list[str] = values.tolist()
    return [text.encode("latin-1").decode(errors="replace") for text in texts] if column.dtype.kind == "S" else texts


def texts_of(field: Field) -> list[str]:
    """A string for each row, which is empty where the value is missing."""
    return decode_texts(np.where(field.missing, "", field.values), field.column)


def are_texts(texts: list[str]) -> bool:
    """Whether most of the decoded values were valid UTF-8, and any has a word."""
    return sum("\ufffd" not in text for text in texts) > len(texts) / 2 and any(map(has_words, texts))


def encode_texts(column: Column, texts: list[str]) -> Array:
    """The inverse of `decode_texts`. A text that is too long for the column is cut, between characters."""
    width = text_width(column)
    if column.dtype.kind == "S":
        whole_characters = (text.encode()[:width].decode(errors="ignore").rstrip(" ") for text in texts)
        texts = [text.encode().decode("latin-1") for text in whole_characters]
    return np.array([text if len(text) <= width else text[:width].rstrip(" ") for text in texts], object)


def text_array(column: Column, texts: list[str]) -> Array:
    """The texts in the column's own dtype, shape (texts,)."""
    return Field("", Column((), column.dtype), encode_texts(column, texts), np.zeros(len(texts), bool)).stored()


def text_width(column: Column) -> int:
    """The most characters, or bytes, that a value of the column can have."""
    return column.dtype.itemsize // np.dtype(f"{column.dtype.kind}1").itemsize
