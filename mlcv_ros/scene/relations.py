"""Spatial relations between boxes, as a viewer at the origin who faces along x would put them."""

from __future__ import annotations

import numpy as np

from mlcv_ros.cloud.sighting import Box

PHRASES = {
    "next to": ("next to", "beside", "close to"),
    "left of": ("to the left of", "left of"),
    "right of": ("to the right of", "right of"),
    "in front of": ("in front of",),
    "behind": ("behind",),
    "on": ("on", "on top of"),
    "above": ("above",),
    "below": ("below", "under"),
}
_SUPPORTS = {"table", "desk", "cabinet", "bookshelf", "counter", "refrigerator"}


def relations(box: Box, other: Box, other_label: str, margin: float = 0.0) -> list[str]:
    """All that is true of `box` and `other`, most telling first. Both are aligned with the walls.

    A positive `margin`, in metres, asks for more than the bare minimum, to allow for box errors.
    """
    offset = other.pose.rotation.T @ (box.centre - other.centre)
    reach = abs(other.pose.rotation.T @ box.pose.rotation) @ box.size / 2 + other.size / 2
    gaps = abs(offset) - reach
    apart = float(np.hypot(*np.maximum(gaps[:2], 0)))
    found = []
    if gaps[2] > -0.15 + margin and apart < 0.25 - margin:
        over = (abs(offset[:2]) < other.size[:2] / 2 + 0.15).all()
        if offset[2] > 0 and gaps[2] < 0.25 - margin and over and other_label in _SUPPORTS:
            found += ["on"] if box.size[:2].min() > 0.11 + margin else []
        found.append("above" if offset[2] > 0 else "below")
    if gaps[2] < 0.2 - margin and apart < 0.6 - 2 * margin:
        found.append("next to")
    if apart < 1.8 - 2 * margin:
        sight = (box.centre + other.centre)[:2]
        sight /= max(float(np.linalg.norm(sight)), 1e-6)
        farther, left = np.array([sight, (-sight[1], sight[0])]) @ (box.centre - other.centre)[:2]
        if abs(left) > 0.2 + 0.5 * abs(farther) + 2 * margin:
            found.append("left of" if left > 0 else "right of")
        if abs(farther) > 0.3 + abs(left) + 3 * margin:
            found.append("behind" if farther > 0 else "in front of")
    return found
