"""Samples at mixed depths, such as `beep.wav` beside `digits/1.wav`, and telling them from previews and the like."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from itertools import takewhile

from ..codecs.image import suffix_of
from ..image_folder.inventory import stem_of
from ..splits import split_named_in
from .contents import Contents
from .file_sets import Candidates, Pools, filled_pool, tagged_stem, usual_depth
from .joining import Joiner
from .plan import Plan, parts_of
from .templates import ANY_DEPTH, any_of

#: Fewer images or clips beside the samples are more likely to illustrate them.
MORE_THAN_PREVIEWS = 10
#: So large a share of the files is no sideline, wherever it lies.
_LARGE_SHARE = 0.25


class MixedDepths:
    """The candidates that lie at another depth than most, and are no part of another sample.

    Args:
        contents: The folder.
        candidates: Its files that may be samples.
        plan: The one for the samples of the usual depth.
    """

    def __init__(self, contents: Contents, candidates: Candidates, plan: Plan) -> None:
        self._contents, self._candidates = contents, candidates
        self._usual: list[str] = []
        self.misfits: list[str] = []
        for paths in candidates.by_pool.values():
            depth = usual_depth(paths)
            for path in paths:
                (self._usual if path.count("/") == depth else self.misfits).append(path)
        if self.misfits:
            assigned = contents.assigned(template for parts in plan.values() for template in parts.values())
            partners: set[str] = set()
            for first, *others in (parts.values() for parts in plan.values()):
                stems = {key.stem for key in assigned[first]}
                for files in (assigned[template] for template in others):
                    # Two folders may have some names in common by chance.
                    if 2 * sum(key.stem in stems or not key.stem for key in files) >= len(files):
                        partners.update(files.values())
            self.misfits = [path for path in self.misfits if path not in partners]

    def pools(self) -> Pools:
        """With the misfits. All splits get such a template, so that their folders give the same columns."""
        samples = {*self._usual, *self.misfits}
        by_pool = {name: [path for path in each if path in samples] for name, each in self._candidates.by_pool.items()}
        folders = {name: {tuple(path.split("/")[:-1]) for path in paths} for name, paths in by_pool.items()}
        starts = {name: _common_start(each) for name, each in folders.items()}
        # A small split may have only one of the classes.
        fewest = min(len(start) - _depth_of_split(start) for start in starts.values())
        pools: Pools = {}
        for name, paths in by_pool.items():
            start = starts[name][: _depth_of_split(starts[name]) + fewest]
            below = {each[len(start) :][::-1] for each in folders[name]}
            end = _common_start(below)[::-1] if len(below) > 1 else []
            stems = sorted({stem_of(path.rpartition("/")[2]) for path in paths})
            file = tagged_stem(stems, self._candidates.own_words) + any_of(map(suffix_of, paths))
            pools[name] = filled_pool("/".join([*start, ANY_DEPTH, *end, file]), paths)
        return pools

    def are_samples(self, plan: Plan) -> bool:
        """Whether the misfits are annotated as the others are. Without annotations, whether they are many.

        `plan` is the one for `pools()`.
        """
        joins = Joiner(self._contents, parts_of(plan, self._contents, strict=False), None).joins().values()
        annotated = {
            sample.path
            for join in joins
            for sample in join.samples
            if any(join.file_of(part, sample) for part in join.parts[1:])
        }
        if annotated:
            return 2 * _share(self.misfits, annotated) >= _share(self._usual, annotated)
        start = "".join(f"{name}/" for name in _common_start({tuple(path.split("/")[:-1]) for path in self._usual}))
        count, lie_among_them = len(self.misfits), all(each.startswith(start) for each in self.misfits)
        return (lie_among_them and count >= MORE_THAN_PREVIEWS) or count >= _LARGE_SHARE * (count + len(self._usual))


def _common_start(folders: Collection[Sequence[str]]) -> list[str]:
    return [names[0] for names in takewhile(lambda names: len(set(names)) == 1, zip(*folders, strict=False))]


def _depth_of_split(names: Sequence[str]) -> int:
    """How many folders lead to that of the split, itself included. 0 if none is a split's."""
    return next((depth for depth, name in enumerate(names, 1) if split_named_in(name)), 0)


def _share(paths: Sequence[str], chosen: Collection[str]) -> float:
    return sum(path in chosen for path in paths) / len(paths)
