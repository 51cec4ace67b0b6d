"""How much of what captions claim is true, before and after the product checks them."""

from __future__ import annotations

from collections import Counter

import numpy as np
import torch

from mlcv_ros.cloud.cloud import Cloud
from mlcv_ros.cloud.colours import COLOURS
from mlcv_ros.cloud.floor import Floor
from mlcv_ros.cloud.pose import Pose
from mlcv_ros.cloud.sighting import Box, Recognition, Sighting
from mlcv_ros.network.boxes import iou, thickened
from mlcv_ros.network.config import Config
from mlcv_ros.network.filter import THIN_M
from mlcv_ros.scene.captions import claimed_relations, tokens
from mlcv_ros.scene.records import Glance
from mlcv_ros.scene.tracking import Tracker
from training.data.frames import Frame
from training.simulator.descriptions import true_relations, true_subjects

_LEAST_IOU = 0.25


class ClaimScore:
    """Colours and relations are judged on the objects that were rightly found."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._made: Counter[str] = Counter()
        self._true: Counter[str] = Counter()

    def add(self, sightings: list[Sighting], frame: Frame) -> None:
        cloud, floor = Cloud(np.empty((1, 0, 3), np.float32)), Floor(np.array([0, 0, 1.0]), 0)
        glance = Glance(cloud, 0, None, floor, Pose(), Pose(), None)
        tracker, truth = Tracker(), true_subjects(frame, self._config.classes, required_only=False)
        boxes = {row: subject.box for row, subject in truth.items()}
        threshold, unproven = self._config.report_threshold, self._config.unproven_classes
        tracker.update(glance, Recognition(sightings, threshold, True, 0, None, unproven))
        for thing in tracker.objects(glance):
            alike = [row for row in boxes if truth[row].label == thing.label]
            row = max(alike, key=lambda row: _overlap(boxes[row], thing.box), default=None)
            right = row is not None and _overlap(boxes[row], thing.box) > _LEAST_IOU
            self._count("doubtful_noun" if thing.doubtful else "plain_noun", right)
            if row is None or not right:
                continue
            facts = true_relations(truth, row)
            raw = min(
                sightings, key=lambda s: np.linalg.norm(s.box.centre - thing.box.centre)
            ).words
            published = tokens(thing.caption)
            for source, words in (("raw", raw), ("published", published)):
                colours, claims = set(words) & set(COLOURS), list(claimed_relations(words))
                for colour in colours:
                    self._count(f"{source}_colour", colour == truth[row].colour)
                for claim in claims:
                    self._count(f"{source}_relation", claim in facts)
                self._count(f"{source}_has_detail", bool(colours or claims))

    def shares(self) -> dict[str, float]:
        return {name: self._true[name] / made for name, made in sorted(self._made.items())}

    def _count(self, name: str, true: bool) -> None:
        self._made[name] += 1
        self._true[name] += bool(true)


def _overlap(first: Box, second: Box) -> float:
    """Both are aligned with the same walls."""
    turn = first.pose.rotation
    rows = torch.tensor(np.array([[*box.centre @ turn, *box.size] for box in (first, second)]))
    return float(iou(*thickened(rows, THIN_M)))
