"""What is said when something breaks, and when it mends. Silence must not hide a failure."""

from __future__ import annotations

from dataclasses import dataclass

from mlcv_ros.guide.phrasing import NO_DEPTH, NO_FLOOR

_ONCE = 1e9


@dataclass(frozen=True)
class Wording:
    broken: str
    mended: str  # empty for an event, which has no end to tell of
    after_s: float = 0.0  # how long it must last before it is said
    blinding: bool = False  # no hazard can be seen while it lasts
    remind_s: float = 30.0


FAULTS = {
    "no_camera": Wording("No camera.", "Camera working.", blinding=True),
    "camera_lost": Wording("Camera lost.", "Camera working.", blinding=True),
    "camera_frozen": Wording("Camera frozen.", "Camera working.", blinding=True),
    "bad_data": Wording("Camera data unreadable.", "Camera working.", blinding=True),
    "covered": Wording(NO_DEPTH, "Camera working.", after_s=0.5, blinding=True),
    "unplaced": Wording("Place on the map unknown.", "Position found.", 1.0, blinding=True),
    "map": Wording("Map only. No hazard warnings.", "Hazard warnings on."),
    "late": Wording("Warnings may be late.", "Warnings on time.", after_s=1.0),
    "floor": Wording(NO_FLOOR, "Floor found.", after_s=1.0),
    "floor_hidden": Wording(
        "Floor out of view. No drop warnings.", "Floor found.", 3.0, remind_s=_ONCE
    ),
    "mount": Wording("Floor is not where expected.", "Floor found.", after_s=2.0),
    "position": Wording("Position lost.", "Position found.", after_s=1.0),
    "jump": Wording("Position reset.", ""),
    "recognition": Wording("Recognition down. Hazard warnings continue.", "Recognition working."),
    "map_recognition": Wording("Recognition down.", "Recognition working."),
    "encoder": Wording("Recognition limited.", "Recognition working.", remind_s=_ONCE),
    "speech": Wording("Speech failed.", "Speech working."),
}


class Faults:
    def __init__(self) -> None:
        self._since: dict[str, float] = {}
        self._said: dict[str, float] = {}
        self._mended: dict[str, float] = {}

    def set(self, name: str, active: bool, now: float) -> None:
        if active:
            self._since.setdefault(name, now)
            self._mended.pop(name, None)
        elif self._since.pop(name, None) is not None and name in self._said and FAULTS[name].mended:
            self._mended[name] = now

    def update(self, now: float, **causes: object) -> None:
        """Each named fault holds for as long as its cause is true."""
        for name, cause in causes.items():
            self.set(name, bool(cause), now)

    def active(self, now: float) -> list[str]:
        """The gravest first. While the camera is blind, what follows from that is left out."""
        names = [n for n in FAULTS if now - self._since.get(n, float("inf")) >= FAULTS[n].after_s]
        return names[:1] if names and FAULTS[names[0]].blinding else names

    def blind(self) -> bool:
        return any(FAULTS[name].blinding for name in self._since)

    def news(self, now: float) -> tuple[str, bool] | None:
        """A fault's name and whether it is now broken, if either is worth saying."""
        for name in self.active(now):
            if now - self._said.get(name, float("-inf")) >= FAULTS[name].remind_s:
                return name, True
        for name, since in self._mended.items():
            if now - since >= FAULTS[name].after_s and not self.blind():
                return name, False
        return None

    def mark_said(self, name: str, broken: bool, now: float) -> None:
        if broken:
            self._said[name] = now
            return
        for other in [n for n in self._mended if FAULTS[n].mended == FAULTS[name].mended]:
            del self._mended[other]
            self._said.pop(other, None)

    def mark_unheard(self, name: str) -> None:
        if name in self._said:
            self._said[name] = float("-inf")
