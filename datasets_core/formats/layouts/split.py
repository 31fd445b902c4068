"""`FolderSplit`: the rows, the quirks and the layout of one split of a folder."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from msgspec.structs import replace

from ...errors import DatasetNotFoundError
from ...pipeline.pipeline import Pipeline
from ...randomness.permutation import permute
from ..codecs.media import Masks
from ..format import Inspected
from .columns import Columns, columns_of, why_omitted
from .fields.derived import Keys
from .fields.geometry import Box
from .joining import Sample
from .layout import SplitLayout
from .quirks import counted_quirks
from .source import FolderSource
from .survey import Survey
from .traits import Traits, traits_in

#: The samples that a recording or a check reads: of images with boxes or masks, each of which shows many things; of
#: other images or clips; and of texts.
MOST_ANNOTATED, MOST_DECODED, MOST_READ = 1000, 3000, 20_000
#: So many samples of each trait are among them, as long as those are at most a quarter.
_OF_EACH_TRAIT = 2


class FolderSplit:
    """`omitted` are the fields that the recorded rows lacked."""

    def __init__(self, survey: Survey, omitted: Sequence[Keys]) -> None:
        self.survey, self.samples, self._omitted = survey, survey.join.samples, omitted

    @cached_property
    def traits(self) -> Traits:
        return traits_in(self.survey)

    def columns(self, samples: Sequence[Sample]) -> Columns:
        return columns_of(self.survey, samples, self._omitted)

    def rows(self) -> Pipeline:
        columns = self.columns(self.samples)
        if columns.omitted:
            logging.getLogger("datasets_core").warning(f"The rows lack {why_omitted(columns.omitted)}")
        return self._pipeline(self.samples, columns)

    def inspected(self) -> Inspected:
        return Inspected(self._pipeline(*self._inspected), len(self.samples), self._file_of)

    def layout(self) -> SplitLayout:
        survey, columns = self.survey, self._inspected[1]
        parts = tuple(replace(part, quirks=counted_quirks(survey, self.traits, part)) for part in survey.parts)
        return SplitLayout(len(self.samples), survey.names, parts, columns.row, columns.omitted)

    def _pipeline(self, samples: Sequence[Sample], columns: Columns) -> Pipeline:
        join = self.survey.join
        files = {
            part.name: (part.media, [join.file_of(part, sample) for sample in samples])
            for part in self.survey.parts
            if part.media
        }
        return Pipeline(FolderSource(join.contents.root, files, columns.spec, columns.block))

    @cached_property
    def _inspected(self) -> tuple[list[Sample], Columns]:
        samples = [self.samples[number] for number in self._inspected_numbers()]
        return samples, self.columns(samples)

    def _inspected_numbers(self) -> list[int]:
        """A fair draw, and some samples of each trait that it misses."""
        whole = self._whole_samples()
        parts = self.survey.parts
        most = MOST_DECODED if any(part.media for part in parts) else MOST_READ
        if any(isinstance(each, Masks | Box) for part in parts[1:] for each in (part.media, *part.fields)):
            most = MOST_ANNOTATED
        if len(whole) <= most:
            return whole
        fair = [whole[place] for place in permute(np.arange(most), len(whole), 0).tolist()]
        drawn = set(fair)
        missed = [numbers for numbers in sorted(self.traits.values(), key=len) if drawn.isdisjoint(numbers)]
        added = {number for numbers in missed[: most // 4 // _OF_EACH_TRAIT] for number in numbers[:_OF_EACH_TRAIT]}
        added = added.intersection(whole)
        return sorted([*added, *fair[len(added) :]])

    def _whole_samples(self) -> list[int]:
        """Less those that lack what nearly all have. That is a quirk of the files, and no value of a row."""
        optional = {part.name for part in self.survey.parts if part.optional}
        needed = [part for part in self.survey.parts if not (part.many or part.bare) and self.survey.lacking[part.name]]
        needed = [part for part in needed if optional.isdisjoint((part.name, part.absent_with))]
        lacking = {number for part in needed for number in self.survey.lacking[part.name]}
        if len(lacking) == len(self.samples):
            lost = " or ".join(part.template for part in needed)
            raise DatasetNotFoundError(f"Every sample in {self.survey.join.contents.root} lacks {lost}. Restore those.")
        return [number for number in range(len(self.samples)) if number not in lacking]

    def _file_of(self, column: str | None, row: int | None) -> str:
        """As `Inspected.file_of`."""
        parts, is_in_records = self.survey.parts, column is not None and column not in self.survey.names.columns
        named = [part for part in parts if f"{column}.".startswith(f"{part.name}.")]
        part = [*named, *(part for part in parts if part.merged and is_in_records), parts[0]][0]
        if row is None:
            return part.template
        sample = self._inspected[0][row]
        return sample.path if part.link else self.survey.join.file_of(part, sample) or sample.path
