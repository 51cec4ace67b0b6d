"""Short sentences in a fixed order: what, direction, distance."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from mlcv_ros.scene.captions import noun, with_article
from mlcv_ros.scene.records import Hazard, Scene, SceneObject
from mlcv_ros.settings import Speech

MOST_WORDS = 8
NOTHING = "Nothing detected ahead."
NO_OBJECTS = "No objects found in the map."  # where hazards are not looked for
NO_DEPTH = "Camera covered, or nothing in range."
NO_FLOOR = "Cannot find the floor."
FAREWELL = "Guide stopped. No more warnings."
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
_FAR_UNITS = 60  # the numbers end at fifty
_SINGULARS = {"metres": "metre", "feet": "foot", "steps": "step"}
_PLURALS = {"person": "people", "bookshelf": "bookshelves"}
_GROUPS_BY_DETAIL = {"brief": 2, "normal": 4, "full": 8}


def direction(bearing_deg: float, speech: Speech) -> str:
    if speech.directions == "clock":
        return f"{_NUMBERS[round(-bearing_deg / 30) % 12 or 12]} o'clock"
    sector = next(words for limit, words in _SECTORS if abs(bearing_deg) < limit)
    return sector.format("left" if bearing_deg > 0 else "right")


def distance(metres: float, speech: Speech, halves: bool, at_most: bool = False) -> str:
    """Rounded down, since a thing that is nearer than was said is the worse surprise.

    With `at_most` the distance is only an upper bound, and is rounded up and said as one.
    """
    unit = {"metres": 1.0, "feet": 0.3048, "steps": speech.step_length}[speech.units]
    amounts = [*_NUMBERS, *((0.5, 1.5, 2.5) if halves and speech.units == "metres" else ())]
    if metres < _VERY_CLOSE_M:
        return "very close"
    if metres / unit >= _FAR_UNITS:
        return "far away"
    if at_most:
        amount = min((a for a in amounts if a >= metres / unit), default=max(amounts))
    else:
        amount = max((a for a in amounts if a <= metres / unit + 1e-6), default=0)
    if amount == 0:
        return "close"
    if amount % 1:
        words = f"{_NUMBERS[int(amount)]} and a half metres" if amount > 1 else "half a metre"
    else:
        words = (
            f"{_NUMBERS[int(amount)]} {_SINGULARS[speech.units] if amount == 1 else speech.units}"
        )
    return f"within {words}" if at_most else words


def placed(
    what: str, bearing_deg: float, metres: float, speech: Speech, at_most: bool = False
) -> str:
    """As exactly as fits in MOST_WORDS."""
    opening = f"{what[0].upper()}{what[1:]}, {direction(bearing_deg, speech)},"
    for halves in (speech.detail != "brief", False):
        sentence = f"{opening} {distance(metres, speech, halves, at_most)}."
        if len(sentence.split()) <= MOST_WORDS:
            return sentence
    return f"{opening} close."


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
    return placed(what, hazard.bearing_deg, hazard.distance, speech, hazard.cut_off)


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
    return sentences or [NO_OBJECTS if scene.glance.map_origin else NOTHING]
