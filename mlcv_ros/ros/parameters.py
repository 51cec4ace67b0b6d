"""The node's parameters, declared from the settings so that each default is written once."""

from __future__ import annotations

from dataclasses import dataclass, fields, is_dataclass
from typing import Any, TypeVar

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node

from mlcv_ros.errors import InputError
from mlcv_ros.settings import Checked, setting

_Group = TypeVar("_Group", bound=Checked)


@dataclass(frozen=True)
class NodeSettings(Checked):
    speak: bool = setting(False, "Whether sentences are spoken as well as published")
    model: str = setting("", "A model file; empty for the shipped one")
    device: str = setting("auto", "Where recognition runs", "auto", "cpu", "cuda")
    depth_topic: str = setting("", "A depth image to use in place of a cloud")
    color_topic: str = setting("", "A colour image that is registered to the depth image")
    camera_info_topic: str = setting(
        "", "The depth image's CameraInfo; empty for the one beside it"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.color_topic or self.camera_info_topic) and not self.depth_topic:
            raise InputError("color_topic and camera_info_topic need a depth_topic")


def declare(node: Node, group: type[_Group]) -> _Group:
    values: dict[str, Any] = {}
    for entry in fields(group):
        default = entry.default
        if is_dataclass(default) and isinstance(default, Checked):
            values[entry.name] = declare(node, type(default))
            continue
        # Dynamic typing lets 2 stand for 2.0; the settings check each value themselves.
        descriptor = ParameterDescriptor(
            description=entry.metadata["meaning"],
            additional_constraints=", ".join(map(str, entry.metadata["allowed"])),
            dynamic_typing=True,
            read_only=group.prefix() != "speech.",
        )
        initial = list(default) if isinstance(default, tuple) else default
        value = node.declare_parameter(group.prefix() + entry.name, initial, descriptor).value
        values[entry.name] = value if isinstance(value, str | float | int | None) else tuple(value)
    return group(**values)
