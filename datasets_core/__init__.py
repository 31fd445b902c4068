"""One `Dataset` protocol for real and fake data.

PYTEST_DONT_REWRITE
"""

from typing import TYPE_CHECKING

from . import mnist
from .arrays import ArrayDataset
from .backends import Backend, register_backend
from .catalogue.entry import CatalogueEntry
from .catalogue.load import load
from .catalogue.registry import register_dataset
from .device_queue import DeviceQueue
from .errors import (
    ArgumentError,
    ContractError,
    DatasetError,
    DatasetNotFoundError,
    IdxError,
    OperationError,
    StateError,
)
from .idx.dataset import IdxDataset
from .idx.read import read_idx
from .idx.write import write_idx
from .native.wrap import from_dataset
from .pipeline.pipeline import Pipeline
from .protocols import Dataset, Source
from .spec import Column, Spec

if TYPE_CHECKING:
    from . import frames as frames
    from .contracts.contract import Contract
else:

    def __getattr__(name):
        """Contracts and frames are imported on first use, which keeps start-up short."""
        import importlib

        if name == "Contract":
            return importlib.import_module(".contracts.contract", __name__).Contract
        if name == "frames":
            return importlib.import_module(".frames", __name__)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


__version__ = "0.1.0"

__all__ = [
    "ArgumentError",
    "ArrayDataset",
    "Backend",
    "CatalogueEntry",
    "Column",
    "Contract",
    "ContractError",
    "Dataset",
    "DatasetError",
    "DatasetNotFoundError",
    "DeviceQueue",
    "IdxDataset",
    "IdxError",
    "OperationError",
    "Pipeline",
    "Source",
    "Spec",
    "StateError",
    "from_dataset",
    "load",
    "mnist",
    "read_idx",
    "register_backend",
    "register_dataset",
    "write_idx",
]
