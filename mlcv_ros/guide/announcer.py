"""What to say, and when. Each utterance is made as it starts, from the newest scene."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from mlcv_ros.guide.alerts import Alert, Alerts, Rank
from mlcv_ros.guide.description import grouped, nothing_found, readable
from mlcv_ros.guide.fault_news import FaultNews
from mlcv_ros.guide.first_looks import FirstLooks
from mlcv_ros.guide.intents import Describe, Find, Intent, Mute, Read, Repeat, Stop, Unanswerable
from mlcv_ros.guide.landmarks import Landmarks
from mlcv_ros.guide.utterances import Kind, Notice, Reading, Searching, Things, Utterance
from mlcv_ros.settings import Settings
from mlcv_ros.world.faults import Fault, Recovery
from mlcv_ros.world.health import Health
from mlcv_ros.world.scene import Scene, SceneObject

FRESH_S = 1.5
_REQUEST_PATIENCE_S, _SEARCH_PATIENCE_S = 6.0, 30.0
_GROUPS_WALKING = 3
_HEARD_S = 1.0  # by when a warning has said what it is, and which way


@dataclass(frozen=True)
class _Pending:
    rank: Rank
    current: Callable[[], Utterance | None]  # None once it is no longer true
    on_start: Callable[[], object] = lambda: None
    on_cut: Callable[[], object] = lambda: None
    rank_now: Callable[[], Rank] | None = None  # for one whose rank can change while it is said


class Announcer:
    """Time is passed in, so that a replay gives the same speech on every run."""

    def __init__(self, settings: Settings, health: Health) -> None:
        self._corridor = settings.corridor
        self.speech, self._health, self._faults = settings.speech, health, FaultNews(health)
        self._alerts, self._landmarks = Alerts(), Landmarks()
        self._first_looks = FirstLooks()
        self._latest: Scene | None = None
        self._now = self._started_at = self._answered_at = self._searched_at = -math.inf
        self._muted = False
        self._notices: deque[Notice] = deque(maxlen=4)
        self._answer: deque[_Pending] = deque()
        self._search: Find | None = None
        self._speaking: _Pending | None = None
        self._last: _Pending | None = None

    @property
    def speaking(self) -> bool:
        return self._speaking is not None

    def observe(self, scene: Scene) -> None:
        self._latest = scene
        self._alerts.observe(scene)
        if not self._health.blind:
            self._notices.extend(self._first_looks.notices(scene))

    def forget(self) -> None:
        """The world has jumped, as when a bag loops."""
        self._alerts, self._landmarks, self._latest = Alerts(), Landmarks(), None
        self._answer.clear()

    def say_again(self, now: float) -> None:
        """The voice failed or was restarted, so the user may not have heard what it said."""
        for alert in self._alerts.current:
            alert.said = None
        for fault in self._health.active(now):
            self._faults.mark_unheard(fault)

    def notify(self, notice: Notice) -> None:
        """A change of state, which is said however long it has to wait."""
        self._notices.append(notice)

    def next(self, now: float, sounding: bool) -> Utterance | None:
        """What starts now, cutting off any other. `sounding` is whether the last still goes on."""
        self._now = now
        if not sounding:
            self._speaking = None
        while pending := min(self._candidates(), key=lambda each: each.rank, default=None):
            if self._speaking and self._rank_of(self._speaking) <= pending.rank:
                break
            pending.on_start()
            if utterance := pending.current():
                if self._speaking:
                    self._speaking.on_cut()
                self._speaking, self._last, self._started_at = pending, pending, now
                self._landmarks.note_sentence(utterance, now)
                return utterance
        return None

    def _rank_of(self, speaking: _Pending) -> Rank:
        heard = self._now - self._started_at > _HEARD_S
        return (
            max(speaking.rank, speaking.rank_now())
            if heard and speaking.rank_now
            else speaking.rank
        )

    def ask(self, intent: Intent, now: float) -> list[Utterance]:
        """Queues the answer, and returns all of it as it stands now."""
        self._now, self._answered_at = now, now
        self._answer = deque(self._answer_to(intent))
        if self._speaking and self._speaking.rank >= Rank.REQUEST:
            self._speaking = None  # the answer to a button does not wait for the one before
        return [utterance for part in self._answer if (utterance := part.current())]

    def _answer_to(self, intent: Intent) -> list[_Pending]:
        match intent:
            case Repeat() if self._last and self._last.current():
                return [_Pending(Rank.REQUEST, self._last.current)]
            case Repeat():
                return self._description(left_to_right=False)
            case Describe(left_to_right):
                return self._description(left_to_right)
            case Read():
                texts = [Reading(thing) for thing in readable(self._scene)] if self._scene else []
                answers = [Utterance("answer", one) for one in texts]
                return list(map(_fixed, answers or [Utterance("answer", Notice.NO_TEXT)]))
            case Find(name):
                self._search, self._searched_at = intent, self._now
                return [_fixed(Utterance("answer", Searching(name)))]
            case Stop():
                self._search = None
                self._landmarks.pause(self._now)
                return []
            case Mute(on):
                self._muted, self._search = on, None
                return [_fixed(Utterance("state", Notice.MUTED if on else Notice.UNMUTED))]
            case Unanswerable(was_a_search):
                self._search = None if was_a_search else self._search
                notice = Notice.CANNOT_LOOK if was_a_search else Notice.CANNOT_ANSWER
                return [_fixed(Utterance("answer", notice))]

    def _description(self, left_to_right: bool) -> list[_Pending]:
        """It is shorter while the user walks."""
        parts = [self._of_fault(fault) for fault in self._health.active(self._now)]
        if not self._scene and self._latest and self._health.has_cause(Fault.COVERED):
            falls = (Utterance("hazard", hazard) for hazard in self._latest.hazards)
            parts[:0] = map(_fixed, falls)  # that were seen before the view went dark
        if scene := self._scene:
            parts[:0] = [self._of_hazard(a) for a in self._alerts.current if not a.hazard.screened]
            groups = grouped(scene, self.speech)
            if scene.walking and len(groups) > _GROUPS_WALKING:
                groups = grouped(scene, self.speech, _GROUPS_WALKING)
            if left_to_right:
                groups.sort(key=lambda group: -group[0].bearing_deg)
            parts += [self._of_objects(group, "answer") for group in groups]
            parts = parts or [
                self._while_empty(part) for part in nothing_found(scene, self._corridor)
            ]
        return parts or [_fixed(Utterance("fault", Fault.NO_CAMERA))]

    @property
    def _scene(self) -> Scene | None:
        """Nothing is said from a scene that is no longer current."""
        since = self._now + self._health.known_age - FRESH_S
        fresh = self._latest and self._latest.placed.time > since
        return self._latest if fresh and not self._health.blind else None

    def _candidates(self) -> Iterator[_Pending]:
        now, scene = self._now, self._scene
        if news := self._faults.next(now):
            yield self._of_fault(news)
        if scene:
            yield from (self._of_hazard(a) for a in self._alerts.due(now))
        if self._notices:
            notice = Utterance("state", self._notices[0])
            again = partial(self._notices.appendleft, self._notices[0])
            yield _Pending(Rank.FAULT, lambda: notice, self._notices.popleft, again)
        if now - self._answered_at > _REQUEST_PATIENCE_S:
            self._answer.clear()
        if self._answer:
            yield _Pending(Rank.REQUEST, self._answer[0].current, self._advance_answer)
        elif scene and self._search:
            yield from self._of_search(self._search, scene)
        if scene and not self._muted and (group := self._landmarks.news(scene, self.speech, now)):
            yield self._of_objects(group, "landmark")

    def _advance_answer(self) -> None:
        self._answered_at = self._now
        self._answer.popleft().on_start()

    def _while_empty(self, utterance: Utterance) -> _Pending:
        def current() -> Utterance | None:
            return (
                utterance if self._scene and all(h.screened for h in self._scene.hazards) else None
            )

        return _Pending(Rank.REQUEST, current)

    def _of_fault(self, news: Fault | Recovery) -> _Pending:
        def current() -> Utterance | None:
            active = self._health.active(self._now)
            if isinstance(news, Fault):
                return Utterance("fault", news) if news in active else None
            return (
                None if any(f.value.recovery is news for f in active) else Utterance("state", news)
            )

        return _Pending(
            Rank.BLIND if isinstance(news, Fault) and news.value.blinding else Rank.FAULT,
            current,
            lambda: self._faults.mark_said(news, self._now),
            lambda: self._faults.mark_unheard(news),
        )

    def _of_hazard(self, alert: Alert) -> _Pending:
        def current() -> Utterance | None:
            present = self._scene and alert in self._alerts.current
            return Utterance("hazard", alert.hazard) if present else None

        def on_start() -> None:
            self._alerts.mark_said(alert, self._now)
            self._landmarks.mark_said([alert.hazard.thing] if alert.hazard.thing else [], self._now)

        def on_cut() -> None:
            if 0 < self._now - alert.said_at < _HEARD_S:  # unless a better word on it cuts in
                alert.said = None

        def rank_now() -> Rank:
            """A warning of something that has left the path holds up no other."""
            return alert.rank(speaking=True) if alert in self._alerts.current else Rank.STEADY

        return _Pending(alert.rank(), current, on_start, on_cut, rank_now)

    def _of_objects(self, group: list[SceneObject], kind: Kind) -> _Pending:
        def current() -> Utterance | None:
            now = {thing.id: thing for thing in self._scene.things} if self._scene else {}
            still = [now[thing.id] for thing in group if thing.id in now]
            return Utterance(kind, Things(still)) if still else None

        return _Pending(Rank.AMBIENT, current, lambda: self._landmarks.mark_said(group, self._now))

    def _of_search(self, search: Find, scene: Scene) -> Iterator[_Pending]:
        def finish() -> None:
            self._search = None
            self._landmarks.mark_said(things, self._now)

        things = [one for one in scene.things if search.labels & {one.label, one.name}][:1]
        alerts = [alert for alert in self._alerts.current if alert.hazard.kind in search.labels]
        if things:
            yield _Pending(Rank.REQUEST, self._of_objects(things, "answer").current, finish)
        elif alerts:
            yield _Pending(Rank.REQUEST, self._of_hazard(alerts[0]).current, finish)
        elif self._now - self._searched_at > _SEARCH_PATIENCE_S:
            failure = Utterance("answer", Searching(search.name, failed=True))
            yield _Pending(Rank.REQUEST, lambda: failure, finish)


def _fixed(utterance: Utterance) -> _Pending:
    return _Pending(Rank.REQUEST, lambda: utterance)
