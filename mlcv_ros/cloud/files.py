"""Single clouds in PCD, PLY and NPY files."""

from __future__ import annotations

import io
from pathlib import Path
from typing import BinaryIO, cast

import numpy as np
import plyfile
import pypcd4

from mlcv_ros.cloud.cloud import Cloud, check_point_count
from mlcv_ros.cloud.fields import cloud_from_array, cloud_from_fields
from mlcv_ros.errors import InputError, reading

_HEADER_BYTES = 65536
_MOST_VALUES = 4096


def read_cloud(path: Path) -> Cloud:
    suffix = path.suffix.lower()
    with reading(f"{suffix[1:].upper()} file"):
        refuse_empty(path)
        return READERS[suffix](path)


def refuse_empty(path: Path) -> None:
    if path.is_file() and path.stat().st_size == 0:
        raise InputError("the file is empty")


def _checked_header(path: Path, *counts: str) -> list[list[str]]:
    """Its lines, as words. Counts are checked before a reader sets memory aside for them."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        rows = (line.split() for line in file.read(_HEADER_BYTES).splitlines())
    header = []
    for words in filter(None, rows):
        header.append(words)
        if words[0] in counts:
            check_point_count(int(words[-1]))
        if words[0] == "COUNT" and sum(map(int, words[1:])) > _MOST_VALUES:
            raise InputError(f"each point has more than the limit of {_MOST_VALUES:,} values")
        if words[0] in ("DATA", "end_header"):
            break
    return header


def _tidied(path: Path) -> BinaryIO:
    """The readers want single spaces and bare line ends; editors and other writers give more."""
    rows = (" ".join(row.split()) for row in path.read_text("utf-8-sig").splitlines())
    return io.BytesIO("".join(f"{row}\n" for row in rows if row).encode())


def _read_pcd(path: Path) -> Cloud:
    text = ["DATA", "ascii"] in _checked_header(path, "POINTS", "WIDTH", "HEIGHT")
    with _tidied(path) if text else path.open("rb") as file:
        pcd = pypcd4.PointCloud.from_fileobj(cast(io.BufferedReader, file))
    header, records = pcd.metadata, np.atleast_1d(pcd.pc_data)
    if len(records) < header.points:
        raise InputError(f"cut off after {len(records):,} of {header.points:,} points")
    organized = header.height * header.width == len(records) > 0
    return cloud_from_fields(records.reshape(header.height, -1) if organized else records[None])


def _read_ply(path: Path) -> Cloud:
    text = ["format", "ascii", "1.0"] in _checked_header(path, "element")
    with _tidied(path) if text else path.open("rb") as file:
        return cloud_from_fields(np.array(plyfile.PlyData.read(file)["vertex"].data)[None])


def _read_npy(path: Path) -> Cloud:
    return cloud_from_array(np.asarray(np.load(path, mmap_mode="r", allow_pickle=False)))


READERS = {".pcd": _read_pcd, ".ply": _read_ply, ".npy": _read_npy}
