"""What depth tells of a door: where its wall is, and whether anything fills the opening."""

from __future__ import annotations

from typing import Literal, NamedTuple

import numpy as np

from mlcv_ros.geometry.box import Box
from mlcv_ros.recognition.sight.canvas import Canvas
from mlcv_ros.recognition.sight.lifting import (
    Lifted,
    Wall,
    cover,
    fit_wall,
    off_floor,
    on_wall,
    tolerance,
)

Filling = Literal["shut", "through", "swung", "unknown"]
_RECESS_M, _BEYOND_M = 0.2, 0.45
_MOST_SWING = np.cos(np.radians(18))
_LEAST_POINTS, _LEAST_STEP_M = 8, 0.15
_FRAME_M = np.array([0.15, 0.15, 0])
_HANDLE_HEIGHTS_M = 0.6, 1.5
_LEAST_HANDLE_SCORE = 0.06


class Opening(NamedTuple):
    lifted: Lifted | None
    filling: Filling


def survey_door(canvas: Canvas, rectangle: np.ndarray) -> Opening:
    inside = _strip(canvas, rectangle, 0.15, 0.85)
    jambs = [_strip(canvas, rectangle, *span) for span in ((-0.25, 0.03), (0.97, 1.25))]
    filled = cover(canvas, rectangle, inside) / (0.7 * 0.7)
    leaf, frame = fit_wall(canvas, inside), _between(canvas, jambs)
    own = _on(canvas, inside, leaf)
    is_leaf = leaf and filled > 0.15 and len(own) > 0.5 * len(inside)
    # From beyond a nearer corner, a shut door also lies behind what is on its two sides.
    hung = leaf and (_meets(canvas, jambs, leaf) or _stands_at(canvas, rectangle, leaf))
    may_be_open = filled > 0.15 and not (is_leaf and hung)
    if frame and may_be_open and (frame.behind(canvas.points[inside]) > _BEYOND_M).mean() > 0.6:
        return Opening(_placed(canvas, rectangle, frame, np.concatenate(jambs)), "through")
    if is_leaf and leaf:
        return Opening(_placed(canvas, rectangle, leaf, own), _hang(canvas, jambs, leaf, frame))
    if frame and filled <= 0.15:
        return Opening(_placed(canvas, rectangle, frame, np.concatenate(jambs)), "unknown")
    return Opening(None, "unknown")


def at_its_foot(canvas: Canvas, rectangle: np.ndarray) -> Lifted | None:
    """For glass with no frame in view. One that is off to a side may run along the way."""
    foot = canvas.rays(np.array([rectangle[::2].mean(), rectangle[3]]))
    across = rectangle[0] < 0.4 and rectangle[2] > 0.6
    if not (canvas.has_floor and across and rectangle[3] < 0.97 and foot[2] < -0.15):
        return None
    place, normal = canvas.sensor - foot * canvas.sensor[2] / foot[2], np.array([1.0, 0])
    return Lifted(on_wall(canvas, rectangle, Wall(normal, place[:2] @ normal)), np.zeros(0, int))


def _placed(canvas: Canvas, rectangle: np.ndarray, wall: Wall, index: np.ndarray) -> Lifted | None:
    own = index[
        abs(wall.behind(canvas.points[index])) < _RECESS_M + tolerance(canvas.ranges[index])
    ]
    opening = on_wall(canvas, rectangle, wall)
    return Lifted(Box(opening.pose, opening.size + _FRAME_M), own) if len(own) else None


def _stands_at(canvas: Canvas, rectangle: np.ndarray, wall: Wall) -> bool:
    """Whether the rectangle ends where that wall meets the floor."""
    foot = canvas.rays(np.array([rectangle[::2].mean(), rectangle[3]]))
    return canvas.has_floor and abs(wall.struck_by(canvas.sensor, foot)[2]) < _LEAST_STEP_M


