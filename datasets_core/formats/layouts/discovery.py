"""From the files of a folder to its plan: for each split, the name and the template of each part of a sample."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import count

from ...errors import ArgumentError, DamagedFileError, DatasetNotFoundError
from ..codecs.image import suffix_of
from ..codecs.lines import Lines
from ..codecs.media import sort_of
from ..codecs.record_codec import WHOLE, RecordFile
from ..image_folder.inventory import NOTES, inventory, stem_of
from ..listing import listed
from ..splits import ONLY_SPLIT, SPLIT_NAMES, in_order, plain_spelling, split_named_in
from .class_lists import may_list_classes
from .contents import Contents
from .depths import MixedDepths
from .file_sets import Pools, candidates_among, linked_sets, sample_pools, split_in, words_in
from .layout import is_sample_submission
from .links import NameIndex, link_by_id, links_by_name
from .pairs import look_like_masks
from .plan import Plan, is_shared
from .recognition import pairs_in, sort_of_sample, usual_sort
from .record_files import LISTS, TABLES
from .templates import ANY_DEPTH, FOLDER, STEM, without_fields

#: What the samples in no split's folder are called, beside a split for training.
_OTHER_SPLIT = "other"
#: More files than this that are named after no sample are not opened to see whether they name any.
_MOST_SHARED_FILES = 200
_USUAL_NAMES = {".xml": "annotation", ".json": "annotation"}


def discover(contents: Contents) -> Plan:
    root, files = contents.root, contents.files
    if (sort := usual_sort(path.rpartition("/")[2] for path in files)) is None:
        raise DatasetNotFoundError(
            f"Found no images, clips, arrays or texts in {root}. Pass the folder that holds them."
        )
    own = [path for path in files if sort_of_sample(path.rpartition("/")[2]) == sort]
    candidates = candidates_among(own, list(pairs_in(root, sort, inventory(root, contents.left_out))))
    pools = sample_pools(candidates)
    plan = _plan_for(contents, sort, pools)
    # A text at another depth is as a rule a list or a note.
    if sort != "text" and all(STEM in template for template, _ in pools.values()):
        mixed = MixedDepths(contents, candidates, plan)
        if mixed.misfits:
            # Where nothing is linked to the wider set of images, the first plan stands.
            with suppress(ArgumentError):
                if mixed.are_samples(wider := _plan_for(contents, sort, mixed.pools())):
                    return wider
    return plan


def _plan_for(contents: Contents, sort: str, pools: Pools) -> Plan:
    root, files = contents.root, contents.files
    samples = {path for _, keys in pools.values() for path in keys.values()}
    others = [path for path in files if path not in samples]
    parts = {pool: {sort: template} for pool, (template, _) in pools.items()}
    shared, in_sets = {}, set()
    for pool, template, paths in linked_sets([path for path in others if not may_list_classes(path)], pools):
        if is_shared(template, pools[pool][0]):
            shared[template] = paths[0]
        else:
            _add(parts[pool], _name_of_set(contents, template, paths, pools[pool][0]), template)
        in_sets.update(paths)
    loose = [path for path in others if path not in in_sets and not NOTES.match(path.rpartition("/")[2])]
    # A list for each folder may have one more at the top.
    at_the_top = {each.replace(f"{ANY_DEPTH}/", "") for each in shared if ANY_DEPTH in each}
    shared |= {path: path for path in loose[:_MOST_SHARED_FILES] if path not in at_the_top}
    plan = _with_shared_files(parts, list(_linked_files(contents, shared, pools)))
    if sort == "image" and all(len(each) == 1 for each in plan.values()):
        # A list that cannot be read may be the one that names them.
        for path in (path for path in shared.values() if path.lower().endswith(".txt")):
            contents.records(path)
        raise ArgumentError(
            f"{root} is not understood: no file belongs to its images or names them. Beside them it holds "
            f"{listed(others) or 'nothing'}. Say which files make a sample, as in files={{'image': "
            f"{next(iter(plan.values()))[sort]!r}, 'table': 'labels.csv'}}, or pass format='image_folder'."
        )
    return plan


def _linked_files(contents: Contents, shared: Mapping[str, str], pools: Pools) -> Iterator[tuple[str, list[str]]]:
    """Each template of files with records about samples, and the pools of those. `shared` has a file of each."""
    index = NameIndex(dict(pools.values()))
    pool_of = {template: pool for pool, (template, _) in pools.items()}
    linked, unlinked = [], []
    # COCO's boxes come before its captions and keypoints, so that theirs are the plain names.
    for template, path in sorted(shared.items(), key=lambda each: ("instances" not in each[0], each[0])):
        if (file := _opened(contents, path)) is None:
            continue
        split = plain_spelling(_split_of_file(path) or "")
        likely = sorted(pools, key=lambda pool: (pool not in path.split("/"), plain_spelling(pool) != split))
        if not split and _numbers_classes(file, len(index.pool_of)):
            continue
        links = links_by_name(path, file, index, [pools[pool][0] for pool in likely])
        for link, hits in list(links.items())[:1]:
            found = [pool_of[each] for each, _ in hits.most_common(1 if split else None)]
            linked.append((split, found, file.sections[link.section]))
            yield template, found
        if not links:
            unlinked.append((template, split, file))
    for template, split, file in unlinked:
        for _, found, owners in sorted(linked, key=lambda each: each[0] != split):
            is_linked = any(link_by_id(name, each, "", owners, True) for name, each in file.sections.items())
            if is_linked and not may_list_classes(template):
                yield template, found
                break


def _numbers_classes(file: RecordFile, samples: int) -> bool:
    """Whether it is a short list such as `0 cat`, whose numbers match those of files only by chance."""
    codec = file.codec
    if not isinstance(codec, Lines) or [each.type for each in codec.fields] != ["int", "text"]:
        return False
    if 2 * len(records := file.sections[WHOLE]) >= samples:
        return False
    numbers, names = ({record.get(each.name) for record in records} for each in codec.fields)
    return len(names) == len(records) and any(numbers == set(range(first, first + len(records))) for first in (0, 1))


def _opened(contents: Contents, path: str) -> RecordFile | None:
    suffix = suffix_of(path.rpartition("/")[2]).lower()
    if suffix not in (*TABLES, *LISTS):
        return None
    try:
        return contents.records(path)
    except DamagedFileError:
        # Any note may be called .txt, or have no suffix.
        if suffix in TABLES or (suffix and split_in(path.rpartition("/")[2])):
            raise
        return None


def _with_shared_files(parts: dict[str, dict[str, str]], linked: Sequence[tuple[str, list[str]]]) -> Plan:
    """A file that is named for a split makes one of the samples that it names, unless they are that split's already."""
    named = {plain_spelling(split_in(pool) or "") for pool in parts}
    plan: Plan = {pool: dict(each) for pool, each in parts.items() if pool}
    pool_of = {pool: pool for pool in plan}
    unnamed = []
    for template, pools in linked:
        split = _split_of_file(template)
        if split is None or plain_spelling(split) in named & {plain_spelling(split_in(pools[0]) or "")}:
            unnamed.append((template, pools, split))
            continue
        split = next((each for each in plan if plain_spelling(each) == plain_spelling(split)), split)
        pool_of.setdefault(split, pools[0])
        _add(plan.setdefault(split, dict(parts[pools[0]])), _name_of_file(template), template)
    has_training = any(plain_spelling(split_in(split) or "") == ONLY_SPLIT for split in plan)
    if "" in parts and ("" not in pool_of.values() or not has_training):
        rest = _OTHER_SPLIT if has_training else ONLY_SPLIT
        plan[rest], pool_of[rest] = dict(parts[""]), ""
    for template, pools, told in unnamed:
        for split in plan:
            if pool_of[split] in pools and (told is None or split == pool_of[split]):
                _add(plan[split], _name_of_file(template), template)
    return {split: plan[split] for split in in_order(plan)}


