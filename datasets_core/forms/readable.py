"""`ReadableForm`: how data that is held in one way is recognised, flattened and cut."""

from __future__ import annotations

from typing import Any

from .excerpt import Excerpt
from .form import Form
from .row_reader import RowReader


class ReadableForm(Form, frozen=True):
    """What each form in the registry subclasses. `Form` is the half that a contract stores and a twin uses."""

    @classmethod
    def claims(cls, data: object) -> bool:
        """Whether `data` is held in this way. It reads no row and imports no library."""
        raise NotImplementedError

    @classmethod
    def flatten(cls, data: Any) -> RowReader:
        """The data as flat columns, and the form that describes it."""
        raise NotImplementedError

    @classmethod
    def flatten_series(cls, data: Any) -> RowReader:
        """As `flatten`, for rows that are one series in time. A form that keeps a clock apart makes it a column."""
        return cls.flatten(data)

    @classmethod
    def cut(cls, data: Any, excerpt: Excerpt) -> Any:
        """Some of the data's rows, held as it is. A form overrides this where its library can take a subset."""
        reader = cls.flatten(data)
        rows = excerpt.rows(reader)
        return reader.form.rebuild(rows)
