"""A plan says which files make a sample. It is found from the folder, or given as `files=`."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import TypeAlias

from ...errors import ArgumentError
from ..listing import listed
from ..splits import ONLY_SPLIT, in_order, split_named_in
from .contents import Contents
from .layout import Part
from .links import NameIndex, link_by_id, links_by_name
from .templates import ANY_DEPTH, FOLDER, SPLIT, STEM

#: For each split, the template of each part by its name. The first part has a file for each sample.
Plan: TypeAlias = dict[str, dict[str, str]]

_EXAMPLE = "files={'image': 'img/{split}/{stem}.jpg', 'mask': 'gt/{split}/{stem}.png', 'table': '{split}.csv'}"


def is_shared(template: str, samples: str) -> bool:
    """Whether a file of `template` is about many samples, whose own template is `samples`."""
    return STEM not in template and (STEM in samples or FOLDER not in template)


def given_plan(files: object, contents: Contents) -> Plan:
    """From a template for each name, which may hold `{split}`, or from such a dict for each split."""
    if not isinstance(files, Mapping) or not files:
        raise ArgumentError(f"files names the parts of a sample, as in {_EXAMPLE}, but got {files!r}.")
    by_split = all(isinstance(each, Mapping) for each in files.values())
    for parts in files.values() if by_split else [files]:
        if not parts or not all(isinstance(each, str) and each for pair in parts.items() for each in pair):
            raise ArgumentError(
                f"files needs a name and a template for each part, as in {_EXAMPLE}, but got {parts!r}."
            )
    plan = {str(split): dict(parts) for split, parts in files.items()} if by_split else _for_each_split(files, contents)
    assigned = contents.assigned(template for parts in plan.values() for template in parts.values())
    for parts in plan.values():
        if STEM not in (first := next(iter(parts.values()))) and FOLDER not in first:
            raise ArgumentError(f"The first of files= needs {STEM} or {FOLDER}, since it is the sample: {first!r}.")
        if unmatched := [template for template in parts.values() if not assigned[template]]:
            raise _no_file(unmatched[0], contents)
    return plan


def parts_of(plan: Plan, contents: Contents, strict: bool) -> dict[str, list[Part]]:
    """With their links. A JSON document gives a part for each of its lists that has one.

    With `strict`, a file that is about no sample is an error.
    """
    assigned = contents.assigned(template for parts in plan.values() for template in parts.values())
    pools = [next(iter(parts.values())) for parts in plan.values()]
    index = NameIndex({pool: assigned[pool] for pool in pools})
    found = {}
    for (split, named), pool in zip(plan.items(), pools, strict=True):
        shared = {name: next(iter(assigned[each].values())) for name, each in named.items() if is_shared(each, pool)}
        found[split] = [Part(name, template) for name, template in named.items() if name not in shared]
        found[split] += _shared_parts(named, shared, contents, index, pool)
    linked = {part.template for parts in found.values() for part in parts}
    if strict and (unlinked := [each for named in plan.values() for each in named.values() if each not in linked]):
        raise ArgumentError(f"No column of {unlinked[0]} names the files of {pools[0]}. Leave it out of files=.")
    return found


def described(plan: Plan) -> Iterator[str]:
    """The plan as the option that would give it."""
    yield "files={"
    yield from (f"    {split!r}: {parts!r}," for split, parts in plan.items())
    yield "}"


def _shared_parts(
    templates: Mapping[str, str], paths: Mapping[str, str], contents: Contents, index: NameIndex, pool: str
) -> list[Part]:
    by_name = []
    for name, path in paths.items():
        for link in list(links_by_name(path, contents.records(path), index, [pool]))[:1]:
            by_name.append(Part(name, templates[name], link))
    parts, taken = list(by_name), set(templates)
    for name, path in paths.items():
        own = [part for part in by_name if part.name == name]
        for section, records in contents.records(path).sections.items():
            for owner in own or by_name:
                assert owner.link is not None
                owners = contents.records(paths[owner.name]).sections[owner.link.section]
                if records is not owners and (by_id := link_by_id(section, records, owner.name, owners, not own)):
                    called = name if not section else section if section not in taken else f"{name}_{section}"
                    parts.append(Part(called, templates[name], by_id, many=bool(own)))
                    taken.add(called)
                    break
    return parts


def _for_each_split(parts: Mapping[str, str], contents: Contents) -> Plan:
    """A part that has no files in a split is left out of it, as labels are of a test split."""
    first = next((template for template in parts.values() if SPLIT in template), None)
    if first is None:
        return {ONLY_SPLIT: dict(parts)}
    start = first.partition(SPLIT)
    before = re.escape(start[0]).replace(re.escape(FOLDER), ".+").replace(re.escape(f"{ANY_DEPTH}/"), "(?:.+/)?")
    pattern = re.compile(f"{before}([^/]+?){re.escape(start[2][:1])}")
    values = {found[1] for found in map(pattern.match, contents.files) if found}
    filled = {value: {name: each.replace(SPLIT, value) for name, each in parts.items()} for value in sorted(values)}
    assigned = contents.assigned(template for each in filled.values() for template in each.values())
    plan = {
        value: {name: template for name, template in each.items() if assigned[template]}
        for value, each in filled.items()
        if assigned[first.replace(SPLIT, value)] and assigned[next(iter(each.values()))]
    }
    if unmatched := [each for name, each in parts.items() if not any(name in found for found in plan.values())]:
        raise _no_file(unmatched[0], contents)
    told = {value: split_named_in(value) or value for value in plan}
    plan = {told[value]: each for value, each in plan.items()} if len(set(told.values())) == len(told) else plan
    return {split: plan[split] for split in in_order(plan)}


def _no_file(template: str, contents: Contents) -> ArgumentError:
    examples = list({path.rpartition("/")[0]: path for path in reversed(contents.files)}.values())[::-1]
    return ArgumentError(f"No file in {contents.root} matches {template!r}. It holds such as: {listed(examples)}.")
