"""What a data set hands to training, and the augmentation of simulated frames."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch.utils.data import Dataset

from mlcv_ros.cloud.pose import Pose
from mlcv_ros.errors import InputError
from mlcv_ros.network.config import Config
from mlcv_ros.network.inputs import point_channels
from training.frames import Frame, Shard, required_objects, visible_boxes

_WITHOUT_IMAGE = 0.15


class Sample(NamedTuple):
    """One cloud with its truth. A batch has the same fields, with a leading axis."""

    points: torch.Tensor  # (N, 3 + input_width)
    tokens: torch.Tensor
    pixels: torch.Tensor
    instance: torch.Tensor  # (N,) row in the tables below; -1 for background
    boxes: torch.Tensor  # (MOST_OBJECTS, 6)
    labels: torch.Tensor  # (MOST_OBJECTS,)
    required: torch.Tensor  # (MOST_OBJECTS,) false for padding and for mere glimpses


class SimulatedFrames(Dataset[Sample]):
    def __init__(self, folder: Path, config: Config, augment: bool) -> None:
        self.shards = [Shard(path) for path in sorted(folder.glob("*.safetensors"))]
        if not self.shards:
            raise InputError(f"{folder} holds no frames; run `python -m training simulate` first")
        if any(shard.classes != config.classes for shard in self.shards):
            raise InputError(f"{folder} is labelled with other classes than the model's")
        self.places = [(shard, index) for shard in self.shards for index in range(len(shard))]
        self._config, self._augment = config, augment

    def __len__(self) -> int:
        return len(self.places)

    def frame(self, index: int) -> Frame:
        shard, row = self.places[index]
        return shard[row]

    def descriptions(self, index: int) -> dict[int, list[list[str]]]:
        """The sentences for each object's row."""
        shard, row = self.places[index]
        return shard.descriptions[row]

    def __getitem__(self, index: int) -> Sample:
        frame = self.frame(index)
        points, tokens = frame.points.astype(np.float32), torch.from_numpy(frame.tokens).float()
        chosen = np.arange(len(points))
        required = required_objects(frame, visible_boxes(points, frame.instance))
        if self._augment:
            rng = np.random.default_rng(int(torch.randint(2**62, ())))
            points, tokens = _distorted(points, rng), self._disturbed(tokens, rng)
            chosen = rng.permutation(chosen)
        chosen = np.resize(chosen, self._config.points)
        arrays = (
            frame.pixels[chosen].astype(np.float32),
            frame.instance[chosen].astype(np.int64),
            visible_boxes(points, frame.instance),
            frame.label.astype(np.int64),
            required,
        )
        channels = point_channels(points[chosen], frame.rgb[chosen], self._config)
        return Sample(torch.from_numpy(channels), tokens, *map(torch.from_numpy, arrays))

    def _disturbed(self, tokens: torch.Tensor, rng: np.random.Generator) -> torch.Tensor:
        """Real pictures give features that no render does, so none may be leaned on alone."""
        if rng.random() < _WITHOUT_IMAGE:
            return torch.zeros_like(tokens)
        other = torch.from_numpy(self.frame(int(rng.integers(len(self)))).tokens).float()
        tokens = tokens.lerp(other, rng.uniform(0, 0.3))
        channels = tokens.shape[2]
        gains = (rng.random(channels) > 0.15) * rng.uniform(0.9, 1.5)
        shift = rng.normal(0, rng.uniform(0, 0.6), channels)
        return tokens * tokens.new_tensor(gains) + tokens.new_tensor(shift)


def _distorted(points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Mirrored, stretched, turned a little and gently warped."""
    stretch = rng.uniform(0.88, 1.12, 3) * (1, rng.choice([-1, 1]), 1)
    yaw = rng.normal(0, 0.04) + rng.choice([-1, 0, 0, 0, 1]) * np.pi / 2
    waves = np.sin(
        points @ rng.normal(0, 2, (3, 3)).astype(np.float32) + np.float32(rng.uniform(0, 7))
    )
    warped = points + waves * np.float32(rng.uniform(0, 0.025))
    return Pose.from_yaw(yaw).apply(warped * stretch.astype(np.float32))
