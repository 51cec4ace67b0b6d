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
    """A claim about a box that holds no true object is false, whatever it says."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._made: Counter[str] = Counter()
        self._true: Counter[str] = Counter()

    def add(self, sightings: list[Sighting], frame: Frame) -> None:
        config, truth = (
            self._config,
            true_subjects(frame, self._config.classes, required_only=False),
        )
        cloud, floor = Cloud(np.empty((1, 0, 3), np.float32)), Floor(np.array([0, 0, 1.0]), 0)
        glance, tracker = Glance(cloud, 0, None, floor, Pose(), Pose(), None), Tracker()
        seen = Recognition(sightings, config.report_threshold, True, 0, None, config.doubt_margin)
        tracker.update(glance, seen)
        for thing in tracker.objects(glance):
            fits = {row: _overlap(subject.box, thing.box) for row, subject in truth.items()}
            there = sorted((row for row in fits if fits[row] > _LEAST_IOU), key=lambda r: -fits[r])
            # "An object" is true of anything.
            named = [row for row in there if thing.label in (truth[row].label, "other")]
            self._count("doubtful_noun" if thing.doubtful else "plain_noun", bool(named))
            row = next(iter(named + there), None)
            raw = min(sightings, key=lambda s: np.linalg.norm(s.box.centre - thing.box.centre))
            for source, words in (("raw", raw.words), ("published", tokens(thing.caption))):
                colours, claims = set(words) & set(COLOURS), list(claimed_relations(words))
                for colour in colours:
                    self._count(f"{source}_colour", row is not None and colour == truth[row].colour)
                for claim in claims:
                    true = row is not None and claim in true_relations(truth, row)
                    self._count(f"{source}_relation", true)
                self._count(f"{source}_has_detail", bool(colours or claims))

    def shares(self) -> dict[str, float]:
        plain = ["plain_noun", "published_colour", "published_relation"]
        pools = {name: [name] for name in sorted(self._made)}
        pools |= {"all_plain": plain, "all_published": [*plain, "doubtful_noun"]}
        shares = {
            name: sum(self._true[kind] for kind in kinds) / made
            for name, kinds in pools.items()
            if (made := sum(self._made[kind] for kind in kinds))
        }
        return shares | {f"{name}_count": self._made[name] for name in [*plain, "doubtful_noun"]}

    def _count(self, name: str, true: bool) -> None:
        self._made[name] += 1
        self._true[name] += bool(true)


def _overlap(first: Box, second: Box) -> float:
    """Both are aligned with the same walls."""
    turn = first.pose.rotation
    rows = torch.tensor(np.array([[*box.centre @ turn, *box.size] for box in (first, second)]))
    return float(iou(*thickened(rows, THIN_M)))
