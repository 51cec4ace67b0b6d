"""What to say, and when. Each sentence is worded as it starts, from the newest scene."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import partial

from mlcv_ros.guide import phrasing
from mlcv_ros.guide.alerts import Alert, Alerts
from mlcv_ros.guide.faults import FAULTS, Faults
from mlcv_ros.guide.landmarks import Landmarks
from mlcv_ros.guide.search import Search
from mlcv_ros.scene.records import Scene, SceneObject
from mlcv_ros.settings import Speech

FRESH_S = 1.5
_WITHIN_REACH_M = 1.2
_REQUEST_PATIENCE_S = 6.0
_GROUPS_WALKING = 3


class Rank(IntEnum):
    """A sentence cuts off any of a later rank."""

    BLIND = 0
    IMMINENT = 1
    DANGER = 2  # what a cane would miss
    OBSTACLE = 3
    FAULT = 4
    REQUEST = 5
    AMBIENT = 6


@dataclass(frozen=True)
class Sentence:
    rank: Rank
    words: Callable[[], str | None]  # None once it is no longer true
    on_start: Callable[[], object] = lambda: None
    on_cut: Callable[[], object] = lambda: None


class Announcer:
    """Time is passed in, so that a replay gives the same speech on every run."""

    def __init__(self, speech: Speech) -> None:
        self.speech = speech
        self.faults = Faults()
        self.walking = False
        self._alerts, self._landmarks = Alerts(), Landmarks()
        self._latest: Scene | None = None
        self._now = self._quiet_from = self._answered_at = float("-inf")
        self._muted = False
        self._notices: deque[str] = deque(maxlen=4)
        self._answer: deque[Sentence] = deque()
        self._search: Search | None = None
        self._speaking: Sentence | None = None
        self._last: Sentence | None = None

    def observe(self, scene: Scene) -> None:
        self._latest, now = scene, scene.glance.time
        self._alerts.observe(scene.hazards, now)
        limitation = phrasing.limitation(scene)
        self.faults.set("covered", limitation == phrasing.NO_DEPTH, now)
        self.faults.set("floor", limitation == phrasing.NO_FLOOR, now)

    def forget(self) -> None:
        """The world has jumped, as when a bag loops."""
        self._alerts, self._landmarks, self._latest = Alerts(), Landmarks(), None
        self._answer.clear()

    def say_again(self, now: float) -> None:
        """The voice failed or was restarted, so the user may not have heard what it said."""
        for alert in self._alerts.current:
            alert.said = None
        for name in self.faults.active(now):
            self.faults.mark_unheard(name)

    def notify(self, text: str) -> None:
        """A change of state, which is said however long it has to wait."""
        self._notices.append(text)

    def poll(self, now: float, sounding: bool | None = None) -> str | None:
        """The sentence that starts now, cutting off any other.

        `sounding` is whether the voice is still talking; without a voice, that is estimated.
        """
        self._now = now
        if not (now < self._quiet_from if sounding is None else sounding):
            self._speaking = None
        while sentence := min(self._candidates(), key=lambda each: each.rank, default=None):
            if self._speaking and self._speaking.rank <= sentence.rank:
                break
            sentence.on_start()
            if text := sentence.words():
                if self._speaking:
                    self._speaking.on_cut()
                self._speaking = self._last = sentence
                self._quiet_from = now + phrasing.duration(text, self.speech)
                return text
        return None

    def describe(self, now: float, left_to_right: bool = False) -> str:
        """Queues a description, and returns all of it. It is shorter while the user walks."""
        self._now = now
        parts = [self._of_fault(name, True) for name in self.faults.active(now)]
        if scene := self._scene:
            parts[:0] = [self._of_hazard(alert) for alert in self._alerts.current]
            groups = phrasing.grouped(scene, self.speech)[
                : _GROUPS_WALKING if self.walking else None
            ]
            if left_to_right:
                groups.sort(key=lambda group: -group[0].bearing_deg)
            parts += map(self._of_objects, groups)
        return self._reply(now, *parts or [Sentence(Rank.REQUEST, self._nothing_words)])

    def repeat(self, now: float) -> str:
        """The last sentence, with its place brought up to date; if it has gone, a description."""
        self._now = now
        if self._last and self._last.words():
            return self._reply(now, Sentence(Rank.REQUEST, self._last.words))
        return self.describe(now)

    def find(self, wanted: str, labels: tuple[str, ...], now: float) -> None:
        self._search = Search.start(wanted, labels, now)
        text = f"Looking for {self._search.name}." if self._search else "Cannot look for that."
        self._reply(now, Sentence(Rank.REQUEST, lambda: text))

    def stop(self, now: float) -> bool:
        """Ends descriptions and searches. True if the voice should be cut off."""
        self._search = None
        self._landmarks.pause(now)
        self._reply(now)
        return self._speaking is None

    def mute(self, muted: bool, now: float) -> str:
        self._muted, self._search = muted, None
        return self._reply(
            now, Sentence(Rank.REQUEST, lambda: f"Descriptions {'off' if muted else 'on'}.")
        )

    @property
    def _scene(self) -> Scene | None:
        """Nothing is said from a scene that is no longer current."""
        fresh = self._latest and self._now - self._latest.glance.time < FRESH_S
        return self._latest if fresh and not self.faults.blind() else None

    def _candidates(self) -> Iterator[Sentence]:
        now, scene = self._now, self._scene
        if news := self.faults.news(now):
            yield self._of_fault(*news)
        if scene:
            yield from (self._of_hazard(a) for a in self._alerts.current if a.is_due(now))
        if self._notices:
            text = self._notices[0]
            again = partial(self._notices.appendleft, text)
            yield Sentence(Rank.FAULT, lambda: text, self._notices.popleft, again)
        if now - self._answered_at > _REQUEST_PATIENCE_S:
            self._answer.clear()
        if self._answer:
            yield Sentence(Rank.REQUEST, self._answer[0].words, self._advance_answer)
        elif scene and self._search:
            yield from self._of_search(self._search, scene)
        if scene and not self._muted and (group := self._landmarks.news(scene, self.speech, now)):
            yield self._of_objects(group)

    def _reply(self, now: float, *parts: Sentence) -> str:
        self._answer, self._answered_at = deque(parts), now
        if self._speaking and self._speaking.rank >= Rank.REQUEST:
            self._speaking = None  # the answer to a button does not wait for the one before
        return " ".join(filter(None, (part.words() for part in parts)))

    def _advance_answer(self) -> None:
        self._answered_at = self._now
        self._answer.popleft().on_start()

    def _nothing_words(self) -> str | None:
        if not self._scene:
            return FAULTS["no_camera"].broken
        return None if self._scene.hazards else phrasing.NOTHING

    def _of_fault(self, name: str, broken: bool) -> Sentence:
        wording = FAULTS[name]
        text = wording.broken if broken else wording.mended
        return Sentence(
            Rank.BLIND if broken and wording.blinding else Rank.FAULT,
            lambda: text if broken == (name in self.faults.active(self._now)) else None,
            lambda: self.faults.mark_said(name, broken, self._now),
            lambda: self.faults.mark_unheard(name),
        )

    def _of_hazard(self, alert: Alert) -> Sentence:
        def words() -> str | None:
            present = self._scene and alert in self._alerts.current
            return phrasing.hazard_sentence(alert.hazard, self.speech) if present else None

        def on_start() -> None:
            alert.said, alert.said_at = alert.hazard, self._now
            self._landmarks.mark_said([alert.hazard.thing] if alert.hazard.thing else [], self._now)

        def on_cut() -> None:
            if self._now - alert.said_at < 1.0:
                alert.said = None

        rank = Rank.OBSTACLE if alert.hazard.kind == "obstacle" else Rank.DANGER
        # Only news is imminent: a second word on a hazard does not cut off the first.
        if alert.said is None and alert.hazard.distance < _WITHIN_REACH_M:
            rank = Rank.IMMINENT
        return Sentence(rank, words, on_start, on_cut)

    def _of_objects(self, group: list[SceneObject]) -> Sentence:
        ids = {thing.id for thing in group}

        def words() -> str | None:
            still = [
                thing for thing in (self._scene.objects if self._scene else []) if thing.id in ids
            ]
            return phrasing.object_sentence(still, self.speech) if still else None

        return Sentence(Rank.AMBIENT, words, lambda: self._landmarks.mark_said(group, self._now))

    def _of_search(self, search: Search, scene: Scene) -> Iterator[Sentence]:
        def finish() -> None:
            self._search = None
            self._landmarks.mark_said([thing] if thing else [], self._now)

        if thing := search.object_in(scene):
            yield Sentence(Rank.REQUEST, self._of_objects([thing]).words, finish)
        elif alert := next(
            (a for a in self._alerts.current if a.hazard.kind in search.labels), None
        ):
            yield Sentence(Rank.REQUEST, self._of_hazard(alert).words, finish)
        elif search.expired(self._now):
            yield Sentence(Rank.REQUEST, lambda: f"Did not find {search.name}.", finish)
