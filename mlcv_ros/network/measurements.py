"""What can be measured about each object, for the captioner and for checking its words."""

from __future__ import annotations

import numpy as np
import torch
from torch.nn import functional

from mlcv_ros.geometry.pose import Pose
from mlcv_ros.network.boxes import contains, corners, volume
from mlcv_ros.network.config import Config
from mlcv_ros.network.filter import Objects
from mlcv_ros.sensors.colours import COLOURS

PAIR_WIDTH = 24
_SURFACE_POINTS = 48


def box_members(boxes: torch.Tensor, points: torch.Tensor) -> torch.Tensor:
    """(K, N): which points belong to each box."""
    inside, sizes = contains(boxes, points), volume(boxes)
    # A chair that is pushed in keeps its points from the table.
    own = inside & ((sizes < sizes[:, None]).float() @ inside.float() == 0)
    return own.where(own.any(1, keepdim=True), inside)


def surface_points(points: np.ndarray) -> np.ndarray:
    """A spread of an object's (N, 3) points from near to far, less the very nearest strays."""
    by_range = points[np.hypot(points[:, 0], points[:, 1]).argsort()][len(points) // 100 :]
    return by_range[:: len(by_range) // _SURFACE_POINTS + 1]


def measurement_width(config: Config) -> int:
    return 12 + len(config.classes) + len(COLOURS)


def measure_objects(objects: Objects, colours: torch.Tensor, facing: float) -> torch.Tensor:
    """(K, measurement_width), for a viewer above the origin who looks along the yaw `facing`."""
    boxes = objects.boxes
    as_seen = boxes[:, :3] @ boxes.new_tensor(Pose.from_yaw(facing).rotation)
    parts = as_seen, boxes[:, 3:], *corners(boxes), 3 * objects.class_probabilities
    return torch.cat([*parts, 3 * colours], 1)


def measure_pairs(boxes: torch.Tensor, others: torch.Tensor) -> torch.Tensor:
    """(..., PAIR_WIDTH): how each box lies from the other, as seen from the origin."""
    offset = boxes[..., :3] - others[..., :3]
    gaps = offset.abs() - (boxes[..., 3:] + others[..., 3:]) / 2
    x, y = functional.normalize((boxes + others)[..., :2], dim=-1).unbind(-1)
    farther, left = x * offset[..., 0] + y * offset[..., 1], x * offset[..., 1] - y * offset[..., 0]
    lengths = (
        farther, left, farther.abs(), left.abs(), offset[..., 2], gaps[..., 2],
        gaps[..., :2].clamp(min=0).norm(dim=-1), gap_between(boxes, others),
        (corners(boxes)[0] - corners(others)[0])[..., 2], boxes[..., 3:].amax(-1),
        boxes[..., 3:5].amin(-1), others[..., 3:].amax(-1),
    )  # fmt: skip
    metres = torch.stack(torch.broadcast_tensors(*lengths), -1)
    return torch.cat([metres, 2 * (4 * metres).tanh()], -1)


def gap_between(boxes: torch.Tensor, others: torch.Tensor) -> torch.Tensor:
    """Horizontally, from each box's centre to the other's footprint."""
    return ((boxes - others)[..., :2].abs() - others[..., 3:5] / 2).clamp(min=0).norm(dim=-1)
