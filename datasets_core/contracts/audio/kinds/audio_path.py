"""The `path` beside the `bytes` of a clip, as Hugging Face stores one. Even what all paths share may be a name."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from pathlib import PurePath
from typing import TYPE_CHECKING, Annotated, ClassVar

import numpy as np
from msgspec import Meta

from ....formats.codecs.audio import is_audio
from ....randomness import hashing
from ....schema.blocks import Array
from ....schema.spec import Column
from ...base.field import Field
from ...base.kind import Kind, kinds
from ...base.violations import Violation
from ..detection import holds_files

if TYPE_CHECKING:
    from ...base.draw import Draw
    from ...base.recording import Recording

_DIGITS = 12
_NO_AUDIO = Violation("no_audio_name", "names a file that is no audio")


@kinds.register
class AudioPath(Kind, tag="audio_path"):
    """Only the usual suffix is stored. A twin's names are random hexadecimal digits."""

    priority: ClassVar[int] = 65

    suffix: Annotated[str, Meta(pattern=r"^(\.\w{1,4})?$")] = ""
    #: Whether every path has a suffix of audio.
    all_audio: bool = False

    @classmethod
    def accepts(cls, field: Field) -> bool:
        return field.single and field.is_text

    @classmethod
    def claims(cls, field: Field, recording: Recording) -> bool:
        clips = recording.sample.fields.get(field.name.removesuffix("path") + "bytes")
        return clips is not None and holds_files(clips) and not recording.options.names_text_of(field.name)

    @classmethod
    def fit(cls, field: Field, recording: Recording) -> Kind:
        suffixes = Counter(PurePath(path).suffix for path in field.present if is_audio(PurePath(path).name))
        return cls(
            max(sorted(suffixes), key=suffixes.__getitem__, default=""), suffixes.total() == len(field.present) > 0
        )

    def widened(self, name: str, column: Column, size: int) -> Column:
        needed = np.dtype(f"{column.dtype.kind}{_DIGITS + len(self.suffix)}")
        return replace(column, dtype=np.result_type(column.dtype, needed))

    def generate(self, name: str, column: Column, draw: Draw) -> Array:
        numbers = hashing.mix(draw.indices, draw.key(name)) >> np.uint64(64 - 4 * _DIGITS)
        return np.array([f"{number:0{_DIGITS}x}{self.suffix}" for number in numbers.tolist()], object)

    def violations(self, field: Field) -> dict[Violation, Array]:
        if not self.all_audio:
            return {}
        return {_NO_AUDIO: ~field.missing & np.array([not is_audio(PurePath(path).name) for path in field.values])}
