"""Any path that a user gives becomes a stream of frames."""

from __future__ import annotations

from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from typing import Any, Literal

from mlcv_ros.errors import InputError, reading
from mlcv_ros.sensors import photos
from mlcv_ros.sensors.arrival import Arrival
from mlcv_ros.sensors.bag_files import SUFFIXES
from mlcv_ros.sensors.bags import bag_arrivals, count_bag_frames
from mlcv_ros.sensors.files import READERS, read_cloud
from mlcv_ros.sensors.options import InputOptions
from mlcv_ros.sensors.too_close import marked_cloud
from mlcv_ros.sensors.tum import count_tum_frames, tum_arrivals

DEMO_WALK = Path(str(files("mlcv_ros"))) / "demo_walk"


def open_recording(path: Path, **options: Any) -> Iterator[Arrival]:
    """The options are those of InputOptions. A single cloud's file is a recording of one frame."""
    chosen = InputOptions(**options)
    if (kind := _kind(path)) == "tum":
        return tum_arrivals(path, chosen)
    if kind == "photo":
        return iter([Arrival(0.0, lambda: photos.read_photo(path, chosen.intrinsics))])
    if kind == "bag":
        return bag_arrivals(path, chosen)
    return iter([Arrival(0.0, lambda: marked_cloud(read_cloud(path).scaled(chosen.scale)))])


def count_frames(path: Path, topic: str | None) -> int:
    if (kind := _kind(path)) == "photo":
        raise InputError("a photo is no recording; use `mlcv describe`")
    if kind == "tum":
        return count_tum_frames(path)
    return count_bag_frames(path, topic) if kind == "bag" else 1


def _kind(path: Path) -> Literal["tum", "bag", "cloud", "photo"]:
    suffix = path.suffix.lower()
    with reading("path"):
        if not path.exists():
            raise InputError("no such file or folder")
        if (path / "depth.txt").exists():
            return "tum"
        if (path / "metadata.yaml").exists():
            return "bag"
        if path.is_dir():
            if any(part.suffix.lower() in SUFFIXES for part in path.iterdir()):
                return "bag"
            raise InputError(
                "the folder has no metadata.yaml (a bag) and no depth.txt (TUM's layout)"
            )
        if suffix not in (known := (*READERS, *SUFFIXES, *photos.SUFFIXES)):
            raise InputError(f"unknown file type; use {', '.join(known)}")
    if suffix in photos.SUFFIXES:
        return "photo"
    return "bag" if suffix in SUFFIXES else "cloud"
