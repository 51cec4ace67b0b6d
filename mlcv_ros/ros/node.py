"""captioner_node: a session on ROS topics. All but recognition and sound runs on one thread."""

from __future__ import annotations

import sys
import time
import traceback
from collections.abc import Callable
from functools import partial

from rclpy.clock import Clock, ClockType
from rclpy.node import Node

from mlcv_ros.audio.voice import Voice
from mlcv_ros.errors import InputError
from mlcv_ros.recognition.runner import load_recognizer, load_sight
from mlcv_ros.recognition.worker import PICTURE_PATIENCE, Worker
from mlcv_ros.ros import program
from mlcv_ros.ros.diagnostics import Diagnostics
from mlcv_ros.ros.outputs import Outputs
from mlcv_ros.ros.parameters import Override, declare
from mlcv_ros.ros.poses import Poses
from mlcv_ros.ros.requests import serve_requests
from mlcv_ros.ros.subscriptions import Inputs
from mlcv_ros.sensors.frame import Frame
from mlcv_ros.session import Session, Update, compile_hazard_kernels


class CaptionerNode(Node):
    def __init__(self, overrides: list[Override]) -> None:
        super().__init__("captioner")
        settings, own = declare(self, overrides)
        load = partial(load_recognizer, own.model_path, own.device, in_worker=True)
        look = partial(load_sight, own.model_path, own.device, own.nouns_path, in_worker=True)
        sees = own.pictures and not own.hazards_only
        self._session = session = Session(
            settings,
            None if own.hazards_only else Worker(load),
            Voice(settings.speech) if own.speak else None,
            stamp_clock=lambda: self.get_clock().now().nanoseconds * 1e-9,
            pictures=Worker(look, PICTURE_PATIENCE, lazy=True) if sees else None,
        )
        compile_hazard_kernels()
        inputs = Inputs(self, own, settings.sensor_frame, session.tree, self._on_frame)
        self._outputs = Outputs(self, session, lambda: inputs.topic)
        self._diagnostics = Diagnostics(self, session, inputs, Poses(self, session, inputs.topic))
        serve_requests(self, session, self._publish)
        # Watchdogs must keep running when simulated time stands still.
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self.create_timer(0.02, lambda: self._publish(session.tick(time.monotonic())), clock=steady)
        self.create_timer(0.25, inputs.rematch, clock=steady)
        self.create_timer(1.0, lambda: self._diagnostics.publish(time.monotonic()), clock=steady)
        session.start()

    def destroy_node(self) -> None:
        self._outputs.publish_speech(self._session.farewell)
        self._session.close()
        super().destroy_node()

    def _on_frame(self, decode: Callable[[], Frame]) -> None:
        update = self._session.see(decode, now := time.monotonic())
        if error := update.error:
            if not isinstance(error, InputError):
                story = "".join(traceback.format_exception(error))
                self.get_logger().error(story, throttle_duration_sec=30)
            self.get_logger().error(f"Cloud dropped: {error}", throttle_duration_sec=5)
        else:
            self._diagnostics.count_frame(now)
        self._publish(update)

    def _publish(self, update: Update) -> None:
        self._outputs.publish(update)
        self._diagnostics.count_update(update)


def main() -> int:
    return program.run("captioner_node", CaptionerNode)


if __name__ == "__main__":
    sys.exit(main())
