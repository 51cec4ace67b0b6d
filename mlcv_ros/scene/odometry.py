"""Notices when the user walks, when poses are lost, and when time or position jumps."""

from __future__ import annotations

import numpy as np

from mlcv_ros.cloud.pose import Pose
from mlcv_ros.scene.records import Glance

_JUMP_M = 0.75
_SLOWEST_M_PER_S, _FASTEST_M_PER_S = 0.3, 3.0
_BACKWARDS_S = 0.5


class Odometry:
    def __init__(self) -> None:
        self.lost = False  # there were poses, and now there are none
        self.walking = False
        self._pose: Pose | None = None
        self._pose_stamp = self._stamp = float("-inf")

    def jumped(self, glance: Glance) -> bool:
        """Whether what was remembered before this cloud is now in the wrong place."""
        stamp, pose = glance.cloud.stamp, glance.fixed_from_cloud
        jumped, self._stamp = stamp < self._stamp - _BACKWARDS_S, stamp
        self.lost = pose is None and self._pose is not None
        if pose and self._pose:
            moved = float(np.linalg.norm(pose.translation - self._pose.translation))
            elapsed = abs(stamp - self._pose_stamp)
            jumped |= moved > _JUMP_M + _FASTEST_M_PER_S * elapsed
            self.walking = moved > _SLOWEST_M_PER_S * elapsed
        if pose:
            self._pose, self._pose_stamp = pose, stamp
        return jumped
