"""Batches whose order and augmentation depend only on the seed and the epoch.

Nothing else random needs saving, so a resumed run is exactly the run that was not stopped.
"""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from torch.utils.data import DataLoader, Dataset, DistributedSampler

from mlcv_ros.network.config import Config
from training.data.samples import Batch, Example, Split
from training.recipes import Schedule

Item = tuple[int, int | None]  # a cloud, and one of its descriptions or None for them all


def process_rank() -> int:
    return int(os.environ.get("RANK", 0))


def process_count() -> int:
    """As torchrun sets it."""
    return int(os.environ.get("WORLD_SIZE", 1))


@dataclass(eq=False)
class _Examples(Dataset[Example]):
    split: Split
    config: Config
    items: Sequence[Item]
    seed: int = 0

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, draw: tuple[int, int | None]) -> Example:
        number, epoch = draw
        cloud, only = self.items[number]
        rng = None if epoch is None else np.random.default_rng((self.seed, epoch, number))
        sample, captions = self.split.example(cloud, self.config, rng)
        return sample, captions if only is None else [captions[only]]


class _Draws(DistributedSampler):
    def __iter__(self) -> Iterator[tuple[int, int]]:
        return ((number, self.epoch) for number in super().__iter__())


def training_batches(
    split: Split, config: Config, clouds: Sequence[int], schedule: Schedule, workers: int
) -> DataLoader:
    items: list[Item] = [(cloud, None) for cloud in clouds]
    if schedule.by_description:
        items = [(c, only) for c in clouds for only in range(len(split.descriptions(c)))]
    examples = _Examples(split, config, items, schedule.seed)
    draws = _Draws(examples, process_count(), process_rank(), seed=schedule.seed)
    return DataLoader(
        examples, schedule.batch, sampler=draws, num_workers=workers, collate_fn=Batch.of
    )


def plain_batches(split: Split, config: Config, batch: int, workers: int = 0) -> DataLoader:
    """Every cloud, in order and unaugmented."""
    examples = _Examples(split, config, [(cloud, None) for cloud in range(len(split))])
    draws = [(number, None) for number in range(len(split))]
    return DataLoader(examples, batch, sampler=draws, num_workers=workers, collate_fn=Batch.of)
