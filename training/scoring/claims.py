"""How much of what captions claim is true, before and after the product checks them."""

from __future__ import annotations

from collections import Counter

import numpy as np
import torch

from mlcv_ros.geometry.axes import BODY
from mlcv_ros.geometry.box import Box
from mlcv_ros.geometry.pose import Pose
from mlcv_ros.ground.floor import Floor
from mlcv_ros.ground.placed import Placed
from mlcv_ros.language.captions import caption, claimed_relations, spelt, tokens
from mlcv_ros.network.boxes import iou, thickened
from mlcv_ros.network.config import Config
from mlcv_ros.network.filter import THIN_M
from mlcv_ros.recognition.recognizer import source_of
from mlcv_ros.sensors.cloud import Cloud
from mlcv_ros.sensors.colours import COLOURS
from mlcv_ros.world.observations import Observation, Recognition
from mlcv_ros.world.tracking import Tracker
from training.data.frames import Frame
from training.simulator.descriptions import true_relations, true_subjects

_LEAST_IOU = 0.25


class ClaimScore:
    """A claim about a box that holds no true object is false, whatever it says."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._made: Counter[str] = Counter()
        self._true: Counter[str] = Counter()

    def add(self, observations: list[Observation], frame: Frame) -> None:
        config, truth = (
            self._config,
            true_subjects(frame, self._config.classes, required_only=False),
        )
        placed = Placed(
            cloud=Cloud(np.empty((1, 0, 3), np.float32)), time=0, floor=Floor(BODY.up, 0),
            ground_from_cloud=Pose(), user_from_cloud=Pose(), fixed_from_cloud=None,
        )  # fmt: skip
        tracker = Tracker()
        tracker.update(placed, Recognition(source_of(config, has_picture=True), observations))
        centres = np.array([one.box.centre for one in observations if one.box])
        for thing in tracker.things(placed):
            fits = {row: _overlap(subject.box, thing.box) for row, subject in truth.items()}
            there = sorted((row for row in fits if fits[row] > _LEAST_IOU), key=lambda r: -fits[r])
            # "An object" is true of anything.
            named = [row for row in there if thing.label in (truth[row].label, "other")]
            self._count("doubtful_noun" if thing.doubtful else "plain_noun", bool(named))
            row = next(iter(named + there), None)
            raw = observations[np.linalg.norm(centres - thing.box.centre, axis=1).argmin()]
            for source, words in (("raw", raw.words), ("published", tokens(caption(thing)))):
                colours = {name for name in COLOURS if {name, spelt(name)} & set(words)}
                claims = list(claimed_relations(words))
                for colour in colours:
                    self._count(f"{source}_colour", row is not None and colour == truth[row].colour)
                for claim in claims:
                    true = row is not None and claim in true_relations(truth, row)
                    self._count(f"{source}_relation", true)
                self._count(f"{source}_has_detail", bool(colours or claims))
            if thing.relation:
                self._count("published_relation_is_its_own", thing.relation.claimed)

    def shares(self) -> dict[str, float]:
        plain = ["plain_noun", "published_colour", "published_relation"]
        pools = {name: [name] for name in sorted(self._made)}
        pools |= {
            "all_raw": ["raw_colour", "raw_relation"],
            "all_plain": plain,
            "all_published": [*plain, "doubtful_noun"],
        }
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
