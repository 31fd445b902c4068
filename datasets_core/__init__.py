"""One `Dataset` protocol for real and fake data.

PYTEST_DONT_REWRITE
"""

from typing import TYPE_CHECKING

from .catalogue.entry import CatalogueEntry
from .catalogue.load import load
from .catalogue.registry import register_dataset
from .errors import (
    ArgumentError,
    ArgumentTypeError,
    ContractError,
    ContractFileError,
    DamagedFileError,
    DatasetError,
    DatasetNotFoundError,
    DiskFullError,
    DownloadError,
    EndlessError,
    IdxError,
    MissingExtraError,
    OperationError,
    OverwriteError,
    StateError,
    TwinWarning,
)
from .frameworks import Backend, register_backend
from .host import lazy
from .pipeline.pipeline import Pipeline
from .schema.protocols import Dataset, Source
from .schema.spec import Column, Spec

if TYPE_CHECKING:
    from . import frames as frames
    from . import mnist
    from .contracts.api.contract import Contract
    from .contracts.api.samples.writing import write_sample
    from .engine.operations.per_batch_map import BatchInfo
    from .formats.idx.dataset import IdxDataset
    from .formats.idx.read import read_idx
    from .formats.idx.write import write_idx
    from .formats.opening import from_path
    from .forms.wrap import from_dataset
    from .pipeline.arrays import ArrayDataset
    from .pipeline.device_queue import DeviceQueue
else:
    __getattr__, __dir__ = lazy.on_first_use(
        __name__,
        {
            "ArrayDataset": ".pipeline.arrays",
            "BatchInfo": ".engine.operations.per_batch_map",
            "Contract": ".contracts.api.contract",
            "DeviceQueue": ".pipeline.device_queue",
            "IdxDataset": ".formats.idx.dataset",
            "frames": ".frames",
            "from_dataset": ".forms.wrap",
            "from_path": ".formats.opening",
            "mnist": ".mnist",
            "read_idx": ".formats.idx.read",
            "write_idx": ".formats.idx.write",
            "write_sample": ".contracts.api.samples.writing",
        },
    )

__version__ = "0.3.0"

__all__ = [
    "ArgumentError",
    "ArgumentTypeError",
    "ArrayDataset",
    "Backend",
    "BatchInfo",
    "CatalogueEntry",
    "Column",
    "Contract",
    "ContractError",
    "ContractFileError",
    "DamagedFileError",
    "Dataset",
    "DatasetError",
    "DatasetNotFoundError",
    "DeviceQueue",
    "DiskFullError",
    "DownloadError",
    "EndlessError",
    "IdxDataset",
    "IdxError",
    "MissingExtraError",
    "OperationError",
    "OverwriteError",
    "Pipeline",
    "Source",
    "Spec",
    "StateError",
    "TwinWarning",
    "from_dataset",
    "from_path",
    "load",
    "mnist",
    "read_idx",
    "register_backend",
    "register_dataset",
    "write_idx",
    "write_sample",
]
