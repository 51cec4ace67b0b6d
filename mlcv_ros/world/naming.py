"""Gives a hazard the name of the object that it is."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from mlcv_ros.world.scene import SceneObject, TrackedHazard

_MARGIN_M = 0.1  # for errors in the box
_LEAST_SHARE = 0.6  # of the hazard's leading part, or it is more than those objects
_LEAST_PART = 0.4  # of it, for the one that names it
_NOT_SOLID = {
    "other", "lift", "writing", "rug", "doormat", "ramp", "puddle", "zebra crossing",
    "tactile paving", "picture", "mirror",
}  # fmt: skip
_STAIRS_BY_KIND = {"drop": "down", "stairs_down": "down", "stairs_up": "up", "step_up": "up"}
_STAIRS_WITHIN_M = 0.5


def named(hazard: TrackedHazard, objects: list[SceneObject]) -> TrackedHazard:
    """With the object whose box holds its leading part, if recognition is sure of one."""
    if hazard.kind in _STAIRS_BY_KIND:
        return _with_stairs(hazard, objects)
    front = hazard.front
    if front is None or hazard.kind not in ("obstacle", "overhead"):
        return hazard
    reach = float(np.hypot(*hazard.place)) + hazard.half_width + 0.5
    near = [thing for thing in objects if thing.distance < reach and _may_name(thing)]
    held = np.array([thing.box.holds(front, _MARGIN_M) for thing in near]).reshape(-1, len(front))
    if held.any(0).mean() < _LEAST_SHARE or (shares := held.mean(1)).max() < _LEAST_PART:
        return hazard
    thing = near[int(shares.argmax())]
    return replace(hazard, thing=None if thing.doubtful else thing, covers=frozenset({thing.id}))


def _may_name(thing: SceneObject) -> bool:
    """A warning that said "doorway" or "rug" would invite the user on."""
    return thing.label not in _NOT_SOLID and thing.state != "open"


def _with_stairs(hazard: TrackedHazard, objects: list[SceneObject]) -> TrackedHazard:
    """The picture tells stairs from a drop before their treads show in depth."""
    way, place = _STAIRS_BY_KIND[hazard.kind], np.append(hazard.place, 0)
    for thing in objects:
        same = thing.label == "stairs" and thing.state in (way, None)
        if same and thing.box.gap_to(place) < _STAIRS_WITHIN_M:
            is_sure = thing.state == "down" and not thing.doubtful
            kind = "stairs_down" if is_sure else hazard.kind
            return replace(hazard, kind=kind, covers=frozenset({thing.id}))
    return hazard
