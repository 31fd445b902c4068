"""`Contract`: record, save, load, check."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...display.text import one_line
from ...errors import ArgumentTypeError, ContractError, ContractFileError, TwinWarning
from ...host.paths import PathLike
from ...schema.spec import Spec
from ..base.locations import BadValueError, at
from . import document
from .checking import changes_between, findings_of, refuse
from .data_paths import data_files, is_path

if TYPE_CHECKING:
    from ...forms.wrap import DatasetLike
    from ..base.fidelity import Fidelity
    from ..base.profile import DatasetProfile
    from ..base.splits import Files
    from .tables.stored import RelatedTables


class Contract:
    """What a dataset is like: its schema, limits, rules and statistics, but none of its rows.

    >>> from datasets_core import load
    >>> contract = Contract.record(load("fashion-mnist-mini"))
    >>> contract.check(load("fashion-mnist-mini", "test"))
    >>> contract.differences(load("fashion-mnist-mini", "test").project("label"))
    ["Column 'image' is missing."]
    """

    def __init__(self, content: dict[str, Any]) -> None:
        """Use `record` or `load`."""
        from .storing import from_document

        self._content, self._tables = content, _related_tables(content)
        #: Of related tables, that of the main one.
        self._profile = self._tables.tables[self._tables.main].profile if self._tables else from_document(content)

    @classmethod
    def record(
        cls,
        dataset: DatasetLike | PathLike,
        *,
        label: str | bool | None = True,
        target: str | None = None,
        roles: Mapping[str, str] | None = None,
        ordered: bool = False,
        group: str | bool | None = True,
        text_values: bool | Sequence[str] | None = None,
        min_class_rows: int = 10,
        max_rows: int | None = None,
        keep: Sequence[str] | None = None,
        references: Mapping[str, str | None] | None = None,
        **reading: Any,
    ) -> Contract:
        """Read a dataset in bounded memory. The same rows give the same contract in any order, but for one fact:
        whether they are sorted, which the twin then is too.

        A `TwinWarning` says where the twin may not give the real verdict.

        Args:
            dataset: Anything that `from_dataset` takes, or a path that `from_path` does. Of a path, the layout
                and every split are recorded. Or related tables, as a dict of DataFrames or a folder, whose columns
                the other arguments name as "table.column".
            label: The column that holds a class to predict. `True` guesses it, and `None` says that there is none.
            target: The column that holds a number to predict.
            roles: Corrects the guess of what a column is, as in `{"order": "id", "notes": "ignore"}`.
            ordered: Whether the rows are one series in time or, with `group`, one for each group.
            group: The column that names the entity which rows belong to, such as a patient. `True` guesses the
                entities, and `None` says that each row is one.
            text_values: Whether to store the text that enough entities share: of all columns, or of the named ones.
                `None` stores no text of data in memory. Of a path it stores short vocabularies that do not look
                personal, since a loader compares with the spellings in its files.
            min_class_rows: Nothing is stored that fewer entities share.
            max_rows: The most rows to read.
            keep: For a folder: files to store in the contract as they are, for the twin, as in `["vocab.txt",
                "meta/*.json"]`. A pattern that starts with "!" names files that your code does not read.
            references: Of related tables: corrects the guess of foreign keys, as in `{"orders.user": "users.id"}`.
                `None` for a key removes one.
            reading: For a path: `format`, that format's options such as `sep=";"`, and the `split` to model.
        """
        import logging

        from ..base.options import Options
        from .recording_choice import recorded

        options = Options.checked(
            label,
            target,
            roles,
            ordered,
            text_values,
            min_class_rows,
            max_rows,
            group,
            keep,
            references,
            of_a_path=is_path(dataset),
        )
        split = reading.pop("split", None) if is_path(dataset) else None
        if reading and not is_path(dataset):
            raise ArgumentTypeError(f"record has no option {next(iter(reading))!r} for data that is not a path.")
        data = data_files(dataset, reading, options.keep) if is_path(dataset) else dataset
        content, unstored_details = recorded(data, options, split)
        # Through its text, so that this contract is exactly the one that loading its file would give.
        try:
            contract = cls(document.as_if_saved(content))
        except BadValueError as error:
            raise ContractError(
                f"The data makes no sound contract: {error}. Give its column the role 'ignore'."
            ) from error
        for note in contract.notes:
            logging.getLogger("datasets_core").warning(note)
        for warning in contract.warnings:
            warnings.warn(warning + unstored_details.get(warning, ""), TwinWarning, stacklevel=2)
        return contract

    @classmethod
    def load(cls, path: PathLike) -> Contract:
        """Read a contract file of any released version."""
        path = Path(path).expanduser()
        version, content = document.read(path)
        try:
            contract = cls._validated(up_to_date(version, content))
        except BadValueError as error:
            raise document.damaged(path, error) from error
        for profile in _all_profiles(contract):
            profile.file = str(path)
        return contract

    @classmethod
    def _validated(cls, content: dict[str, Any]) -> Contract:
        from .storing import validate

        with at(""):
            contract = cls(content)
            for profile in _all_profiles(contract):
                validate(profile)
        return contract

    @cached_property
    def _files(self) -> Files | None:
        if self._profile.layout is None:
            return None
        from ..base.splits import Files
        from .storing import from_document

        return Files.of(self._profile, from_document)

    def save(self, path: PathLike) -> None:
        """Write the file, atomically and in the latest version. What `load` would refuse is not written.

        It replaces only a contract. Any other file raises `OverwriteError`.
        """
        from ...host import atomic
        from .old_file import refuse_another_file

        path = Path(path).expanduser()
        refuse_another_file(path)
        try:
            text = document.dumps(self._content)
            document.refuse_too_large(text, self._content, path)
            self._validated(document.parse(text, path)[1])
        except BadValueError as error:
            message = f"{path} was not written, since it could not be loaded: {error}."
            raise ContractFileError(one_line(message)) from error
        with atomic.replacing(path) as file:
            file.write(text)

    def differences(self, dataset: DatasetLike | PathLike, ignore: str | Iterable[str] = ()) -> list[str]:
        """A sentence for each way in which `dataset` differs by more than chance explains.

        Args:
            dataset: Anything that `from_dataset` takes, or a path. If the contract was recorded from files, their
                layout is checked too, and every split.
            ignore: Columns to leave out of the check.
        """
        return [finding.sentence for finding in findings_of(self, dataset, ignore)]

    def check(self, dataset: DatasetLike | PathLike, ignore: str | Iterable[str] = ()) -> None:
        """Raise `ContractError` if there are `differences`."""
        __tracebackhide__ = True
        refuse(self.differences(dataset, ignore))

    def compare(self, new: Contract | PathLike) -> list[str]:
        """A sentence for each way in which `new` differs from this contract by more than chance explains.

        It needs no data, and the two may be of different versions.

        Args:
            new: The later contract, or its file.

        >>> old, new = (Contract.record({"price": [unit * n**0.5 for n in range(300)]}) for unit in (1, 1000))
        >>> old.compare(new)[0].partition(":")[0]
        "Column 'price' is about 1,000 times what it was"
        """
        if isinstance(new, str | os.PathLike):
            new = Contract.load(new)
        if not isinstance(new, Contract):
            raise ArgumentTypeError(
                f"compare takes a contract, but got {type(new).__name__}. To compare with data, use differences."
            )
        return [change.sentence for change in changes_between(self, new)]

    def literals(self) -> dict[str, list[object]]:
        """All that the file holds exactly: for each column that has any, its words, classes, numbers and dates.

        Names stand under keys in brackets, which get more brackets if a column is called so: `"[fields]"`,
        `"[files]"`, and `"[form]"` and `"[layout]"` for any other text about how the data was held.
        `"[kept]"` has the paths of the files that `keep=` stored whole.
        """
        from ..privacy.literals import literals

        return self._tables.literals() if self._tables else literals(self._profile, self._files)

    @property
    def fidelity(self) -> Fidelity | None:
        """How true the twin is. None if there was nothing to learn from the rows, or if release 1 recorded them."""
        from msgspec.structs import replace

        fidelity = (self._tables or self._profile).fidelity
        return fidelity and replace(fidelity, has_media=has_media(self))

    @property
    def warnings(self) -> tuple[str, ...]:
        """What recording warned of."""
        return tuple((self._tables or self._profile).warnings)

    @property
    def notes(self) -> tuple[str, ...]:
        """What recording guessed or left out."""
        return tuple((self._tables or self._profile).notes)

    @property
    def target(self) -> str | None:
        """The column that holds the number to predict."""
        return self._tables.named(lambda each: each.target) if self._tables else self._profile.target

    @property
    def spec(self) -> Spec:
        """The columns of one row."""
        return self._tables.spec if self._tables else self._profile.stored_spec

    @property
    def rows(self) -> int:
        return (self._tables or self._profile).rows

    @property
    def label(self) -> str | None:
        return self._tables.named(lambda each: each.label) if self._tables else self._profile.label

    @property
    def digest(self) -> str:
        """A hash of the recorded rows, whatever their order."""
        return (self._tables or self._profile).digest

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Contract) and self._content == other._content

    def __hash__(self) -> int:
        return hash(self.digest)

    def __repr__(self) -> str:
        return f"<Contract of {self.rows} rows: {self.spec}>"


def up_to_date(version: int, content: dict[str, Any]) -> dict[str, Any]:
    """The content of a file in today's version. The migrations are imported only for an old one."""
    if version == document.VERSION:
        return content
    from .migrations import migrated

    return migrated(version, content)


def profile_of(contract: Contract) -> DatasetProfile:
    """What a contract holds, for the packages that make its twin."""
    return contract._profile


def files_of(contract: Contract) -> Files | None:
    """The layout and the splits, if it was recorded from a path."""
    return contract._files


def tables_of(contract: Contract) -> RelatedTables | None:
    """If it is of related tables. `profile_of` and `files_of` then give those of the main one."""
    return contract._tables


def has_media(contract: Contract) -> bool:
    """Whether any table or split has images, audio or text."""
    return any(profile.has_media for profile in _all_profiles(contract))


def _related_tables(content: dict[str, Any]) -> RelatedTables | None:
    if "tables" not in content:
        return None
    from .tables.stored import RelatedTables

    return RelatedTables(content)


def _all_profiles(contract: Contract) -> list[DatasetProfile]:
    if contract._tables:
        return [profile for table in contract._tables.tables.values() for profile in table.profiles]
    return [contract._profile, *(contract._files.own.values() if contract._files else ())]
