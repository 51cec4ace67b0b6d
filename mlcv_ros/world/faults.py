"""What can break, the gravest first."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, auto

# ruff: noqa: PIE796
_ONCE = 1e9


class Recovery(Enum):
    """What has come right when a fault ends. Several faults share one."""

    CAMERA = auto()
    POSITION = auto()
    WARNINGS = auto()
    TIMING = auto()
    FLOOR = auto()
    RECOGNITION = auto()
    SPEECH = auto()


@dataclass(frozen=True, eq=False)
class Policy:
    recovery: Recovery | None  # None for an event, which has no end to tell of
    after_s: float = 0.0  # how long it must last to count
    blinding: bool = False  # no hazard can be seen while it lasts
    remind_s: float = 30.0


class Fault(Enum):
    # Policies compare by identity, so like ones are still different faults.
    NO_CAMERA = Policy(Recovery.CAMERA, blinding=True)
    CAMERA_LOST = Policy(Recovery.CAMERA, blinding=True)
    CAMERA_FROZEN = Policy(Recovery.CAMERA, blinding=True)
    BAD_DATA = Policy(Recovery.CAMERA, blinding=True)
    DELAYED = Policy(Recovery.TIMING, after_s=0.5, blinding=True)
    COVERED = Policy(Recovery.CAMERA, after_s=0.5, blinding=True)
    NOT_ON_MAP = Policy(Recovery.POSITION, after_s=1.0, blinding=True)
    MAP_ONLY = Policy(Recovery.WARNINGS)
    LATE = Policy(Recovery.TIMING, after_s=1.0)
    PARTLY_COVERED = Policy(Recovery.CAMERA, after_s=1.5)
    MERGED = Policy(None, after_s=1.0, remind_s=_ONCE)
    NOT_UPRIGHT = Policy(Recovery.FLOOR, after_s=2.0)
    NO_FLOOR = Policy(Recovery.FLOOR, after_s=1.0)
    FLOOR_OUT_OF_VIEW = Policy(Recovery.FLOOR, after_s=3.0, remind_s=_ONCE)
    WRONG_MOUNT = Policy(Recovery.FLOOR, after_s=2.0)
    POSITION_LOST = Policy(Recovery.POSITION, after_s=1.0)
    POSITION_JUMPED = Policy(None)
    RECOGNITION = Policy(Recovery.RECOGNITION)
    MAP_RECOGNITION = Policy(Recovery.RECOGNITION)
    LIMITED = Policy(Recovery.RECOGNITION, remind_s=_ONCE)
    SPEECH = Policy(Recovery.SPEECH)
