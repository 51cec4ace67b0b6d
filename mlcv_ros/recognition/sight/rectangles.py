"""Rectangles in a picture: left, top, right and bottom, as shares of it. All broadcast."""

from __future__ import annotations

import numpy as np


def area(rectangle: np.ndarray) -> np.ndarray:
    return (rectangle[..., 2:] - rectangle[..., :2]).clip(0).prod(-1)


def common(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    low = np.maximum(first[..., :2], second[..., :2])
    return (np.minimum(first[..., 2:], second[..., 2:]) - low).clip(0).prod(-1)


def overlap(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Intersection over union."""
    both = common(first, second)
    return both / np.maximum(area(first) + area(second) - both, 1e-9)


def share_within(inner: np.ndarray, outer: np.ndarray) -> np.ndarray:
    return common(inner, outer) / np.maximum(area(inner), 1e-9)


def share_of_smaller(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """How much of the smaller lies in the larger."""
    return np.maximum(share_within(first, second), share_within(second, first))


def grown(rectangle: np.ndarray, share: float) -> np.ndarray:
    """By that share of its size on each side, as far as the picture goes."""
    size = np.tile(rectangle[2:] - rectangle[:2], 2)
    return (rectangle + share * size * (-1, -1, 1, 1)).clip(0, 1)


def around(pixels: np.ndarray) -> np.ndarray:
    """Of (N, 2) places, less a few strays."""
    return np.percentile(pixels, [1, 99], axis=0).ravel().clip(0, 1)
