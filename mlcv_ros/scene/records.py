"""What the stages pass on. The user's frame is on the floor: x ahead, y left, z up. Metres."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Literal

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
    frame_from_cloud: Pose = field(default_factory=Pose)  # for points that belie their frame's axes
    map_origin: Literal["user", "origin"] | None = None  # where a map is measured from
    elapsed_ms: float = 0.0

    @property
    def frame_from_user(self) -> Pose:
        return self.frame_from_cloud @ self.user_from_cloud.inverse()

    @property
    def fixed_from_user(self) -> Pose | None:
        return self.fixed_from_cloud and self.fixed_from_cloud @ self.user_from_cloud.inverse()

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
