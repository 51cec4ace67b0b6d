"""What can be measured about each object, for the captioner and for checking its words."""

from __future__ import annotations

import numpy as np
import torch

from mlcv_ros.cloud.colours import COLOURS, steady_shares, well_exposed
from mlcv_ros.cloud.pose import Pose
from mlcv_ros.network.boxes import contains, corners, volume
from mlcv_ros.network.config import Config
from mlcv_ros.network.filter import Objects


def box_colours(boxes: torch.Tensor, points: torch.Tensor, rgb: np.ndarray | None) -> np.ndarray:
    """(K, len(COLOURS)) shares; all zero for a cloud without colour."""
    shares = np.zeros((len(boxes), len(COLOURS)), np.float32)
    if rgb is None:
        return shares
    rgb, inside = well_exposed(rgb), contains(boxes, points).cpu().numpy()
    unclaimed = np.ones(len(rgb), bool)
    # Smallest first: a chair that is pushed in keeps its points from the table.
    for index in volume(boxes).argsort().tolist():
        shares[index] = steady_shares(rgb[inside[index] & unclaimed])
        unclaimed &= ~inside[index]
    return shares


def facts_width(config: Config) -> int:
    return 12 + len(config.classes) + len(COLOURS)


def object_facts(objects: Objects, colours: np.ndarray, facing: float) -> torch.Tensor:
    """(K, facts_width), for a viewer above the origin who looks along the yaw `facing`."""
    boxes = objects.boxes
    as_seen = boxes[:, :3] @ boxes.new_tensor(Pose.from_yaw(facing).rotation)
    parts = as_seen, boxes[:, 3:], *corners(boxes), 3 * objects.class_probabilities
    return torch.cat([*parts, 3 * boxes.new_tensor(colours)], 1)
