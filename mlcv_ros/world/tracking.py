"""Gives objects steady ids and labels across frames and sources, and forgets what has gone."""

from __future__ import annotations

from collections.abc import Container, Sequence
from itertools import count
from weakref import WeakKeyDictionary

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial import KDTree

from mlcv_ros.geometry.box import Box
from mlcv_ros.geometry.pose import Pose
from mlcv_ros.ground.placed import Placed, PlacedFrame, PlacedMap
from mlcv_ros.world.identity import differences
from mlcv_ros.world.observations import Observation, Recognition, Source
from mlcv_ros.world.relations import Subject, checked_relation
from mlcv_ros.world.scene import SceneObject
from mlcv_ros.world.seats import SEATS, facing, with_occupants
from mlcv_ros.world.track import Track

MOST_TRACKS = 200
_MOVERS, _MOVED_ON_S = frozenset({"person", "dog", "cat", "bird"}), 2.0
_SMALL_M, _PART_COST = 0.5, 0.1
_SEEN_IN_PARTS = {
    "table",
    "desk",
    "sofa",
    "bed",
    "cabinet",
    "bookshelf",
    "counter",
    "stairs",
    "other",
}
_REMEMBER_S = 120.0
_MISSES_TO_FORGET = 3
_WALKING_M_PER_S = 1.5
_DRIFT_M = 0.15  # of a box between two frames
_KNOWN_BONUS = 0.3  # a track with an id is matched before one without
_LANDMARK_RANGE_M = 4.0
_DISTANT_M = 20.0  # where a thing with only a direction is put
_DISTANT_SIZE = 0.05  # of its range
_NO_MATCH = 1e3
_LOW_THINGS = {"table", "desk", "chair", "sofa", "bin", "toilet", "bathtub"}
_HIGHEST_TOP_M = 1.7


