"""What any recognition model hands to the world model, free of torch."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from mlcv_ros.geometry.box import Box
from mlcv_ros.geometry.pose import Pose
from mlcv_ros.ground.placed import Placed
from mlcv_ros.sensors.colours import SURE
from mlcv_ros.world.relations import Relation


@dataclass(frozen=True)
class Source:
    """A model, and how far it can be relied on."""

    name: str
    names: frozenset[str]  # what it can see, and so can also miss
    threshold: float  # the score from which its observations are reported
    doubt_margin: float = 0.15  # up to this far above the threshold, a name is said with doubt
    range_m: float = 5.0  # beyond this, a miss means nothing
    certain: float = SURE  # the certainty from which an attribute is claimed
    current_s: float = 2.0  # how long what it saw stays news; a slow model's must last longer
    reviews: bool = False  # it checks other sources' observations, and its word stands


@dataclass(frozen=True, eq=False, kw_only=True)
class Observation:
    """One thing in one frame. Places are in the ground frame."""

    objectness: float
    classes: dict[str, float]  # probabilities, for some of its source's names
    box: Box | None = None
    direction: np.ndarray | None = None  # a unit vector from the sensor, for a thing with no depth
    surface: np.ndarray | None = None  # (M, 3) some of the box's points, the nearest among them
    attributes: dict[str, dict[str, float]] = field(default_factory=dict)  # each value's certainty
    words: tuple[str, ...] = ()  # the captioner's own, not yet checked
    claims: tuple[Relation, ...] = ()  # the relations that those words assert
    front: np.ndarray | None = None  # the way that a seat faces
    rectangle: np.ndarray | None = None  # left, top, right and bottom, as shares of the picture
    reviewed: int | None = None  # the index of the network's observation that this one checks

    def moved(self, target_from_here: Pose) -> Observation:
        return replace(
            self,
            box=self.box and self.box.moved(target_from_here),
            direction=None
            if self.direction is None
            else target_from_here.rotation @ self.direction,
            front=None if self.front is None else target_from_here.rotation @ self.front,
            surface=None if self.surface is None else target_from_here.apply(self.surface),
        )

    @property
    def label(self) -> str:
        return max(self.classes, key=self.classes.__getitem__)

    @property
    def score(self) -> float:
        return self.objectness * max(self.classes.values())


@dataclass(frozen=True)
class Recognition:
    """All that one source saw in one frame."""

    source: Source
    observations: list[Observation]
    image_features: bool = False
    elapsed_ms: float = 0.0
    limitation: str | None = None  # why it ran on less than it could have
    lacks_encoder: bool = False
    has_picture: bool = False  # the frame has one, whether or not this source used it


@dataclass(frozen=True, eq=False)
class Glance:
    """A frame for the picture models, with what the network found in it."""

    placed: Placed
    found: Sequence[Observation] = ()
    alone: bool = False  # it is no part of a stream, so all must be found in this one look
