"""A scene as plain values: what the API returns, and what the JSON record holds."""

from __future__ import annotations

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mlcv_ros.geometry.pose import Pose
from mlcv_ros.ground.placed import PlacedFrame
from mlcv_ros.language.captions import caption
from mlcv_ros.session import Said
from mlcv_ros.world.scene import Scene, SceneObject, TrackedHazard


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
    name: str
    state: str | None
    text: str | None
    handle: str | None
    facing: str | None


@dataclass(frozen=True)
class DistantObject:
    """Seen in the picture, where there is no depth."""

    id: int
    label: str
    name: str
    score: float
    state: str | None
    text: str | None
    bearing_deg: float
    rectangle: list[float]  # left, top, right and bottom, as shares of the upright picture
    caption: str


@dataclass(frozen=True)
class FoundHazard:
    id: int
    kind: str
    distance_m: float  # along the walking direction
    bearing_deg: float
    top_m: float | None  # above the floor; negative for a fall
    closing_m_per_s: float
    contact_s: float | None  # None while it comes no nearer


@dataclass(frozen=True)
class Sentence:
    text: str
    kind: str


@dataclass(frozen=True)
class Report:
    source: str
    frame: str  # that the vectors are in
    stamp: float
    floor: FoundFloor | None
    objects: list[FoundObject]  # nearest first
    hazards: list[FoundHazard]
    image_features: bool
    speech: list[str]
    said: list[Sentence]
    timing_ms: dict[str, float]
    distant: list[DistantObject] = field(default_factory=list)

    def to_json(self) -> str:
        return json.dumps(self, default=vars)


def report(scene: Scene, source: str, said: Sequence[Said], fixed_frame: str = "") -> Report:
    """Vectors are in the cloud's frame or, given its name and a pose, in the fixed frame."""
    placed = scene.placed
    fixed_from_cloud = placed.fixed_from_cloud if fixed_frame else None
    offset = placed.frame_from_cloud.translation  # of a merged cloud's viewpoint
    out_from_cloud = fixed_from_cloud or Pose(translation=offset)
    out_from_user = out_from_cloud @ placed.user_from_cloud.inverse()
    floor = None
    if seen := placed.floor:
        height = seen.height - seen.up @ offset
        floor = FoundFloor(_rounded(out_from_cloud.rotation @ seen.up, 4), _rounded(height))
    moved = fixed_from_cloud and isinstance(placed, PlacedFrame)
    timing = {"hazards": scene.hazards_ms, "recognition": scene.recognition_ms}
    timing["picture"] = scene.picture_ms
    return Report(
        source,
        fixed_frame if moved else placed.cloud.frame_id,
        placed.cloud.stamp_ns / 10**9,
        floor,
        [_found_object(thing, out_from_user) for thing in scene.objects],
        [_found_hazard(hazard) for hazard in scene.hazards],
        scene.image_features,
        *_speech(said),
        {stage: _rounded(elapsed, 1) for stage, elapsed in timing.items()},
        [_distant_object(thing) for thing in scene.distant],
    )


def report_without_scene(source: str, stamp: float, said: Sequence[Said]) -> Report:
    """For what was said of frames that could not be read."""
    timing = {"hazards": 0.0, "recognition": 0.0, "picture": 0.0}
    return Report(source, "", stamp, None, [], [], False, *_speech(said), timing)


def _speech(said: Sequence[Said]) -> tuple[list[str], list[Sentence]]:
    return [one.text for one in said], [Sentence(one.text, one.kind) for one in said]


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
        caption(thing),
        thing.name,
        *map(thing.attributes.get, ("state", "text", "handle", "facing")),
    )


def _distant_object(thing: SceneObject) -> DistantObject:
    return DistantObject(
        thing.id,
        thing.label,
        thing.name,
        _rounded(thing.score),
        thing.state,
        thing.text,
        _rounded(thing.bearing_deg, 1),
        _rounded(thing.rectangle),
        caption(thing),
    )


def _found_hazard(hazard: TrackedHazard) -> FoundHazard:
    top = None if hazard.top is None else _rounded(hazard.top)
    contact_s = _rounded(hazard.contact_s, 1) if math.isfinite(hazard.contact_s) else None
    distance, bearing = _rounded(hazard.distance), _rounded(hazard.bearing_deg, 1)
    return FoundHazard(
        hazard.id, hazard.kind, distance, bearing, top, _rounded(hazard.closing, 2), contact_s
    )


def _rounded(value: Any, digits: int = 3) -> Any:
    if isinstance(value, np.ndarray):
        return [_rounded(item, digits) for item in value.tolist()]
    return round(float(value), digits) + 0.0  # never -0.0
