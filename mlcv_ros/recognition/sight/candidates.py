"""Rectangles that may hold a thing: the detector's, joined with the network's boxes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from mlcv_ros.recognition.sight.canvas import Canvas
from mlcv_ros.recognition.sight.lexicon import Lexicon
from mlcv_ros.recognition.sight.lifting import off_floor
from mlcv_ros.recognition.sight.rectangles import area, around, overlap, share_within
from mlcv_ros.world.observations import Observation

_LEAST_SCORE, _LEAST_NETWORK_SCORE = 0.09, 0.3
_DISTINCT, _SAME, _MATCHED = 0.55, 0.5, 0.45  # overlaps
_NETWORK_WEIGHT = 0.35  # A sure box counts for as much as this score from the detector.
_TEXT_WEIGHT, _LETTERED = 0.15, 0.12
_VIEW_WIDE, _LEAST_VIEW_SHARE, _LEAST_WIDE_AREA = ("stairs", "escalator", "glass wall"), 0.1, 0.04
_LEAST_POINTS = 10
_AS_PICTURED = {"desk": "table", "shower curtain": "curtain"}


@dataclass(eq=False)
class Candidate:
    rectangle: np.ndarray
    detected: np.ndarray  # the detector's score for each noun
    prior: np.ndarray  # for each label, from the detector and the network
    reviewed: int | None = None  # the index of the network's observation
    own_points: np.ndarray = field(default_factory=lambda: np.zeros(0, int))  # in that one's box
    crop: np.ndarray | None = None  # the checker's vector, once it has been paid for


def propose(
    canvas: Canvas, rectangles: np.ndarray, scores: np.ndarray, found: Sequence[Observation],
    lexicon: Lexicon,
) -> list[Candidate]:  # fmt: skip
    """`scores` has a row for each of the detector's rectangles, and a column for each noun."""

    def candidate(rectangle: np.ndarray) -> Candidate:
        detected = scores[overlap(rectangles, rectangle) > _SAME].max(0, initial=1e-3)
        return Candidate(rectangle, detected, lexicon.by_label(detected))

    best, kept = scores.max(1), list[int]()
    for row in np.argsort(-best)[: (best > _LEAST_SCORE).sum()]:
        if (overlap(rectangles[kept], rectangles[row]) < _DISTINCT).all():
            kept.append(row)
    candidates = [candidate(rectangles[row]) for row in kept]
    for number, seen in sorted(enumerate(found), key=lambda pair: -pair[1].score):
        if not seen.box or seen.score < _LEAST_NETWORK_SCORE:
            continue
        own = off_floor(canvas, np.flatnonzero(seen.box.holds(canvas.points, 0.02)))
        if len(own) < _LEAST_POINTS or (abs(canvas.pixels[own] - 0.5) < 0.5).all(1).mean() < 0.5:
            continue  # A colour camera may see less than the depth camera does.
        rectangle, votes = around(canvas.pixels[own]), _votes(seen, lexicon)
        free = [one for one in candidates if one.reviewed is None]
        near = [one for one in free if overlap(one.rectangle, rectangle) > _MATCHED]
        match = max(
            near,
            key=lambda one: overlap(one.rectangle, rectangle) + one.prior @ votes,
            default=None,
        )
        if not match:
            candidates.append(match := candidate(rectangle))
        match.reviewed, match.own_points = number, own
        match.prior = match.prior + _NETWORK_WEIGHT * votes**2
    return candidates


def favour_signs(candidates: list[Candidate], lines: list[np.ndarray], lexicon: Lexicon) -> None:
    """What is largely filled with lines of text, in any script, is likelier to be a sign."""
    for one in candidates if lines else ():
        inside = np.array(lines)[share_within(np.array(lines), one.rectangle) > 0.7]
        if area(inside).sum() > _LETTERED * area(one.rectangle):
            one.prior = one.prior + _TEXT_WEIGHT * (lexicon.labels == "sign")


def view_wide(
    rectangles: np.ndarray, scores: np.ndarray, view: np.ndarray, lexicon: Lexicon
) -> list[Candidate]:
    """The detector is poor at what fills the view, but the checker tells it from the `view`."""
    candidates, shares, by_label = [], lexicon.checked(view), lexicon.by_label(scores)
    for number in np.flatnonzero(
        np.isin(lexicon.labels, _VIEW_WIDE) & (shares > _LEAST_VIEW_SHARE)
    ):
        row = (by_label[:, number] * (area(rectangles) > _LEAST_WIDE_AREA)).argmax()
        prior = np.eye(len(shares))[number] * (
            by_label[row, number] + min(1.5 * shares[number], 0.4)
        )
        candidates.append(Candidate(rectangles[row], scores[row], prior + 1e-4, crop=view))
    return candidates


def pictured_label(label: str) -> str:
    return _AS_PICTURED.get(label, label)


def _votes(seen: Observation, lexicon: Lexicon) -> np.ndarray:
    votes = np.zeros(len(lexicon.labels))
    for label, share in seen.classes.items():
        votes[lexicon.labels == pictured_label(label)] += seen.objectness * share
    return votes
