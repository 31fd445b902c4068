"""Which recording data gets: that of related tables, of files, or of rows in memory."""

from __future__ import annotations

from contextlib import nullcontext
from typing import Any

from ...errors import ArgumentError
from ...formats.one_reading import one_reading
from ...formats.opening import DataFiles
from ...forms.nested.guide import Guide, guided
from ...forms.registry import take_in
from ..base.options import Options
from ..base.profile import DatasetProfile
from .files.record import record as record_files
from .record import record as record_rows
from .redaction import redacted
from .storing import to_document
from .tables.discovery import find_tables
from .tables.record import record_tables


def recorded(data: object, options: Options, split: str | None) -> tuple[dict[str, Any], dict[str, str]]:
    """The content of the contract's file, and `DatasetProfile.unstored_details`. A path comes as `DataFiles`."""
    # Other data runs the user's code, which may open a table and keep it.
    with one_reading() if isinstance(data, DataFiles) else nullcontext():
        if found := find_tables(data, options):
            if split is not None:
                raise ArgumentError("Related tables are recorded with all their splits. Leave out split=.")
            return record_tables(found, options, _profile), {}
        profile = _profile(data, options, split)
    return to_document(profile), profile.unstored_details


def _profile(data: object, options: Options, split: str | None = None) -> DatasetProfile:
    with guided(Guide(options.min_class_rows)):
        if isinstance(data, DataFiles):
            return redacted(record_files(data, options, split), data)
        return redacted(record_rows(take_in(data, options.ordered), options))
