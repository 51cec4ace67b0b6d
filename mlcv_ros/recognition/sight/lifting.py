"""A rectangle in the picture becomes a 3D box, without the floor or the background in it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from mlcv_ros.geometry.box import Box
from mlcv_ros.geometry.pose import Pose
from mlcv_ros.recognition.sight.canvas import Canvas
from mlcv_ros.recognition.sight.rectangles import area, around, grown, overlap
from mlcv_ros.world.nouns import Noun
from mlcv_ros.world.seats import SEATS

FLOOR_M = 0.05
THICKNESS_M = 0.05
_LEAST_POINTS, _LEAST_COVER, _LEAST_SPAN = 6, 0.12, 0.4
_FEW_POINTS = 300
_RIM = 0.15  # of a rectangle's size
_PLANE_TRIES, _PLANE_POINTS = 120, 600
_MOST_RANGE_M = 12.0  # beyond this, depth is too rough to place a thing
_SIZE_SLACK = 0.75, 1.2
_HIGHEST_BOTTOM_M = {"floor": 1.2, "low": 1.25}  # other things may hide its foot
_HIGHEST_LOW_TOP_M, _LOWEST_RAISED_TOP_M = 1.9, 0.3


@dataclass(frozen=True, eq=False)
class Lifted:
    box: Box
    index: np.ndarray  # of its own points on the canvas


@dataclass(frozen=True, eq=False)
class Wall:
    """An upright plane."""

    normal: np.ndarray  # (2,) a unit vector, pointing away from the sensor
    offset: float

    def behind(self, points: np.ndarray) -> np.ndarray:
        return points[..., :2] @ self.normal - self.offset

    def struck_by(self, sensor: np.ndarray, rays: np.ndarray) -> np.ndarray:
        slopes = (rays[..., :2] @ self.normal).clip(0.08)
        return sensor - rays * (self.behind(sensor) / slopes)[..., None]


def tolerance(metres: np.ndarray | float) -> np.ndarray:
    """How far depth at that range may be from a flat surface."""
    return 0.025 + 0.005 * np.square(metres)


def fit_wall(canvas: Canvas, index: np.ndarray) -> Wall | None:
    """The one that holds most of those points."""
    if len(index) < _LEAST_POINTS:
        return None
    index = index[:: len(index) // _PLANE_POINTS + 1]
    plan, slack = canvas.points[index, :2], tolerance(canvas.ranges[index])
    pairs = plan[np.random.default_rng(0).integers(len(plan), size=(_PLANE_TRIES, 2))]
    normals = (pairs[:, 0] - pairs[:, 1])[:, ::-1] * (1, -1)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True).clip(1e-6)
    gaps = abs(plan @ normals.T - (pairs[:, 0] * normals).sum(1))
    # Any plane through the sensor holds a whole column of pixels, however far apart its points.
    sight = plan.mean(0) - canvas.sensor[:2]
    faces = abs(normals @ sight) > 0.1 * np.linalg.norm(sight)
    near = (gaps < slack[:, None]) & faces
    if len(held := plan[near[:, near.sum(0).argmax()]]) < _LEAST_POINTS:
        return None
    normal = np.linalg.svd(held - held.mean(0), full_matrices=False)[2][1]
    normal *= np.sign(normal @ sight)
    return Wall(normal, float(held.mean(0) @ normal))


def on_wall(canvas: Canvas, rectangle: np.ndarray, wall: Wall) -> Box:
    """What the rectangle cuts out of the wall."""
    left, top, right, bottom = rectangle
    across, down = (left + right) / 2, (top + bottom) / 2
    places = np.array([(left, down), (right, down), (across, top), (across, bottom)])
    first, last, head, foot = wall.struck_by(canvas.sensor, canvas.rays(places))
    low = max(foot[2], 0) if canvas.has_floor else foot[2]
    centre = *(first + last)[:2] / 2, (head[2] + low) / 2
    size = THICKNESS_M, np.hypot(*(first - last)[:2]), max(head[2] - low, THICKNESS_M)
    return Box(Pose.from_yaw(np.arctan2(*wall.normal[::-1]), centre), np.array(size))


def off_floor(canvas: Canvas, index: np.ndarray) -> np.ndarray:
    return index[canvas.points[index, 2] > FLOOR_M] if canvas.has_floor else index


def cover(canvas: Canvas, rectangle: np.ndarray, index: np.ndarray) -> float:
    """The share of the rectangle that those points fill."""
    return len(index) / max(canvas.density * float(area(rectangle)), 1e-9)


def rim_of(canvas: Canvas, rectangle: np.ndarray, share: float = _RIM) -> np.ndarray:
    around = canvas.within(grown(rectangle, share))
    return np.setdiff1d(around, canvas.within(rectangle), assume_unique=True)


def lift(canvas: Canvas, rectangle: np.ndarray, noun: Noun) -> Lifted | None:
    """None where there is too little depth to place it."""
    every = canvas.within(rectangle)
    every = every[canvas.ranges[every] < _MOST_RANGE_M]
    index = off_floor(canvas, every)
    if len(index) < max(_LEAST_POINTS, 0.05 * len(every)) and noun.place != "raised":
        return boxed(canvas, every) if len(every) >= _LEAST_POINTS else None  # It lies flat.
    if noun.flat:
        return _flat(canvas, rectangle, index, is_hollow=noun.label in ("mirror", "window"))
    if noun.label in SEATS:
        index = _off_table_top(canvas, rectangle, index)
    if len(index) < _LEAST_POINTS or cover(canvas, rectangle, index) < _LEAST_COVER:
        return None
    own = foreground(canvas, rectangle, index, noun.size[1])
    # Of a black thing, only a leg or something beside it may have depth.
    return (
        boxed(canvas, own) if overlap(around(canvas.pixels[own]), rectangle) > _LEAST_SPAN else None
    )


def _off_table_top(canvas: Canvas, rectangle: np.ndarray, index: np.ndarray) -> np.ndarray:
    """Without a level layer at a table's height that goes on outside the rectangle."""
    heights = canvas.points[rim_of(canvas, rectangle, 0.3), 2]
    counts, edges = np.histogram(heights, np.arange(0.5, 1.25, 0.06))
    if not canvas.has_floor or counts.max() < max(3 * np.median(counts), 0.08 * len(heights)):
        return index
    level = edges[counts.argmax()] + 0.03
    return index if level < 0.62 else index[abs(canvas.points[index, 2] - level) > 0.06]


