"""Colour, material, and whether a door looks open: the checker's choice among a few phrases."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from mlcv_ros.recognition.sight.canvas import Canvas
from mlcv_ros.recognition.sight.phrases import PhraseBook
from mlcv_ros.recognition.sight.sightings import Sighting
from mlcv_ros.recognition.sight.siglip import SHARPNESS
from mlcv_ros.sensors.colours import COLOURS, colour_shares, well_exposed

_COLOURED = (
    "object", "chair", "sofa", "table", "cabinet", "bookshelf", "bed", "door", "bench", "bin",
    "box", "bag", "cup", "bottle", "pillow", "lamp", "sign", "plant", "tv", "stairs", "coat", "car",
)  # fmt: skip
# A person's would be taken for their skin's. The others show the colours of something else.
_COLOURLESS = "person", "mirror", "window", "glass wall", "picture", "flag", "writing"
_MATERIALS = "wooden", "metal", "glass", "leather", "fabric", "plastic", "painted"
_SAID_MATERIALS = {
    "chair": ("wooden", "leather"), "sofa": ("leather",), "table": ("wooden", "glass"),
    "door": ("wooden",), "cabinet": ("wooden", "metal"), "bookshelf": ("wooden", "metal"),
    "bench": ("wooden", "metal"), "bed": ("wooden",), "bin": ("metal",),
}  # fmt: skip
_DOORS = "open door", "open doorway", "closed door", "shut door"


class Appearance:
    def __init__(self, book: PhraseBook) -> None:
        def vectors(words: Sequence[str], labels: Sequence[str]) -> dict[str, np.ndarray]:
            rows = SHARPNESS * book.for_checker([f"{a} {b}" for b in labels for a in words])
            return dict(zip(labels, rows.reshape(len(labels), len(words), -1), strict=True))

        self._colours = vectors(COLOURS, _COLOURED)
        self._materials = vectors(_MATERIALS, list(_SAID_MATERIALS))
        self._doors = SHARPNESS * book.for_checker(_DOORS)

    def of(self, canvas: Canvas, sighting: Sighting) -> dict[str, dict[str, float]]:
        label, crop, attributes = sighting.label, sighting.candidate.crop, {}
        if crop is None:
            return {}
        see_through = label in ("chair", "table") and not sighting.lifted
        if label not in _COLOURLESS and not (canvas.is_mono or see_through):
            # The crop also shows what is about the thing, and the pixels also show the light.
            logits = self._colours.get(label, self._colours["object"]) @ crop
            logits += np.log(_pixel_shares(canvas, sighting) + 0.02)
            if label == "plant":  # Leaves against the light look dark, and a pot is not the plant.
                logits[np.isin(COLOURS, ("black", "gray", "brown"))] = -np.inf
            attributes["colour"] = dict(zip(COLOURS, softmax(logits).tolist(), strict=True))
        if label in _SAID_MATERIALS:
            shares = dict(
                zip(_MATERIALS, softmax(self._materials[label] @ crop).tolist(), strict=True)
            )
            attributes["material"] = {name: shares[name] for name in _SAID_MATERIALS[label]}
        return attributes

    def openness(self, crop: np.ndarray) -> float:
        return float(softmax(self._doors @ crop)[:2].sum())


def _pixel_shares(canvas: Canvas, sighting: Sighting) -> np.ndarray:
    left, top, right, bottom = sighting.rectangle
    steps = np.linspace(0.2, 0.8, 16)
    grid = np.stack(np.meshgrid(left + steps * (right - left), top + steps * (bottom - top)), -1)
    places = grid.reshape(-1, 2)
    if sighting.lifted:  # Its own points, and what has none, as black things often do.
        own = np.intersect1d(sighting.lifted.index, canvas.within(sighting.rectangle))
        places = canvas.pixels[own] if len(own) > 20 else places
    pixels = np.asarray(canvas.image)
    columns, rows = (places.clip(0, 0.999) * canvas.image.size).astype(int).T
    view = pixels[:: len(pixels) // 40 + 1, :: len(pixels) // 40 + 1].reshape(-1, 3)
    some = pixels[rows, columns][:: len(rows) // 400 + 1]
    return colour_shares(well_exposed(np.vstack([some, view]))[: len(some)])
