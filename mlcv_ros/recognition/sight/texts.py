"""Chooses what to read, and gives each text to its thing."""

from __future__ import annotations

import numpy as np

from mlcv_ros.geometry.box import Box
from mlcv_ros.recognition.sight.candidates import Candidate
from mlcv_ros.recognition.sight.canvas import Canvas
from mlcv_ros.recognition.sight.lifting import Lifted, is_plausible, lift
from mlcv_ros.recognition.sight.reading import Reader
from mlcv_ros.recognition.sight.rectangles import area, grown, share_within
from mlcv_ros.recognition.sight.sightings import REPORTED, SURE, Sighting
from mlcv_ros.world.nouns import Noun
from mlcv_ros.world.signs import wayfinding

_MOST_SIGNS, _MOST_DOORS, _MOST_OTHERS = 4, 2, 4
_READ_SCORE = 0.75  # of a sign whose words were read
_BESIDE_DOOR_M = 0.5
_WRITING = Noun("writing", "writing", (), (0.0, 10.0), "any", flat=True)
_BEARERS = "door", "lift", "sign", "whiteboard", "noticeboard", "picture", "box", "bottle", "bin"


def with_texts(canvas: Canvas, sightings: list[Sighting], reader: Reader) -> list[Sighting]:
    """Also adds writing that is on no known thing."""
    signs = [one for one in sightings if one.label == "sign"][:_MOST_SIGNS]
    for sign in signs:
        if text := reader.read(canvas, sign.rectangle, _face(sign.lifted)):
            sign.attributes["text"], sign.score = {text: 1.0}, max(sign.score, _READ_SCORE)
    doors = [one for one in sightings if one.label in ("door", "lift") and one.score > REPORTED]
    lines = reader.find(canvas)
    for door in sorted(doors, key=lambda one: -area(one.rectangle))[:_MOST_DOORS]:
        if not any(share_within(line, door.rectangle) > 0.8 for line in lines):
            lines += reader.find(canvas, _upper_part(door.rectangle))
    loose = [r for r in _blocks(lines) if all(share_within(r, s.rectangle) < 0.5 for s in signs)]
    read = (_read_block(canvas, block, sightings, reader) for block in loose[:_MOST_OTHERS])
    added = list(filter(None, read))
    for plate in signs + added:
        _lend_to_door(plate, doors)
    return sightings + added


def _read_block(
    canvas: Canvas, block: np.ndarray, sightings: list[Sighting], reader: Reader
) -> Sighting | None:
    """Its text goes to the thing that bears it; failing that, it is a thing of its own."""
    rectangle = grown(block, 0.15)
    lifted = lift(canvas, rectangle, _WRITING)
    if lifted and not is_plausible(canvas, rectangle, lifted.box, _WRITING):
        lifted = None
    if not (text := reader.read(canvas, rectangle, _face(lifted))):
        return None
    under = (s for s in sightings if s.score > REPORTED and share_within(block, s.rectangle) > 0.8)
    bearer = min(under, key=lambda one: area(one.rectangle), default=None)
    if bearer and bearer.label in _BEARERS:
        bearer.attributes.setdefault("text", {text: 1.0})
        return None
    # A number alone may be a price or a date; only words make a sign of it.
    is_a_sign = not bearer and wayfinding(text) and not any(map(str.isdigit, text))
    return Sighting(
        Candidate(rectangle, np.zeros(0), np.zeros(0)), "sign" if is_a_sign else "writing",
        _READ_SCORE, {}, lifted, attributes={"text": {text: 1.0}},
    )  # fmt: skip


def _face(lifted: Lifted | None) -> Box | None:
    return lifted.box if lifted and lifted.box.size[0] <= lifted.box.size[1:].min() else None


def _upper_part(door: np.ndarray) -> np.ndarray:
    """Where its number would be: on it, over it or beside it."""
    corner, size = np.tile(door[:2], 2), np.tile(door[2:] - door[:2], 2)
    return (corner + size * (-0.4, -0.12, 1.4, 0.5)).clip(0, 1)


def _blocks(lines: list[np.ndarray]) -> list[np.ndarray]:
    """Lines that lie close together are read together."""
    blocks: list[np.ndarray] = []
    for line in lines:
        reach = line + (line[3] - line[1]) * np.array([-0.6, -0.8, 0.6, 0.8])
        for number, block in enumerate(blocks):
            if share_within(reach, block) > 0:
                blocks[number] = np.r_[np.minimum(block, line)[:2], np.maximum(block, line)[2:]]
                break
        else:
            blocks.append(line)
    return blocks


def _lend_to_door(plate: Sighting, doors: list[Sighting]) -> None:
    """A plate between two doors could belong to either."""

    def is_its_door(door: Sighting) -> bool:
        if plate.lifted and door.lifted:
            return door.lifted.box.gap_to(plate.lifted.box.centre) < _BESIDE_DOOR_M
        return bool(share_within(plate.rectangle, door.rectangle) > 0.8)

    words = wayfinding(next(iter(plate.attributes.get("text", ())), None))
    near = [door for door in doors if words and is_its_door(door)]
    if words and len(near) == 1 and plate.score > SURE:
        near[0].attributes.setdefault("text", {words: 1.0})
