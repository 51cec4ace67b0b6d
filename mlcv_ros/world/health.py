"""The one owner of faults. Others tell it what happened, and it decides what is broken."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

from mlcv_ros.geometry.transforms import OTHER_CLOCK_S, TransformTree
from mlcv_ros.ground.cover import is_partly_covered
from mlcv_ros.ground.hazard import Hazard
from mlcv_ros.ground.placed import Placed, PlacedFrame, PlacedMap
from mlcv_ros.ground.pose_monitor import PoseMonitor
from mlcv_ros.ground.surface import falls_can_be_seen
from mlcv_ros.settings import Settings
from mlcv_ros.world.faults import Fault
from mlcv_ros.world.liveness import Liveness

LATE_S = 1.5
_AGREED_S = 0.5


@dataclass(frozen=True)
class Rejection:
    cause: str
    time: float
    count: int  # since the start


class Health:
    def __init__(self, settings: Settings, tree: TransformTree) -> None:
        self._settings, self._tree = settings, tree
        self.liveness, self.poses = Liveness(), PoseMonitor()
        self.stamp_age = 0.0  # of the newest frame, in seconds
        self.stale_link: str | None = None  # the part of TF that was too late to place it
        self.rejection: Rejection | None = None
        self._placed: Placed | None = None
        self._clocks_agree = False
        self._in_frame: set[Fault] = set()
        self._since: dict[Fault, float] = {}

    def notice(self, placed: Placed, stamp_age: float) -> float | None:
        """If memory can no longer be trusted, the time from which it is wrong."""
        was_frozen, unchanged_since = self.liveness.frozen, self.liveness.unchanged_since
        self.liveness.notice(placed)
        # A delay never makes stamps run backwards, and a clock that was set does.
        steady = self._placed and placed.cloud.stamp >= self._placed.cloud.stamp
        still_agree = bool(self._clocks_agree and steady and stamp_age < OTHER_CLOCK_S)
        self._clocks_agree = still_agree or abs(stamp_age) < _AGREED_S
        self._placed, self.stamp_age, self.stale_link = placed, stamp_age, None
        if not placed.fixed_from_cloud:
            fixed, cloud = self._settings.fixed_frame, placed.cloud
            self.stale_link = self._tree.stale_link(fixed, cloud.frame_id, cloud.stamp)
        if isinstance(placed, PlacedFrame) and self.poses.jumped(placed):
            return -math.inf
        # What a frozen camera showed was remembered in the wrong places.
        return unchanged_since if was_frozen and not self.liveness.frozen else None

    def judge(self, placed: Placed, hazards: Sequence[Hazard]) -> None:
        """After `notice`, once the frame's hazards are known."""
        causes: dict[Fault | None, object] = {view_fault(placed, hazards): True}
        if isinstance(placed, PlacedMap):
            # Directions from a map's origin would mislead someone who is elsewhere.
            causes |= {Fault.MAP_ONLY: True, Fault.NOT_ON_MAP: not placed.has_user}
        elif isinstance(placed, PlacedFrame):
            causes |= {
                Fault.DELAYED: self.known_age > LATE_S,
                # Until the clocks have agreed, a delay cannot be told from a small offset.
                Fault.LATE: not self._clocks_agree and LATE_S < self.stamp_age < OTHER_CLOCK_S,
                Fault.PARTLY_COVERED: placed.cloud.lens and is_partly_covered(placed.view),
                Fault.FLOOR_OUT_OF_VIEW: not falls_can_be_seen(placed, self._settings.corridor),
                Fault.WRONG_MOUNT: placed.mount_doubt,
                Fault.POSITION_LOST: self.poses.lost or self.stale_link,
                Fault.POSITION_JUMPED: self.poses.recent_jump(placed.time),
            }
        self._in_frame = {fault for fault, cause in causes.items() if fault and cause}

    def reject(self, cause: str, now: float) -> None:
        """A message came, but could not be used."""
        self.liveness.reject(now)
        self.rejection = Rejection(cause, now, self.rejection.count + 1 if self.rejection else 1)

    def check(self, now: float, recognition_down: bool, limited: bool, speech_down: bool) -> None:
        on_map = isinstance(self._placed, PlacedMap)
        causes = {
            self.liveness.fault(now): True,
            Fault.MAP_RECOGNITION if on_map else Fault.RECOGNITION: recognition_down,
            Fault.LIMITED: limited,
            Fault.SPEECH: speech_down,
        }
        present = (fault for fault in Fault if fault in self._in_frame or causes.get(fault))
        self._since = {fault: self._since.get(fault, now) for fault in present}

    def active(self, now: float) -> list[Fault]:
        """The gravest first. While the camera is blind, what follows from that is left out."""
        faults = [f for f, since in self._since.items() if now - since >= f.value.after_s]
        return faults[:1] if faults and faults[0].value.blinding else faults

    def has_cause(self, fault: Fault) -> bool:
        """Even if it has not yet lasted long enough to count."""
        return fault in self._since

    @property
    def known_age(self) -> float:
        """How old the newest frame was when it arrived; 0 where its stamp cannot tell."""
        is_a_frame = isinstance(self._placed, PlacedFrame)
        return max(self.stamp_age, 0.0) if self._clocks_agree and is_a_frame else 0.0

    @property
    def blind(self) -> bool:
        return any(fault.value.blinding for fault in self._since)


def view_fault(placed: Placed, hazards: Sequence[Hazard]) -> Fault | None:
    """Why one frame's hazards cannot be complete."""
    if placed.blind:
        return None if any(hazard.kind == "obstacle" for hazard in hazards) else Fault.COVERED
    if isinstance(placed, PlacedFrame) and placed.may_be_turned:
        return Fault.NOT_UPRIGHT
    if isinstance(placed, PlacedFrame) and placed.merged and placed.floor:
        return Fault.MERGED
    return None if placed.floor else Fault.NO_FLOOR
