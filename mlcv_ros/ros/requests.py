"""The node's services and topics for requests, and its parameters that change while it runs."""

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
from mlcv_ros.guide.intents import Describe, Intent, Mute, Read, Repeat, Stop
from mlcv_ros.language.requests import search_for
from mlcv_ros.session import Session, Update
from mlcv_ros.settings import Speech

_BUTTONS: dict[str, Intent] = {
    "~/describe": Describe(),
    "~/sweep": Describe(left_to_right=True),
    "~/read": Read(),
    "~/repeat": Repeat(),
    "~/stop": Stop(),
}


def serve_requests(node: Node, session: Session, publish: Callable[[Update], None]) -> None:
    def ask(request: Intent | str) -> str:
        publish(update := session.ask(request, time.monotonic()))
        return update.reply

    def on_button(intent: Intent, _: Any, response: Any) -> Any:
        response.success, response.message = True, ask(intent)
        return response

    def on_mute(request: Any, response: Any) -> Any:
        return on_button(Mute(request.data), request, response)

    def on_ask(message: String) -> None:
        ask(message.data)

    def on_find(message: String) -> None:
        ask(search_for(message.data, session.names))

    def on_parameters(parameters: list[Parameter]) -> SetParametersResult:
        prefix = Speech.prefix()
        changes = {p.name[len(prefix) :]: p.value for p in parameters if p.name.startswith(prefix)}
        try:
            session.retune(replace(session.settings.speech, **changes), time.monotonic())
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    for name, intent in _BUTTONS.items():
        node.create_service(Trigger, name, partial(on_button, intent))
    node.create_service(SetBool, "~/mute", on_mute)
    node.create_subscription(String, "~/ask", on_ask, 10)
    node.create_subscription(String, "~/find", on_find, 10)
    node.add_on_set_parameters_callback(on_parameters)
