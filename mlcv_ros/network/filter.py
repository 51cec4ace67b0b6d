"""The paper's filter: only confident, distinct proposals reach the graph and the captioner."""

from __future__ import annotations

from typing import NamedTuple

import torch
from torch.nn import functional

from mlcv_ros.network.boxes import contains, intersection, iou, thickened, volume
from mlcv_ros.network.config import Config
from mlcv_ros.network.proposals import Proposals

_LEAST_POINTS = 5
THIN_M = 0.25
_PART_SHARE = 0.6
_SAME_THING_IOU = 0.45


class Objects(NamedTuple):
    """The survivors of one cloud, most confident first."""

    boxes: torch.Tensor  # (K, 6)
    objectness: torch.Tensor  # (K,)
    class_probabilities: torch.Tensor  # (K, classes)
    features: torch.Tensor  # (K, C)
    proposal: torch.Tensor  # (K,) index among the proposals

    @property
    def labels(self) -> torch.Tensor:
        return self.class_probabilities.argmax(1)

    @property
    def scores(self) -> torch.Tensor:
        return self.objectness * self.class_probabilities.amax(1)

    @classmethod
    def given(cls, boxes: torch.Tensor, labels: torch.Tensor, config: Config) -> Objects:
        """Sure things that another model found, and that so have no features."""
        classes = functional.one_hot(labels, len(config.classes)).to(boxes)
        features = boxes.new_zeros(len(boxes), config.object_width)
        return cls(boxes, classes.sum(1), classes, features, torch.full_like(labels, -1))

    def take(self, index: torch.Tensor) -> Objects:
        return Objects(*(values[index] for values in self))


def filter_proposals(proposals: Proposals, xyz: torch.Tensor, config: Config) -> list[Objects]:
    """One Objects for each cloud of (B, N, 3) input points."""
    every = torch.arange(proposals.boxes.shape[1], device=xyz.device).expand(len(xyz), -1)
    columns = proposals.boxes, proposals.objectness, proposals.class_logits.softmax(2)
    rows = zip(*columns, proposals.features.float(), every, strict=True)
    return [
        _survivors(Objects(*row), points, config) for row, points in zip(rows, xyz, strict=True)
    ]


def _survivors(found: Objects, points: torch.Tensor, config: Config) -> Objects:
    found = found.take(found.objectness > config.objectness_threshold)
    found = found.take(contains(found.boxes, points).sum(1) >= _LEAST_POINTS)
    ranking = found.scores if config.strict_nms else found.objectness
    found = found.take(ranking.argsort(descending=True, stable=True))
    # Each round settles at least the next object, and a few settle them all.
    beats, keep = _rivals(found, config).triu(1), torch.ones_like(found.proposal, dtype=torch.bool)
    while not torch.equal(unbeaten := ~(beats & keep[:, None]).any(0), keep):
        keep = unbeaten
    return found.take(keep)


def _rivals(found: Objects, config: Config) -> torch.Tensor:
    """(K, K): which pairs cannot both be right."""
    boxes = thickened(found.boxes, THIN_M) if config.strict_nms else found.boxes
    overlap, same_class = iou(boxes[:, None], boxes), found.labels[:, None] == found.labels
    rivals = same_class & (overlap > config.nms_iou)
    if config.strict_nms:
        smaller = torch.minimum(volume(boxes)[:, None], volume(boxes))
        part = intersection(boxes[:, None], boxes) > _PART_SHARE * smaller
        rivals |= (same_class & part) | (overlap > _SAME_THING_IOU)
    return rivals
