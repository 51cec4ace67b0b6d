"""Depth images become clouds."""

from __future__ import annotations

from dataclasses import replace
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
    with np.errstate(invalid="ignore", over="ignore"):
        across = ((np.arange(columns) - intrinsics.cx) / intrinsics.fx).astype(np.float32)
        down = ((np.arange(rows) - intrinsics.cy) / intrinsics.fy).astype(np.float32)
        xyz[..., 0] = depth * across
        xyz[..., 1] = depth * down[:, None]
    xyz[..., 2] = depth
    return xyz


def depth_cloud(depth: np.ndarray, intrinsics: Intrinsics, stamp_ns: int, frame: str) -> Cloud:
    if not (np.isfinite(intrinsics).all() and min(intrinsics.fx, intrinsics.fy) > 0):
        raise InputError(f"the camera is not calibrated: {intrinsics}")
    return Cloud(unproject(depth, intrinsics), None, stamp_ns, frame)


def painted(cloud: Cloud, rgb: np.ndarray) -> Cloud:
    """The colour image must show the same view as the depth image, at any resolution."""
    rows, columns = cloud.xyz.shape[:2]
    if not (rgb.size and cloud.xyz.size):
        raise InputError("the image is empty")
    if rgb.shape[:2] != (rows, columns):
        rgb = np.asarray(Image.fromarray(rgb).resize((columns, rows)))
    return replace(cloud, rgb=rgb)
