"""The known forms."""

from __future__ import annotations

import importlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeVar

import msgspec

from ..engine.covering.chooser import Choice
from ..errors import ArgumentError, ArgumentTypeError
from ..schema import arguments
from .array_tuple import ArrayTupleForm
from .arrays import ArraysForm
from .excerpt import Excerpt
from .form import Form
from .frame import FrameForm
from .huggingface.form import HuggingFaceForm
from .mindspore import MindSporeForm
from .pandas_series import SeriesForm
from .pipeline import PipelineForm
from .protocol import ProtocolForm
from .readable import ReadableForm
from .row_reader import RowReader
from .rows import Replay, RowsForm
from .torch import TorchDatasetForm, TorchLoaderForm

F = TypeVar("F", bound=type[ReadableForm])

#: The first that claims some data takes it, so the most general come last.
FORMS: list[type[ReadableForm]] = [
    PipelineForm,
    MindSporeForm,
    ProtocolForm,
    FrameForm,
    SeriesForm,
    ArraysForm,
    ArrayTupleForm,
    HuggingFaceForm,
    TorchLoaderForm,
    TorchDatasetForm,
    RowsForm,
]

# Forms that register themselves when their package is imported. Data of such a form shows that it has been;
# a stored description does not.
_PACKAGES = {"frame_pipe": "datasets_core.frames"}


def register(form: F) -> F:
    """Add a form, ahead of those that are known."""
    if tag_of(form) in map(tag_of, FORMS):
        raise ArgumentError(f"There is already a form tagged {tag_of(form)!r}. Choose another tag.")
    FORMS.insert(0, form)
    return form


def tag_of(form: type[ReadableForm]) -> str:
    return str(form.__struct_config__.tag)


def form_of(data: object) -> type[ReadableForm]:
    for form in FORMS:
        if form.claims(data):
            return form
    raise ArgumentTypeError(f"Expected a dataset, but got {data!r}. To open one by name, use load.")


def take_in(data: object, ordered: bool = False) -> RowReader:
    """Any data in memory as flat columns, with its clock among them if it is `ordered`. Nothing is read yet."""
    return form_of(data).flatten_series(data) if ordered else form_of(data).flatten(data)


def rereadable(data: Any) -> Any:
    """The data itself or, for an iterator that one pass would use up, its rows. `cut` makes those an iterator again.

    >>> data = rereadable(iter([1, 2, 3]))
    >>> len(take_in(data).pipeline()), list(cut(data, 2, ordered=True)), next(cut(data, None))
    (3, [1, 2], 1)
    """
    one_pass = isinstance(data, Iterator) and not hasattr(data, "__getitem__") and form_of(data) is RowsForm
    return Replay(data) if one_pass else data


def cut(
    data: Any,
    size: int | None,
    *,
    seed: int = 0,
    ordered: bool = False,
    in_order: bool = False,
    group: Sequence[str] = (),
    label: str | None = None,
) -> Any:
    """At most `size` of the data's rows, held as the data is, or all of the data if `size` is None.

    The rows are a shuffled covering sample that `seed` picks, in which the classes of `label` keep their shares, or
    the first ones if they are `ordered`. With `in_order` the sample keeps the data's order. Rows that agree in the
    columns `group` stay together, and may come to a few more.
    """
    if size is None:
        return iter(data) if isinstance(data, Replay) else data
    choice = Choice(arguments.integer("seed", seed), label, ordered, tuple(group))
    return form_of(data).cut(data, Excerpt(arguments.integer("size", size, 1), choice, in_order))


def parse_form(document: Mapping[str, object]) -> Form:
    """The inverse of `msgspec.to_builtins(form)`. Anything unsound is a `ValueError` or `msgspec.ValidationError`."""
    tag = document.get("form") if isinstance(document, Mapping) else None
    if not isinstance(tag, str):
        raise ValueError('A form must be an object whose field "form" is its name.')
    if tag in _PACKAGES:
        importlib.import_module(_PACKAGES[tag])
    forms = {tag_of(form): form for form in FORMS}
    arguments.one_of("form", tag, forms)
    try:
        return msgspec.convert(document, forms[tag])
    except RecursionError:
        raise ValueError("The form is nested too deeply.") from None
