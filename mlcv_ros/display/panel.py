"""A rectangle of a picture, onto which points, lines and tags in the user's frame are drawn."""

from __future__ import annotations

from collections.abc import Callable
from itertools import product

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage

from mlcv_ros.display.shapes import Colour

BACKGROUND: Colour = (24, 26, 30)
FINE = 2  # all is drawn this many times too large, and shrunk, which smooths the lines
FONT = ImageFont.load_default(17 * FINE)
# (N, 3) places to (N, 3) across and down, 0 to 1, and depth, which is negative behind the viewer.
Projection = Callable[[np.ndarray], np.ndarray]
_Rectangle = tuple[float, float, float, float]


class Panel:
    def __init__(
        self, size: tuple[int, int], project: Projection, points: np.ndarray, rgb: np.ndarray,
        dot: float,
    ) -> None:  # fmt: skip
        """Begins with the points, each spread over up to `dot` pixels, the nearest on top."""
        self._project, self._size = project, FINE * np.array(size)
        places = project(points)
        shown = np.flatnonzero(
            ((places[:, :2] >= 0) & (places[:, :2] < 1)).all(1) & (places[:, 2] > 0)
        )
        shown = shown[np.argsort(-places[shown, 2])]
        columns, rows = (places[shown, :2] * size).astype(int).T
        pixels, empty = np.zeros((*size[::-1], 3), np.uint8), np.ones(size[::-1], bool)
        pixels[rows, columns], empty[rows, columns] = rgb[shown], False
        gaps, nearest = ndimage.distance_transform_edt(empty, return_indices=True)
        pixels = np.where(
            ((gaps <= dot) & bool(len(shown)))[..., None],
            pixels[tuple(nearest)],
            np.array(BACKGROUND, np.uint8),
        )
        self.image = Image.fromarray(pixels).resize(self._size.tolist())
        self._pen = ImageDraw.Draw(self.image, "RGBA")
        self._tags: list[_Rectangle] = []

    def lines(self, segments: np.ndarray, colour: Colour, width: int = 2, alpha: int = 255) -> None:
        """(N, 2, 3). What lies behind the viewer is left out."""
        for start, end in segments:
            places = self._project(np.linspace(start, end, 32))
            if len(ahead := places[places[:, 2] > 0.1]):
                ends = (ahead[[0, -1], :2] * self._size).ravel().tolist()
                self._pen.line(ends, (*colour, alpha), width * FINE)

    def outline(self, segments: np.ndarray, colour: Colour) -> None:
        """Lines that show on light and dark alike."""
        self.lines(segments, BACKGROUND, 4, 110)
        self.lines(segments, colour)

    def fill(self, corners: np.ndarray, colour: Colour, alpha: int) -> None:
        places = self._project(corners)
        if (places[:, 2] > 0.1).all():
            self._pen.polygon((places[:, :2] * self._size).ravel().tolist(), (*colour, alpha))

    def tag(self, place: np.ndarray, text: str, colour: Colour, lift: float = 1.0) -> None:
        """Words raised over a place by a share of their height, and kept inside and off others."""
        across, down, depth = self._project(place[None])[0]
        if depth < 0.1 or not (-0.3 < across < 1.3 and -0.5 < down < 1.5):
            return
        size = np.array([FONT.getlength(text) + 10 * FINE, 23 * FINE])
        wanted = (across, down) * self._size - size * (0.5, lift)
        for rows, columns in product((0, -1, 1, -2, 2), (0, 0.6, -0.6)):
            corner = np.clip(wanted + (size + FINE) * (columns, rows), 0, self._size - size)
            area = (*corner, *corner + size)
            if not any(_overlap(area, other) for other in self._tags):
                break
        self._tags.append(area)
        self._pen.rounded_rectangle(area, 4 * FINE, colour)
        self._pen.text(tuple(corner + size / 2), text, (0, 0, 0), FONT, "mm")


def _overlap(first: _Rectangle, second: _Rectangle) -> bool:
    return all(first[n] < second[n + 2] and second[n] < first[n + 2] for n in (0, 1))
