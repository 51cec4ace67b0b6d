"""What the stages pass on. The user's frame is on the floor: x ahead, y left, z up. Metres."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mlcv_ros.cloud.axes import Axes
from mlcv_ros.cloud.cloud import Cloud
from mlcv_ros.cloud.floor import Floor
from mlcv_ros.cloud.pose import Pose
from mlcv_ros.cloud.sighting import Box
from mlcv_ros.cloud.view import View

FALLS = ("drop", "stairs_down", "floor_unseen")


@dataclass(frozen=True)
class Hazard:
    kind: str
    distance: float  # along the walking direction
    left: float
    top: float | None  # above the floor; negative for a fall
    bottom: float = 0.0
    half_width: float = 0.2
    cut_off: bool = False  # it may begin nearer, outside the camera's view
    thing: SceneObject | None = None  # what it is, where recognition is sure

    @property
    def bearing_deg(self) -> float:
        return math.degrees(math.atan2(self.left, max(self.distance, 0.3)))


@dataclass(frozen=True, eq=False)
class SceneObject:
    id: int
    label: str
    score: float
    box: Box  # in the user's frame
    distance: float  # horizontal, to its nearest surface
    caption: str
    colour: str | None = None
    doubtful: bool = False
    in_view: bool = True  # false when it is only remembered

    @property
    def bearing_deg(self) -> float:
        return math.degrees(math.atan2(self.box.centre[1], self.box.centre[0]))


@dataclass(frozen=True, eq=False)
class Glance:
    """One cloud after the fast lane."""

    cloud: Cloud
    time: float  # seconds on the caller's clock, which never runs backwards
    view: View | None  # None for a map
    floor: Floor | None
    ground_from_cloud: Pose  # under the sensor, and turned the way that it looks
    user_from_cloud: Pose
    fixed_from_cloud: Pose | None
    hazards: list[Hazard] = field(default_factory=list)
    blind: bool = False  # almost no pixel has depth
    mount_doubt: str | None = None  # how the floor in view differs from TF's
    elapsed_ms: float = 0.0

    @property
    def axes(self) -> Axes | None:
        return self.view.lens if self.view else None


@dataclass(frozen=True, eq=False)
class Scene:
    glance: Glance
    hazards: list[Hazard]  # nearest first, named where recognition knows them
    objects: list[SceneObject]  # nearest first
    image_features: bool = False
    recognition_ms: float = 0.0

    def record(self, source: str, speech: list[str], fixed: bool = False) -> dict[str, Any]:
        """The JSON record, in the cloud's frame or, with `fixed` and a pose, the fixed frame."""
        glance = self.glance
        out_from_cloud = (glance.fixed_from_cloud if fixed else None) or Pose()
        out_from_user = out_from_cloud @ glance.user_from_cloud.inverse()
        floor = glance.floor and {
            "up": _rounded(out_from_cloud.rotation @ glance.floor.up, 4),
            "height_m": _rounded(glance.floor.height),
        }
        return {
            "source": source,
            "floor": floor,
            "objects": [_object_record(thing, out_from_user) for thing in self.objects],
            "hazards": [
                {
                    "kind": hazard.kind,
                    "distance_m": _rounded(hazard.distance),
                    "bearing_deg": _rounded(hazard.bearing_deg, 1),
                    "top_m": None if hazard.top is None else _rounded(hazard.top),
                }
                for hazard in self.hazards
            ],
            "image_features": self.image_features,
            "speech": speech,
            "timing_ms": {
                "hazards": _rounded(glance.elapsed_ms, 1),
                "recognition": _rounded(self.recognition_ms, 1),
            },
        }


def _object_record(thing: SceneObject, out_from_user: Pose) -> dict[str, Any]:
    box = thing.box.moved(out_from_user)
    return {
        "id": thing.id,
        "label": thing.label,
        "score": _rounded(thing.score),
        "center": _rounded(box.centre),
        "size": _rounded(box.size),
        "orientation": _rounded(box.pose.quaternion, 5),
        "distance_m": _rounded(thing.distance),
        "bearing_deg": _rounded(thing.bearing_deg, 1),
        "caption": thing.caption,
    }


def _rounded(value: Any, digits: int = 3) -> Any:
    return (np.round(np.asarray(value, float), digits) + 0.0).tolist()
