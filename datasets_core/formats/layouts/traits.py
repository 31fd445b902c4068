"""What sets some samples of a split apart: a class, an encoding or a quirk. All are looked at, and none is decoded."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import TypeAlias

from .fields.derived import holders, traits_of
from .fields.references import WRONG_SIZE, Measure
from .layout import ABSENT, EMPTY, ODD_NAME, Part
from .survey import Survey, spread

#: By the name of a part and a trait: the numbers of the samples that have it.
Traits: TypeAlias = dict[tuple[str, str], list[int]]

#: Of so many samples, the stated sizes are compared with the headers of the files.
_SIZES_COMPARED = 20_000


def traits_in(survey: Survey) -> Traits:
    found: Traits = defaultdict(list)
    for part in survey.parts:
        for finder in (_of_files, _of_records, _wrong_sizes):
            for trait, number in finder(survey, part):
                found[part.name, trait].append(number)
    for number, sample in enumerate(survey.join.samples):
        if not survey.names.parse(str(sample.key)):
            found[survey.parts[0].name, ODD_NAME].append(number)
    return dict(found)


def _of_files(survey: Survey, part: Part) -> Iterator[tuple[str, int]]:
    yield from ((ABSENT, number) for number in survey.lacking.get(part.name, ()))
    for number, path in survey.some_files(part).items() if part.media else ():
        if header := survey.header(path):
            yield str(header.encoding), number


def _of_records(survey: Survey, part: Part) -> Iterator[tuple[str, int]]:
    join, fields = survey.join, [field for field in part.fields if field.has_traits]
    for number, sample in enumerate(join.samples) if fields or (part.codec and part.many) else ():
        if records := join.records(part, sample):
            yield from ((trait, number) for trait in sorted(traits_of(records, fields)))
        elif part.codec and join.file_of(part, sample):
            yield EMPTY, number


def _wrong_sizes(survey: Survey, part: Part) -> Iterator[tuple[str, int]]:
    join, fields = survey.join, [field for field in part.fields if isinstance(field, Measure)]
    for number in spread(range(len(join.samples)), _SIZES_COMPARED) if fields else ():
        facts, records = survey.facts(join.samples[number]), join.records(part, join.samples[number])
        for field in fields:
            if not all(field.is_true(holder.get(field.key), facts) for holder in holders(records, field.within)):
                yield f"{WRONG_SIZE} {field.key}", number
