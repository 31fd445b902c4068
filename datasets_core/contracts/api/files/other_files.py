"""The warning of a recording whose twin lacks some of the folder's files."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec.structs import replace

from ....formats.codecs.media import sort_of
from ....formats.layouts.depths import MORE_THAN_PREVIEWS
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
    if (alike := _like_the_samples(paths, data)) >= MORE_THAN_PREVIEWS:
        warning += (
            f" But {alike:,} of them may be samples, which keep= would publish. They lie at another depth "
            "than those: if they are samples, put {folder?} in the first template of files=, as in "
            "'{folder?}/{stem}.wav'."
        )
    profile.warnings.append(warning)
    if names != ", ".join(paths):
        profile.unstored_details[warning] = f" Their names: {listed(paths)}"
    if profile.fidelity:
        profile.fidelity = replace(profile.fidelity, trusted=False)


def _like_the_samples(paths: Sequence[str], data: DataFiles) -> int:
    """How many are clips or images as the folder's samples are, at a depth at which none of those lies."""
    samples = [file for split in data.splits for file in data.files(split) if sort_of(file.name)]
    sorts = {sort_of(file.name) for file in samples}
    depths = {len(file.parts) - len(data.path.parts) for file in samples}
    return sum(sort_of(path) in sorts and path.count("/") + 1 not in depths for path in paths)
