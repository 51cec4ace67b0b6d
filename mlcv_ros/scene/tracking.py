"""Gives objects steady ids and labels across clouds, and forgets those that have gone."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from itertools import count

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial import KDTree

from mlcv_ros.cloud.colours import COLOURS
from mlcv_ros.cloud.pose import Pose
from mlcv_ros.cloud.sighting import Box, Recognition, Sighting
from mlcv_ros.scene.captions import Subject, checked_relation, introduction, is_too_high
from mlcv_ros.scene.records import Glance, SceneObject

MOST_TRACKS = 200
_CURRENT_S = 2.0  # without poses, or for a person, an older place means nothing
_REMEMBER_S = 120.0
_MISSES_TO_FORGET = 3
_WALKING_M_PER_S = 1.5
_LANDMARK_RANGE_M = 4.0
_NO_MATCH = 1e3


@dataclass(eq=False)
class _Track:
    id: int
    box: Box  # in the fixed frame, or in the user's without one
    time: float
    votes: Counter[str] = field(default_factory=Counter)
    colours: np.ndarray = field(default_factory=lambda: np.zeros(len(COLOURS)))
    weight: float = 0.0
    objectness: float = 0.0
    label: str = "other"
    trusted: bool = False
    misses: int = 0
    in_view: bool = True
    words: tuple[str, ...] = ()
    relation: str = ""
    surface: np.ndarray = field(default_factory=lambda: np.zeros((1, 3)))  # in the box's own frame

    def absorb(self, sighting: Sighting, box: Box, time: float, threshold: float) -> None:
        """Running means, in which confident sightings count most."""
        self.weight = 0.8 * self.weight + sighting.objectness
        share = sighting.objectness / self.weight
        for label, probability in sighting.classes.items():
            self.votes[label] += share * (probability - self.votes[label])  # type: ignore[assignment]
        self.colours += share * (sighting.colours - self.colours)
        self.objectness += max(share, 0.5) * (sighting.objectness - self.objectness)
        [(likeliest, belief)] = self.votes.most_common(1)
        if belief > self.votes[self.label] + (0.15 if self.trusted else 0):
            self.label = likeliest
        # Once trusted, an object stays through weaker sightings, so that it does not flicker.
        self.trusted = self.score >= threshold * (0.5 if self.trusted else 1)
        self.box, self.time, self.words = box, time, sighting.words
        self.surface = sighting.box.pose.inverse().apply(sighting.surface)
        self.misses, self.in_view = 0, True

    @property
    def score(self) -> float:
        return self.objectness * self.votes[self.label]


class Tracker:
    def __init__(self) -> None:
        self._tracks: list[_Track] = []
        self._ids = count(1)
        self._anchored = False
        self._sure_from = 1.0

    def forget(self, since: float = -np.inf) -> None:
        self._tracks = [track for track in self._tracks if track.time <= since]

    def update(self, glance: Glance, recognition: Recognition) -> None:
        anchored = glance.fixed_from_cloud is not None
        if anchored != self._anchored:
            self.forget()
        self._anchored = anchored
        self._sure_from = recognition.threshold + recognition.doubt_margin
        anchor_from_cloud = glance.fixed_from_cloud or glance.user_from_cloud
        anchor_from_ground = anchor_from_cloud @ glance.ground_from_cloud.inverse()
        sightings = [
            one for one in recognition.sightings if not (glance.floor and is_too_high(one))
        ]
        boxes = [sighting.box.moved(anchor_from_ground) for sighting in sightings]
        tracks = [track for track in self._tracks if self._is_current(track, glance)]
        matches = self._match(tracks, sightings, boxes, glance.time)
        for track in tracks:
            track.in_view = False
        for index, (sighting, box) in enumerate(zip(sightings, boxes, strict=True)):
            if index not in matches:
                tracks.append(_Track(0, box, glance.time))
            track = tracks[matches.get(index, -1)]
            track.absorb(sighting, box, glance.time, recognition.threshold)
        cloud_from_anchor = anchor_from_cloud.inverse()
        for track in tracks:
            track.misses += not track.in_view and self._looked_at(track, glance, cloud_from_anchor)
        tracks = [track for track in _merged(tracks) if track.misses < _MISSES_TO_FORGET]
        for track in tracks:
            if track.trusted and not track.id:
                track.id = next(self._ids)
        room = max(MOST_TRACKS, len(sightings))  # a map may show more at once
        self._tracks = sorted(tracks, key=lambda track: -track.time)[:room]
        self._check_captions(glance.user_from_cloud @ anchor_from_cloud.inverse())

    def objects(self, glance: Glance) -> list[SceneObject]:
        """Where they are now, nearest first."""
        if self._anchored != (glance.fixed_from_cloud is not None):
            return []
        user_from_anchor = (
            glance.user_from_cloud @ (glance.fixed_from_cloud or glance.user_from_cloud).inverse()
        )
        objects = []
        for track in self._tracks:
            if track.trusted and self._is_current(track, glance):
                subject = _subject(track, user_from_anchor)
                doubtful = track.label != "other" and not self._is_sure(track)
                distance = float(np.hypot(*subject.box.pose.apply(track.surface).T[:2]).min())
                in_view = track.in_view and glance.time - track.time < _CURRENT_S
                caption = introduction(track.label, subject.colour, doubtful)
                # Left and right change as the user moves on.
                caption = f"{caption} {track.relation if in_view else ''}".strip()
                objects.append(
                    SceneObject(
                        track.id, track.label, track.score, subject.box, distance, caption,
                        subject.colour, doubtful, in_view,
                    )
                )  # fmt: skip
        return sorted(objects, key=lambda thing: thing.distance)

    def _is_sure(self, track: _Track) -> bool:
        return track.score >= self._sure_from

    def _is_current(self, track: _Track, glance: Glance) -> bool:
        if not self._anchored or track.label == "person":
            return glance.time - track.time < _CURRENT_S
        return bool(glance.map_origin) or glance.time - track.time < _REMEMBER_S

    def _match(
        self, tracks: list[_Track], sightings: list[Sighting], boxes: list[Box], now: float
    ) -> dict[int, int]:
        """Sighting index to track index."""
        if not tracks or not boxes:
            return {}
        centres = np.array([box.centre for box in boxes])
        reaches = np.array([box.size[:2].max() for box in boxes])
        diagonals = np.linalg.norm([box.size for box in boxes], axis=1)
        costs = np.empty((len(boxes), len(tracks)))
        for column, track in enumerate(tracks):
            alike = np.array([sighting.classes[track.label] for sighting in sightings])
            # A box holds only the visible part, so its centre shifts as the view does.
            gate = 0.25 + 0.4 * np.maximum(reaches, track.box.size[:2].max())
            if track.label == "person" or not self._anchored:
                gate += (alike > 0.2) * _WALKING_M_PER_S * min(now - track.time, 1.0)
            gap = np.linalg.norm((centres - track.box.centre) * (1, 1, 0.7), axis=1) / gate
            sizes = abs(np.log(diagonals / np.linalg.norm(track.box.size)))
            cost = gap + (1 - alike) * (0.3 + sizes) - 0.3 * bool(track.id)
            costs[:, column] = np.where((gap < 1) & (cost < 1.1), cost, _NO_MATCH)
        pairs = zip(*linear_sum_assignment(costs), strict=True)
        return {int(row): int(column) for row, column in pairs if costs[row, column] < _NO_MATCH}

    def _looked_at(self, track: _Track, glance: Glance, cloud_from_anchor: Pose) -> bool:
        if not self._anchored or glance.view is None:
            return True
        place = cloud_from_anchor.apply(track.box.centre)
        if glance.blind or np.linalg.norm(place) > 5 or not glance.view.sees(place[None])[0]:
            return False
        return not glance.view.depth_past(place) < -track.box.size[:2].max()

    def _check_captions(self, user_from_anchor: Pose) -> None:
        current = [track for track in self._tracks if track.trusted and track.in_view]
        sure = [track for track in current if self._is_sure(track)]
        subjects = {track: _subject(track, user_from_anchor) for track in sure}
        places = KDTree(np.reshape([track.box.centre for track in sure], (-1, 3)))
        for track in current:
            track.relation = ""  # what may not be there at all is placed beside nothing
        for track in sure:
            near = places.query_ball_point(track.box.centre, _LANDMARK_RANGE_M)
            others = [subjects[sure[index]] for index in near if sure[index] is not track]
            track.relation = checked_relation(track.words, subjects[track], others)


def _merged(tracks: list[_Track]) -> list[_Track]:
    """Another side of an object can start a second track. The first one's id goes on."""
    kept = [track for track in tracks if track.in_view]
    seen = list(kept)
    for old in (track for track in tracks if not track.in_view):
        twin = next((new for new in seen if _coincide(old, new)), None)
        if twin is None:
            kept.append(old)
        elif old.id and not 0 < twin.id < old.id:
            twin.id, twin.trusted = (
                old.id,
                twin.trusted or (old.trusted and twin.label == old.label),
            )
    return kept


def _coincide(first: _Track, second: _Track) -> bool:
    offset = (first.box.centre - second.box.centre).tolist()
    if max(map(abs, offset)) > max(first.box.size.tolist() + second.box.size.tolist()) / 2:
        return False
    level = abs(offset[2]) < max(first.box.size[2], second.box.size[2]) / 2
    gaps = first.box.gap_to(second.box.centre), second.box.gap_to(first.box.centre)
    alike = np.linalg.norm(first.box.size - second.box.size) < 0.4 * np.linalg.norm(first.box.size)
    return bool(
        level and (min(gaps) == 0 if first.label == second.label else max(gaps) == 0 and alike)
    )


def _subject(track: _Track, user_from_anchor: Pose) -> Subject:
    return Subject(track.label, track.box.moved(user_from_anchor), track.colours, track.score)
