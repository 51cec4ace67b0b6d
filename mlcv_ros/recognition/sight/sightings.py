"""Decides what each candidate is, and which of them are really there."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from mlcv_ros.recognition.sight.candidates import Candidate, pictured_label
from mlcv_ros.recognition.sight.canvas import Canvas
from mlcv_ros.recognition.sight.doors import Filling, at_its_foot, survey_door
from mlcv_ros.recognition.sight.lexicon import Lexicon
from mlcv_ros.recognition.sight.lifting import (
    Lifted,
    Wall,
    cover,
    fit_wall,
    is_plausible,
    lift,
    off_floor,
    rim_of,
    tolerance,
)
from mlcv_ros.recognition.sight.rectangles import (
    area,
    grown,
    overlap,
    share_of_smaller,
    share_within,
)
from mlcv_ros.recognition.sight.stairs import is_level, survey_stairs
from mlcv_ros.world.nouns import Noun
from mlcv_ros.world.observations import Observation

REPORTED, SURE = 0.5, 0.62  # scores
_WEAKEST = 0.2  # A weaker sighting is not even passed on to be agreed over frames.
_CHECKER_WEIGHT, _CHECKER_FLOOR, _UNCHECKED = 0.3, 0.01, 0.1
_EVEN_EVIDENCE, _STEEPNESS = 0.225, 4.0  # That much evidence gives a score of a half.
_MOST_TRIES, _UNCONFIRMED_STAIRS = 3, 0.8
_SAME_THING, _SAME_PLACE, _PART = 0.4, 0.7, 0.85  # overlaps
_CROWDING = "chair", "person"
_OPENINGS = "door", "lift", "glass wall"
_SHOWS_OTHER_THINGS = "mirror", "picture", "tv", "window", "noticeboard", "sign", "laptop"
_PARTS = {
    "person": ("coat", "clothes", "shoe", "boot", "hat", "glasses", "glove", "watch"),
    "plant": ("planter", "vase", "bush", "tree"),
    "door": ("door handle", "window"),
}
_NEVER_FLAT = {
    "person", "dog", "cat", "bird", "chair", "sofa", "bed", "table", "plant", "car", "bicycle",
    "wheelchair", "tree", "mannequin", "statue",
}  # fmt: skip


@dataclass(eq=False)
class Sighting:
    candidate: Candidate
    label: str
    score: float
    names: dict[Noun, float]
    lifted: Lifted | None  # None where there is only a direction
    by_network: bool = False  # the box is the network's
    filling: Filling = "unknown"  # of a door
    attributes: dict[str, dict[str, float]] = field(default_factory=dict)
    front: np.ndarray | None = None

    @property
    def rectangle(self) -> np.ndarray:
        return self.candidate.rectangle


def evidence_for(candidate: Candidate, lexicon: Lexicon) -> np.ndarray:
    checked = _UNCHECKED if candidate.crop is None else lexicon.checked(candidate.crop)
    return candidate.prior ** (1 - _CHECKER_WEIGHT) * (checked + _CHECKER_FLOOR) ** _CHECKER_WEIGHT


def identify(
    canvas: Canvas, candidate: Candidate, found: Observation | None, lexicon: Lexicon
) -> Sighting | None:
    """As the likeliest label that suits its size and place. `found` is the network's word on it."""
    scores = 1 / (1 + (_EVEN_EVIDENCE / evidence_for(candidate, lexicon)) ** _STEEPNESS)
    if candidate.crop is None:
        scores = scores.clip(max=SURE - 0.01)
    for number in np.argsort(-scores)[: min(_MOST_TRIES, (scores > _WEAKEST).sum())]:
        label = str(lexicon.labels[number])
        names = lexicon.names(label, candidate.detected, candidate.crop)
        sighting = Sighting(candidate, label, float(scores[number]), names, None)
        if _place(canvas, sighting, found):
            return sighting
    return None


