"""Depth images become clouds."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from PIL import Image

from mlcv_ros.cloud.cloud import Cloud
from mlcv_ros.errors import InputError


class Intrinsics(NamedTuple):
    """A pinhole camera, in pixels."""

    fx: float
    fy: float
    cx: float
    cy: float


def unproject(depth: np.ndarray, intrinsics: Intrinsics) -> np.ndarray:
    """(rows, columns) metres along the optical axis to (rows, columns, 3) optical points."""
    rows, columns = depth.shape
    xyz = np.empty((rows, columns, 3), np.float32)
    across = ((np.arange(columns) - intrinsics.cx) / intrinsics.fx).astype(np.float32)
    down = ((np.arange(rows) - intrinsics.cy) / intrinsics.fy).astype(np.float32)
    with np.errstate(invalid="ignore"):
        xyz[..., 0] = depth * across
        xyz[..., 1] = depth * down[:, None]
    xyz[..., 2] = depth
    return xyz


def depth_cloud(
    depth: np.ndarray, intrinsics: Intrinsics, rgb: np.ndarray | None, stamp_ns: int, frame: str
) -> Cloud:
    """The colour image must show the same view as the depth image, at any resolution."""
    if not (np.isfinite(intrinsics).all() and min(intrinsics.fx, intrinsics.fy) > 0):
        raise InputError(f"the camera is not calibrated: {intrinsics}")
    if rgb is not None and rgb.shape[:2] != depth.shape:
        rgb = np.asarray(Image.fromarray(rgb).resize((depth.shape[1], depth.shape[0])))
    return Cloud(unproject(depth, intrinsics), rgb, stamp_ns, frame)
