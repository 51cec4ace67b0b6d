"""The node's parameters, declared from the settings so that each is written once."""

from __future__ import annotations

from dataclasses import Field, dataclass, fields
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar

from rcl_interfaces.msg import FloatingPointRange, ParameterDescriptor
from rclpy.node import Node

from mlcv_ros.devices import DEVICES
from mlcv_ros.errors import InputError
from mlcv_ros.settings import Checked, Speech, setting

_Group = TypeVar("_Group", bound=Checked)
_LIKENESS = 0.85


@dataclass(frozen=True)
class NodeSettings(Checked):
    speak: bool = setting(False, "Whether sentences are spoken as well as published")
    model: str = setting("", "A model file; empty for the shipped one")
    device: str = setting("auto", "Where recognition runs", *DEVICES)
    reliability: str = setting(
        "auto", "The inputs' QoS; auto follows the publisher's", "auto", "reliable", "best_effort"
    )
    sensor_frame: str = setting("", "The frame that the points are really in; empty for their own")
    points_topic: str = setting("points", "The PointCloud2 topic")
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
    """The settings check each value first, since rclpy's complaints do not say what is wanted."""
    given, values = _given(node), dict[str, Any]()
    own = [entry for entry in fields(group) if not isinstance(entry.default, Checked)]
    for entry in fields(group):
        if entry not in own:
            values[entry.name] = declare(node, type(entry.default))  # type: ignore[type-var]
        elif (value := given.get(group.prefix() + entry.name)) is not None:
            values[entry.name] = value if isinstance(value, str | float | int) else tuple(value)
    settings = group(**values)
    for entry in own:
        initial = list(entry.default) if isinstance(entry.default, tuple) else entry.default
        node.declare_parameter(group.prefix() + entry.name, initial, _descriptor(entry, group))
    return settings


def refuse_strays(node: Node, files: dict[Path, set[str]]) -> None:
    """ROS passes over a misspelt parameter, or a file for another node's name, without a word."""
    given, known = _given(node), list(node.get_parameters_by_prefix(""))
    for name in sorted(given.keys() - set(known)):
        # Others may be meant for the nodes that share a /** section.
        in_a_group = any(name.startswith(each.partition(".")[0] + ".") for each in known)
        if likely := get_close_matches(name, known, 1, 0 if in_a_group else _LIKENESS):
            raise InputError(f"there is no parameter {name}; the nearest is {likely[0]}")
    for path, names in files.items():
        if (ours := (names & set(known)) - {"use_sim_time"}) and not ours & given.keys():
            node_name = node.get_fully_qualified_name()
            raise InputError(f"{path} sets {min(ours)}, but not for this node, {node_name}")


def _given(node: Node) -> dict[str, Any]:
    # rclpy has no public view of these before they are declared.
    return {name: parameter.value for name, parameter in node._parameter_overrides.items()}


def _descriptor(entry: Field, group: type[Checked]) -> ParameterDescriptor:
    # Dynamic typing lets 2 stand for 2.0.
    descriptor = ParameterDescriptor(
        description=entry.metadata["meaning"], dynamic_typing=True, read_only=group is not Speech
    )
    allowed = entry.metadata["allowed"]
    if allowed and isinstance(allowed[0], str):
        descriptor.additional_constraints = f"One of {', '.join(allowed)}"
    elif allowed:
        least, most = map(float, allowed)
        descriptor.floating_point_range = [FloatingPointRange(from_value=least, to_value=most)]
    return descriptor
