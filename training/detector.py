"""Stage one: the detector alone."""

from __future__ import annotations

from pathlib import Path

import lightning
from torch.utils.data import DataLoader

from mlcv_ros.network.backbone import ImageFeatures
from mlcv_ros.network.config import Config
from mlcv_ros.network.filter import THIN_M, filter_proposals
from mlcv_ros.network.model import Detection, Network
from mlcv_ros.network.storage import load_model
from training.detection_metrics import DetectionScore
from training.fitting import Schedule, Stage
from training.losses import detection_losses
from training.samples import Sample, SimulatedFrames


class DetectorStage(Stage):
    def forward(self, batch: Sample) -> Detection:
        return self.network.detector(batch.points, ImageFeatures(batch.tokens, batch.pixels))

    def training_step(self, batch: Sample) -> None:
        terms = detection_losses(self(batch), batch, self.network.detector.head.templates)
        self.learn(terms, len(batch.points))

    def on_validation_epoch_start(self) -> None:
        self.score = DetectionScore(0.5, THIN_M)

    def validation_step(self, batch: Sample) -> None:
        clouds = filter_proposals(self(batch).proposals, batch.points[..., :3], self.network.config)
        for row, found in enumerate(clouds):
            self.score.add(found, batch.boxes[row], batch.labels[row], batch.required[row])

    def on_validation_epoch_end(self) -> None:
        self.keep_if_best("mAP@0.5", self.score.mean_average_precision())


def train_detector(
    data: Path, out: Path, config: Config, schedule: Schedule, start: Path | None
) -> None:
    lightning.seed_everything(schedule.seed, verbose=False)
    network = Network(config)
    if start:
        network.detector.load_state_dict(load_model(start).detector.state_dict())
    train = SimulatedFrames(data / "train", config, augment=True)
    validation = SimulatedFrames(data / "validation", config, augment=False)
    DetectorStage(network, schedule, out).fit(
        DataLoader(train, schedule.batch, shuffle=True, drop_last=len(train) > schedule.batch),
        DataLoader(validation, schedule.batch),
        mixed=True,
    )
