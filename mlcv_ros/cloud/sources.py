"""Any path that a user gives becomes a stream of clouds."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from mlcv_ros.cloud.bags import SUFFIXES, bag_frames
from mlcv_ros.cloud.cloud import Cloud
from mlcv_ros.cloud.depth import Intrinsics
from mlcv_ros.cloud.files import READERS, read_cloud
from mlcv_ros.cloud.transforms import TransformTree
from mlcv_ros.cloud.tum import tum_frames
from mlcv_ros.errors import InputError


def open_frames(
    path: Path,
    tree: TransformTree,
    fixed_frame: str = "odom",
    topic: str | None = None,
    intrinsics: Intrinsics | None = None,
) -> Iterator[Callable[[], Cloud]]:
    """A decoder for each frame. Any poses go into `tree` just before the frames that need them."""
    suffix = path.suffix.lower()
    if not path.exists():
        raise InputError("no such file or folder")
    if (path / "depth.txt").exists():
        return tum_frames(path, tree, fixed_frame, intrinsics)
    if (path / "metadata.yaml").exists() or suffix in SUFFIXES:
        return bag_frames(path, tree, topic, intrinsics)
    if path.is_dir():
        raise InputError("the folder has no metadata.yaml (a bag) and no depth.txt (TUM's layout)")
    if suffix not in READERS:
        raise InputError(f"unknown file type; use {', '.join([*READERS, *SUFFIXES])}")
    return iter([partial(read_cloud, path)])
