"""Folders in the layout of the TUM RGB-D benchmark."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from mlcv_ros.cloud.cloud import Cloud
from mlcv_ros.cloud.depth import Intrinsics, depth_cloud, painted
from mlcv_ros.cloud.pose import Pose
from mlcv_ros.cloud.transforms import TOLERANCE_S, TransformTree
from mlcv_ros.errors import InputError, reading

UNITS_PER_METRE = 5000
CAMERA_FRAME = "camera"
_KINECT = Intrinsics(525.0, 525.0, 319.5, 239.5)  # the benchmark's default, for 640 by 480
_COLOUR_SKEW_S = 0.1


def tum_frames(
    folder: Path, tree: TransformTree, fixed_frame: str, intrinsics: Intrinsics | None
) -> Iterator[Callable[[], Cloud]]:
    """A decoder for each frame. Feeds `tree` from groundtruth.txt, where there is one."""
    depths, colours, poses = (_table(folder / f"{n}.txt") for n in ("depth", "rgb", "groundtruth"))
    if intrinsics is None and (folder / "intrinsics.txt").exists():
        with reading("intrinsics.txt"):
            intrinsics = Intrinsics(*np.loadtxt(folder / "intrinsics.txt", encoding="utf-8-sig"))
    colour_stamps = np.array([stamp for stamp, _ in colours])
    poses.reverse()
    for stamp, (name, *_) in depths:
        while poses and poses[-1][0] <= stamp + TOLERANCE_S:
            time, values = poses.pop()
            with reading("groundtruth.txt"):
                numbers = np.array(values, float).reshape(7)
                pose = Pose.from_quaternion(numbers[3:], numbers[:3])
            tree.add(fixed_frame, CAMERA_FRAME, pose, time)
        skews = abs(colour_stamps - stamp)
        near = skews.min(initial=np.inf) < _COLOUR_SKEW_S
        colour = folder / colours[skews.argmin()][1][0] if near else None
        yield partial(_frame, folder / name, colour, intrinsics, stamp)


def count_tum_frames(folder: Path) -> int:
    return len(_table(folder / "depth.txt"))


def _table(path: Path) -> list[tuple[float, list[str]]]:
    if not path.exists():
        return []
    with reading(path.name):
        rows = [line.split() for line in path.read_text("utf-8-sig").splitlines()]
        return sorted((float(row[0]), row[1:]) for row in rows if row[1:] and row[0][0] != "#")


def _frame(depth: Path, colour: Path | None, intrinsics: Intrinsics | None, stamp: float) -> Cloud:
    with reading(f"image, {depth.name}"):
        raw = np.asarray(Image.open(depth))
        rgb = np.asarray(Image.open(colour).convert("RGB")) if colour else None
    if raw.ndim != 2 or raw.dtype.itemsize < 2:
        raise InputError(f"{depth.name} is not a 16-bit depth image")
    if intrinsics is None and raw.shape != (480, 640):
        raise InputError("the images are not 640 by 480; give --intrinsics FX,FY,CX,CY")
    metres = raw.astype(np.float32) / UNITS_PER_METRE
    cloud = depth_cloud(metres, intrinsics or _KINECT, round(stamp * 1e9), CAMERA_FRAME)
    return cloud if rgb is None else painted(cloud, rgb)
