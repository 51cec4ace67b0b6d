"""Finds, captions and speaks the objects and hazards in a depth camera's point cloud."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mlcv_ros.api import (
        DistantObject,
        FoundFloor,
        FoundHazard,
        FoundObject,
        InputError,
        Report,
        describe,
    )

__all__ = [
    "DistantObject",
    "FoundFloor",
    "FoundHazard",
    "FoundObject",
    "InputError",
    "Report",
    "describe",
]


def __getattr__(name: str) -> Any:
    """On first use: the speech process and `mlcv doctor` must start without the heavy libraries."""
    if name not in __all__:
        raise AttributeError(f"module 'mlcv_ros' has no attribute {name!r}")
    return getattr(import_module("mlcv_ros.api"), name)
