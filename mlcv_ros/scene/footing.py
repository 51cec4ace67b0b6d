"""Places each cloud: which way the sensor looks, where the floor is, and where the user walks."""

from __future__ import annotations

import numpy as np

from mlcv_ros.cloud.axes import BODY, OPTICAL, Axes
from mlcv_ros.cloud.cloud import Cloud
from mlcv_ros.cloud.floor import Floor, FloorTracker, assumed_floor, map_floor
from mlcv_ros.cloud.pose import Pose
from mlcv_ros.cloud.transforms import TransformTree
from mlcv_ros.cloud.view import View, camera_axes, survey
from mlcv_ros.errors import InputError
from mlcv_ros.scene.mount import MountCheck, frame_from_cloud
from mlcv_ros.scene.records import Glance
from mlcv_ros.settings import Settings

_LEAST_POINTS = 50
_LEAST_COVERAGE = 0.04
_MILLIMETRES_FROM = 100.0
_LOWEST_MOUNT_M = 0.03


class Footing:
    def __init__(self, settings: Settings, tree: TransformTree) -> None:
        self._settings, self._tree = settings, tree
        self._axes = Axes.parse(settings.axes) if settings.axes else None
        self._floors = FloorTracker(settings.sensor_height)
        self._mount = MountCheck()
        self._user_from_walk = Pose.from_yaw(0, (*settings.user_offset, 0)).inverse()
        self._view: View | None = None
        self._time = -np.inf

    def place(self, cloud: Cloud, now: float) -> Glance:
        """A Glance that has no hazards yet."""
        points = _in_metres(cloud)
        axes = self._axes or self._guess_axes(points)
        fixed = self._lookup(self._settings.fixed_frame, cloud, axes)
        base = self._lookup(self._settings.floor_frame, cloud, axes)
        if base and base.translation[2] < _LOWEST_MOUNT_M:
            raise InputError(
                f"TF puts the cloud's frame {cloud.frame} at or under "
                f"{self._settings.floor_frame}; send the cloud in the sensor's own frame"
            )
        gravity_up = levelled.rotation[2] if (levelled := base or fixed) else None
        view = survey(cloud, axes if gravity_up is None else axes.righted(gravity_up), self._view)
        floor: Floor | None
        doubt = None
        if base:
            floor = Floor(base.rotation[2], float(base.translation[2]), "tf")
            doubt = self._mount.doubt(floor, points, view)
        else:
            floor = self._floors.update(points, view, fixed, now - self._time)
        self._view, self._time = view, now
        ground = (floor or assumed_floor(points, view, gravity_up)).ground_from_cloud(view.axes)
        blind = len(points) < _LEAST_POINTS or view.coverage < _LEAST_COVERAGE
        user = self._user_from_walk @ (base or ground)
        return Glance(cloud, now, view, floor, ground, user, fixed, blind=blind, mount_doubt=doubt)

    def _lookup(self, target: str, cloud: Cloud, axes: Axes) -> Pose | None:
        target_from_frame = self._tree.lookup(target, cloud.frame, cloud.stamp)
        return target_from_frame and target_from_frame @ frame_from_cloud(cloud.frame, axes)

    def _guess_axes(self, points: np.ndarray) -> Axes:
        if len(points) < _LEAST_POINTS:
            return OPTICAL
        self._axes = camera_axes(points) or BODY  # a lidar sees all round
        return self._axes


def place_map(cloud: Cloud) -> Glance:
    """A z-up scan, measured from its origin."""
    points = _in_metres(cloud)
    floor = map_floor(points) if len(points) >= _LEAST_POINTS else None
    ground = Pose.from_yaw(0, (0, 0, floor.height if floor else 0))
    return Glance(cloud, 0.0, None, floor, ground, ground, None, blind=floor is None)


def is_plainly_a_map(cloud: Cloud) -> bool:
    """It surrounds the origin, or lies on a floor that no camera at the origin could have seen."""
    points = cloud.sample.xyz
    if cloud.organized or len(points) < _LEAST_POINTS:
        return False
    axes = camera_axes(points)
    if axes is not BODY:
        return axes is None
    height = map_floor(points).height
    return height < _LOWEST_MOUNT_M and bool(np.mean(abs(points[:, 2] + height) < 0.04) > 0.1)


def _in_metres(cloud: Cloud) -> np.ndarray:
    points = cloud.sample.xyz
    if len(points) and (typical := np.median(abs(points[::20]).max(1))) > _MILLIMETRES_FROM:
        raise InputError(
            f"a typical point is {typical:.0f} m away; for a file in millimetres, use --scale 0.001"
        )
    return points
