"""Whether a seat is taken, and which way it faces."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from mlcv_ros.geometry.box import Box
from mlcv_ros.world.scene import SceneObject

SEATS = "chair", "sofa", "bench"
OCCUPANTS = "person", "bag", "box", "dog", "cat", "coat", "clothes", "laptop"
_PLACE_M = 0.55  # the width that one person needs
_SEATED_TOP_M = 1.5
_LOWEST_SEAT_M = 0.25


def is_on(seat: Box, label: str, box: Box, reach_m: float = 0.0) -> bool:
    """A seat that is in use is mostly hidden, so its box may be only a part of it."""
    bottom, top = box.bottom, box.top
    if label == "person":
        near = box.gap_to(seat.centre) < 0.1 + reach_m or seat.gap_to(box.centre) <= reach_m
        return bool(near and top < _SEATED_TOP_M)
    resting = _LOWEST_SEAT_M < bottom < 0.68 + reach_m
    return bool(label in OCCUPANTS and resting and seat.gap_to(box.centre) <= reach_m)


def has_room(seat: Box, label: str, occupants: int) -> bool:
    places = 1 if label == "chair" else max(int(seat.size[:2].max() / _PLACE_M + 0.3), 2)
    return occupants < places


def with_occupants(things: list[SceneObject]) -> list[SceneObject]:
    """People are seen several times a second, so this is sooner than the picture's word."""
    occupants = [thing for thing in things if thing.label in OCCUPANTS and thing.in_view]

    def checked(seat: SceneObject) -> SceneObject:
        count = sum(is_on(seat.box, one.label, one.box) for one in occupants)
        if has_room(seat.box, seat.label, count):
            return seat
        return replace(seat, attributes=seat.attributes | {"state": "occupied"})

    return [checked(t) if occupants and t.label in SEATS and t.in_view else t for t in things]


def facing(front: np.ndarray, place: np.ndarray) -> str:
    """As the user, at the origin, would put it."""
    away, left = front[:2] @ place[:2], place[0] * front[1] - place[1] * front[0]
    if abs(away) > abs(left):
        return "away" if away > 0 else "towards"
    return "left" if left > 0 else "right"
