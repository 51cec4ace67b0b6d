"""Boxes around labelled points."""

from __future__ import annotations

import numpy as np


def instance_boxes(points: np.ndarray, instance: np.ndarray, count: int) -> np.ndarray:
    """(count, 6) centre and size of each instance's points; zeros for one that has none."""
    order = np.flatnonzero(instance >= 0)
    order = order[instance[order].argsort(kind="stable")]
    rows, starts = np.unique(instance[order], return_index=True)
    low, high = (bound.reduceat(points[order], starts) for bound in (np.minimum, np.maximum))
    boxes = np.zeros((count, 6), np.float32)
    boxes[rows] = np.hstack([(low + high) / 2, high - low])
    return boxes
