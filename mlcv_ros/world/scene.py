"""The world at one moment, as the user has it. Places are in the user's frame."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from mlcv_ros.geometry.box import Box
from mlcv_ros.ground.falls import Coverage
from mlcv_ros.ground.hazard import Hazard
from mlcv_ros.ground.placed import Placed, PlacedFrame
from mlcv_ros.world.relations import Placing


@dataclass(frozen=True, eq=False)
class SceneObject:
    id: int
    label: str
    score: float
    box: Box  # in the user's frame
    distance: float  # horizontal, to its nearest surface; infinite if it has no depth
    attributes: dict[str, str] = field(default_factory=dict)  # those that are sure, such as colour
    relation: Placing | None = None
    doubtful: bool = False
    in_view: bool = True  # false when it is only remembered
    rectangle: np.ndarray | None = None  # where the picture models last saw it

    @property
    def name(self) -> str:
        """As specific as is sure."""
        return self.attributes.get("name", self.label)

    @property
    def state(self) -> str | None:
        return self.attributes.get("state")

    @property
    def text(self) -> str | None:
        return self.attributes.get("text")

    @property
    def bearing_deg(self) -> float:
        return math.degrees(math.atan2(self.box.centre[1], self.box.centre[0]))


@dataclass(frozen=True)
class TrackedHazard(Hazard):
    id: int = 0
    closing: float = 0.0  # metres a second
    confirmed: bool = True  # false in a session's first cloud, which may be all that there is
    screened: bool = False  # the user would come to another first
    thing: SceneObject | None = None  # what it is, where recognition is sure
    covers: frozenset[int] = frozenset()  # the ids of the objects that a warning of it speaks for

    @property
    def contact_s(self) -> float:
        return self.distance / self.closing if self.closing > 0.1 else math.inf


@dataclass(frozen=True, eq=False)
class Scene:
    placed: Placed
    hazards: list[TrackedHazard]  # nearest first
    objects: list[SceneObject]  # nearest first
    distant: list[SceneObject] = field(default_factory=list)  # only their direction is known
    coverage: Callable[[], Coverage] = Coverage  # worked out only when it is asked for
    image_features: bool = False
    hazards_ms: float = 0.0
    recognition_ms: float = 0.0
    picture_ms: float = 0.0

    @property
    def things(self) -> list[SceneObject]:
        return self.objects + self.distant

    @property
    def walking(self) -> bool:
        return isinstance(self.placed, PlacedFrame) and self.placed.motion.walking
