"""Single clouds in PCD, PLY and NPY files."""

from __future__ import annotations

import io
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from tempfile import TemporaryFile
from typing import BinaryIO, cast

import numpy as np
import plyfile
import pypcd4

from mlcv_ros.cloud.cloud import Cloud, check_point_count
from mlcv_ros.cloud.fields import cloud_from_array, cloud_from_fields
from mlcv_ros.errors import InputError, reading

_HEADER_BYTES = 65536
_MOST_VALUES = 4096
_NOT_ASCII = bytes(range(128, 256))  # a byte-order mark, or accents in a comment


def read_cloud(path: Path) -> Cloud:
    suffix = path.suffix.lower()
    with reading(f"{suffix[1:].upper()} file"):
        refuse_empty(path)
        return READERS[suffix](path)


def refuse_empty(path: Path) -> None:
    if path.is_file() and path.stat().st_size == 0:
        raise InputError("the file is empty")


@contextmanager
def _readable(path: Path, *counts: str) -> Iterator[BinaryIO]:
    """A copy as the readers want it: ASCII, single spaces, and bare line ends.

    Each of `counts` begins a header line whose number is checked before memory is set aside.
    """
    with path.open("rb") as file, TemporaryFile() as copy:
        header: list[list[bytes]] = []
        while not header or header[-1][0] not in (b"DATA", b"end_header"):
            if file.tell() > _HEADER_BYTES or not (line := file.readline(_HEADER_BYTES)):
                raise InputError("cut off, or not a point cloud: its header has no end")
            header += filter(None, [line.translate(None, _NOT_ASCII).split()])
        for keyword, *values in header:
            if keyword.decode() in counts:
                check_point_count(int(values[-1]))
            if keyword == b"COUNT" and sum(map(int, values)) > _MOST_VALUES:
                raise InputError(f"each point has more than the limit of {_MOST_VALUES:,} values")
        text = any(words[:2] in ([b"DATA", b"ascii"], [b"format", b"ascii"]) for words in header)
        rows = chain(header, filter(None, map(bytes.split, file)) if text else ())
        copy.writelines(b" ".join(words) + b"\n" for words in rows)
        shutil.copyfileobj(file, copy)
        copy.seek(0)
        yield copy


def _read_pcd(path: Path) -> Cloud:
    with _readable(path, "POINTS", "WIDTH", "HEIGHT") as file:
        pcd = pypcd4.PointCloud.from_fileobj(cast(io.BufferedReader, file))
    header, records = pcd.metadata, np.atleast_1d(pcd.pc_data)
    if len(records) < header.points:
        raise InputError(f"cut off after {len(records):,} of {header.points:,} points")
    organized = header.height * header.width == len(records) > 0
    return cloud_from_fields(records.reshape(header.height, -1) if organized else records[None])


def _read_ply(path: Path) -> Cloud:
    with _readable(path, "element") as file:
        return cloud_from_fields(np.array(plyfile.PlyData.read(file)["vertex"].data)[None])


def _read_npy(path: Path) -> Cloud:
    return cloud_from_array(np.asarray(np.load(path, mmap_mode="r", allow_pickle=False)))


READERS = {".pcd": _read_pcd, ".ply": _read_ply, ".npy": _read_npy}
