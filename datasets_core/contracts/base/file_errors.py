"""Damage to a contract file that shows only when the contract is used."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from ...errors import ContractFileError, DatasetError

RECORD_AGAIN = "Restore it from version control, or record it again."


@contextmanager
def wrap_errors(file: str | None, doing: str) -> Iterator[None]:
    """An error in the block that the library did not word itself becomes one that names the file, with it as its cause.

    Loading cannot try every branch of a model. The block must run no code of the user's. A contract that was just
    recorded has no `file`, and nothing to blame but the library.
    """
    if file is None:
        yield
        return
    try:
        with np.errstate(all="ignore"):
            yield
    except (DatasetError, ImportError, OSError):
        raise
    except Exception as error:
        cause = f"{type(error).__name__}: {str(error)[:200]}"
        raise ContractFileError(f"{file} seems damaged: {doing} failed ({cause}). {RECORD_AGAIN}") from error
