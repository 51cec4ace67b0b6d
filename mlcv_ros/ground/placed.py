"""A cloud with its floor and its poses. The user's frame is on the floor: x ahead, y left, z up."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from mlcv_ros.geometry.axes import OPTICAL
from mlcv_ros.geometry.pose import Pose
from mlcv_ros.ground.floor import Floor
from mlcv_ros.ground.motion import Motion
from mlcv_ros.ground.view import View
from mlcv_ros.sensors.cloud import Cloud
from mlcv_ros.sensors.frame import Frame, Map, Photo


@dataclass(frozen=True, eq=False, kw_only=True)
class Placed:
    cloud: Cloud
    time: float  # seconds on the session's clock, which never runs backwards
    floor: Floor | None
    ground_from_cloud: Pose  # under the sensor, and turned the way that it looks
    user_from_cloud: Pose
    fixed_from_cloud: Pose | None  # from TF
    blind: bool = False  # almost no pixel has depth
    frame_from_cloud: Pose = field(default_factory=Pose)  # for points that belie their frame's axes

    @property
    def frame_from_user(self) -> Pose:
        return self.frame_from_cloud @ self.user_from_cloud.inverse()

    @property
    def fixed_from_user(self) -> Pose | None:
        return self.fixed_from_cloud and self.fixed_from_cloud @ self.user_from_cloud.inverse()


@dataclass(frozen=True, eq=False, kw_only=True)
class PlacedFrame(Placed):
    cloud: Frame
    view: View
    motion: Motion = field(default_factory=Motion)
    gravity_up: np.ndarray | None = None  # in the cloud's frame, where TF or an IMU gives it
    height_is_given: bool = False  # by TF or a setting, and not only by the view
    merged: bool = False  # no sensor was at its origin, so the view is only a stand-in
    turned: bool = False  # a walk showed the camera to be on its side, or upside down
    may_be_turned: bool = False  # no floor was taken, since the view suits such a camera better
    mount_doubt: str | None = None  # how the floor in view differs from TF's


@dataclass(frozen=True, eq=False, kw_only=True)
class PlacedMap(Placed):
    cloud: Map
    has_user: bool  # otherwise its origin stands in for the user


@dataclass(frozen=True, eq=False, kw_only=True)
class PlacedPhoto(Placed):
    cloud: Photo

    @classmethod
    def level(cls, photo: Photo, now: float) -> PlacedPhoto:
        """Nothing tells how the camera was held."""
        upright = Pose(OPTICAL.matrix)
        return cls(
            cloud=photo, time=now, floor=None, ground_from_cloud=upright, user_from_cloud=upright,
            fixed_from_cloud=None,
        )  # fmt: skip
