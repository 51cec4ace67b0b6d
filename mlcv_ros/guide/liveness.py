"""Notices a camera that has stopped, frozen or begun to send rubbish.

Liveness goes by arrival time, because some sensors stamp their clouds from power-on.
"""

from __future__ import annotations

import numpy as np

from mlcv_ros.cloud.transforms import OTHER_CLOCK_S
from mlcv_ros.guide.faults import Faults
from mlcv_ros.scene.records import Glance

LOST_S = 1.3
LATE_S = 1.5
_FIRST_CLOUD_S = 8.0
_FROZEN_S = _SETTLING_S = 1.0
_MOVED_M, _TURNED_RAD = 0.15, 0.15


class Liveness:
    def __init__(self, faults: Faults) -> None:
        self._faults = faults
        self._last: Glance | None = None
        self._first_of_its_data: Glance | None = None
        self._stamp_advanced = self._rejected = self._rejected_since = float("-inf")
        self._waiting_since: float | None = None
        self.frozen = False

    @property
    def unchanged_since(self) -> float:
        first = self._first_of_its_data
        return min(self._stamp_advanced, first.time) if first else self._stamp_advanced

    def notice(self, glance: Glance) -> None:
        last, first, cloud = self._last, self._first_of_its_data, glance.cloud
        if not last or cloud.stamp != last.cloud.stamp or cloud.stamp == 0:
            self._stamp_advanced = glance.time
        repeats = (
            first and not glance.blind and np.array_equal(first.cloud.sample.xyz, cloud.sample.xyz)
        )
        if not first or not repeats:
            first = self._first_of_its_data = glance
        stuck_data = glance.time - first.time > _FROZEN_S and _moved(first, glance)
        stuck_stamps = glance.time - self._stamp_advanced > _FROZEN_S
        self.frozen = (stuck_data or stuck_stamps) and not glance.map_origin
        self._last = glance
        self.check(glance.time)

    def notice_age(self, stamp_age: float, now: float) -> None:
        """A delay cannot be told from two clocks that differ a little, so warnings go on."""
        self._faults.set("late", LATE_S < stamp_age < OTHER_CLOCK_S, now)

    def reject(self, now: float) -> None:
        """A message came, but could not be used."""
        if now - self._rejected > LOST_S:
            self._rejected_since = now
        self._rejected = now

    def check(self, now: float) -> None:
        if self._waiting_since is None:
            self._waiting_since = now
        # A map is sent only when it changes.
        silent = not self._last or (now - self._last.time > LOST_S and not self._last.map_origin)
        # At the start, a depth image or two may come before their calibration.
        lasting = self._last or self._rejected - self._rejected_since >= _SETTLING_S
        garbled = bool(silent and lasting and now - self._rejected <= LOST_S)
        never = not self._last and now - self._waiting_since > _FIRST_CLOUD_S
        self._faults.update(
            now,
            bad_data=garbled,
            no_camera=never and not garbled,
            camera_lost=self._last and silent and not garbled,
            camera_frozen=self.frozen and not silent,
        )


def _moved(before: Glance, after: Glance) -> bool:
    if not before.fixed_from_cloud or not after.fixed_from_cloud:
        return False
    motion = before.fixed_from_cloud.inverse() @ after.fixed_from_cloud
    return bool(motion.angle > _TURNED_RAD or np.linalg.norm(motion.translation) > _MOVED_M)
