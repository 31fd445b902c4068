"""What the codecs of annotation files share. A record is a dict, as JSON would give it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import msgspec

Record: TypeAlias = dict[str, Any]
#: The lists of records in one file, by name. Only a JSON document has several, and others call theirs `WHOLE`.
Sections: TypeAlias = Mapping[str, Sequence[Record]]
WHOLE = ""


class RecordCodec(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, tag_field="codec"):
    """The dialect of one sort of file. It holds no value of any record."""

    def read(self, file: Path, encoding: str) -> list[Record]:
        """The records of a file that belongs to one sample."""
        raise NotImplementedError

    def write(self, sections: Sections, file: Path) -> None:
        raise NotImplementedError

    def invariants(self) -> dict[str, object]:
        """What a reader must be told about the file, by its name in a sentence."""
        return {}


class OnDemand(Sequence[Record]):
    """Records that are parsed each time that they are wanted, since as objects they would take far more memory."""

    def __init__(self, count: int, parse: Callable[[int], Record]) -> None:
        self._count, self._parse = count, parse

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, number: int) -> Record:  # type: ignore[override]
        return self._parse(number)

    def __iter__(self) -> Iterator[Record]:
        return map(self._parse, range(self._count))


class RecordFile(ABC):
    """An open file with the records of many samples. Each access gives a record that the caller may change."""

    sections: Sections
    codec: RecordCodec

    @abstractmethod
    def write_part(self, kept: Mapping[str, Sequence[int]], copy: Path) -> None:
        """Copy the file with only these records of these sections, each as it stands. The numbers ascend."""
