"""The detector's passes over one view: all of it, and then parts enlarged, for small things."""

from __future__ import annotations

import numpy as np

from mlcv_ros.recognition.sight.canvas import Canvas
from mlcv_ros.recognition.sight.owlvit import Detector, Patches
from mlcv_ros.recognition.sight.rectangles import area

# Signs, and what is far off, show in the upper part.
TILES = np.array([(0, 0, 0.6, 0.6), (0.4, 0, 1, 0.6)])
_LARGEST, _BORDER = 0.06, 0.02  # shares of a tile


class Passes:
    def __init__(self, detector: Detector, canvas: Canvas) -> None:
        self._detector, self._done = detector, [detector(canvas.image)]

    def zoom(self, canvas: Canvas, most: int) -> None:
        """Into that many more tiles, if any are left."""
        for tile in TILES[len(self._done) - 1 :][:most]:
            seen = self._detector(canvas.crop(tile))
            low, high = seen.rectangles[:, :2], seen.rectangles[:, 2:]
            cut = ((low < _BORDER) & (tile[:2] > 0)) | ((high > 1 - _BORDER) & (tile[2:] < 1))
            kept = ~cut.any(1) & (area(seen.rectangles) < _LARGEST)
            placed = np.tile(tile[:2], 2) + seen.rectangles * np.tile(tile[2:] - tile[:2], 2)
            self._done.append(Patches(*(part[kept] for part in seen._replace(rectangles=placed))))

    @property
    def patches(self) -> Patches:
        return Patches(*map(np.concatenate, zip(*self._done, strict=True)))
