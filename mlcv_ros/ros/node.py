"""captioner_node: the pipeline on ROS topics. All but recognition and sound runs on one thread."""

from __future__ import annotations

import sys
import time
import traceback
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from rclpy.clock import Clock, ClockType
from rclpy.node import Node

from mlcv_ros.cloud.cloud import Cloud
from mlcv_ros.errors import InputError
from mlcv_ros.guide.announcer import FRESH_S
from mlcv_ros.pipeline import Pipeline
from mlcv_ros.ros import program
from mlcv_ros.ros.conversation import Conversation
from mlcv_ros.ros.diagnostics import Diagnostics
from mlcv_ros.ros.outputs import Outputs
from mlcv_ros.ros.parameters import NodeSettings, declare, refuse_strays
from mlcv_ros.ros.slow_lane import SlowLane
from mlcv_ros.ros.subscriptions import Camera, listen_to_tf
from mlcv_ros.scene.records import Glance
from mlcv_ros.settings import Settings


class CaptionerNode(Node):
    def __init__(self, parameter_files: dict[Path, set[str]]) -> None:
        super().__init__("captioner")
        settings, own = declare(self, Settings), declare(self, NodeSettings)
        refuse_strays(self, parameter_files)
        self._pipeline = Pipeline(settings)
        self._announcer = self._pipeline.announcer
        listen_to_tf(self, self._pipeline.tree)
        camera = Camera(self, own, self._pipeline.tree, self._on_frame)
        self._outputs = Outputs(self, settings.corridor, camera.topic)
        self._lane = SlowLane(Path(own.model).expanduser() if own.model else None, own.device)
        self._talk = Conversation(self, self._announcer, own.speak, lambda: self._lane.classes)
        self._diagnostics = Diagnostics(self, self._pipeline, camera, self._lane, self._talk.voice)
        self._newest: Glance | None = None
        self._captions_current = False
        # Watchdogs must keep running when simulated time stands still.
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self.create_timer(0.02, self._tick, clock=steady)
        self.create_timer(0.25, camera.rematch, clock=steady)
        self.create_timer(0.5, self._follow_on_map, clock=steady)
        self.create_timer(1.0, lambda: self._diagnostics.publish(time.monotonic()), clock=steady)
        self._announcer.notify("Starting.")

    def destroy_node(self) -> None:
        self._talk.close()
        self._lane.close()
        super().destroy_node()

    def _on_frame(self, decode: Callable[[], Cloud]) -> None:
        now = time.monotonic()
        try:
            glance = self._pipeline.watch(decode, now)
            stamp_age = self.get_clock().now().nanoseconds * 1e-9 - glance.cloud.stamp
            self._pipeline.liveness.notice_age(0 if glance.map_origin else stamp_age, now)
            self._publish(glance)
        except Exception as error:  # No cloud, however strange, may end the warnings.
            if not isinstance(error, InputError):
                self.get_logger().error(traceback.format_exc(), throttle_duration_sec=30)
            self._pipeline.liveness.reject(now)
            self._diagnostics.reject(str(error), now)
            return
        self._diagnostics.count(glance, stamp_age)
        self._lane.offer(glance)

    def _follow_on_map(self) -> None:
        """A map comes seldom, but the user keeps moving through it."""
        if self._newest and self._newest.map_origin:
            cloud = replace(self._newest.cloud, stamp_ns=self.get_clock().now().nanoseconds)
            glance = self._pipeline.watch(cloud, time.monotonic(), as_map=True)
            self._publish(glance, captions=self._captions_current)

    def _tick(self) -> None:
        now = time.monotonic()
        while not self._lane.results.empty() and self._newest:
            if not self._diagnostics.recognised:
                self._announcer.notify("Ready.")
            self._diagnostics.recognised += 1
            self._pipeline.absorb(*self._lane.results.get())
            self._publish(self._newest, captions=True)
        self._pipeline.liveness.check(now)
        self._note_faults(now)
        stale = not self._newest or now - self._newest.time > FRESH_S or self._lane.fault
        if self._captions_current and (stale or self._pipeline.liveness.frozen):
            self._captions_current = False
            self._outputs.publish_captions(None, self._announcer.speech)
        self._talk.speak()
        self._outputs.display()

    def _note_faults(self, now: float) -> None:
        on_map, latest = self._newest and self._newest.map_origin, self._pipeline.recognition
        self._announcer.faults.update(
            now,
            recognition=self._lane.fault and not on_map,
            map_recognition=self._lane.fault and on_map,
            encoder=latest and latest.lacks_encoder,
        )

    def _publish(self, glance: Glance, captions: bool = False) -> None:
        self._newest, scene = glance, self._pipeline.scene(glance)
        # Directions from a map's origin would mislead someone who is elsewhere.
        self._announcer.faults.set("unplaced", glance.map_origin == "origin", glance.time)
        self._talk.speak()
        self._outputs.publish(scene, self._talk.take_said())
        if captions and not self._pipeline.liveness.frozen:
            self._captions_current = True
            self._outputs.publish_captions(scene, self._announcer.speech)


def main() -> int:
    return program.run("captioner_node", CaptionerNode)


if __name__ == "__main__":
    sys.exit(main())
