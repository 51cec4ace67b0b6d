"""Oriented boxes."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from mlcv_ros.geometry.pose import Pose


@dataclass(frozen=True, eq=False)
class Box:
    pose: Pose  # the holding frame from the box's own, whose origin is its centre
    size: np.ndarray

    @property
    def centre(self) -> np.ndarray:
        return self.pose.translation

    @property
    def bottom(self) -> float:
        """Of an upright box."""
        return float(self.centre[2] - self.size[2] / 2)

    @property
    def top(self) -> float:
        return float(self.centre[2] + self.size[2] / 2)

    def moved(self, target_from_here: Pose) -> Box:
        return Box(target_from_here @ self.pose, self.size)

    def holds(self, points: np.ndarray, margin: float) -> np.ndarray:
        """Which of (..., 3) points lie in the box, or within `margin` of its faces."""
        return (abs(self.pose.inverse().apply(points)) <= self.size / 2 + margin).all(-1)

    def nearest_to(self, points: np.ndarray) -> np.ndarray:
        """The places in the box that are nearest to (..., 3) points."""
        return self.pose.apply(
            self.pose.inverse().apply(points).clip(-self.size / 2, self.size / 2)
        )

    def touches(self, other: Box, margin: float = 0.15) -> bool:
        return bool(self.holds(other.nearest_to(self.centre), margin))

    def gap_to(self, point: np.ndarray) -> float:
        """Horizontal distance from an upright box to a point; 0 inside its footprint."""
        local = self.pose.rotation.T @ (point - self.centre)
        return float(np.hypot(*np.maximum(abs(local) - self.size / 2, 0)[:2]))
