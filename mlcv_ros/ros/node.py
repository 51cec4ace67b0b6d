"""captioner_node: the pipeline on ROS topics. All but recognition and sound runs on one thread."""

from __future__ import annotations

import signal
import sys
import time
import traceback
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import rclpy
from rcl_interfaces.msg import SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions
from std_msgs.msg import String
from std_srvs.srv import SetBool, Trigger
from threadpoolctl import threadpool_limits

from mlcv_ros.cloud.cloud import Cloud
from mlcv_ros.errors import InputError
from mlcv_ros.guide.announcer import FRESH_S
from mlcv_ros.guide.voice import Voice
from mlcv_ros.pipeline import Pipeline
from mlcv_ros.ros.diagnostics import Diagnostics
from mlcv_ros.ros.outputs import Outputs
from mlcv_ros.ros.parameters import NodeSettings, declare
from mlcv_ros.ros.slow_lane import SlowLane
from mlcv_ros.ros.subscriptions import Camera, listen_to_tf
from mlcv_ros.scene.records import Glance
from mlcv_ros.settings import Settings


class CaptionerNode(Node):
    def __init__(self) -> None:
        super().__init__("captioner")
        settings, own = declare(self, Settings), declare(self, NodeSettings)
        self._pipeline = Pipeline(settings)
        self._announcer = self._pipeline.announcer
        has_tf = listen_to_tf(self, self._pipeline.tree)
        self._camera = Camera(self, own, self._on_frame)
        self._outputs = Outputs(self, settings.corridor, self._camera.topic)
        self._speech = self.create_publisher(String, "~/speech", 10)
        self._voice = Voice(settings.speech) if own.speak else None
        self._lane = SlowLane(Path(own.model).expanduser() if own.model else None, own.device)
        self._diagnostics = Diagnostics(
            self, self._pipeline, self._camera, self._lane, self._voice, has_tf
        )
        self._newest: Glance | None = None
        self._said: list[str] = []
        self._captions_current = False

        self._trigger("~/describe", self._announcer.describe)
        self._trigger("~/sweep", partial(self._announcer.describe, left_to_right=True))
        self._trigger("~/repeat", self._announcer.repeat)
        self._trigger("~/stop", self._stop)
        self.create_service(SetBool, "~/mute", self._on_mute)
        self.create_subscription(String, "~/find", self._on_find, 10)
        self.add_on_set_parameters_callback(self._on_parameters)
        # Watchdogs must keep running when simulated time stands still.
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self.create_timer(0.02, self._tick, clock=steady)
        self.create_timer(0.25, self._camera.rematch, clock=steady)
        self.create_timer(1.0, lambda: self._diagnostics.publish(time.monotonic()), clock=steady)
        self._announcer.notify("Starting.")

    def close(self) -> None:
        self._lane.close()
        if self._voice:
            self._voice.close()
        self.destroy_node()

    def _on_frame(self, decode: Callable[[], Cloud]) -> None:
        now = time.monotonic()
        try:
            glance = self._pipeline.watch(decode, now)
        except Exception as error:  # No cloud, however strange, may end the warnings.
            if not isinstance(error, InputError):
                self.get_logger().error(traceback.format_exc(), throttle_duration_sec=30)
            self._pipeline.liveness.reject(now)
            self._diagnostics.reject(str(error), now)
            return
        self._newest = glance
        self._publish(glance)
        self._diagnostics.count(glance)
        self._lane.offer(glance)

    def _tick(self) -> None:
        now, faults = time.monotonic(), self._announcer.faults
        while not self._lane.results.empty() and self._newest:
            glance, recognition = self._lane.results.get()
            if not self._diagnostics.recognised:
                self._announcer.notify("Ready.")
            self._diagnostics.recognised += 1
            self._pipeline.absorb(glance, recognition)
            self._publish(self._newest, captions=True)
        self._pipeline.liveness.check(now)
        faults.set("recognition", bool(self._lane.fault), now)
        if self._voice:
            self._voice.poll()
            faults.set("speech", bool(self._voice.fault), now)
        stale = not self._newest or now - self._newest.time > FRESH_S or self._lane.fault
        if self._captions_current and (stale or self._pipeline.liveness.frozen):
            self._captions_current = False
            self._outputs.publish_captions(None, self._announcer.speech)
        self._speak()

    def _publish(self, glance: Glance, captions: bool = False) -> None:
        scene = self._pipeline.scene(glance)
        self._speak()
        self._outputs.publish(scene, self._said)
        self._said = []
        if captions and not self._pipeline.liveness.frozen:
            self._captions_current = True
            self._outputs.publish_captions(scene, self._announcer.speech)

    def _speak(self) -> None:
        voice = self._voice if self._voice and not self._voice.fault else None
        if text := self._announcer.poll(time.monotonic(), voice.sounding if voice else None):
            self._speech.publish(String(data=text))
            self._said = [*self._said[-3:], text]
            if voice:
                voice.say(text)
            self.get_logger().info(f"Says: {text}")

    def _trigger(self, name: str, act: Callable[[float], str]) -> None:
        def serve(_: Any, response: Any) -> Any:
            response.success, response.message = True, act(time.monotonic())
            self._speak()
            return response

        self.create_service(Trigger, name, serve)

    def _stop(self, now: float) -> str:
        if self._announcer.stop(now) and self._voice:
            self._voice.say("")
        return "Stopped."

    def _on_mute(self, request: Any, response: Any) -> Any:
        response.success, response.message = (
            True,
            self._announcer.mute(request.data, time.monotonic()),
        )
        return response

    def _on_find(self, message: String) -> None:
        self._announcer.find(message.data, self._lane.classes, time.monotonic())

    def _on_parameters(self, parameters: list[Parameter]) -> SetParametersResult:
        changes = {p.name[7:]: p.value for p in parameters if p.name.startswith("speech.")}
        try:
            self._announcer.speech = replace(self._announcer.speech, **changes)
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        if self._voice:
            self._voice.retune(self._announcer.speech)
        return SetParametersResult(successful=True)


def main() -> int:
    stopping: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, _: stopping.append(received))
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    try:
        node = CaptionerNode()
    except InputError as error:
        print(f"captioner_node: {error}", file=sys.stderr)
        return 2
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    try:
        # The fast lane's matrices are tiny; more threads would only spin on recognition's cores.
        with threadpool_limits(1):
            while not stopping:
                executor.spin_once(0.1)
    finally:
        node.close()
        rclpy.shutdown()
    return 0


if __name__ == "__main__":
    sys.exit(main())