class Tracker:
    def __init__(self) -> None:
        self._tracks: list[Track] = []
        self._ids = count(1)
        self._anchored = False
        self._origins: WeakKeyDictionary[Observation, Track] = WeakKeyDictionary()

    def forget(self, since: float = -np.inf) -> None:
        self._tracks = [track for track in self._tracks if track.time <= since]

    def update(
        self, placed: Placed, recognition: Recognition, reviewed: Sequence[Observation] = ()
    ) -> None:
        """`reviewed` are the earlier observations of this frame that the new ones may check."""
        anchored, source = placed.fixed_from_cloud is not None, recognition.source
        if anchored != self._anchored:
            if source.reviews and reviewed:  # It is from before the change.
                return
            self.forget()
        self._anchored, anchor_from_cloud = anchored, _anchor_from_cloud(placed)
        anchor_from_ground = anchor_from_cloud @ placed.ground_from_cloud.inverse()
        given = [
            one for one in recognition.observations if not (placed.floor and _is_too_high(one))
        ]
        observations = [one.moved(anchor_from_ground) for one in given]
        tracks = [track for track in self._tracks if self._is_current(track, placed)]
        matches = {
            index: track
            for index, one in enumerate(given)
            if one.reviewed is not None
            and (track := self._origins.get(reviewed[one.reviewed])) in tracks
            and track
        }
        sensor = anchor_from_cloud.translation
        matches |= self._match(tracks, observations, matches, sensor, placed.time)
        for index, seen in enumerate(observations):
            if index not in matches:
                matches[index] = Track(_box_of(seen, sensor), placed.time, distant=True)
                tracks.append(matches[index])
            elif matches[index].distant:
                matches[index].box = _box_of(seen, sensor)
            matches[index].absorb(seen, source, placed.time)
            self._origins[given[index]] = matches[index]
        cloud_from_anchor, matched = anchor_from_cloud.inverse(), set(matches.values())
        for track in tracks:
            if track not in matched and (belief := track.beliefs.get(source.name)):
                belief.in_view = False
                if source.reviews and track.in_view:  # It had no time to check this one.
                    continue
                belief.misses += self._could_see(source, track, placed, cloud_from_anchor)
                if belief.misses >= _MISSES_TO_FORGET - source.reviews:
                    del track.beliefs[source.name]
        tracks = _merged([track for track in tracks if track.beliefs], placed.time)
        for track in tracks:
            if track.lead.trusted and not track.id:
                track.id = next(self._ids)
        room = max(MOST_TRACKS, len(observations))  # a map may show more at once
        self._tracks = sorted(tracks, key=lambda track: -track.time)[:room]
        self._relate(placed.user_from_cloud @ cloud_from_anchor)

    def things(self, placed: Placed, labels: Container[str] | None = None) -> list[SceneObject]:
        """Where they are now, nearest first, and then those with only a direction."""
        if self._anchored != (placed.fixed_from_cloud is not None):
            return []
        user_from_anchor = placed.user_from_cloud @ _anchor_from_cloud(placed).inverse()
        things = [
            _as_seen(track, placed, user_from_anchor)
            for track in self._tracks
            if (lead := track.lead).trusted
            and (labels is None or lead.label in labels)
            and self._is_current(track, placed)
        ]
        return sorted(with_occupants(things), key=lambda thing: thing.distance)

    def _is_current(self, track: Track, placed: Placed) -> bool:
        age = placed.time - track.time
        if track.lead.label in _MOVERS:
            return age < _MOVED_ON_S
        if not self._anchored:  # Odometry drifts.
            return track.is_news(placed.time)
        return isinstance(placed, PlacedMap) or age < _REMEMBER_S

    def _match(
        self, tracks: list[Track], observations: list[Observation], known: dict[int, Track],
        sensor: np.ndarray, now: float,
    ) -> dict[int, Track]:  # fmt: skip
        """By each observation's index, for those that are not `known`."""
        rows = [row for row in range(len(observations)) if row not in known]
        observations = [observations[row] for row in rows]
        if not rows or not (tracks := [track for track in tracks if track not in known.values()]):
            return {}
        costs = np.empty((len(observations), len(tracks)))
        for column, track in enumerate(tracks):
            labels = {belief.label for belief in track.beliefs.values()}
            agreement = np.array(
                [max(one.classes.get(n, 0) for n in labels) for one in observations]
            )
            slack, age = np.full(len(rows), _DRIFT_M), min(abs(now - track.time), 1.0)
            if not self._anchored or not labels.isdisjoint(_MOVERS):
                slack += (agreement > 0.2) * _WALKING_M_PER_S * age
            reach = float(np.linalg.norm(track.box.centre - sensor))
            boxes = [_box_of(one, sensor, reach, track.distant) for one in observations]
            cost = differences(
                track.box, boxes, agreement, slack + _DISTANT_SIZE * reach * track.distant
            )
            if track.widest and track.widest is not track.box and labels <= _SEEN_IN_PARTS:
                cost = np.minimum(cost, differences(track.widest, boxes, agreement) + _PART_COST)
            vague = _needs_its_name(track)
            others = [vague or one.box is None or one.label in _MOVERS for one in observations]
            nameless = others & (agreement < 0.2)
            cost = np.where(nameless, 1, cost)
            costs[:, column] = np.where(cost < 1, cost - _KNOWN_BONUS * bool(track.id), _NO_MATCH)
        pairs = zip(*linear_sum_assignment(costs), strict=True)
        return {
            rows[row]: tracks[column] for row, column in pairs if costs[row, column] < _NO_MATCH
        }

    def _could_see(
        self, source: Source, track: Track, placed: Placed, cloud_from_anchor: Pose
    ) -> bool:
        if track.beliefs[source.name].label not in source.names:
            return False
        if not isinstance(placed, PlacedFrame) or not (self._anchored or source.reviews):
            return True
        place = cloud_from_anchor.apply(track.box.centre)
        if placed.blind or not placed.view.sees(place[None])[0]:
            return False
        hidden = placed.view.depth_past(place) < -track.box.size[:2].max()
        return track.distant or bool(np.linalg.norm(place) <= source.range_m and not hidden)

    def _relate(self, user_from_anchor: Pose) -> None:
        current = [t for t in self._tracks if t.lead.trusted and t.in_view and not t.distant]
        sure = [track for track in current if track.lead.sure]
        subjects = [Subject(t.lead.label, t.box.moved(user_from_anchor), t.name) for t in sure]
        places = KDTree(np.reshape([track.box.centre for track in sure], (-1, 3)))
        for track in current:
            track.relation = None  # what may not be there at all is placed beside nothing
        for track, subject in zip(sure, subjects, strict=True):
            near = places.query_ball_point(track.box.centre, _LANDMARK_RANGE_M)
            others = [subjects[index] for index in near if sure[index] is not track]
            track.relation = checked_relation(track.claims, subject, others)


