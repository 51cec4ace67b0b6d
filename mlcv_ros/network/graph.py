"""The relation graph: objects pass messages to their neighbours."""

from __future__ import annotations

from typing import NamedTuple

import torch
from torch import nn

from mlcv_ros.network.boxes import iou
from mlcv_ros.network.config import Config
from mlcv_ros.network.measurements import PAIR_WIDTH, gap_between, measure_pairs, measurement_width
from mlcv_ros.network.ops.operators import gather

ORIENTATION_BINS = 6
_SAME_OBJECT_IOU = 0.5


class Relations(NamedTuple):
    """For B clouds of up to K objects, each with up to J neighbours, nearest first."""

    features: torch.Tensor  # (B, K, C)
    neighbours: torch.Tensor  # (B, K, J)
    linked: torch.Tensor  # (B, K, J) false where an object has fewer neighbours
    edges: torch.Tensor  # (B, K, J, C)
    orientation_logits: torch.Tensor  # (B, K, J, ORIENTATION_BINS)


class Message(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.mlp = nn.Sequential(nn.Linear(2 * width, width), nn.ReLU(), nn.Linear(width, width))

    def forward(self, nodes: torch.Tensor, neighbours: torch.Tensor) -> torch.Tensor:
        receivers = gather(nodes, neighbours)
        return self.mlp(torch.cat([receivers, nodes[:, :, None] - receivers], 3))


class RelationGraph(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        width, self.degree = config.object_width, config.graph_neighbours
        self.from_facts = (
            nn.Linear(measurement_width(config), width) if config.object_facts else None
        )
        self.from_pairs = None
        if config.pair_facts:
            self.from_pairs = nn.Sequential(
                nn.Linear(PAIR_WIDTH, width), nn.GELU(), nn.Linear(width, width)
            )
        self.steps = nn.ModuleList(Message(width) for _ in range(2))
        self.orient = Message(width)
        self.classify_angle = nn.Linear(width, ORIENTATION_BINS)

    def forward(
        self,
        features: torch.Tensor,
        boxes: torch.Tensor,
        measurements: torch.Tensor,
        real: torch.Tensor,
        landmarks: torch.Tensor | None = None,
    ) -> Relations:
        """All are (B, K, ...); `real` is false for padding.

        With `pair_facts`, (B, K, K) `landmarks` says by which others each may be located.
        """
        if self.from_facts is not None:
            features = features + self.from_facts(measurements)
        neighbours, linked = self._link(boxes := boxes.detach(), real, landmarks)
        nodes, receivers = features, neighbours.flatten(1)[..., None]
        for step in self.steps:
            edges = step(nodes, neighbours) * linked[..., None]
            sent = edges.flatten(1, 2)
            nodes = sent.new_zeros(nodes.shape).scatter_add(1, receivers.expand_as(sent), sent)
        orientation = self.classify_angle(self.orient(nodes, neighbours))
        if self.from_pairs is not None:
            pairs = measure_pairs(boxes[:, :, None], gather(boxes, neighbours))
            edges = edges + self.from_pairs(pairs) * linked[..., None]
        return Relations(features + nodes, neighbours, linked, edges, orientation)

    def _link(
        self, boxes: torch.Tensor, real: torch.Tensor, landmarks: torch.Tensor | None
    ) -> tuple[torch.Tensor, torch.Tensor]:
        count = boxes.shape[1]
        allowed = real[:, :, None] & real[:, None]
        allowed &= ~torch.eye(count, dtype=torch.bool, device=real.device)
        allowed &= iou(boxes[:, :, None], boxes[:, None]) < _SAME_OBJECT_IOU
        distances = (boxes[:, :, None, :3] - boxes[:, None, :, :3]).norm(dim=3)
        if landmarks is not None:
            allowed &= landmarks
            distances = gap_between(boxes[:, :, None], boxes[:, None]) + 0.01 * distances
        closest = distances.where(allowed, torch.inf).topk(min(self.degree, count), largest=False)
        return closest.indices, closest.values.isfinite()
