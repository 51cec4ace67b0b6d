"""What a traveller needs to know of a door or a seat."""

from __future__ import annotations

import numpy as np

from mlcv_ros.recognition.sight.rectangles import share_of_smaller
from mlcv_ros.recognition.sight.sightings import REPORTED, Sighting
from mlcv_ros.world.seats import OCCUPANTS, has_room, is_on

_LEAST_POINTS = 20
_BACK_M, _LEAST_OFFSET_M = 0.22, 0.1


def settle_door(door: Sighting, openness: float) -> None:
    """`openness` is how open it looks. Depth decides, unless the picture plainly disagrees."""
    names, state = door.attributes["name"], None
    glass, doorway = names.get("glass door", 0), names.get("doorway", 0)
    if door.filling == "shut":
        state = "closed" if openness < 0.9 else None
    elif door.filling == "through":
        # Depth passes through a shut glass door too.
        state = "open" if glass < 0.15 and openness > 0.3 else None
        if glass > 0.4:
            names = door.attributes["name"] = {"glass door": 1.0}
    elif door.filling == "swung":
        state = "open" if openness > 0.7 else None
    if door.filling != "shut" and not state and openness < 0.08:
        state = "closed"
    if state != "open":
        names.pop("doorway", None)
    elif door.filling == "through" and doorway > 0.4:
        door.attributes |= {"name": {"doorway": 1.0}, "colour": {}, "material": {}}
    door.attributes["state"] = {state: 1.0} if state else {}


def seat_state(seat: Sighting, others: list[Sighting]) -> dict[str, float]:
    """It is free only if nothing, however doubtful, may be on it."""
    sure = maybe = 0
    for other in (one for one in others if one.label in OCCUPANTS):
        overlaps = bool(share_of_smaller(seat.rectangle, other.rectangle) > 0.3)
        if seat.lifted and other.lifted:
            boxes = seat.lifted.box, other.label, other.lifted.box
            sure += other.score > REPORTED and is_on(*boxes)
            maybe += overlaps and is_on(*boxes, reach_m=0.15)
        else:
            maybe += overlaps
    if not seat.lifted:
        return {} if maybe else {"free": 1.0}
    if not has_room(seat.lifted.box, seat.label, sure):
        return {"occupied": 1.0}
    return {"free": 1.0} if has_room(seat.lifted.box, seat.label, max(maybe, sure)) else {}


def seat_front(points: np.ndarray) -> np.ndarray | None:
    """From its (N, 3) points: square to its back, on the side where the rest of it lies."""
    if len(points) < _LEAST_POINTS or (top := np.percentile(points[:, 2], 98)) < 0.62:
        return None
    back = points[points[:, 2] > max(top - _BACK_M, 0.58), :2]
    rest = points[(points[:, 2] > 0.25) & (points[:, 2] < 0.56), :2]
    if min(len(back), len(rest)) < _LEAST_POINTS / 2:
        return None
    _, spreads, (_, normal) = np.linalg.svd(back - back.mean(0), full_matrices=False)
    behind, before = np.percentile((rest - back.mean(0)) @ normal, [8, 92])
    if spreads[1] > 0.45 * spreads[0] or abs(behind + before) < 2 * _LEAST_OFFSET_M:
        return None
    return np.append(normal * np.sign(behind + before), 0)
