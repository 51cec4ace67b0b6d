"""The shapes, colours and words that markers and pictures share. All is in the user's frame."""

from __future__ import annotations

import zlib
from itertools import combinations, pairwise, product

import numpy as np

from mlcv_ros.geometry.box import Box
from mlcv_ros.geometry.pose import Pose
from mlcv_ros.ground.hazard import FALLS, Hazard
from mlcv_ros.settings import Corridor
from mlcv_ros.world.scene import SceneObject
from mlcv_ros.world.signs import wayfinding

Colour = tuple[int, int, int]
WHITE: Colour = (255, 255, 255)
HAZARD: Colour = (255, 80, 20)
# Paul Tol's light scheme for colour-blind viewers, less its orange, which is near the hazards'.
_PALETTE: dict[tuple[str, ...], Colour] = {
    ("chair",): (153, 221, 255),
    ("sofa",): (68, 187, 153),
    ("table", "desk", "counter"): (238, 221, 136),
    ("door",): (187, 204, 51),
    ("person",): (255, 170, 187),
    ("cabinet", "bookshelf"): (119, 170, 221),
    ("bed",): (170, 170, 0),
}
_UNNAMED: Colour = (221, 221, 221)
CEILING_M = 2.2  # points higher than this would hide the room from above
_CUBE = np.array(list(product((-0.5, 0.5), repeat=3)))
_EDGES = np.array([(a, b) for a, b in combinations(_CUBE, 2) if abs(a - b).sum() == 1])
_FOOTPRINT = _CUBE[[0, 2, 6, 4]]


def colour_of(label: str) -> Colour:
    """Always the same for a class. There are more classes than safe colours, so rare ones share."""
    colours = list(_PALETTE.values())
    spare = _UNNAMED if label == "other" else colours[zlib.crc32(label.encode()) % len(colours)]
    return next((colour for labels, colour in _PALETTE.items() if label in labels), spare)


def thing_label(thing: SceneObject) -> str:
    details = filter(None, (wayfinding(thing.text), thing.state))
    return ", ".join([thing.name + "?" * thing.doubtful, *details])


def hazard_label(hazard: Hazard) -> str:
    return f"{hazard.kind.replace('_', ' ').upper()} {hazard.distance:.1f} m"


def hazard_box(hazard: Hazard) -> Box:
    """A slab on its leading edge: upright for a thing, and flat for a fall."""
    top, depth = (
        (0.04, 0.4)
        if hazard.kind in (*FALLS, "slope")
        else (hazard.top or hazard.bottom + 0.5, 0.08)
    )
    centre = hazard.place[0] + depth / 2, hazard.left, (hazard.bottom + top) / 2
    size = depth, max(2 * hazard.half_width, 0.1), max(top - hazard.bottom, 0.04)
    return Box(Pose.from_yaw(0, centre), np.array(size))


def corridor_floor(corridor: Corridor, length: float) -> np.ndarray:
    """(4, 2, 3) its edges on the floor."""
    corners = (_FOOTPRINT + (0.5, 0, 0.5)) * (length, corridor.width, 0)
    return np.stack([corners, np.roll(corners, 1, 0)], 1)


def corridor_end(corridor: Corridor) -> np.ndarray:
    """(3, 2, 3) a frame like a door's, which shows its height."""
    left, top = corridor.width / 2, corridor.height
    corners = [
        (corridor.length, y, z) for y, z in ((left, 0), (left, top), (-left, top), (-left, 0))
    ]
    return np.array(list(pairwise(corners)))


def edges(box: Box) -> np.ndarray:
    """(12, 2, 3)"""
    return box.pose.apply(_EDGES * box.size)


def footprint(box: Box) -> np.ndarray:
    """(4, 3), in order around it."""
    return box.pose.apply(_FOOTPRINT * box.size)


def top_of(box: Box) -> np.ndarray:
    return box.centre + (0, 0, box.size[2] / 2)


def shades(heights: np.ndarray) -> np.ndarray:
    """(N, 3) grays for points without colour: the floor is dark, and what is higher is lighter."""
    gray = np.interp(heights, (0, 0.1, 2), (70, 110, 225)).astype(np.uint8)
    return np.repeat(gray[:, None], 3, 1)
