"""What a model said of pictures just like this one, so that only what has changed is paid for."""

from __future__ import annotations

from collections import deque
from typing import Generic, TypeVar

import numpy as np
from PIL import Image

_Answer = TypeVar("_Answer")
_SAME_SIZE = 1.15


class PictureMemory(Generic[_Answer]):
    def __init__(self, most: int, side: int, most_change: float) -> None:
        """Two pictures are alike if no cell of a coarse copy differs by `most_change` of 255."""
        self._entries: deque[tuple[np.ndarray, np.ndarray, _Answer]] = deque(maxlen=most)
        self._side, self._most_change = side, most_change

    def recall(self, picture: Image.Image) -> _Answer | None:
        shape, coarse = self._key(picture)
        for other_shape, other, answer in self._entries:
            if abs(shape - other_shape).max() < np.log(_SAME_SIZE) and (
                abs(coarse - other).max() < self._most_change
            ):
                return answer
        return None

    def keep(self, picture: Image.Image, answer: _Answer) -> _Answer:
        self._entries.appendleft((*self._key(picture), answer))
        return answer

    def clear(self) -> None:
        self._entries.clear()

    def _key(self, picture: Image.Image) -> tuple[np.ndarray, np.ndarray]:
        coarse = picture.resize((self._side, self._side), Image.Resampling.BOX)
        return np.log(picture.size), np.asarray(coarse, np.int16)
