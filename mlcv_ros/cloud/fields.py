"""Named columns, from a message or a file, become a Cloud."""

from __future__ import annotations

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured

from mlcv_ros.cloud.cloud import Cloud
from mlcv_ros.errors import InputError

PACKED_COLOUR = ("rgb", "rgba")
_SEPARATE_COLOUR = (("red", "green", "blue"), ("r", "g", "b"))


def cloud_from_fields(records: np.ndarray, stamp_ns: int = 0, frame: str = "") -> Cloud:
    """`records` is a (rows, columns) structured array. Common layouts are not copied."""
    names = records.dtype.names or ()
    if missing := [axis for axis in "xyz" if axis not in names]:
        raise InputError(f"the points have no {' or '.join(missing)} field, only {list(names)}")
    with np.errstate(over="ignore", invalid="ignore"):
        xyz = structured_to_unstructured(records[["x", "y", "z"]], np.dtype(np.float32))
    return Cloud(xyz, _colour(records, names), stamp_ns, frame)


def colour_bytes(values: np.ndarray) -> np.ndarray:
    """Colours saved as 0 to 1, 0 to 255 or 0 to 65535."""
    if values.dtype == np.uint8:
        return values
    values = np.nan_to_num(values, posinf=0, neginf=0)
    top = values.max(initial=0)
    scale = 255 if top <= 1 else 1 if top <= 255 else 1 / 257
    return (values * float(scale)).round().clip(0, 255).astype(np.uint8)


def _colour(records: np.ndarray, names: tuple[str, ...]) -> np.ndarray | None:
    for name in PACKED_COLOUR:
        if name in names and records.dtype[name].itemsize == 4:
            # Whatever type is declared, the four bytes are blue, green, red and a spare.
            channels = records[name][..., None].view(np.uint8)
            return (
                channels[..., 1:] if records.dtype[name].byteorder == ">" else channels[..., 2::-1]
            )
    for group in _SEPARATE_COLOUR:
        if set(group) <= set(names):
            return colour_bytes(structured_to_unstructured(records[list(group)]))
    return None
