"""One transform tree for the node and for replay, which has no tf2."""

from __future__ import annotations

from bisect import bisect_left
from collections import deque
from operator import itemgetter

from scipy.spatial.transform import Rotation

from mlcv_ros.cloud.pose import Pose

# Clouds often arrive just before their pose. The newest pose stands in: warnings do not wait.
TOLERANCE_S = 0.25
_LONGEST_GAP_S = 2.0
_RESTART_S = 1.0
_HISTORY = 2000
_MOST_FRAMES = 1000


class _Link:
    """A frame's poses in its parent, oldest first."""

    def __init__(self, parent: str, static: bool) -> None:
        self.parent, self.static = parent, static
        self.history: deque[tuple[float, Pose]] = deque(maxlen=1 if static else _HISTORY)

    def add(self, stamp: float, pose: Pose) -> None:
        if self.history and stamp < self.history[-1][0]:
            if stamp > self.history[-1][0] - _RESTART_S:
                return
            self.history.clear()  # a bag looped, or a simulator restarted
        self.history.append((stamp, pose))

    def at(self, stamp: float) -> Pose | None:
        if self.static or stamp == 0:
            return self.history[-1][1]
        after = bisect_left(self.history, stamp, key=itemgetter(0))
        early, first = self.history[max(after - 1, 0)]
        late, second = self.history[min(after, len(self.history) - 1)]
        if 0 < late - early < _LONGEST_GAP_S:
            share = (stamp - early) / (late - early)
            turn = Rotation.from_matrix(first.rotation.T @ second.rotation).as_rotvec()
            return Pose(
                first.rotation @ Rotation.from_rotvec(share * turn).as_matrix(),
                first.translation + share * (second.translation - first.translation),
            )
        age, pose = min((abs(stamp - early), first), (abs(late - stamp), second), key=itemgetter(0))
        return pose if age <= TOLERANCE_S else None


class TransformTree:
    def __init__(self) -> None:
        self._links: dict[str, _Link] = {}

    def add(self, parent: str, child: str, parent_from_child: Pose, stamp: float | None) -> None:
        """No stamp means a static transform."""
        parent, child, static = parent.lstrip("/"), child.lstrip("/"), stamp is None
        link = self._links.pop(child, None)
        if link is None or (link.parent, link.static) != (parent, static):
            link = _Link(parent, static)
        link.add(stamp or 0.0, parent_from_child)
        if len(self._links) < _MOST_FRAMES:
            self._links[child] = link

    def lookup(self, target: str, source: str, stamp: float) -> Pose | None:
        """target_from_source, or None when TF does not join them at that time."""
        above_target, above_source = self._ancestors(target), self._ancestors(source)
        common = next((frame for frame in above_source if frame in above_target), None)
        if not common:
            return None
        poses = []
        for chain in (above_target, above_source):
            common_from_start = Pose()
            for frame in chain[: chain.index(common)]:
                if (step := self._links[frame].at(stamp)) is None:
                    return None
                common_from_start = step @ common_from_start
            poses.append(common_from_start)
        return poses[0].inverse() @ poses[1]

    def _ancestors(self, frame: str) -> list[str]:
        chain = [frame.lstrip("/")]
        while (link := self._links.get(chain[-1])) and link.parent not in chain:
            chain.append(link.parent)
        return chain
