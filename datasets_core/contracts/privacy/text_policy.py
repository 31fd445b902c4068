"""`TextPolicy`: which of a recording's text may be stored."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from ..base.field import Field
from ..base.options import Options
from ..base.personal_text import SHORT_VOCABULARY, looks_personal
from ..base.strings import as_strings
from ..stats.counting import first_of_each_entity

# A longer value is a sentence, which somebody wrote.
_LONGEST_TERM = 64


@dataclass
class TextPolicy:
    options: Options
    #: The sampled columns, with all their rows.
    columns: Mapping[str, Field]
    #: The label, if its name says that it is one.
    label: str | None
    #: The columns of lists that hold attributes of people.
    personal: Collection[str]

    def keeps(self, field: Field) -> bool:
        """Whether text that enough entities share may be stored for a column, or for a part of one."""
        name, wanted = field.name, self.options.text_values
        if self.options.names_text_of(name) or name == self.options.label:
            return True
        if name in self.personal or wanted is True:
            return name not in self.personal
        if field.personal or (name != self.label and wanted != "vocabularies"):
            return False
        texts = _distinct_texts(self.columns.get(name, field), SHORT_VOCABULARY + 1)
        is_vocabulary = 0 < len(texts) <= SHORT_VOCABULARY and max(map(len, texts)) <= _LONGEST_TERM
        return (is_vocabulary or name == self.label) and not looks_personal(name, texts)

    def holders(self, field: Field) -> Counter[Any]:
        """How many entities have each value. For a column that `text_values` names, how many rows do."""
        if self.options.names_text_of(field.name):
            return Counter(self.columns.get(field.name, field).present.tolist())
        return Counter(field.take(first_of_each_entity(field.identities, field.entities)).present.tolist())


def _distinct_texts(field: Field, most: int) -> list[str]:
    """The first `most` different texts of a column of texts, or of lists of them. A column of numbers has none."""
    found: dict[str, None] = {}
    rows = ([each] for each in field.present) if field.single else (as_strings(row.ravel()) for row in field.values)
    for texts in rows if field.is_text else ():
        found.update(dict.fromkeys(texts))
        if len(found) >= most:
            break
    return list(found)[:most]
