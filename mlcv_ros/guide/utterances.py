"""What there is to say, before any words are chosen."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Literal

from mlcv_ros.settings import Speech
from mlcv_ros.world.faults import Fault, Recovery
from mlcv_ros.world.scene import SceneObject, TrackedHazard

Kind = Literal["hazard", "fault", "state", "answer", "landmark", "way"]
_SECTORS_DEG = 15, 60, 120, 160, 181  # ahead, ahead to one side, beside, behind to one side, behind


class Notice(Enum):
    STARTING = auto()
    READY = auto()
    FAREWELL = auto()
    STOPPED = auto()
    MUTED = auto()
    UNMUTED = auto()
    CAMERA_TURNED = auto()
    FEET_UNSEEN = auto()
    NOTHING_AHEAD = auto()
    NOTHING_ELSE = auto()
    NOTHING_ON_MAP = auto()
    NOTHING_IN_PHOTO = auto()
    PHOTO = auto()
    NO_TEXT = auto()
    CANNOT_LOOK = auto()
    CANNOT_ANSWER = auto()


@dataclass(frozen=True)
class Things:
    """Like things, or a table and its chairs. They are placed by the first."""

    group: Sequence[SceneObject]


@dataclass(frozen=True)
class Reading:
    thing: SceneObject  # that has text


@dataclass(frozen=True)
class Searching:
    name: str
    failed: bool = False


@dataclass(frozen=True)
class UnseenFloor:
    distance: float
    beyond: bool  # or else nearer than that


@dataclass(frozen=True)
class Utterance:
    kind: Kind
    content: TrackedHazard | Things | Reading | Searching | UnseenFloor | Fault | Recovery | Notice


def sector(bearing_deg: float, speech: Speech) -> int:
    """The direction as coarsely as it is said: an hour, or else 0 to 4, negative to the right."""
    if speech.directions == "clock":
        return round(-bearing_deg / 30) % 12 or 12
    number = next(n for n, limit in enumerate(_SECTORS_DEG) if abs(bearing_deg) < limit)
    return number if bearing_deg > 0 or number == len(_SECTORS_DEG) - 1 else -number
