"""The node's side of the conversation: its sentences, and the buttons that ask for them."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from rcl_interfaces.msg import SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter
from std_msgs.msg import String
from std_srvs.srv import SetBool, Trigger

from mlcv_ros.errors import InputError
from mlcv_ros.guide.announcer import Announcer
from mlcv_ros.guide.phrasing import FAREWELL
from mlcv_ros.guide.voice import Voice
from mlcv_ros.settings import Speech


class Conversation:
    def __init__(
        self, node: Node, announcer: Announcer, aloud: bool, labels: Callable[[], tuple[str, ...]]
    ) -> None:
        self._node, self._announcer, self._labels = node, announcer, labels
        self._publisher = node.create_publisher(String, "~/speech", 10)
        self.voice = Voice(announcer.speech) if aloud else None
        self._said: list[str] = []
        self._trigger("~/describe", announcer.describe)
        self._trigger("~/sweep", partial(announcer.describe, left_to_right=True))
        self._trigger("~/repeat", announcer.repeat)
        self._trigger("~/stop", self._stop)
        node.create_service(SetBool, "~/mute", self._on_mute)
        node.create_subscription(String, "~/find", self._on_find, 10)
        node.add_on_set_parameters_callback(self._on_parameters)

    def speak(self) -> None:
        """Starts the next sentence, if one is due."""
        now, voice = time.monotonic(), self.voice
        if voice:
            failed = bool(voice.fault)
            voice.poll()
            self._announcer.faults.set("speech", bool(voice.fault), now)
            if failed and not voice.fault:
                self._announcer.say_again(now)
            voice = None if voice.fault else voice
        if text := self._announcer.poll(now, voice.sounding if voice else None):
            self._publish(text)
            if voice:
                voice.say(text)

    def take_said(self) -> list[str]:
        """The sentences begun since the last call."""
        said, self._said = self._said, []
        return said

    def close(self) -> None:
        self._publish(FAREWELL)
        if self.voice:
            self.voice.take_leave()

    def _publish(self, text: str) -> None:
        self._publisher.publish(String(data=text))
        self._said = [*self._said[-3:], text]
        self._node.get_logger().info(f"Says: {text}")

    def _trigger(self, name: str, act: Callable[[float], str]) -> None:
        def serve(_: Any, response: Any) -> Any:
            response.success, response.message = True, act(time.monotonic())
            self.speak()
            return response

        self._node.create_service(Trigger, name, serve)

    def _stop(self, now: float) -> str:
        if self._announcer.stop(now) and self.voice:
            self.voice.say("")
        return "Stopped."

    def _on_mute(self, request: Any, response: Any) -> Any:
        response.success = True
        response.message = self._announcer.mute(request.data, time.monotonic())
        return response

    def _on_find(self, message: String) -> None:
        self._announcer.find(message.data, self._labels(), time.monotonic())

    def _on_parameters(self, parameters: list[Parameter]) -> SetParametersResult:
        prefix = Speech.prefix()
        changes = {p.name[len(prefix) :]: p.value for p in parameters if p.name.startswith(prefix)}
        try:
            self._announcer.speech = replace(self._announcer.speech, **changes)
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        if self.voice and self.voice.retune(self._announcer.speech):
            self._announcer.say_again(time.monotonic())
        return SetParametersResult(successful=True)
