"""A quirk is what real folders have a few of, such as a lost label file. A check tells if there are more."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator

from .fields.classes import UNKNOWN_CLASS
from .fields.geometry import BOX_OUTSIDE, CROWD, FLAT_BOX, SEVERAL_POLYGONS
from .fields.references import WRONG_SIZE
from .joining import Place, Sample
from .layout import ABSENT, EMPTY, ODD_NAME, ORPHAN, Part
from .survey import Survey
from .traits import Traits

#: What a check says of the samples that have each. `{}` is the part's template.
_FAULTS = {
    ABSENT: "have nothing in {}",
    EMPTY: "have an empty file in {}",
    ODD_NAME: "are not named as the recorded ones",
    UNKNOWN_CLASS: "have a class in {} that the list of classes lacks",
    FLAT_BOX: "have a box in {} with no width or no height",
    BOX_OUTSIDE: "have a box in {} that leaves the image, as pixels do where fractions were",
    WRONG_SIZE: "have a size in {} that is not their file's",
}
#: A twin has these too, but more of them are no fault.
_HARMLESS = (CROWD, SEVERAL_POLYGONS)
#: A count is reported if it exceeds the expected one by so many standard deviations.
_DEVIATIONS = 4
_NAMED = 3


def counted_quirks(survey: Survey, traits: Traits, part: Part) -> dict[str, int]:
    counts = {
        trait: len(numbers)
        for (name, trait), numbers in sorted(traits.items())
        if name == part.name and (_fault_of(trait) or trait in _HARMLESS)
    }
    orphans = len(survey.join.orphans.get(part.name, ()))
    return counts | ({ORPHAN: orphans} if orphans else {})


def faults(
    survey: Survey, traits: Traits, split: str, recorded: int | None = None, skipped: Collection[str] = ()
) -> Iterator[str]:
    """A sentence for each quirk of a split, with the first files that have it.

    Args:
        survey: The split.
        traits: Those of its samples.
        split: Its name.
        recorded: Of a check: the samples that the parts' quirks were counted in. Only those that have grown are told.
        skipped: The templates of which nothing is to be told.
    """
    join, total = survey.join, len(survey.join.samples)
    for part in (each for each in survey.parts if each.template not in skipped):
        for quirk, count in counted_quirks(survey, traits, part).items():
            before = part.quirks.get(quirk, 0)
            if (
                quirk in _HARMLESS
                or (part.optional and not recorded)
                or (recorded and count <= _allowed(before, recorded, total))
            ):
                continue
            if quirk == ORPHAN:
                names = list(map(_named, join.orphans[part.name][:_NAMED]))
                fault = "are in no list" if part is survey.parts[0] else "belong to no sample, whose file may be lost"
                start = f"{count:,} {'records' if part.link else 'files'} of {part.template} {fault}"
            else:
                samples = [join.samples[number] for number in traits[part.name, quirk][:_NAMED]]
                names = [_file(survey, part, each) for each in samples]
                fault = str(_fault_of(quirk)).replace("{}", part.template)
                start = f"{count:,} of the {total:,} samples of the {split} split {fault}"
            usual = f", and the contract has {f'{before:,} of {recorded:,}' if before else 'none'}" if recorded else ""
            yield f"{start}{usual}: {', '.join(names)}{', ...' * (count > _NAMED)}"


def _file(survey: Survey, part: Part, sample: Sample) -> str:
    """The one that shows a sample's quirk, or that it lacks."""
    return sample.path if part.link else survey.join.file_of(part, sample) or part.paths.fill(sample.key)


def _fault_of(trait: str) -> str | None:
    return _FAULTS.get(WRONG_SIZE if trait.startswith(f"{WRONG_SIZE} ") else trait)


def _allowed(recorded: int, recorded_total: int, total: int) -> float:
    """By the normal approximation for two binomial shares. Any data may have one of a quirk that was recorded."""
    share = recorded / recorded_total
    variance = total * share * max(1 - share, 0) * (1 + total / recorded_total)
    return total * share + _DEVIATIONS * math.sqrt(variance) + 1 if recorded else 0


def _named(orphan: str | Place) -> str:
    return orphan if isinstance(orphan, str) else f"record {orphan.number + 1} of {orphan.path}"