def _hang(canvas: Canvas, jambs: list[np.ndarray], leaf: Wall, frame: Wall | None) -> Filling:
    """A shut leaf has its wall on each side. One that stands open has the room behind one edge."""
    behind = [
        np.percentile(leaf.behind(canvas.points[side]), 40) - tolerance(canvas.ranges[side]).mean()
        for side in jambs
        if len(side) >= _LEAST_POINTS
    ]
    if any(gap > _RECESS_M for gap in behind):
        return "swung"
    askew = frame and abs(frame.normal @ leaf.normal) < _MOST_SWING
    return "shut" if _meets(canvas, jambs, leaf) > bool(askew) else "unknown"


def _meets(canvas: Canvas, jambs: list[np.ndarray], wall: Wall) -> int:
    """On how many sides."""
    gaps = (abs(wall.behind(canvas.points[side])) for side in jambs if len(side) >= _LEAST_POINTS)
    return sum(bool((gap < _RECESS_M).mean() > 0.5) for gap in gaps)


def _between(canvas: Canvas, jambs: list[np.ndarray]) -> Wall | None:
    """The plane from one side's nearer points to the other's."""
    if min(map(len, jambs)) < _LEAST_POINTS:
        return None
    ends = []
    for side in jambs:
        near = side[canvas.ranges[side] <= np.percentile(canvas.ranges[side], 60)]
        ends.append(np.median(canvas.points[near, :2], axis=0))
    normal = (ends[0] - ends[1])[::-1] * (1, -1)
    normal /= max(float(np.linalg.norm(normal)), 1e-6)
    normal *= np.sign(normal @ (ends[0] - canvas.sensor[:2]))
    return Wall(normal, float(ends[0] @ normal))


def _strip(canvas: Canvas, rectangle: np.ndarray, start: float, stop: float) -> np.ndarray:
    """Between two shares of its width, clear of the lintel and the floor."""
    corner, size = np.tile(rectangle[:2], 2), np.tile(rectangle[2:] - rectangle[:2], 2)
    return off_floor(canvas, canvas.within(corner + size * (start, 0.1, stop, 0.8)))


def _on(canvas: Canvas, index: np.ndarray, wall: Wall | None) -> np.ndarray:
    if not wall:
        return index[:0]
    return index[abs(wall.behind(canvas.points[index])) < 1.5 * tolerance(canvas.ranges[index])]


def handle_side(
    canvas: Canvas, door: np.ndarray, lifted: Lifted | None, rectangles: np.ndarray,
    scores: np.ndarray,
) -> str | None:  # fmt: skip
    """From the detector's scores for a handle in each of its rectangles."""
    if door[0] < 0.01 or door[2] > 0.99:
        return None  # Only a part of its width shows.
    middles, size = (rectangles[:, :2] + rectangles[:, 2:]) / 2, door[2:] - door[:2]
    across, down = ((middles - door[:2]) / size).T
    small = (rectangles[:, 2:] - rectangles[:, :2] < size * (0.45, 0.4)).all(1)
    within = small & (across > 0) & (across < 1) & (down > 0) & (down < 1)
    if lifted and canvas.has_floor:
        normal = lifted.box.pose.rotation[:2, 0]
        wall = Wall(normal, float(lifted.box.centre[:2] @ normal))
        heights = wall.struck_by(canvas.sensor, canvas.rays(middles))[:, 2]
        within &= (heights > _HANDLE_HEIGHTS_M[0]) & (heights < _HANDLE_HEIGHTS_M[1])
    else:
        within &= abs(down - 0.52) < 0.2
    sides = np.digitize(across, (0.33, 0.67))
    best = np.array([scores[within & (sides == side)].max(initial=0) for side in range(3)])
    # A hinge can look like a handle.
    sure = best.max() > max(_LEAST_HANDLE_SCORE, 2 * np.median(best))
    return ("left", "middle", "right")[int(best.argmax())] if sure else None
