"""A scene as plain values: what the API returns, and what the JSON record holds."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import Any

import numpy as np

from mlcv_ros.cloud.pose import Pose
from mlcv_ros.scene.records import Hazard, Scene, SceneObject


@dataclass(frozen=True)
class FoundFloor:
    up: list[float]
    height_m: float  # of the sensor above it


@dataclass(frozen=True)
class FoundObject:
    id: int
    label: str
    score: float
    center: list[float]
    size: list[float]
    orientation: list[float]  # x, y, z, w
    distance_m: float  # horizontal, to its nearest surface
    bearing_deg: float  # positive to the left
    caption: str


@dataclass(frozen=True)
class FoundHazard:
    kind: str
    distance_m: float  # along the walking direction
    bearing_deg: float
    top_m: float | None  # above the floor; negative for a fall


@dataclass(frozen=True)
class Report:
    source: str
    floor: FoundFloor | None
    objects: list[FoundObject]  # nearest first
    hazards: list[FoundHazard]
    image_features: bool
    speech: list[str]
    timing_ms: dict[str, float]

    def to_json(self) -> str:
        return json.dumps(self, default=vars)


def report(scene: Scene, source: str, speech: list[str], fixed: bool = False) -> Report:
    """Vectors are in the cloud's frame or, with `fixed` and a pose, in the fixed frame."""
    glance = scene.glance
    out_from_cloud = (glance.fixed_from_cloud if fixed else None) or Pose()
    out_from_user = out_from_cloud @ glance.user_from_cloud.inverse()
    floor = None
    if seen := glance.floor:
        floor = FoundFloor(_rounded(out_from_cloud.rotation @ seen.up, 4), _rounded(seen.height))
    timing = {"hazards": glance.elapsed_ms, "recognition": scene.recognition_ms}
    return Report(
        source,
        floor,
        [_found_object(thing, out_from_user) for thing in scene.objects],
        [_found_hazard(hazard) for hazard in scene.hazards],
        scene.image_features,
        speech,
        {lane: _rounded(elapsed, 1) for lane, elapsed in timing.items()},
    )


def _found_object(thing: SceneObject, out_from_user: Pose) -> FoundObject:
    box = thing.box.moved(out_from_user)
    return FoundObject(
        thing.id,
        thing.label,
        _rounded(thing.score),
        _rounded(box.centre),
        _rounded(box.size),
        _rounded(box.pose.quaternion, 5),
        _rounded(thing.distance),
        _rounded(thing.bearing_deg, 1),
        thing.caption,
    )


def _found_hazard(hazard: Hazard) -> FoundHazard:
    top = None if hazard.top is None else _rounded(hazard.top)
    return FoundHazard(hazard.kind, _rounded(hazard.distance), _rounded(hazard.bearing_deg, 1), top)


def _rounded(value: Any, digits: int = 3) -> Any:
    if isinstance(value, np.ndarray):
        return [_rounded(item, digits) for item in value.tolist()]
    return round(float(value), digits) + 0.0  # never -0.0
