"""What recognition hands to the rest of the product, free of torch."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from mlcv_ros.cloud.pose import Pose


@dataclass(frozen=True, eq=False)
class Box:
    pose: Pose  # the holding frame from the box's own, whose origin is its centre
    size: np.ndarray

    @property
    def centre(self) -> np.ndarray:
        return self.pose.translation

    def moved(self, target_from_here: Pose) -> Box:
        return Box(target_from_here @ self.pose, self.size)

    def holds(self, points: np.ndarray, margin: float) -> np.ndarray:
        """Which of (..., 3) points lie in the box, or within `margin` of its faces."""
        return (abs(self.pose.inverse().apply(points)) <= self.size / 2 + margin).all(-1)

    def gap_to(self, point: np.ndarray) -> float:
        """Horizontal distance from an upright box to a point; 0 inside its footprint."""
        local = self.pose.rotation.T @ (point - self.centre)
        return float(np.hypot(*np.maximum(abs(local) - self.size / 2, 0)[:2]))


@dataclass(frozen=True, eq=False)
class Sighting:
    """One object in one cloud."""

    box: Box  # in the ground frame
    objectness: float
    classes: dict[str, float]  # probabilities
    colours: np.ndarray  # the certainty of each of COLOURS; all zero for a cloud without colour
    words: tuple[str, ...]  # the captioner's own, not yet checked
    surface: np.ndarray  # (M, 3) some of its points, the nearest among them

    def moved(self, target_from_here: Pose) -> Sighting:
        box, surface = self.box.moved(target_from_here), target_from_here.apply(self.surface)
        return replace(self, box=box, surface=surface)

    @property
    def label(self) -> str:
        return max(self.classes, key=self.classes.__getitem__)

    @property
    def score(self) -> float:
        return self.objectness * max(self.classes.values())


@dataclass(frozen=True)
class Recognition:
    sightings: list[Sighting]
    threshold: float  # the score from which the model's objects can be relied on
    image_features: bool
    elapsed_ms: float
    limitation: str | None = None  # why it ran on less than it could have
    doubt_margin: float = 0.15  # up to this far above the threshold, a name is said with doubt
    lacks_encoder: bool = False
