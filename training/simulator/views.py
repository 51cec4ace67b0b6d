"""Labelled depth-camera views of a furnished room."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from mlcv_ros.geometry.lens import unproject
from mlcv_ros.geometry.pose import Pose
from mlcv_ros.sensors.frame import Frame
from training.simulator.render import Camera, Renderer
from training.simulator.room import Room
from training.simulator.sensor import DepthFaults, measure_depth, photograph

SHAPE = 336, 462  # half as large again as the encoder's picture, which smooths its edges
_MAIN_LABELS = {
    "chair",
    "sofa",
    "bed",
    "table",
    "cabinet",
    "door",
    "person",
    "toilet",
    "sink",
    "bathtub",
}


@dataclass(frozen=True, eq=False)
class View:
    cloud: Frame  # organized, in optical axes
    room_from_cloud: Pose
    thing: np.ndarray  # (rows, columns) index into room.things; -1 for the runner and flying pixels
    albedo: np.ndarray  # (rows, columns, 3) uint8: true colours, before any lighting


class Photographer:
    def __init__(self, room: Room) -> None:
        self._room, self._rng = room, room.style.rng
        self._renderer = Renderer([*(thing.model for thing in room.things), room.runner])

    def lamps(self) -> np.ndarray:
        low, high = (*-self._room.half, 1.6), (*self._room.half, self._room.height - 0.3)
        return self._rng.uniform(low, high, (2, 3)) * (0.8, 0.8, 1)

    def take(self, camera: Camera, faults: DepthFaults, lamps: np.ndarray, seed: int) -> View:
        """The same `seed` gives the same exposure and lamp colours."""
        seen = self._renderer.look(camera)
        depth, flying = measure_depth(seen, faults, self._rng)
        look = np.random.default_rng(seed)
        rgb = photograph(self._renderer.light(camera, seen, lamps, look), look)
        thing = np.where(flying | (seen.model == len(self._room.things)), -1, seen.model)
        cloud = Frame(unproject(depth, camera.intrinsics), rgb)
        return View(cloud, camera.pose, thing, (seen.albedo * 255).astype(np.uint8))

    def random_views(self, count: int) -> Iterator[View]:
        """Up to `count` views; a cramped room gives fewer."""
        cameras = filter(None, (self._random_camera() for _ in range(12 * count)))
        for _, camera in zip(range(count), cameras, strict=False):
            seed = int(self._rng.integers(2**32))
            step, filled = float(self._rng.choice([0, 0.003])), self._rng.random() < 0.15
            black = self._rng.uniform(0.08, 0.25) * (self._rng.random() < 0.35)
            faults = replace(DepthFaults.random(self._rng), step=step, filled=filled, black=black)
            yield self.take(camera, faults, self.lamps(), seed)

    def _random_camera(self) -> Camera | None:
        room, style = self._room, self._room.style
        height = style.between(1.0, 1.8) if style.chance(0.7) else style.between(0.3, 1.0)
        position = np.append(style.between(0.2 - room.half, room.half - 0.2), height)
        target = self._random_target()
        ahead, left, up = target - position
        distance, nearest = np.hypot(ahead, left), style.pick([0.6, 0.6, 1.1, 1.1, 2.0, 2.0, 2.5])
        farthest = 1.6 if nearest < 1 else 5.5
        nearest = min(nearest, 0.7 * room.half.max())
        if not room.is_free(position - 0.25, position + 0.25) or not nearest < distance < farthest:
            return None
        angles = (
            np.arctan2(left, ahead) + self._rng.normal(0, 0.25),
            np.clip(np.arctan2(-up, distance) + self._rng.normal(0.03, 0.12), -0.15, 0.8),
            self._rng.normal(0, style.pick([0.02, 0.1])),
        )
        across = np.radians(style.between(55, 72) if style.chance(0.7) else style.between(72, 100))
        view = across, 2 * np.arctan(np.tan(across / 2) * style.pick([3 / 4, 3 / 4, 9 / 16]))
        glimpse = self._renderer.look(Camera.aimed(position, angles, view, (9, 12)))
        if np.percentile(glimpse.depth, 35) < min(nearest, 1.0):
            return None
        return Camera.aimed(position, angles, view, SHAPE)

    def _random_target(self) -> np.ndarray:
        """Each class in the room is looked at about equally, however many chairs there are."""
        things = [thing for thing in self._room.things if thing.label]
        if not things or self._room.style.chance(0.12):
            return np.append(self._rng.uniform(-self._room.half, self._room.half), 0.8)
        counts = Counter(thing.label for thing in things)
        weights = np.array(
            [(1 + 2 * (t.label in _MAIN_LABELS)) / counts[t.label] ** 0.7 for t in things]
        )
        weights *= [
            0.2 if thing.label in ("picture", "window", "curtain") else 1 for thing in things
        ]
        chosen = things[self._rng.choice(len(things), p=weights / weights.sum())]
        return (chosen.low + chosen.high) / 2
