"""Single clouds in PCD, PLY and NPY files."""

from __future__ import annotations

import io
from pathlib import Path
from typing import cast

import numpy as np
import plyfile
import pypcd4

from mlcv_ros.cloud.cloud import Cloud, check_point_count
from mlcv_ros.cloud.fields import cloud_from_fields, colour_bytes
from mlcv_ros.errors import InputError, reading

_HEADER_BYTES = 65536


def read_cloud(path: Path) -> Cloud:
    suffix = path.suffix.lower()
    with reading(f"{suffix[1:].upper()} file"):
        if path.stat().st_size == 0:
            raise InputError("the file is empty")
        return READERS[suffix](path)


def _checked_header(path: Path, keyword: bytes) -> list[bytes]:
    """The first lines. Counts are checked before a reader sets memory aside for them."""
    with path.open("rb") as file:
        lines = [line.strip() for line in file.read(_HEADER_BYTES).splitlines()]
    for line in lines:
        if line.startswith(keyword):
            check_point_count(int(line.split()[-1]))
    return lines


def _read_pcd(path: Path) -> Cloud:
    text = b"DATA ascii" in _checked_header(path, b"POINTS ")
    with path.open("rb") as file:
        # pypcd4 takes exactly one space between values, but other writers pad their rows.
        tidy = io.BytesIO(b"\n".join(b" ".join(row.split()) for row in file)) if text else file
        pcd = pypcd4.PointCloud.from_fileobj(cast(io.BufferedReader, tidy))
    header, records = pcd.metadata, np.atleast_1d(pcd.pc_data)
    if len(records) < header.points:
        raise InputError(f"cut off after {len(records):,} of {header.points:,} points")
    organized = header.height * header.width == len(records) > 0
    return cloud_from_fields(records.reshape(header.height, -1) if organized else records[None])


def _read_ply(path: Path) -> Cloud:
    _checked_header(path, b"element ")
    return cloud_from_fields(np.asarray(plyfile.PlyData.read(str(path))["vertex"].data)[None])


def _read_npy(path: Path) -> Cloud:
    array = np.load(path, mmap_mode="r", allow_pickle=False)
    if array.dtype.names:
        return cloud_from_fields(np.atleast_2d(array))
    if array.ndim not in (2, 3) or array.shape[-1] not in (3, 4, 6):
        raise InputError(f"the array is {array.shape}, not rows of x y z, x y z i or x y z r g b")
    check_point_count(array.size // array.shape[-1])
    array = np.asarray(array if array.ndim == 3 else array[None])
    rgb = colour_bytes(array[..., 3:]) if array.shape[-1] == 6 else None
    return Cloud(array[..., :3].astype(np.float32), rgb)


READERS = {".pcd": _read_pcd, ".ply": _read_ply, ".npy": _read_npy}
