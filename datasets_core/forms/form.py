"""`Form`: one way of holding data in memory."""

from __future__ import annotations

from typing import Annotated, Any

import msgspec

from ..pipeline.pipeline import Pipeline

BatchSize = Annotated[int, msgspec.Meta(ge=1)]


class Part(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A piece of a form's description."""


class Form(Part, frozen=True, tag_field="form"):
    """How some data was held, so that other data can be handed out in the same way.

    The fields are stored in contracts, and so are plain data. They name no class to import, and hold no value of a
    row or of an index. A subclass has a `tag`, and checks in `__post_init__` what its field types cannot say.
    """

    def rebuild(self, pipeline: Pipeline) -> Any:
        """The rows of a pipeline with the flat columns, held as the data was.

        The pipeline yields rows, or batches of the recorded size. Data that was batched comes back batched either way.
        """
        raise NotImplementedError

    @property
    def drops_remainder(self) -> bool | None:
        """Whether data in batches left out a last one that was not full. None where only its rows could tell."""
        return None

    def literals(self) -> dict[str, tuple[str, ...]]:
        """The declared names (categories, class names) that this description holds word for word, by column."""
        return {}
