"""The warning of a recording whose twin lacks some of the folder's files."""

from __future__ import annotations

from msgspec.structs import replace

from ....formats.listing import listed
from ....formats.opening import DataFiles
from ....formats.sidecars import sidecar_files
from ...base.profile import DatasetProfile
from ...privacy.other_files import storable_names


def warn_of_other_files(profile: DatasetProfile, data: DataFiles) -> None:
    """If there are any, add to `profile.warnings` and mark `profile.fidelity` as not trusted."""
    paths = [file.relative_to(data.path).as_posix() for file in sidecar_files(data)]
    if not paths:
        return
    names = storable_names(paths, profile.spec)
    warning = (
        f"The twin lacks these files, or has placeholders for them: {names}. Pass keep=['NAME'] to store one in the "
        "contract as it is, or keep=['!NAME'] if your code does not read it."
    )
    profile.warnings.append(warning)
    if names != ", ".join(paths):
        profile.unstored_details[warning] = f" Their names: {listed(paths)}"
    if profile.fidelity:
        profile.fidelity = replace(profile.fidelity, trusted=False)
