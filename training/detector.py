"""Stage one: the detector alone."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import torch

from mlcv_ros.network.config import Config
from mlcv_ros.network.model import Network
from mlcv_ros.network.storage import load_model
from training.data.samples import Batch
from training.data.splits import open_split
from training.fitting import MODEL, Run, Stage
from training.losses import detection_losses
from training.scoring.detections import OVERLAPS, DetectionScore, ranked_objects
from training.starting import fingerprint, warm_start


def best_at(overlap: float) -> str:
    """The name of the file that holds the best detector by mAP at this IoU."""
    return f"best-{overlap}.safetensors"


class DetectorStage(Stage):
    def __init__(self, network: Network, run: Run, choose_at: float) -> None:
        super().__init__(network, run)
        self._choose_at = choose_at

    def training_step(self, batch: Batch) -> None:
        detector, weight = self.network.detector, self.schedule.detection_weight
        found = detector(batch.clouds.points, batch.clouds.image)
        terms = detection_losses(found, batch.clouds, detector.head.templates)
        self.learn({name: weight * value for name, value in terms.items()}, batch)

    def on_validation_epoch_start(self) -> None:
        self._scores = {least: DetectionScore(least, self.network.config) for least in OVERLAPS}

    def validation_step(self, batch: Batch) -> None:
        clouds = batch.clouds
        proposals = self.network.detector(clouds.points, clouds.image).proposals
        for row, found in enumerate(ranked_objects(proposals, clouds.points, self.network.config)):
            for score in self._scores.values():
                score.add(found, clouds.cloud(row))

    def on_validation_epoch_end(self) -> None:
        for least, score in self._scores.items():
            files = [best_at(least)] + [MODEL] * (least == self._choose_at)
            self.keep_if_best(f"mAP@{least}", score.mean_average_precision(), *files)


def train_detector(
    run: Run,
    config: Config,
    start: Path | None = None,
    choose_at: float = 0.5,
    keep_captioner: bool = False,
) -> None:
    """`keep_captioner` is for a run so gentle that the start's captioner still suits it."""
    train = open_split(run.data, "train")
    torch.manual_seed(run.schedule.seed)
    # Whatever its size, a network has the classes of its data.
    config = replace(config, classes=train.classes, size_templates=train.size_templates)
    network, trained = Network(replace(config, vocabulary=(), colourist=False)), False
    if start:
        source = load_model(start)
        trained = warm_start(network.detector, source.detector, start)
        trained &= source.config.classes == train.classes
        if keep_captioner and source.config == config:
            network = source.requires_grad_(False)
            network.detector.requires_grad_(True)
    began = {"detector": start and fingerprint(start), "choose_at": choose_at}
    DetectorStage(network, run, choose_at).fit(train, list(range(len(train))), began, trained)
