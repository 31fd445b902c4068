"""Backends turn NumPy arrays into a framework's tensors, as the last step before the consumer."""

from .base import Backend, to_numpy
from .converter import Converter
from .registry import get_backend, register_backend

__all__ = ["Backend", "Converter", "get_backend", "register_backend", "to_numpy"]