def _split_of_file(path: str) -> str | None:
    """Its own name tells before its folders do. A competition's sample answer is for its test."""
    return split_named_in(path.rpartition("/")[2]) or ("test" if is_sample_submission(path) else split_in(path))


def _name_of_file(template: str) -> str:
    words = re.findall(r"[a-z]+", without_fields(stem_of(template.rpartition("/")[2])).lower())
    return "_".join(word for word in words if word not in SPLIT_NAMES) or "table"


def _name_of_set(contents: Contents, template: str, paths: Sequence[str], samples: str) -> str:
    sort = sort_of(paths[0])
    if sort == "image" and look_like_masks(contents.root, paths):
        return "mask"
    if sort is None:
        return _USUAL_NAMES.get(suffix_of(paths[0]).lower(), "labels" if sort_of(samples) == "image" else "text")
    fixed = stem_of(template).replace(STEM, "/").replace(FOLDER, "/").replace(ANY_DEPTH, "/")
    own = words_in(fixed) - words_in(samples)
    words = [word for word in re.findall(r"[^\W_]+", template.lower()) if word in own and not split_named_in(word)]
    return "_".join(dict.fromkeys(words)) or sort


def _add(parts: dict[str, str], name: str, template: str) -> None:
    names = (f"{name}_{number}" if number > 1 else name for number in count(1))
    parts[next(each for each in names if each not in parts)] = template
