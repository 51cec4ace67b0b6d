"""A picture in, observations out: detect, check each crop, place it by depth, and describe it."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from mlcv_ros.geometry.box import Box
from mlcv_ros.network.measurements import surface_points
from mlcv_ros.recognition.engine import choose_device
from mlcv_ros.recognition.sight.appearance import Appearance
from mlcv_ros.recognition.sight.candidates import Candidate, favour_signs, propose, view_wide
from mlcv_ros.recognition.sight.canvas import Canvas, canvas_of
from mlcv_ros.recognition.sight.captions import PictureCaptioner
from mlcv_ros.recognition.sight.doors import handle_side
from mlcv_ros.recognition.sight.lexicon import Lexicon
from mlcv_ros.recognition.sight.memory import PictureMemory
from mlcv_ros.recognition.sight.owlvit import Detector, Patches
from mlcv_ros.recognition.sight.phrases import PhraseBook
from mlcv_ros.recognition.sight.reading import Reader
from mlcv_ros.recognition.sight.sightings import REPORTED, SURE, Sighting, distinct, identify
from mlcv_ros.recognition.sight.siglip import Checker
from mlcv_ros.recognition.sight.states import seat_front, seat_state, settle_door
from mlcv_ros.recognition.sight.texts import with_texts
from mlcv_ros.recognition.sight.zooming import TILES, Passes
from mlcv_ros.world.nouns import Noun
from mlcv_ros.world.observations import Glance, Observation, Recognition, Source
from mlcv_ros.world.seats import SEATS

# New ones in one look. In a stream, the next look must come soon.
_MOST_CROPS, _MOST_LIVE_CROPS = 36, 8
_FIRST_IN_LINE = "door", "stairs", "lift", "escalator", "sign", "glass wall"
_CONTEXT, _LEAST_CROP_PIXELS = 0.1, 40


class Looker:
    def __init__(self, nouns: Sequence[Noun], model: Path | None, device: str, live: bool) -> None:
        self._live = live
        chosen, book = choose_device(device), PhraseBook()
        self._lexicon, self._appearance = Lexicon(nouns, book), Appearance(book)
        self._detector, self._checker = Detector(chosen), Checker(chosen)
        self._reader = Reader(torch.get_num_threads())
        self.names = frozenset(word for noun in nouns for word in (noun.name, noun.label))
        self.summary = f"{len(nouns)} nouns on {chosen}"
        self._source = Source(
            "picture", self.names | {"writing", "other"}, REPORTED, SURE - REPORTED, range_m=8.0,
            certain=0.75, current_s=15.0, reviews=True,
        )  # fmt: skip
        self._captioner = PictureCaptioner(model, self._source)
        self._views = PictureMemory[Passes](most=1, side=80, most_change=14)
        self._crops = PictureMemory[np.ndarray](most=200, side=8, most_change=20)
        self._handle = book.for_detector(["door handle", "doorknob"])

    def __call__(self, glance: Glance) -> Recognition:
        started = time.perf_counter()
        if glance.alone:
            self._views.clear()
            self._crops.clear()
        observations = []
        if canvas := canvas_of(glance.placed):
            seen = self._look(canvas, glance.found, at_leisure=glance.alone)
            observations = self._captioner(seen, canvas.walls_yaw)
        elapsed_s, source = time.perf_counter() - started, self._source
        if self._live:  # On a slow machine, an answer must outlast the wait for the next.
            source = replace(source, current_s=max(source.current_s, 2.2 * elapsed_s))
        return Recognition(source, observations, True, 1000 * elapsed_s)

    def _look(
        self, canvas: Canvas, found: Sequence[Observation], at_leisure: bool
    ) -> list[Observation]:
        lexicon, reader = self._lexicon, self._reader
        if passes := self._views.recall(canvas.image):
            passes.zoom(canvas, 1)  # A still view leaves time for it.
        else:
            reader.forget()
            passes = self._views.keep(canvas.image, Passes(self._detector, canvas))
            passes.zoom(canvas, len(TILES) * at_leisure)
        patches = passes.patches
        scores = lexicon.by_noun(patches.scores(lexicon.detector_vectors))
        candidates = propose(canvas, patches.rectangles, scores, found, lexicon)
        favour_signs(candidates, reader.find(canvas), lexicon)
        self._check(canvas, candidates, _MOST_CROPS if at_leisure else _MOST_LIVE_CROPS)
        view = self._crops.recall(canvas.image)
        view = self._crops.keep(canvas.image, self._checker(canvas.image)) if view is None else view
        candidates += view_wide(patches.rectangles, scores, view, lexicon)
        # Until it has been checked, the network's word on a thing stands.
        judged = [one for one in candidates if one.crop is not None or one.reviewed is None]
        named = [
            identify(canvas, one, None if one.reviewed is None else found[one.reviewed], lexicon)
            for one in judged
        ]
        sightings = distinct(canvas, list(filter(None, named)))
        for sighting in sightings:
            self._describe(canvas, sighting, sightings, patches)
        observations = [_observed(canvas, one) for one in with_texts(canvas, sightings, reader)]
        rejected = {one.reviewed for one in judged} - {one.reviewed for one in observations}
        named_boxes = [one.box for one in observations if one.box and one.score > REPORTED]
        return observations + [
            _refuted(seen, number, named_boxes)
            for number, seen in enumerate(found)
            if number in rejected
        ]

    def _check(self, canvas: Canvas, candidates: list[Candidate], most: int) -> None:
        weights, paid = 1 + np.isin(self._lexicon.labels, _FIRST_IN_LINE), 0
        for candidate in sorted(candidates, key=lambda one: -(weights * one.prior).max()):
            crop = _crop(canvas, candidate.rectangle)
            candidate.crop = self._crops.recall(crop)
            if candidate.crop is None and paid < most:
                candidate.crop, paid = self._crops.keep(crop, self._checker(crop)), paid + 1

    def _describe(
        self, canvas: Canvas, sighting: Sighting, others: list[Sighting], patches: Patches
    ) -> None:
        if (crop := sighting.candidate.crop) is None:
            return
        sighting.attributes["name"] = {noun.name: share for noun, share in sighting.names.items()}
        sighting.attributes |= self._appearance.of(canvas, sighting)
        if sighting.label == "door":
            settle_door(sighting, self._appearance.openness(crop))
            sighting.attributes["handle"] = self._handle_of(canvas, sighting, patches)
        elif sighting.label in SEATS:
            sighting.attributes["state"] = seat_state(sighting, others)
            if sighting.lifted and canvas.has_floor:
                sighting.front = seat_front(canvas.points[sighting.lifted.index])

    def _handle_of(self, canvas: Canvas, door: Sighting, patches: Patches) -> dict[str, float]:
        scores = patches.scores(self._handle).max(1)
        side = handle_side(canvas, door.rectangle, door.lifted, patches.rectangles, scores)
        is_single = door.attributes["name"].get("double door", 0) < 0.2
        if not side or door.filling == "through" or (side == "middle" and is_single):
            return {}
        return {side: 1.0}


def _crop(canvas: Canvas, rectangle: np.ndarray) -> Image.Image:
    """With a little of what is about it, and not so narrow that stretching would disguise it."""
    size, middle = canvas.size_in_pixels(rectangle), (rectangle[:2] + rectangle[2:]) / 2
    size = np.maximum(size * (1 + 2 * _CONTEXT), 0.6 * size.max()).clip(_LEAST_CROP_PIXELS)
    half = size / canvas.image.size / 2
    return canvas.crop(np.r_[middle - half, middle + half].clip(0, 1))


def _observed(canvas: Canvas, sighting: Sighting) -> Observation:
    lifted, rectangle, surface = sighting.lifted, sighting.rectangle, None
    if lifted:
        own = canvas.points[lifted.index]
        surface = surface_points(lifted.box.nearest_to(own if len(own) else canvas.sensor[None]))
    return Observation(
        objectness=sighting.score,
        classes={sighting.label: 1.0},
        box=lifted.box if lifted else None,
        direction=canvas.rays((rectangle[:2] + rectangle[2:]) / 2),
        surface=surface,
        attributes=sighting.attributes,
        front=sighting.front,
        rectangle=rectangle,
        reviewed=sighting.candidate.reviewed,
    )


def _refuted(seen: Observation, number: int, named: list[Box]) -> Observation:
    """What the picture cannot name is still there, if the network gave it no name either."""
    has_a_name = seen.box and any(box.holds(seen.box.centre, 0.1) for box in named)
    score = REPORTED if seen.label == "other" and seen.score > 0.8 and not has_a_name else 0.1
    return replace(
        seen, objectness=score, classes={seen.label: 1.0}, attributes={}, reviewed=number
    )
