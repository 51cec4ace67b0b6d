"""Notices a camera that has stopped, frozen or begun to send rubbish.

Liveness goes by arrival time, because some sensors stamp their clouds from power-on.
"""

from __future__ import annotations

import numpy as np

from mlcv_ros.guide.faults import Faults
from mlcv_ros.scene.records import Glance

LOST_S = 1.3
_FIRST_CLOUD_S = 8.0
_FROZEN_S = 1.0
_MOVED_M, _TURNED_RAD = 0.15, 0.15


class Liveness:
    def __init__(self, faults: Faults) -> None:
        self._faults = faults
        self._last: Glance | None = None
        self._first_of_its_data: Glance | None = None
        self._stamp_advanced = self._rejected = float("-inf")
        self._waiting_since: float | None = None
        self.frozen = False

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
        self.frozen = stuck_data or glance.time - self._stamp_advanced > _FROZEN_S
        self._last = glance
        self.check(glance.time)

    def reject(self, now: float) -> None:
        """A message came, but could not be used."""
        self._rejected = now

    def check(self, now: float) -> None:
        if self._waiting_since is None:
            self._waiting_since = now
        silent = now - self._last.time > LOST_S if self._last else True
        garbled = silent and now - self._rejected <= LOST_S
        never = not self._last and now - self._waiting_since > _FIRST_CLOUD_S
        self._faults.set("bad_data", garbled, now)
        self._faults.set("no_camera", never and not garbled, now)
        self._faults.set("camera_lost", bool(self._last) and silent and not garbled, now)
        self._faults.set("camera_frozen", self.frozen and not silent, now)


def _moved(before: Glance, after: Glance) -> bool:
    if not before.fixed_from_cloud or not after.fixed_from_cloud:
        return False
    motion = before.fixed_from_cloud.inverse() @ after.fixed_from_cloud
    turned = np.trace(motion.rotation) < 1 + 2 * np.cos(_TURNED_RAD)
    return bool(turned or np.linalg.norm(motion.translation) > _MOVED_M)