def _place(canvas: Canvas, sighting: Sighting, found: Observation | None) -> bool:
    """Gives it a box, if depth does. False if it cannot be such a thing."""
    rectangle, noun = sighting.rectangle, max(sighting.names, key=sighting.names.__getitem__)
    if noun.label in _OPENINGS:
        sighting.lifted, sighting.filling = survey_door(canvas, rectangle)
    elif noun.label == "stairs":
        sighting.lifted, way = survey_stairs(canvas, rectangle)
        sighting.attributes["state"] = {way: 1.0} if way else {}
        if way or is_level(canvas, rectangle):
            return bool(way)
        if canvas.has_floor and cover(canvas, rectangle, canvas.within(rectangle)) > 0.6:
            sighting.score *= _UNCONFIRMED_STAIRS
    if noun.label == "glass wall" or (noun.name == "glass door" and not sighting.lifted):
        # What has depth there is behind it.
        if sighting.filling == "shut" or not sighting.lifted:
            sighting.lifted = at_its_foot(canvas, rectangle) or sighting.lifted
        return True
    if found and found.box and pictured_label(found.label) == noun.label:
        sighting.lifted = Lifted(found.box, sighting.candidate.own_points)
        sighting.by_network = True
        return True
    if not (lifted := sighting.lifted or lift(canvas, rectangle, noun)):
        return True
    if noun.label in _NEVER_FLAT and _is_flush(canvas, rectangle):
        return False
    if is_plausible(canvas, rectangle, lifted.box, noun):
        sighting.lifted = lifted
        return True
    # With so little depth, the box is more likely that of what shows behind it.
    sighting.lifted = None
    return cover(canvas, rectangle, canvas.within(rectangle)) < 0.5


def _is_flush(canvas: Canvas, rectangle: np.ndarray) -> bool:
    """Whether it lies in one plane with all that is about it, as a poster's contents do."""
    inside, rim = (
        off_floor(canvas, i) for i in (canvas.within(rectangle), rim_of(canvas, rectangle))
    )
    if (
        len(rim) < 8
        or cover(canvas, rectangle, inside) < 0.6
        or not (wall := fit_wall(canvas, rim))
    ):
        return False
    gaps = (abs(wall.behind(canvas.points[i])) / tolerance(canvas.ranges[i]) for i in (inside, rim))
    return all((gap < 1).mean() > 0.85 for gap in gaps)


def distinct(canvas: Canvas, sightings: list[Sighting]) -> list[Sighting]:
    """The surest first, without repeats, parts, or what only shows in a mirror or a picture."""
    kept: list[Sighting] = []
    for one in sorted(sightings, key=lambda one: -one.score):
        if not any(_repeats(one, other) for other in kept) and not _is_a_group(one, sightings):
            kept.append(one)
    hosts = [one for one in kept if one.label in _SHOWS_OTHER_THINGS and one.score > 0.35]
    kept = [one for one in kept if not any(_shows_in(canvas, one, host) for host in hosts)]
    wholes = [one for one in kept if one.label in _PARTS and one.score > REPORTED]
    return [one for one in kept if not any(_is_part(one, whole) for whole in wholes)]


def _is_a_group(one: Sighting, sightings: list[Sighting]) -> bool:
    """The detector also draws one rectangle round two things that stand side by side."""
    alike = (s for s in sightings if s.label == one.label and s.score > max(SURE, one.score - 0.1))
    members = np.reshape([s.rectangle for s in alike if s is not one], (-1, 4))
    members = members[share_within(members, one.rectangle) > _PART]
    members = members[area(members) > 0.15 * area(one.rectangle)]
    beside = members[:, None, 2] <= members[:, 0]
    return not one.by_network and bool(beside.any())


def _is_part(one: Sighting, whole: Sighting) -> bool:
    around = grown(whole.rectangle, 0.15)
    within = share_within(one.rectangle, around) > _SAME_PLACE
    return bool(within and one.label in _PARTS[whole.label])


def _repeats(one: Sighting, other: Sighting) -> bool:
    shared = overlap(one.rectangle, other.rectangle)
    if one.label != other.label or shared > _SAME_PLACE:
        return bool(shared > _SAME_PLACE)
    if one.by_network and other.by_network and one.label in _CROWDING:  # It has told them apart.
        return False
    within = share_of_smaller(one.rectangle, other.rectangle)
    if not (one.lifted and other.lifted):
        return bool(shared > _SAME_THING or within > (0.3 if one.label == "stairs" else _PART))
    first, second = one.lifted.box, other.lifted.box
    held = first.holds(second.centre, 0.1), second.holds(first.centre, 0.1)
    if within > _PART and one.label not in _CROWDING and first.touches(second):
        return True
    return bool(
        (all(held) and within > 0.3) or ((shared > _SAME_THING or within > _PART) and any(held))
    )


def _shows_in(canvas: Canvas, one: Sighting, host: Sighting) -> bool:
    if share_within(one.rectangle, host.rectangle) < 0.8 or area(one.rectangle) >= area(
        host.rectangle
    ):
        return False
    if one.label == "sign" and host.label in ("window", "noticeboard"):
        return False
    if not (one.lifted and host.lifted):
        return not one.lifted
    box = host.lifted.box
    normal = box.pose.rotation[:2, int(box.size[:2].argmin())]
    normal = normal * np.sign(normal @ (box.centre - canvas.sensor)[:2])
    return bool(Wall(normal, box.centre[:2] @ normal).behind(one.lifted.box.centre) > -0.08)
