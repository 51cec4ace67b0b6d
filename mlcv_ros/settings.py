"""Every setting, with its default and its range. The node declares its parameters from these."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from mlcv_ros.devices import DEVICES
from mlcv_ros.errors import InputError
from mlcv_ros.geometry.axes import Axes


def setting(default: Any, meaning: str, *allowed: Any) -> Any:
    """`allowed` is the least and the most of a number, or the choices of a word."""
    return field(default=default, metadata={"meaning": meaning, "allowed": allowed})


@dataclass(frozen=True)
class Checked:
    """Refuses a wrong value by name."""

    def __post_init__(self) -> None:
        for entry in fields(self):
            if "allowed" in entry.metadata:
                value, allowed = getattr(self, entry.name), entry.metadata["allowed"]
                if wanted := _complaint(value, entry.default, allowed):
                    raise InputError(f"{self.prefix()}{entry.name} must be {wanted}, not {value!r}")

    @classmethod
    def prefix(cls) -> str:
        return ""


def _complaint(value: Any, default: Any, allowed: tuple) -> str | None:
    if isinstance(default, bool):
        return None if isinstance(value, bool) else "true or false"
    if isinstance(default, str):
        if allowed and value not in allowed:
            return " or ".join(allowed)
        return None if isinstance(value, str) else "text"
    if isinstance(default, tuple):
        fits = isinstance(value, tuple) and len(value) == len(default)
        if fits and not any(_complaint(item, 0.0, allowed) for item in value):
            return None
        return f"{len(default)} numbers from {allowed[0]} to {allowed[1]}"
    if value is None and default is None:
        return None
    number = type(value) in (int, float) and math.isfinite(value)
    return (
        None
        if number and allowed[0] <= value <= allowed[1]
        else f"from {allowed[0]} to {allowed[1]}"
    )


@dataclass(frozen=True)
class Corridor(Checked):
    width: float = setting(0.8, "Width of the space that the user walks through, metres", 0.3, 3)
    height: float = setting(2.05, "Its height, metres", 0.5, 3)
    length: float = setting(4.0, "How far ahead hazards are looked for, metres", 1, 10)

    @classmethod
    def prefix(cls) -> str:
        return "corridor."


@dataclass(frozen=True)
class Speech(Checked):
    directions: str = setting("words", "How directions are said", "words", "clock")
    units: str = setting("metres", "How distances are said", "metres", "feet", "steps")
    step_length: float = setting(0.7, "The user's step, metres", 0.2, 1.2)
    detail: str = setting("normal", "How much is said", "brief", "normal", "full")
    colours: bool = setting(True, "Whether full descriptions give colours")
    rate: float = setting(190.0, "Words a minute", 80, 450)
    volume: float = setting(1.0, "Loudness", 0.1, 1)
    voice: str = setting("", "An eSpeak voice's name, or the path of a Piper voice's .onnx file")

    @classmethod
    def prefix(cls) -> str:
        return "speech."


@dataclass(frozen=True)
class Settings(Checked):
    fixed_frame: str = setting("odom", "Where objects and hazards are remembered, when TF has it")
    floor_frame: str = setting(
        "base_footprint", "A frame on the floor with x ahead, when TF has it"
    )
    sensor_frame: str = setting("", "The frame that the points are really in; empty for their own")
    sensor_height: float | None = setting(None, "Metres above the floor, without TF", 0.05, 3)
    axes: str = setting("", "The cloud's FORWARD,UP, such as z,-y; empty to tell from the points")
    user_offset: tuple[float, float] = setting(
        (0.0, 0.0), "Where the user walks: metres forward and left of the sensor", -3, 3
    )
    own_box: tuple[float, float, float, float, float] = setting(
        (0.0, 0.0, 0.0, 0.0, 0.0),
        "What travels with the user: its back, front, right, left and top, in metres from them",
        -3,
        3,
    )
    corridor: Corridor = Corridor()
    speech: Speech = Speech()

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.axes:
            Axes.parse(self.axes)
        back, front, right, left, top = self.own_box
        if any(self.own_box) and not (back < front and right < left and top > 0):
            raise InputError(
                f"own_box must be back, front, right, left and top, not {self.own_box}"
            )

    @property
    def describe_a_sensor(self) -> bool:
        return bool(self.axes or self.sensor_height)


@dataclass(frozen=True)
class NodeSettings(Checked):
    speak: bool = setting(False, "Whether sentences are spoken as well as published")
    hazards_only: bool = setting(False, "Whether to go without recognition, and without torch")
    model: str = setting("", "A model file; empty for the shipped one")
    pictures: bool = setting(True, "Whether the picture models run beside the 3D network")
    nouns: str = setting("", "A YAML file of more things for the picture models to look for")
    device: str = setting("auto", "Where recognition runs", *DEVICES)
    reliability: str = setting(
        "auto", "The inputs' QoS; auto follows the publisher's", "auto", "reliable", "best_effort"
    )
    points_topic: str = setting("points", "The PointCloud2 topic")
    depth_topic: str = setting("", "A depth image to use in place of a cloud")
    color_topic: str = setting("", "A colour image beside the cloud or the depth image")
    camera_info_topic: str = setting(
        "", "The depth image's CameraInfo; empty for the one beside it"
    )
    input_scale: float | None = setting(
        None, "Multiplies the sensor's lengths; 0.001 for a cloud in millimetres", 1e-6, 1e3
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.camera_info_topic and not self.depth_topic:
            raise InputError("camera_info_topic needs a depth_topic")

    @property
    def model_path(self) -> Path | None:
        return Path(self.model).expanduser() if self.model else None

    @property
    def nouns_path(self) -> Path | None:
        return Path(self.nouns).expanduser() if self.nouns else None