def boxed(canvas: Canvas, index: np.ndarray) -> Lifted:
    """Aligned with the walls, as the network's boxes are."""
    turn = Pose.from_yaw(canvas.walls_yaw)
    low, high = np.percentile(canvas.points[index] @ turn.rotation, [1.5, 98.5], axis=0)
    size = np.maximum(high - low, THICKNESS_M)
    return Lifted(Box(turn @ Pose(translation=(low + high) / 2), size), index)


def _flat(
    canvas: Canvas, rectangle: np.ndarray, index: np.ndarray, is_hollow: bool
) -> Lifted | None:
    """A mirror, a window or a dark screen is placed by its frame, and the wall about it."""
    if is_hollow or cover(canvas, rectangle, index) < 0.4:
        index = off_floor(canvas, rim_of(canvas, grown(rectangle, -0.08)))
    if not (wall := _wall_about(canvas, rectangle, index[canvas.ranges[index] < _MOST_RANGE_M])):
        return None
    own = index[abs(wall.behind(canvas.points[index])) < 2 * tolerance(canvas.ranges[index])]
    if cover(canvas, rectangle, own) < _LEAST_COVER:
        return None
    return Lifted(on_wall(canvas, rectangle, wall), own)


def _wall_about(canvas: Canvas, rectangle: np.ndarray, index: np.ndarray) -> Wall | None:
    """A small thing has too few points to show its slant, but the wall that it lies on has not."""
    if 0 < len(index) < _FEW_POINTS:
        wider = off_floor(canvas, canvas.within(rectangle + 0.04 * np.array([-1, -1, 1, 1])))
        gaps = (
            abs(wall.behind(canvas.points[index])) if (wall := fit_wall(canvas, wider)) else np.inf
        )
        if (gaps < 2 * tolerance(canvas.ranges[index])).mean() > 0.7:
            return wall
    return fit_wall(canvas, index)


def foreground(
    canvas: Canvas, rectangle: np.ndarray, index: np.ndarray, longest_m: float
) -> np.ndarray:
    """The slab of range that fills the rectangle's middle, and does not go on outside it."""
    middle, half = (rectangle[:2] + rectangle[2:]) / 2, (rectangle[2:] - rectangle[:2]) / 2
    weights = 1.2 - (((canvas.pixels[index] - middle) / half) ** 2).mean(1)
    ranges, outside = (
        canvas.ranges[index],
        canvas.ranges[off_floor(canvas, rim_of(canvas, rectangle))],
    )
    starts = np.percentile(ranges, np.arange(0, 96, 3))[:, None]
    sides = canvas.rays(middle + np.outer((-1, 1), (half[0], 0)))
    width = starts * np.linalg.norm(sides[0] - sides[1]) / max(np.hypot(*sides.mean(0)[:2]), 0.3)
    # A long thing may be seen end on.
    depths = np.minimum(width * (1.3 if longest_m > 3 else 1.1), longest_m)
    stops = starts + depths + 2 * tolerance(starts)
    held = (ranges >= starts) & (ranges <= stops)
    beyond = ((outside >= starts) & (outside <= stops)).sum(1)
    return index[held[(held @ weights - 0.6 * beyond).argmax()]]


def is_plausible(canvas: Canvas, rectangle: np.ndarray, box: Box, noun: Noun) -> bool:
    """Whether such a thing can have that size, and be in that place."""
    cut_off = (rectangle[:2] < 0.01).any() or (rectangle[2:] > 0.99).any()
    least, most = np.multiply(noun.size, _SIZE_SLACK)
    if not least / (1 + cut_off) <= box.size.max() <= most:
        return False
    bottom, top = box.bottom, box.top
    if not canvas.has_floor:
        return True
    if noun.place == "raised":
        return bool(top > _LOWEST_RAISED_TOP_M)
    stands = bottom < _HIGHEST_BOTTOM_M.get(noun.place, np.inf) or rectangle[3] > 0.99
    return bool(stands and (noun.place != "low" or top < _HIGHEST_LOW_TOP_M))
