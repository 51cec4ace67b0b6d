"""Axis-aligned boxes, as (..., 6) tensors of centre and size. Arguments broadcast."""

from __future__ import annotations

import torch


def corners(boxes: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    return boxes[..., :3] - boxes[..., 3:] / 2, boxes[..., :3] + boxes[..., 3:] / 2


def volume(boxes: torch.Tensor) -> torch.Tensor:
    return boxes[..., 3] * boxes[..., 4] * boxes[..., 5]


def intersection(first: torch.Tensor, second: torch.Tensor) -> torch.Tensor:
    (low1, high1), (low2, high2) = corners(first), corners(second)
    x, y, z = (torch.minimum(high1, high2) - torch.maximum(low1, low2)).clamp(min=0).unbind(-1)
    return x * y * z


def iou(first: torch.Tensor, second: torch.Tensor) -> torch.Tensor:
    shared = intersection(first, second)
    return shared / (volume(first) + volume(second) - shared).clamp(min=1e-12)


def thickened(boxes: torch.Tensor, least: float) -> torch.Tensor:
    """Overlap says little about a door until it is given some thickness."""
    return torch.cat([boxes[..., :3], boxes[..., 3:].clamp(min=least)], -1)


def contains(boxes: torch.Tensor, points: torch.Tensor) -> torch.Tensor:
    """(K, N): which of (N, 3) points lie in each of (K, 6) boxes."""
    inside = torch.ones(len(boxes), len(points), dtype=torch.bool, device=boxes.device)
    low, high = corners(boxes)
    for axis, values in enumerate(points.T.contiguous()):
        inside &= (values >= low[:, axis, None]) & (values <= high[:, axis, None])
    return inside
