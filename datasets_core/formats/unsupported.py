"""Refusing, by their names alone, the files of well-known formats that are not read."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import Path

from ..errors import DatasetNotFoundError

_UNSAFE = "Loading one can run any code, so nothing is ever unpickled."
#: The end of a file's name, what the file is, and what reads it.
_FORMATS = (
    (r"^data\.mdb|\.lmdb", "an LMDB database, which is not read.", "lmdb"),
    (r"\.(h5|hdf5?|he5)", "an HDF5 file, which is not read.", "h5py"),
    (r"\.tfrec(ords?)?([-_.]\d+(-of-\d+)?)?", "a TFRecord file, which is not read.", "TensorFlow"),
    (r"\.mat", "a MATLAB file, which is not read.", "scipy.io.loadmat"),
    (r"\.(pkl|pickle|joblib)", f"a pickle. {_UNSAFE}", "your own code"),
    (r"\.pth?", f"a PyTorch file, which is a pickle. {_UNSAFE}", "torch.load"),
)


def refuse_unsupported(files: Iterable[Path]) -> None:
    """Raise for the first of the files that has such a format. None is opened."""
    for file in files:
        for ending, what, reader in _FORMATS:
            if re.search(rf"({ending})(\.(gz|bz2|xz|zst))?$", file.name, re.IGNORECASE):
                raise DatasetNotFoundError(
                    f"{file} is {what} Load the rows with {reader} and record those, with dataset_lookalike or "
                    "Contract.record, or save them as Parquet or .npz."
                )
