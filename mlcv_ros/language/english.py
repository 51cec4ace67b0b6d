"""Utterances in English: short sentences in a fixed order: what, direction, distance."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from enum import Enum

from mlcv_ros.guide.utterances import (
    Notice,
    Reading,
    Searching,
    Things,
    UnseenFloor,
    Utterance,
    sector,
)
from mlcv_ros.language.captions import caption, noun, plural, spelt, with_article
from mlcv_ros.settings import Speech
from mlcv_ros.world.faults import Fault, Recovery
from mlcv_ros.world.scene import Scene, SceneObject, TrackedHazard
from mlcv_ros.world.seats import SEATS
from mlcv_ros.world.signs import wayfinding

MOST_WORDS = 8
_FIXED: dict[Enum, str] = {
    Notice.STARTING: "Starting.",
    Notice.READY: "Ready.",
    Notice.FAREWELL: "Guide stopped. No more warnings.",
    Notice.STOPPED: "Stopped.",
    Notice.MUTED: "Descriptions off.",
    Notice.UNMUTED: "Descriptions on.",
    Notice.CAMERA_TURNED: "Camera not upright. Allowing for that.",
    Notice.FEET_UNSEEN: "Nearby floor not seen yet.",
    Notice.NOTHING_AHEAD: "Nothing detected ahead.",
    Notice.NOTHING_ELSE: "Nothing else detected.",
    Notice.NOTHING_ON_MAP: "No objects found in the map.",
    Notice.NOTHING_IN_PHOTO: "Nothing recognised.",
    Notice.PHOTO: "Photo only. No distances or hazard warnings.",
    Notice.NO_TEXT: "No text read.",
    Notice.CANNOT_LOOK: "Cannot look for that.",
    Notice.CANNOT_ANSWER: "Cannot answer that.",
    Fault.NO_CAMERA: "No camera.",
    Fault.CAMERA_LOST: "Camera lost.",
    Fault.CAMERA_FROZEN: "Camera frozen.",
    Fault.BAD_DATA: "Camera data unreadable.",
    Fault.DELAYED: "Camera delayed. No warnings.",
    Fault.PARTLY_COVERED: "Camera partly covered.",
    Fault.MERGED: "Merged cloud. Deep drops may be missed.",
    Fault.COVERED: "Camera covered, or nothing in range.",
    Fault.NOT_ON_MAP: "Place on the map unknown.",
    Fault.MAP_ONLY: "Map only. No hazard warnings.",
    Fault.LATE: "Warnings may be late.",
    Fault.NOT_UPRIGHT: "Cannot find the floor. Is the camera upright?",
    Fault.NO_FLOOR: "Cannot find the floor.",
    Fault.FLOOR_OUT_OF_VIEW: "Floor out of view. No drop warnings.",
    Fault.WRONG_MOUNT: "Floor is not where expected.",
    Fault.POSITION_LOST: "Position lost.",
    Fault.POSITION_JUMPED: "Position reset.",
    Fault.RECOGNITION: "Recognition down. Hazard warnings continue.",
    Fault.MAP_RECOGNITION: "Recognition down.",
    Fault.LIMITED: "Recognition limited.",
    Fault.SPEECH: "Speech failed.",
    Recovery.CAMERA: "Camera working.",
    Recovery.POSITION: "Position found.",
    Recovery.WARNINGS: "Hazard warnings on.",
    Recovery.TIMING: "Warnings on time.",
    Recovery.FLOOR: "Floor found.",
    Recovery.RECOGNITION: "Recognition working.",
    Recovery.SPEECH: "Speech working.",
}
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
    "edge": "edge",
    "floor_unseen": "cannot see the floor",
}
_SECTORS = "ahead", "ahead {}", "{}", "behind {}", "behind"
_FURNITURE_FROM_M = 0.5  # a thing whose box reaches lower than this stands on the floor
_ON_LEGS = {"table", "desk", "chair", "sofa", "bed", "person"}
_VERY_CLOSE_M = 0.5
_FAR_UNITS = 60  # the numbers end at fifty
_SINGULARS = {"metres": "metre", "feet": "foot", "steps": "step"}


def sentence(utterance: Utterance, speech: Speech) -> str:
    match content := utterance.content:
        case TrackedHazard():
            return hazard_sentence(content, speech)
        case Things(group):
            return object_sentence(group, speech)
        case Reading(thing):
            where = object_sentence([replace(thing, attributes={"name": thing.name})], speech)
            return f"{where} It reads: {thing.text}."
        case Searching(name, failed):
            wanted = with_article(noun(name))
            return f"Did not find {wanted}." if failed else f"Looking for {wanted}."
        case UnseenFloor(metres, beyond):
            if metres < 1 and beyond:
                return "Cannot see the floor."
            words = distance(metres, speech, halves=False, at_most=not beyond)
            return f"Cannot see the floor {'beyond ' * beyond}{words}."
    return _FIXED[content]


def direction(bearing_deg: float, speech: Speech) -> str:
    number = sector(bearing_deg, speech)
    if speech.directions == "clock":
        return f"{_NUMBERS[number]} o'clock"
    return _SECTORS[abs(number)].format("left" if number > 0 else "right")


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


def located(
    what: str, bearing_deg: float, metres: float, speech: Speech, at_most: bool = False,
    may_run_over: bool = False,
) -> str:  # fmt: skip
    """As exactly as fits in MOST_WORDS."""
    opening = f"{_capitalised(what)}, {direction(bearing_deg, speech)},"
    for halves in (speech.detail != "brief", False):
        text = f"{opening} {distance(metres, speech, halves, at_most)}."
        if len(text.split()) <= MOST_WORDS:
            return text
    return text if may_run_over else f"{opening} close."


def hazard_sentence(hazard: TrackedHazard, speech: Speech) -> str:
    """A name gives way to the plain word where it would crowd out the distance."""
    text = _warning(hazard, speech)
    crowded = hazard.thing and " " in hazard.thing.name and text.endswith(", close.")
    return _warning(replace(hazard, thing=None), speech) if crowded else text


def _warning(hazard: TrackedHazard, speech: Speech) -> str:
    thing, metres = hazard.thing, hazard.distance
    if hazard.kind == "overhead" and not (thing and _stands(thing)):
        top = hazard.top or hazard.bottom
        height = "head" if top >= 1.45 else "chest" if top >= 1.0 else "waist"
        what = f"{height} height {noun(thing.name if thing else 'obstacle')}"
    elif thing:
        what = noun(thing.name)
    elif hazard.kind == "obstacle" and hazard.top is not None and hazard.top < 0.4:
        what = "low obstacle"
    elif hazard.kind == "slope":
        what = "slope up" if (hazard.top or 0) > 0 else "slope down"
    else:
        what = _HAZARDS[hazard.kind]
    if hazard.alongside:
        return located(what, hazard.bearing_deg, abs(hazard.left), speech)
    return located(what, hazard.bearing_deg, metres, speech, hazard.cut_off)


def _stands(thing: SceneObject) -> bool:
    return thing.label in _ON_LEGS or thing.box.bottom < _FURNITURE_FROM_M


def object_sentence(group: Sequence[SceneObject], speech: Speech) -> str:
    """For things that a person would name together, placed by the first."""
    first, *others = group
    if others and others[0].label != first.label:
        what = f"{noun(first.name)} with {_counted(others)}"
    elif others:
        what = _counted(group)
    elif first.doubtful:
        what = f"possibly {with_article(noun(first.name))}"
    else:
        colour = (
            first.attributes.get("colour") if speech.detail == "full" and speech.colours else None
        )
        what = _one_thing(first, colour)
    if first.distance == math.inf:
        return f"{_capitalised(what)}, {direction(first.bearing_deg, speech)}."
    return located(what, first.bearing_deg, first.distance, speech, may_run_over=True)


def _one_thing(thing: SceneObject, colour: str | None) -> str:
    name, words = " ".join(filter(None, (spelt(colour), noun(thing.name)))), wayfinding(thing.text)
    if thing.label == "stairs":
        return " ".join(filter(None, (name, thing.state)))
    if thing.label in SEATS:
        return " ".join(filter(None, (thing.state, name)))
    return ", ".join(
        filter(None, ("sign" if words and thing.label == "sign" else name, words, thing.state))
    )


def _counted(group: Sequence[SceneObject]) -> str:
    names, states = {thing.name for thing in group}, {thing.state for thing in group}
    name = noun(names.pop() if len(names) == 1 else group[0].label)
    if len(group) == 1:
        return with_article(" ".join(filter(None, (group[0].state, name))))
    state = states.pop() if len(states) == 1 and group[0].label in SEATS else None
    return " ".join(filter(None, (_NUMBERS.get(len(group), "many"), state, plural(name))))


def _capitalised(words: str) -> str:
    return words[0].upper() + words[1:]


def caption_lines(scene: Scene, speech: Speech) -> list[str]:
    """One line for each thing, nearest first: where it is, then its caption."""
    return [
        f"{object_sentence([thing], replace(speech, colours=False))} {caption(thing)}"
        for thing in scene.things
    ]