def _anchor_from_cloud(placed: Placed) -> Pose:
    if placed.fixed_from_cloud:
        return placed.fixed_from_cloud
    moved = placed.motion.odom_from_user if isinstance(placed, PlacedFrame) else Pose()
    return moved @ placed.user_from_cloud


def _as_seen(track: Track, placed: Placed, user_from_anchor: Pose) -> SceneObject:
    lead, box = track.lead, track.box.moved(user_from_anchor)
    distance = np.inf if track.distant else np.hypot(*box.pose.apply(track.surface).T[:2]).min()
    in_view = track.in_view and track.is_news(placed.time)
    if in_view and placed.time - track.time > _MOVED_ON_S:  # The user may have gone past it.
        in_view = bool(box.centre[0] > abs(box.centre[1]))
    attributes = track.attributes(placed.time)
    if track.front is not None and lead.label in SEATS:
        attributes["facing"] = facing(user_from_anchor.rotation @ track.front, box.centre)
    return SceneObject(
        track.id, lead.label, lead.score, box, float(distance), attributes,
        track.relation if in_view else None,  # left and right change as one walks
        doubtful=lead.label != "other" and not lead.sure, in_view=in_view,
        rectangle=track.rectangle,
    )  # fmt: skip


def _needs_its_name(track: Track) -> bool:
    """Small things crowd together, a direction says little, and a person fills a chair's box."""
    return bool(track.distant or track.box.size.max() < _SMALL_M or track.lead.label in _MOVERS)


def _is_too_high(seen: Observation) -> bool:
    """A table or seat that reaches head height is something else, such as a beam."""
    top = seen.box.top if seen.box else 0
    return seen.label in _LOW_THINGS and top > _HIGHEST_TOP_M


def _box_of(
    seen: Observation, sensor: np.ndarray, reach: float = _DISTANT_M, by_direction: bool = False
) -> Box:
    """Its own box; or, to compare directions alone, a small one at `reach` along its direction."""
    if seen.box and not by_direction:
        return seen.box
    ray = seen.box.centre - sensor if seen.box else np.asarray(seen.direction)
    centre = sensor + reach * ray / np.linalg.norm(ray)
    return Box(Pose(translation=centre), np.full(3, _DISTANT_SIZE * reach))


def _merged(tracks: list[Track], now: float) -> list[Track]:
    """Another side of an object can start a second track. The first one's id goes on."""
    kept = [track for track in tracks if track.time >= now]
    unseen = [track for track in tracks if track.time < now]
    boxes, labels = [t.box for t in unseen], np.array([t.lead.label for t in unseen])
    gone, by_name = np.zeros(len(unseen), bool), np.array(list(map(_needs_its_name, unseen)))
    for new in kept if unseen else ():
        alike = labels == new.lead.label
        may_be = alike | ~(by_name | _needs_its_name(new))
        twins = ~gone & may_be & (differences(new.box, boxes, alike) < 1)
        gone |= twins
        for old in (unseen[index] for index in np.flatnonzero(twins)):
            new.beliefs = old.beliefs | new.beliefs
            if old.id and not 0 < new.id < old.id:
                new.id = old.id
                new.lead.trusted |= old.lead.trusted and old.lead.label == new.lead.label
    return kept + [track for track, merged in zip(unseen, gone, strict=True) if not merged]
