"""The world model. Frames and observations go in; scenes and health come out."""

from __future__ import annotations

import math

from mlcv_ros.geometry.transforms import TransformTree
from mlcv_ros.ground.levelling import Leveller
from mlcv_ros.ground.placed import Placed, PlacedFrame, PlacedPhoto
from mlcv_ros.ground.watch import HazardWatch
from mlcv_ros.sensors.frame import Frame, Map, Photo
from mlcv_ros.sensors.imu import ImuSample
from mlcv_ros.settings import Settings
from mlcv_ros.world.glass import GLAZED, with_glass
from mlcv_ros.world.hazard_tracking import HazardTracker
from mlcv_ros.world.health import Health
from mlcv_ros.world.naming import named
from mlcv_ros.world.observations import Glance, Recognition
from mlcv_ros.world.scene import Scene, TrackedHazard
from mlcv_ros.world.tracking import Tracker


class World:
    def __init__(self, settings: Settings, tree: TransformTree) -> None:
        self.health = Health(settings, tree)
        self.placed: Placed | None = None  # the newest
        self.recognition: Recognition | None = None  # the newest
        self.pictured: Recognition | None = None  # the picture models' newest
        self.began = -math.inf  # when its memory was last cleared
        self._leveller = Leveller(settings, tree)
        self._watch, self._tracker = HazardWatch(settings), Tracker()
        self._hazard_tracker, self._corridor = HazardTracker(), settings.corridor
        self._hazards: list[TrackedHazard] = []

    def see(self, cloud: Frame | Map, now: float, stamp_age: float = 0.0) -> Placed:
        """Levels a cloud and finds its hazards. `now`, in seconds, must not run backwards."""
        if isinstance(cloud, Photo):
            self.placed = PlacedPhoto.level(cloud, now)
            return self.placed
        placed: Placed
        if isinstance(cloud, Map) or self._leveller.is_map(cloud):
            placed = self._leveller.place_map(
                cloud if isinstance(cloud, Map) else Map.of(cloud), now
            )
        else:
            placed = self._leveller.place(cloud, now, self._watch.at_step)
        if (wrong_since := self.health.notice(placed, stamp_age)) is not None:
            self.began = now
            self._watch.map.clear()
            self._hazard_tracker.forget()
            self._tracker.forget(wrong_since)
        self._hazards = []
        if isinstance(placed, PlacedFrame):
            seen = self._watch.update(placed)
            seen = with_glass(seen, self._tracker.things(placed, GLAZED), placed, self._corridor)
            self._hazards = self._hazard_tracker.update(seen, placed.motion, now)
        self.health.judge(placed, self._hazards)
        self.placed = placed
        return placed

    def add_imu(self, sample: ImuSample) -> None:
        self._leveller.inertial.add(sample)

    def absorb(self, placed: Placed, recognition: Recognition) -> None:
        """Tracks what was recognised in a cloud that was seen earlier."""
        self.recognition = recognition
        if placed.time >= self.began:
            self._tracker.update(placed, recognition)

    def review(self, glance: Glance, recognition: Recognition) -> None:
        """Tracks what the picture models made of a frame that the network has already answered."""
        self.pictured = recognition
        if glance.placed.time >= self.began:
            self._tracker.update(glance.placed, recognition, glance.found)

    def scene(self) -> Scene | None:
        """The newest cloud's hazards, with the tracked objects as they lie from there."""
        if not (placed := self.placed):
            return None
        things, seen = self._tracker.things(placed), self.recognition
        objects = [thing for thing in things if thing.distance < math.inf]
        return Scene(
            placed,
            [named(hazard, objects) for hazard in self._hazards],
            objects,
            things[len(objects) :],
            self._watch.coverage,
            image_features=bool(seen and seen.image_features),
            recognition_ms=seen.elapsed_ms if seen else 0.0,
            picture_ms=self.pictured.elapsed_ms if self.pictured else 0.0,
        )
