"""Where a flight of stairs begins, and which way it goes. Only depth tells that."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from mlcv_ros.geometry.box import Box
from mlcv_ros.geometry.pose import Pose
from mlcv_ros.recognition.sight.canvas import Canvas
from mlcv_ros.recognition.sight.lifting import Lifted, boxed, cover, tolerance
from mlcv_ros.recognition.sight.rectangles import grown

_LEAST_POINTS = 25
_STEP_M, _LONGEST_M = 0.12, 4.0
_SLOPES = 0.25, 1.6
_TRIES, _MOST_POINTS = 200, 800
_LEAST_SHARE = 0.3  # of the points on that side of the floor
_FOOT_M = 0.75  # a flight whose lowest part shows higher than this may be another floor's


def survey_stairs(canvas: Canvas, rectangle: np.ndarray) -> tuple[Lifted | None, str | None]:
    """Its box, and `up` or `down`. A stairwell that has both has neither."""
    index = canvas.within(grown(rectangle, -0.05))
    if not canvas.has_floor or len(index) < _LEAST_POINTS:
        return None, None
    heights, slack = canvas.points[index, 2], _STEP_M + tolerance(canvas.ranges[index]) / 2
    below, above = index[heights < -slack], index[heights > slack]
    if len(above):  # What shows between open treads is no part of them.
        above = above[canvas.ranges[above] < np.percentile(canvas.ranges[above], 10) + _LONGEST_M]
    rising, falling = _flight(canvas, above), _flight(canvas, below)
    rises = len(rising) > 0 and np.percentile(canvas.points[rising, 2], 3) < _FOOT_M
    # From the top, the treads are hidden, and only the well shows.
    falls = len(falling) > 0 or len(below) > max(_LEAST_POINTS, 0.25 * len(index))
    if falls and not rises:
        return _from_its_edge(canvas, below), "down"
    if rises:
        return boxed(canvas, rising), None if falls else "up"
    return None, None


def is_level(canvas: Canvas, rectangle: np.ndarray) -> bool:
    """Stripes, shadows and tiles can look like steps."""
    index = canvas.within(rectangle)
    on_floor = index[abs(canvas.points[index, 2]) < _STEP_M]
    return (
        canvas.has_floor
        and len(on_floor) > 0.97 * len(index)
        and cover(canvas, rectangle, index) > 0.6
    )


def _flight(canvas: Canvas, index: np.ndarray) -> np.ndarray:
    """Those of the points that lie on one broad slope."""
    if len(index) < _LEAST_POINTS:
        return index[:0]
    some = canvas.points[index[:: len(index) // _MOST_POINTS + 1]]
    corners = some[np.random.default_rng(0).integers(len(some), size=(_TRIES, 3))]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    slopes = np.hypot(*normals.T[:2]) / abs(normals[:, 2]).clip(1e-9)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True).clip(1e-9)
    offsets = (normals * corners[:, 0]).sum(1)
    counts = (abs(some @ normals.T - offsets) < _STEP_M).sum(0)
    best = (counts * ((slopes > _SLOPES[0]) & (slopes < _SLOPES[1]))).argmax()
    held = index[abs(canvas.points[index] @ normals[best] - offsets[best]) < _STEP_M]
    if not _SLOPES[0] < slopes[best] < _SLOPES[1] or len(held) < _LEAST_SHARE * len(index):
        return index[:0]
    # A slanting plane also cuts a band out of any wall, or two.
    points = canvas.points[held]
    broad = np.linalg.svd(points[:, :2] - points[:, :2].mean(0), compute_uv=False)[1]
    climbs = np.ptp(np.percentile(points[:, 2], [5, 95])) > 2 * _STEP_M
    return held if climbs and broad / np.sqrt(len(held)) > 0.12 else index[:0]


def _from_its_edge(canvas: Canvas, below: np.ndarray) -> Lifted:
    """The edge is where the rays that went down it crossed the floor, well before they ended."""
    points, sensor = canvas.points[below], canvas.sensor
    crossings = sensor + (points - sensor) * (sensor[2] / (sensor[2] - points[:, 2:]))
    hole = boxed(replace(canvas, points=crossings), np.arange(len(below))).box
    depth = -np.percentile(points[:, 2], 5)
    pose = hole.pose @ Pose(translation=np.array([0, 0, -depth / 2]))
    return Lifted(Box(pose, np.append(hole.size[:2], depth)), below[:0])
