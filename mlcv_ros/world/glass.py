"""Glass that the picture shows, and that depth passes through, is a hazard like any wall."""

from __future__ import annotations

import numpy as np

from mlcv_ros.ground.hazard import Hazard
from mlcv_ros.ground.placed import PlacedFrame
from mlcv_ros.settings import Corridor
from mlcv_ros.world.scene import SceneObject

GLAZED = "door", "glass wall"
GLASS = "glass door", "glass wall"
_STEP_M = 0.05
_CLEARANCE_M = 0.1
_SAME_M = 0.4  # depth has already found its frame, or its handle


def with_glass(
    hazards: list[Hazard], things: list[SceneObject], placed: PlacedFrame, corridor: Corridor
) -> list[Hazard]:
    """Nearest first."""
    panes = (t for t in things if t.name in GLASS and t.state != "open" and t.distance < np.inf)
    for pane in filter(None, [_on_the_path(thing, placed, corridor) for thing in panes]):
        solid = (one for one in hazards if one.kind == "obstacle" and not one.marginal)
        if not any(abs(one.distance - pane.distance) < _SAME_M for one in solid):
            hazards = sorted([*hazards, pane], key=lambda hazard: hazard.distance)
    return hazards


def _on_the_path(thing: SceneObject, placed: PlacedFrame, corridor: Corridor) -> Hazard | None:
    box = thing.box
    half = np.eye(3)[int(box.size[:2].argmax())] * box.size / 2
    foot = box.pose.apply(np.linspace(-half, half, int(2 * half.max() / _STEP_M) + 2))
    along, left = placed.motion.path.coordinates(foot[:, :2])
    inside = (
        (along > 0) & (along < corridor.length) & (abs(left) < corridor.width / 2 - _CLEARANCE_M)
    )
    if not inside.any():
        return None
    front = foot[inside]
    return Hazard(
        "obstacle", float(along[inside].min()), float(front[:, 1].mean()),
        box.top, half_width=float(np.ptp(front[:, 1]) / 2),
        ahead=float(front[:, 0].min()), front=front, outline=foot[:, :2],
    )  # fmt: skip
