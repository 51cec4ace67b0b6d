"""Short sentences in a fixed order: what, direction, distance."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from mlcv_ros.scene.captions import noun, with_article
from mlcv_ros.scene.records import Hazard, Scene, SceneObject
from mlcv_ros.settings import Speech

MOST_WORDS = 8
NOTHING = "Nothing detected ahead."
NO_DEPTH = "Camera covered, or nothing in range."
NO_FLOOR = "Cannot find the floor."
_NUMBERS = {
    1: "one", 2: "two", 3: "three", 4: "four", 5: "five", 6: "six", 7: "seven", 8: "eight",
    9: "nine", 10: "ten", 11: "eleven", 12: "twelve", 15: "fifteen", 20: "twenty", 30: "thirty",
    40: "forty", 50: "fifty",
}  # fmt: skip
_HAZARDS = {
    "obstacle": "obstacle",
    "step_up": "step up",
    "stairs_up": "stairs up",
    "drop": "drop",
    "stairs_down": "stairs down",
    "floor_unseen": "cannot see the floor",
}
_SECTORS = ((15, "ahead"), (60, "ahead {}"), (120, "{}"), (160, "behind {}"), (181, "behind"))
_VERY_CLOSE_M = 0.5
_SINGULARS = {"metres": "metre", "feet": "foot", "steps": "step"}
_PLURALS = {"person": "people", "bookshelf": "bookshelves"}
_GROUPS_BY_DETAIL = {"brief": 2, "normal": 4, "full": 8}


def direction(bearing_deg: float, speech: Speech) -> str:
    if speech.directions == "clock":
        return f"{_NUMBERS[round(-bearing_deg / 30) % 12 or 12]} o'clock"
    sector = next(words for limit, words in _SECTORS if abs(bearing_deg) < limit)
    return sector.format("left" if bearing_deg > 0 else "right")


def distance(metres: float, speech: Speech, halves: bool = True) -> str:
    """Rounded down: a thing that is nearer than was said is the worse surprise."""
    amount, halves = _in_units(metres, speech) + 1e-6, halves and speech.units == "metres"
    if metres < _VERY_CLOSE_M or (amount < 1 and speech.units != "metres"):
        return "very close"
    if amount < 1:
        return "half a metre" if halves else "close"
    whole = max(number for number in _NUMBERS if number <= amount)
    if halves and amount < 3 and amount - whole >= 0.5:
        return f"{_NUMBERS[whole]} and a half metres"
    return _counted(whole, speech)


def upper_bound(metres: float, speech: Speech) -> str:
    amount = _in_units(metres, speech)
    return _counted(min((n for n in _NUMBERS if n >= amount), default=max(_NUMBERS)), speech)


def _in_units(metres: float, speech: Speech) -> float:
    return metres / {"metres": 1.0, "feet": 0.3048, "steps": speech.step_length}[speech.units]


def _counted(number: int, speech: Speech) -> str:
    return f"{_NUMBERS[number]} {_SINGULARS[speech.units] if number == 1 else speech.units}"


def placed(what: str, bearing_deg: float, metres: float, speech: Speech) -> str:
    fine, coarse = (
        distance(metres, speech, speech.detail != "brief"),
        distance(metres, speech, False),
    )
    return _fitted(what, direction(bearing_deg, speech), fine, coarse)


def _fitted(what: str, where: str, how_far: str, shorter: str) -> str:
    opening = f"{what[0].upper()}{what[1:]}, {where},"
    return f"{opening} {how_far if len(f'{opening} {how_far}'.split()) <= MOST_WORDS else shorter}."


def duration(sentence: str, speech: Speech) -> float:
    """About how many seconds it takes to say."""
    return 0.3 + len(sentence.split()) * 60 / speech.rate


def hazard_sentence(hazard: Hazard, speech: Speech) -> str:
    if hazard.kind == "overhead":
        top = hazard.top or hazard.bottom
        height = "head" if top >= 1.45 else "chest" if top >= 1.0 else "waist"
        what = f"{height} height {noun(hazard.thing.label if hazard.thing else 'obstacle')}"
    elif hazard.thing:
        what = noun(hazard.thing.label)
    elif hazard.kind == "obstacle" and hazard.top is not None and hazard.top < 0.4:
        what = "low obstacle"
    else:
        what = _HAZARDS[hazard.kind]
    if hazard.cut_off and hazard.distance >= _VERY_CLOSE_M:
        bound = upper_bound(hazard.distance, speech)
        return _fitted(what, direction(hazard.bearing_deg, speech), f"within {bound}", "close")
    return placed(what, hazard.bearing_deg, hazard.distance, speech)


def object_sentence(group: Sequence[SceneObject], speech: Speech) -> str:
    """For things with one label, placed by the first."""
    first = group[0]
    what = noun(first.label)
    if len(group) > 1:
        what = f"{_NUMBERS.get(len(group), 'many')} {_PLURALS.get(first.label, what + 's')}"
    elif first.doubtful:
        what = f"possibly {with_article(what)}"
    elif speech.detail == "full" and speech.colours and first.colour:
        what = f"{first.colour} {what}"
    return placed(what, first.bearing_deg, first.distance, speech)


def caption_lines(scene: Scene, speech: Speech) -> list[str]:
    """One line for each object, nearest first: where it is, then its caption."""
    return [
        f"{object_sentence([thing], replace(speech, colours=False))} {thing.caption}"
        for thing in scene.objects
    ]


def grouped(scene: Scene, speech: Speech, most: int | None = None) -> list[list[SceneObject]]:
    """The objects worth a mention, nearest first, with like things in one direction together."""
    groups: dict[tuple, list[SceneObject]] = {}
    for thing in scene.objects:
        if thing.id in {hazard.thing.id for hazard in scene.hazards if hazard.thing}:
            continue
        if thing.label != "other" or speech.detail == "full":
            key = thing.label, direction(thing.bearing_deg, speech), thing.doubtful and thing.id
            groups.setdefault(key, []).append(thing)
    return list(groups.values())[: most or _GROUPS_BY_DETAIL[speech.detail]]


def limitation(scene: Scene) -> str | None:
    """Why the hazards of this scene cannot be complete."""
    if scene.glance.blind:
        return None if scene.hazards else NO_DEPTH
    return None if scene.glance.floor else NO_FLOOR


def description(scene: Scene, speech: Speech) -> list[str]:
    """Hazards first, then the nearest objects."""
    sentences = [hazard_sentence(hazard, speech) for hazard in scene.hazards]
    sentences += filter(None, [limitation(scene)])
    sentences += [object_sentence(group, speech) for group in grouped(scene, speech)]
    return sentences or [NOTHING]
