"""Spatial relations between boxes, as a viewer at the origin who faces along x would put them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mlcv_ros.geometry.box import Box

_MARGIN_M = 0.08  # for errors in the boxes
_MOST_LANDMARKS = 5
_SMALLEST_LANDMARK_M = 0.4
_THIN_M = 0.25
_STANDING = "chair", "person", "sofa", "table", "bed"
_SUPPORTS = {
    "table", "desk", "cabinet", "bookshelf", "counter", "refrigerator", "washing machine", "bench",
}  # fmt: skip
_HOLDERS = {"bed", "sofa", "chair", "bench", "bookshelf", "table", "desk", "counter", "door"}
_NO_LANDMARKS = {
    "other", "writing", "person", "dog", "cat", "bag", "pillow", "coat", "clothes", "skateboard",
    "rug", "ceiling light",
}  # fmt: skip


class Relation(NamedTuple):
    kind: str  # one that `relations` gives
    landmark: str  # the other thing's label


class Placing(NamedTuple):
    """A relation that has been checked."""

    kind: str
    landmark: str  # the other thing's name
    one_of_several: bool = False  # with that name
    claimed: bool = False  # by the captioner; otherwise it was only measured


class Subject(NamedTuple):
    label: str
    box: Box  # in the user's frame
    name: str = ""


def relations(box: Box, other: Box, other_label: str, margin: float = 0.0) -> list[str]:
    """All that is true of `box` and `other`, most telling first. Both are aligned with the walls.

    A positive `margin`, in metres, asks for more than the bare minimum, to allow for box errors.
    """
    offset = other.pose.rotation.T @ (box.centre - other.centre)
    reach = abs(other.pose.rotation.T @ box.pose.rotation) @ box.size / 2 + other.size / 2
    gaps = abs(offset) - reach
    apart = float(np.hypot(*np.maximum(gaps[:2], 0)))
    found = []
    over = (abs(offset[:2]) < other.size[:2] / 2 + 0.1).all()
    if over and _rests_on(box, other, other_label, gaps[2], margin):
        return ["on"]
    if gaps[2] > -0.15 + margin and apart < 0.25 - margin:
        found.append("above" if offset[2] > 0 else "below")
    if gaps[2] < 0.2 - margin and apart < 0.6 - 2 * margin:
        found.append("next to")
    if apart < 1.8 - 2 * margin:
        sight = (box.centre + other.centre)[:2]
        sight /= max(float(np.linalg.norm(sight)), 1e-6)
        farther, left = np.array([sight, (-sight[1], sight[0])]) @ (box.centre - other.centre)[:2]
        if abs(left) > 0.2 + 0.5 * abs(farther) + 2 * margin:
            found.append("left of" if left > 0 else "right of")
        if abs(farther) > 0.3 + abs(left) + 3 * margin:
            found.append("behind" if farther > 0 else "in front of")
    return found


def _rests_on(box: Box, other: Box, other_label: str, gap: float, margin: float) -> bool:
    """For a box whose middle is over the other's footprint. `gap` is between them, upward."""
    # A picture hangs above a cabinet, but the stand of a TV may be too thin to show.
    most_gap = 0.22 - margin if box.size[:2].min() > 0.11 else 0.12 - margin / 2
    if box.centre[2] > other.centre[2] and -0.15 + margin < gap < most_gap:
        return other_label in _SUPPORTS | _HOLDERS - {"door"}
    # The box of a bed takes in its headboard, and that of a desk may take in what is on it.
    clearance = box.bottom - other.bottom
    least = 0.6 if other_label in ("table", "desk", "counter") else 0.25
    small = box.size.max() < min(0.6 * other.size.max(), 1.2 if other_label == "bed" else 0.8)
    return bool(other_label in _HOLDERS and small and gap < 0 and clearance > least + margin)


def telling_relations(subject: Subject, others: Sequence[Subject]) -> list[tuple[str, Subject]]:
    """What is true beyond the boxes' errors, with what best locates the subject first."""
    least_m = min(max(_SMALLEST_LANDMARK_M, subject.box.size.max() / 2.5), 0.8)
    usable = (
        other
        for other in others
        if other.label not in (*_NO_LANDMARKS, subject.label) and other.box.size.max() > least_m
    )
    nearest = sorted(usable, key=lambda other: other.box.gap_to(subject.box.centre))
    true = [
        (kind, other)
        for other in nearest[:_MOST_LANDMARKS]
        for kind in relations(subject.box, other.box, other.label, _MARGIN_M)
        if _is_telling(kind, subject, other)
    ]
    return [pair for pair in true if pair[0] == "on"] or true


def _is_telling(kind: str, subject: Subject, other: Subject) -> bool:
    if kind in ("behind", "in front of"):
        # "Behind the door" would be heard as beyond it, and not as farther along its wall.
        flat = [one.box.size[:2].min() < _THIN_M < one.box.size.max() for one in (subject, other)]
        return not (flat[0] or (flat[1] and kind == "behind"))
    # A chair that shows only its back seems to be on its table.
    return subject.label not in _STANDING or kind not in ("on", "above")


def checked_relation(
    claims: Sequence[Relation], subject: Subject, others: Sequence[Subject]
) -> Placing | None:
    """The first claim that the boxes confirm; failing that, a measured relation."""
    if not (true := telling_relations(subject, others)):
        return None
    claimed = [pair for claim in claims for pair in true if claim == (pair[0], pair[1].label)]
    kind, landmark = (claimed or true)[0]
    several = Counter(other.name for other in others)[landmark.name] > 1
    return Placing(kind, landmark.name, several, bool(claimed))
