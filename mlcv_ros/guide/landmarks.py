"""Decides which objects are worth a word that nobody asked for."""

from __future__ import annotations

import math
from collections import deque

from mlcv_ros.ground.placed import PlacedMap
from mlcv_ros.guide.description import grouped, is_a_waymark
from mlcv_ros.guide.utterances import Notice, Utterance
from mlcv_ros.settings import Speech
from mlcv_ros.world.scene import Scene, SceneObject
from mlcv_ros.world.signs import wayfinding

_USUAL = "chair", "sofa", "person"
_RANGE_M = 5.0
_PAUSE_S, _AFTER_WARNING_S = 4.0, 10.0  # the user is busy with a hazard for some strides
_KIND_PAUSE_S = 12.0  # ids can change without poses; this keeps a room of chairs quiet too
_MOST_REMEMBERED = 1000
# Speech masks the sounds that a traveller steers by, so objects get only what warnings leave over.
_RECENT_S, _MOST_RECENT, _MOST_RECENT_FOR_WAYMARKS = 30.0, 2, 3  # sentences
_GREETINGS = Notice.STARTING, Notice.READY


class Landmarks:
    def __init__(self) -> None:
        self._said_ids: dict[int, str | None] = {}
        self._said_kinds: dict[str, float] = {}
        self._quiet_until = float("-inf")
        self._unasked_at: deque[float] = deque(maxlen=_MOST_RECENT_FOR_WAYMARKS)

    def news(self, scene: Scene, speech: Speech, now: float) -> list[SceneObject] | None:
        """The nearest group of like things that has not been mentioned."""
        # A map also holds what is behind walls.
        if now < self._quiet_until or isinstance(scene.placed, PlacedMap):
            return None
        recent = sum(now - then < _RECENT_S for then in self._unasked_at)
        groups = grouped(scene, speech, most=len(scene.things))
        for group in sorted(groups, key=lambda group: not is_a_waymark(group[0])):
            first = group[0]
            if (
                _is_wanted(group, speech, recent)
                and first.in_view
                and first.distance <= _range_of(first)
                and not self._was_said(first)
                and now - self._said_kinds.get(first.label, -math.inf) > _KIND_PAUSE_S
            ):
                return group
        return None

    def _was_said(self, thing: SceneObject) -> bool:
        """It is news again once its number has been read, or the way that its stairs go."""
        return thing.id in self._said_ids and _detail(thing) in (None, self._said_ids[thing.id])

    def note_sentence(self, utterance: Utterance, now: float) -> None:
        if utterance.kind != "answer" and utterance.content not in _GREETINGS:
            self._unasked_at.append(now)
        if utterance.kind == "hazard":
            self.pause(now, _AFTER_WARNING_S)

    def mark_said(self, things: list[SceneObject], now: float) -> None:
        self.pause(now)
        for thing in things:
            self._said_ids[thing.id], self._said_kinds[thing.label] = _detail(thing), now
        while len(self._said_ids) > _MOST_REMEMBERED:
            del self._said_ids[next(iter(self._said_ids))]

    def pause(self, now: float, seconds: float = _PAUSE_S) -> None:
        self._quiet_until = max(self._quiet_until, now + seconds)


def _is_wanted(group: list[SceneObject], speech: Speech, recent: int) -> bool:
    first = group[0]
    if speech.detail == "full":
        return first.label not in ("other", "writing")
    if is_a_waymark(first):
        return recent < _MOST_RECENT_FOR_WAYMARKS
    usual = speech.detail == "normal" and group[-1].label in _USUAL and not first.doubtful
    return usual and recent < _MOST_RECENT


def _range_of(thing: SceneObject) -> float:
    """Stairs and signs are what a traveller looks for from afar."""
    return math.inf if is_a_waymark(thing) and thing.label != "door" else _RANGE_M


def _detail(thing: SceneObject) -> str | None:
    return thing.state if thing.label == "stairs" else wayfinding(thing.text)
