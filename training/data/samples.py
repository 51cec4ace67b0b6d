"""What every data set hands to training."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.utils.data import default_collate

from mlcv_ros.network.backbone import ImageFeatures
from mlcv_ros.network.config import Config
from training.data.scanrefer import Description

_MIRRORED = {"left": "right", "right": "left", "leftmost": "rightmost", "rightmost": "leftmost"}


class Sample(NamedTuple):
    """One cloud with its truth. A batch has the same fields, with a leading axis."""

    points: torch.Tensor  # (N, 3 + input_width)
    rgb: torch.Tensor  # (N, 3) uint8; all zero without colour
    tokens: torch.Tensor  # all zero without a picture
    pixels: torch.Tensor
    facing: torch.Tensor  # () the yaw in which the viewer looks
    instance: torch.Tensor  # (N,) row in the tables below; -1 for background
    boxes: torch.Tensor  # (M, 6)
    labels: torch.Tensor  # (M,) -1 for padding
    required: torch.Tensor  # (M,) false for padding and for mere glimpses
    colours: torch.Tensor  # (M,) index into COLOURS; -1 for a mixture, or if not known
    rotations: torch.Tensor  # (M, 3, 3) in any one frame; NaN where unknown

    @property
    def image(self) -> ImageFeatures:
        return ImageFeatures(self.tokens, self.pixels)

    def cloud(self, index: int) -> Sample:
        return Sample(*(values[index] for values in self))


class Caption(NamedTuple):
    key: str  # names the object throughout its split
    row: int  # in the Sample's tables; -1 for an object without a box
    words: list[str]

    def mirrored(self) -> Caption:
        return self._replace(words=[_MIRRORED.get(word, word) for word in self.words])


Example = tuple[Sample, list[Caption]]


@dataclass(eq=False)
class Batch:
    clouds: Sample
    captions: list[list[Caption]]

    @classmethod
    def of(cls, examples: list[Example]) -> Batch:
        samples, captions = zip(*examples, strict=True)
        return cls(default_collate(list(samples)), list(captions))

    def to(self, device: torch.device, non_blocking: bool = False) -> Batch:
        moved = (values.to(device, non_blocking=non_blocking) for values in self.clouds)
        return Batch(Sample(*moved), self.captions)


class Split(ABC):
    folder: Path
    classes: tuple[str, ...]
    size_templates: tuple[tuple[float, float, float], ...]
    inputs: tuple[str, ...]  # the point channels that it can give
    provenance: dict[str, Any]  # what a run records about its data

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def descriptions(self, index: int) -> list[Description]: ...

    @abstractmethod
    def example(
        self, index: int, config: Config, rng: np.random.Generator | None = None
    ) -> Example:
        """Augmented if `rng` is given; otherwise the same at every read."""

    def embeddings(self) -> dict[str, np.ndarray]:
        """Word vectors, if the data set was prepared with any."""
        return {}
