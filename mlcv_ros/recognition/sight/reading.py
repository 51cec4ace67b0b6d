"""Reads text with RapidOCR, from crops that are zoomed and turned to face the camera."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from mlcv_ros.geometry.box import Box
from mlcv_ros.process import forbid_usage_reports
from mlcv_ros.recognition.sight.canvas import Canvas
from mlcv_ros.recognition.sight.rectangles import grown

MOST_LETTERS = 120
_WHOLE, _SEARCH_SIDE = np.array([0.0, 0, 1, 1]), 960
_CROP_SIDES, _ZOOM = (160, 640), 4.0  # the longer one, in pixels
_MARGIN, _LEAST_SIDE = 0.12, 32
_MOST_LINES = 6
_LEAST_SCORE, _LEAST_LINE_PIXELS = 0.9, 5.0
# Each line is read again at other widths and heights. Invented characters do not survive that.
_STRETCHES, _LINE_HEIGHT = ((1.0, 0.0), (1.4, 0.12), (0.8, 0.06)), 48
# Brackets of any kind are markup to some voice or display.
_UNSPEAKABLE = re.compile(r"[^\w .,:!?'%&+/-]|_")


def as_plain_text(text: str) -> str:
    plain = " ".join(_UNSPEAKABLE.sub(" ", unicodedata.normalize("NFKC", text)).split())
    return plain.strip(" .,:/&+-'")


class Reader:
    def __init__(self, threads: int) -> None:
        forbid_usage_reports()
        from rapidocr import RapidOCR

        self._ocr: Any = RapidOCR(
            params={
                "Global.log_level": "critical",
                "Global.use_cls": False,  # The picture is upright.
                "Global.use_vertical_padding": False,
                "Det.limit_type": "max",
                "Det.limit_side_len": 2000,
                "EngineConfig.onnxruntime.intra_op_num_threads": threads,
            }
        )
        self._known: dict[bytes, Any] = {}

    def forget(self) -> None:
        """For a new view. Until then, the same crop is not read twice."""
        self._known = {}

    def find(self, canvas: Canvas, part: np.ndarray = _WHOLE) -> list[np.ndarray]:
        """The rectangles of the lines in a part of the picture, the tallest letters first."""
        if (key := b"find" + part.tobytes()) not in self._known:
            side = int(min(_ZOOM * canvas.size_in_pixels(part).max(), _SEARCH_SIDE))
            side = side if part is _WHOLE else np.clip(side, *_CROP_SIDES).item()
            image = ImageOps.contain(canvas.crop(part), (side, side), Image.Resampling.BICUBIC)
            quads = sorted(self._quads(image), key=_height, reverse=True)
            shares = [np.array([quad.min(0), quad.max(0)]) / image.size for quad in quads]
            self._known[key] = [(part[:2] + one * (part[2:] - part[:2])).ravel() for one in shares]
        return list(self._known[key])

    def read(self, canvas: Canvas, rectangle: np.ndarray, face: Box | None = None) -> str | None:
        """Its lines, parted by commas. `face` is the thin box that it is written on, if known."""
        if (key := rectangle.tobytes()) not in self._known:
            self._known[key] = self._read(*_upright(canvas, rectangle, face))
        return self._known[key]

    def _read(self, crop: Image.Image, zoom: float) -> str | None:
        quads = [q for q in self._quads(crop) if _height(q) > _LEAST_LINE_PIXELS * zoom]
        least = sorted(map(_height, quads))[-_MOST_LINES:][0] if quads else 0
        lines = [
            (self._line(crop, quad), _height(quad)) for quad in quads if _height(quad) >= least
        ]
        text = ", ".join(words for words, _ in lines if words)
        # "Exit" without the "No" above it would be worse than silence. A number stands alone.
        tall = (words for words, height in lines if height > 0.8 * max(map(_height, quads)))
        return (text[:MOST_LETTERS] or None) if all(tall) or re.search(r"\d", text) else None

    def _quads(self, image: Image.Image) -> list[np.ndarray]:
        """Each line's corners, clockwise from its top left. They come in reading order."""
        if min(image.size) < _LEAST_SIDE:
            return []
        found = self._ocr(image, use_det=True, use_rec=False)
        return [] if getattr(found, "boxes", None) is None else list(found.boxes)

    def _line(self, image: Image.Image, quad: np.ndarray) -> str | None:
        aspect, votes = np.linalg.norm(quad[1] - quad[0]) / _height(quad), Counter[str]()
        for stretch, margin in _STRETCHES:
            upward = (quad - quad[::-1]) * margin
            size = int(np.clip(_LINE_HEIGHT * aspect * stretch, 32, 1200)), _LINE_HEIGHT
            read = self._ocr(_warped(image, quad + upward, size), use_det=False, use_rec=True)
            if read.txts and read.scores[0] > _LEAST_SCORE:
                votes[text := as_plain_text(read.txts[0])] += 1
                if votes[text] > 1:
                    return text if sum(map(str.isalnum, text)) > 1 else None
            elif not votes and (not read.txts or read.scores[0] < 0.6):
                break
        return None


def _height(quad: np.ndarray) -> float:
    return max(float(np.linalg.norm(quad[3] - quad[0])), 1.0)


def _upright(canvas: Canvas, rectangle: np.ndarray, face: Box | None) -> tuple[Image.Image, float]:
    """The crop as it would look from straight in front, and how much taller it has become."""
    rectangle = grown(rectangle, _MARGIN)
    corners = rectangle[[0, 1, 2, 1, 2, 3, 0, 3]].reshape(4, 2)
    shape = canvas.size_in_pixels(rectangle)
    if face:
        sides = np.array([(0, 1, 1), (0, -1, 1), (0, -1, -1), (0, 1, -1)]) * (0.5 + _MARGIN)
        corners = canvas.places(face.pose.apply(sides * face.size))
        upright = (corners[3] - corners[0] + corners[2] - corners[1]) / 2 * canvas.image.size
        shape = np.linalg.norm(upright) * np.array([face.size[1] / face.size[2], 1])
    zoom = float(np.clip(_ZOOM * shape.max(), *_CROP_SIDES) / max(shape.max(), 1))
    width, height = (shape * zoom).astype(int).clip(32).tolist()
    return _warped(canvas.image, corners * canvas.image.size, (width, height)), zoom


def _warped(image: Image.Image, quad: np.ndarray, size: tuple[int, int]) -> Image.Image:
    corners = quad[[0, 3, 2, 1]].ravel().tolist()
    return image.transform(size, Image.Transform.QUAD, corners, Image.Resampling.BICUBIC)
