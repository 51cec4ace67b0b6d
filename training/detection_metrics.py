"""Average precision, and precision and recall at a score threshold."""

from __future__ import annotations

from collections import Counter, defaultdict

import numpy as np
import torch

from mlcv_ros.network.boxes import iou, thickened
from mlcv_ros.network.filter import Objects


class DetectionScore:
    """Accumulates over clouds. Boxes thinner than `thin_m` are thickened on both sides."""

    def __init__(self, least_iou: float, thin_m: float = 0.0) -> None:
        self._least_iou, self._thin_m = least_iou, thin_m
        self._outcomes: dict[int, list[tuple[float, bool]]] = defaultdict(list)
        self.totals: Counter[int] = Counter()

    def add(
        self, found: Objects, boxes: torch.Tensor, labels: torch.Tensor, required: torch.Tensor
    ) -> None:
        self.totals.update(labels[required].tolist())
        pairs = thickened(found.boxes, self._thin_m)[:, None], thickened(boxes, self._thin_m)
        overlap, match = (iou(*pairs) * (found.labels[:, None] == labels)).max(1)
        columns = (values.tolist() for values in (found.scores, found.labels, overlap, match))
        claimed = set()
        for score, label, fit, row in sorted(zip(*columns, strict=True), reverse=True):
            hit = fit > self._least_iou
            if not hit or required[row]:
                self._outcomes[label].append((score, hit and row not in claimed))
            if hit:
                claimed.add(row)

    def average_precision(self, label: int) -> float:
        hits = np.array([hit for _, hit in sorted(self._outcomes[label], key=lambda o: -o[0])])
        precision = hits.cumsum() / np.arange(1, len(hits) + 1)
        envelope = np.maximum.accumulate(precision[::-1])[::-1]
        return float((envelope * hits).sum() / self.totals[label])

    def mean_average_precision(self) -> float:
        return float(np.mean([self.average_precision(label) for label in self.totals] or [0]))

    def at_threshold(self, threshold: float, labels: list[int]) -> dict[str, float]:
        hits = [
            hit for label in labels for score, hit in self._outcomes[label] if score >= threshold
        ]
        right, total = sum(hits), sum(self.totals[label] for label in labels)
        return {
            "precision": right / max(len(hits), 1),
            "recall": right / max(total, 1),
            "f1": 2 * right / max(len(hits) + total, 1),
        }
