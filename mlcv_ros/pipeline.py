"""Cloud in, Scene out. The node and the command line are both shells on this.

The fast lane, `watch`, needs no weights and no torch. The slow lane is a Recognizer, which the
caller runs whenever it can and whose results it hands to `absorb`.
"""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import replace

from mlcv_ros.cloud.axes import Axes
from mlcv_ros.cloud.cloud import Cloud
from mlcv_ros.cloud.pose import Pose
from mlcv_ros.cloud.sighting import Recognition
from mlcv_ros.cloud.transforms import TransformTree
from mlcv_ros.errors import InputError
from mlcv_ros.guide.announcer import Announcer
from mlcv_ros.guide.liveness import Liveness
from mlcv_ros.scene.falls import falls_can_be_seen
from mlcv_ros.scene.footing import Footing, is_plainly_a_map
from mlcv_ros.scene.hazards import HazardWatch, named
from mlcv_ros.scene.odometry import Odometry
from mlcv_ros.scene.records import Glance, Scene
from mlcv_ros.scene.tracking import Tracker
from mlcv_ros.settings import Settings

Recognise = Callable[[Cloud, Pose, Axes | None], Recognition]


class Pipeline:
    def __init__(self, settings: Settings, tree: TransformTree | None = None) -> None:
        self.settings, self.tree = settings, tree or TransformTree()
        self.announcer = Announcer(settings.speech)
        self.odometry, self.liveness = Odometry(), Liveness(self.announcer.faults)
        self.recognition: Recognition | None = None
        self._footing = Footing(settings, self.tree)
        self._hazards, self._tracker = HazardWatch(settings.corridor), Tracker()
        self._world_began = float("-inf")

    def watch(
        self, source: Cloud | Callable[[], Cloud], now: float, as_map: bool = False
    ) -> Glance:
        """Decode and level a cloud, and find its hazards. `now`, in seconds, must not run back."""
        started = time.perf_counter()
        cloud = source if isinstance(source, Cloud) else source()
        if as_map or self._footing.is_map(cloud):
            glance = self._footing.place_map(cloud, now)
        else:
            glance = self._footing.place(cloud, now)
        was_frozen, since = self.liveness.frozen, self.liveness.unchanged_since
        self.liveness.notice(glance)
        if not glance.map_origin and self.odometry.jumped(glance):
            self._forget(float("-inf"), now)
        elif was_frozen and not self.liveness.frozen:
            self._forget(since, now)  # what it showed meanwhile was remembered in the wrong places
        self.announcer.walking = self.odometry.walking
        self._note_faults(glance)
        hazards = [] if glance.map_origin else self._hazards.update(glance)
        return replace(glance, hazards=hazards, elapsed_ms=1000 * (time.perf_counter() - started))

    def absorb(self, glance: Glance, recognition: Recognition) -> None:
        """Track what was recognised in a cloud that `watch` saw earlier."""
        self.recognition = recognition
        if glance.time >= self._world_began:
            self._tracker.update(glance, recognition)

    def scene(self, glance: Glance) -> Scene:
        """Join the newest cloud's hazards with the tracked objects, and tell the announcer."""
        objects = self._tracker.objects(glance)
        scene = Scene(glance, [named(hazard, objects) for hazard in glance.hazards], objects)
        if seen := self.recognition:
            scene = replace(
                scene, image_features=seen.image_features, recognition_ms=seen.elapsed_ms
            )
        self.announcer.observe(scene)
        return scene

    def process(
        self, cloud: Cloud, recognise: Recognise, now: float = 0, as_map: bool = False
    ) -> Scene:
        """Both lanes, one after the other."""
        glance = self.watch(cloud, now, as_map)
        self.absorb(glance, recognise(cloud, glance.ground_from_cloud, glance.axes))
        return self.scene(glance)

    def process_alone(self, cloud: Cloud, recognise: Recognise, as_map: bool) -> Scene:
        """A cloud that is not part of a stream. With no frame, its shape may make it a map."""
        if not len(cloud.sample.xyz):
            raise InputError("it holds no valid points")
        from_a_sensor = cloud.frame or self.settings.describe_a_sensor
        as_map = as_map or (not from_a_sensor and is_plainly_a_map(cloud))
        return self.process(cloud, recognise, as_map=as_map)

    def stale_link(self, glance: Glance) -> str | None:
        """The part of TF that is too late, or too old, to place a cloud."""
        if glance.fixed_from_cloud:
            return None
        return self.tree.stale_link(
            self.settings.fixed_frame, glance.cloud.frame, glance.cloud.stamp
        )

    def _forget(self, since: float, now: float) -> None:
        self._world_began = now
        self._hazards.forget(since)
        self._tracker.forget(since)
        self.announcer.forget()

    def _note_faults(self, glance: Glance) -> None:
        self.announcer.faults.update(
            glance.time,
            map=glance.map_origin,
            position=self.odometry.lost or self.stale_link(glance),
            jump=self.odometry.recent_jump(glance.time),
            mount=glance.mount_doubt,
            floor_hidden=not falls_can_be_seen(glance, self.settings.corridor),
        )
