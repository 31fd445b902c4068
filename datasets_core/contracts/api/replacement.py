"""Recording again: what of the old file is kept in the new one, and when the old file must stay."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from copy import deepcopy
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from ...display.text import one_line
from ...errors import OverwriteError
from ..base.locations import BadValueError, at
from . import document
from .checking import findings_of
from .contract import Contract, up_to_date
from .hand_edits import Document, Edit, RemarkEdit, Result, edits_in, remarks_in_doubt
from .old_file import documents_in, is_of_a_later_release
from .shrinkage import shrunken_recording

_UNREADABLE = "The old file is too damaged to tell its edits. If it had any, make them again."
_LOST_LIMITS = " Limits that were widened in it are not carried over."
_WORDS = {
    "made": "Carried over",
    "same": "No longer needed",
    "outgrown": "No longer needed",
    "impossible": "Dropped, since the new recording has no place for it",
    "failed": "Dropped, since the data does not meet it",
}


def replacement(
    path: Path, new: Contract, load: Callable[[], Any], *, force: bool, flag: str
) -> tuple[Contract, list[str]]:
    """The contract to save at `path`, which is `new` with the edits of the file there, and a sentence on each edit.

    Args:
        path: Where a contract, sound or damaged, may lie already.
        new: A fresh recording.
        load: Gives its data. That is read only if there are edits, to leave out those that it does not meet.
        force: Goes on where a split has gone or shrunk to under half, or the file is of a later version.
            Otherwise those raise `OverwriteError`.
        flag: How the user asks for `force`.
    """
    if not path.exists() or not path.stat().st_size:
        return new, []
    if is_of_a_later_release(path) and not force:
        raise OverwriteError(
            f"{path} was not replaced: a later release wrote it, and this one cannot tell its edits. "
            f"Upgrade datasets-core, or add {flag}."
        )
    documents = [each for version, content in documents_in(path) if (each := _migrated(version, content))]
    # Of the two sides of a merge, it is enough that one is of about the data's size.
    losses = [_losses(content, new) for content in documents]
    if losses and all(losses) and not force:
        raise OverwriteError(
            f"{path} was not replaced. {' '.join(losses[0])} Is the data only partly there? "
            f"If it is meant to be so, add {flag}."
        )
    sentences, edits = [] if documents else [_UNREADABLE], list[_Placed]()
    for content in documents:
        try:
            with at(""):
                if version := content["model"].get("recorded_in"):
                    sentences.append(f"The old file was of version {version}.{_LOST_LIMITS if version == 1 else ''}")
                for table, old in _tables(content).items():
                    if now := _tables(new._content).get(table):
                        placed = (each._replace(table=table) for each in _placed_edits(old, now))
                        edits += [each for each in placed if each not in edits]
                        sentences += _doubts(old, now)
        except BadValueError:
            sentences.append(_UNREADABLE)
    contract, results = _Editor(new, load).carry_over(edits)
    sentences += filter(None, map(_Placed.sentence, edits, results))
    return contract, list(dict.fromkeys(map(one_line, sentences)))


def _migrated(version: int, content: Document) -> Document | None:
    try:
        return up_to_date(version, content)
    except BadValueError:
        return None


def _losses(content: Document, new: Contract) -> list[str]:
    try:
        with at(""):
            rows = {None: content["rows"]}
            splits = {split["name"]: split["rows"] for split in content.get("splits", ())}
            before = msgspec.convert(splits or rows, dict[Any, int])
    except BadValueError:
        return []
    return shrunken_recording(before, new, new._content["recorded_with"].get("max_rows"))


class _Placed(NamedTuple):
    edit: Edit
    #: The split in whose own profile it belongs. None for the top of the file.
    split: str | None
    #: Whether it stood at the top of the old file, which checked this split too.
    inherited: bool = False
    table: str | None = None

    def sentence(self, result: str) -> str | None:
        if (result == "same" and not self.edit.certain) or (self.inherited and result not in ("made", "failed")):
            return None
        place = f" of the {self.split} split" if self.split else ""
        place += f" in the table {self.table!r}" if self.table else ""
        doubt = "" if self.edit.certain else " Version 2 does not tell whether that was an edit."
        return f"{_WORDS[result]}: {self.edit}{place}.{doubt}"


def _tables(content: Document) -> dict[str | None, Document]:
    """The contract of each related table by its name, or the only one under None."""
    return {table.get("name"): table for table in content.get("tables", [content])}


def _own_profiles(content: Document) -> dict[str, Document]:
    return {split["name"]: split["own"] for split in content.get("splits", ()) if "own" in split}


def _profiles(content: Document) -> dict[str | None, Document]:
    """The top of a file under None, and each split's own profile, with its model, under the split's name."""
    owns = _own_profiles(content).items()
    return {None: content, **{name: {**own, "model": content["model"]["splits"][name]} for name, own in owns}}


def _placed_edits(old: Document, new: Document) -> Iterator[_Placed]:
    before, now = _profiles(old), _profiles(new)
    for split, profile in before.items():
        for edit in edits_in(profile, now.get(split, {})):
            yield _Placed(edit, split)
            if split is None and edit.certain and not isinstance(edit, RemarkEdit):
                yield from (_Placed(edit, other, inherited=True) for other in now if other not in before)


def _doubts(old: Document, new: Document) -> list[str]:
    now = _profiles(new)
    return [
        f"This is new, unless it was put aside, which version 2 does not tell: {remark}"
        for split, profile in _profiles(old).items()
        for remark in remarks_in_doubt(profile, now.get(split, {}))
    ]


class _Editor:
    """Makes edits in a fresh recording, as far as it then still loads and passes its own data."""

    def __init__(self, new: Contract, load: Callable[[], Any]) -> None:
        self._new, self._load = new, load

    def carry_over(self, edits: list[_Placed]) -> tuple[Contract, list[str]]:
        """The edited contract, and for each edit a key of `_WORDS`."""
        results: list[str] = list(self._edited(edits)[1])
        contract, kept = self._new, list[_Placed]()
        # As a rule all of them pass at once. If not, halving finds those that do not in few readings of the data.
        groups = [[number for number, result in enumerate(results) if result == "made"]]
        while groups and (group := groups.pop()):
            tried = [*kept, *(edits[number] for number in group)]
            candidate = self._loaded(self._edited(tried)[0])
            if candidate is not None and self._passes(candidate):
                contract, kept = candidate, tried
            elif len(group) > 1:
                groups += [group[len(group) // 2 :], group[: len(group) // 2]]
            else:
                results[group[0]] = "impossible" if candidate is None else "failed"
        return contract, results

    def _edited(self, edits: list[_Placed]) -> tuple[Document, list[Result]]:
        model = self._new._content["model"]
        content = deepcopy({**self._new._content, "model": None}) | {"model": model}
        results: list[Result] = []
        for edit, split, _, table in edits:
            top = _tables(content)[table]
            model, owns = top["model"], _own_profiles(top)
            if split is None:
                results.append(edit.make(top, model))
            else:
                results.append(edit.make(owns[split], model["splits"][split]) if split in owns else "impossible")
        return content, results

    def _loaded(self, content: Document) -> Contract | None:
        try:
            return Contract._validated(document.as_if_saved(content))
        except BadValueError:
            return None

    def _passes(self, contract: Contract) -> bool:
        found = {finding.statement for finding in findings_of(contract, self._load())}
        return not found or found <= self._findings_without_edits

    @cached_property
    def _findings_without_edits(self) -> set[str]:
        return {finding.statement for finding in findings_of(self._new, self._load())}
