"""The options of a Hugging Face dataset's format, beside its type."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal, get_args

import numpy as np

from ...errors import ArgumentError
from ...host.extras import require
from ..form import Part

Dtype = Literal[
    "bool", "uint8", "uint16", "uint32", "uint64", "int8", "int16", "int32", "int64",
    "bfloat16", "float16", "float32", "float64", "object",
]  # fmt: skip


class FormatOptions(Part, frozen=True):
    """The arguments of `with_format`. A twin's tensors are on the CPU, so `device` is not among them."""

    columns: tuple[str, ...] | None = None
    output_all_columns: bool = False
    dtype: Dtype | None = None
    requires_grad: bool = False

    @staticmethod
    def of(dataset: Any) -> FormatOptions:
        told: Mapping[str, Any] = getattr(dataset, "format", {})
        if not told or told["type"] == "custom":
            return FormatOptions()
        columns = None if list(told["columns"]) == dataset.column_names else tuple(told["columns"])
        dtype: Any = told["format_kwargs"].get("dtype")
        if dtype is not None:
            dtype = str(dtype).removeprefix("torch.") if told["type"] == "torch" else np.dtype(dtype).name
        if dtype not in (None, *get_args(Dtype)):
            raise ArgumentError(f"A format with dtype={dtype} cannot be taken. Pass dataset.with_format(None).")
        requires_grad = bool(told["format_kwargs"].get("requires_grad"))
        return FormatOptions(columns, told["output_all_columns"], dtype, requires_grad)

    def applied(self, dataset: Any, format_type: str | None) -> Any:
        options: dict[str, Any] = {"requires_grad": True} if self.requires_grad else {}
        if self.dtype:
            options["dtype"] = getattr(require("torch"), self.dtype) if format_type == "torch" else np.dtype(self.dtype)
        columns = None if self.columns is None else [name for name in self.columns if name in dataset.column_names]
        return dataset.with_format(format_type, columns, self.output_all_columns, **options)
