"""What the readers produce: one view from a sensor, or a map of a whole place."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mlcv_ros.geometry.lens import Lens, unproject
from mlcv_ros.sensors.cloud import Cloud

_LEAST_FIT_POINTS = 50


@dataclass(frozen=True, eq=False)
class ColourImage:
    rgb: np.ndarray  # (rows, columns, 3) uint8, at the camera's own size
    lens: Lens


@dataclass(frozen=True, eq=False)
class Frame(Cloud):
    """One view, with the sensor at the origin."""

    calibration: Lens | None = None  # a depth image's
    image: ColourImage | None = None  # where colour came as an image of its own
    colour_fault: str = ""  # why a colour image that was meant for it could not be used

    @classmethod
    def from_depth(cls, metres: np.ndarray, lens: Lens, stamp_ns: int, frame_id: str) -> Frame:
        """A rectified depth image, in its optical frame."""
        return cls(unproject(metres, lens.intrinsics), None, stamp_ns, frame_id, lens)

    def scaled(self, factor: float | None) -> Frame:
        if factor in (None, 1):
            return self
        with np.errstate(invalid="ignore", over="ignore"):
            return replace(self, xyz=self.xyz * np.float32(factor))

    @cached_property
    def lens(self) -> Lens | None:
        """Of the cloud's own rows and columns. A flat cloud has none, and nor has a lidar's."""
        if self.calibration or not self.organized or len(self.sample.xyz) < _LEAST_FIT_POINTS:
            return self.calibration
        rows, columns, _ = self.xyz.shape
        return Lens.fit(self.sample.xyz, self.sample.index, (rows, columns))


@dataclass(frozen=True, eq=False)
class Map(Cloud):
    """A scan with z up, and no sensor at its origin."""

    @classmethod
    def of(cls, cloud: Cloud) -> Map:
        return cls(cloud.xyz, cloud.rgb, cloud.stamp_ns, cloud.frame_id)


@dataclass(frozen=True, eq=False)
class Photo(Frame):
    """A picture with no depth, and so with no points."""

    @classmethod
    def of(cls, image: ColourImage) -> Photo:
        return cls(np.zeros((1, 1, 3), np.float32), image=image)
