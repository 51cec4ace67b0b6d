"""Opens whichever kind of data a folder holds."""

from __future__ import annotations

from pathlib import Path

from mlcv_ros.errors import InputError
from mlcv_ros.network.config import Config
from training.data.frame_split import FrameSplit
from training.data.frames import Shard
from training.data.samples import Split
from training.data.scan_split import MANIFEST, ScanSplit


def open_split(data: Path, split: str) -> Split:
    """`split` is "train" or "validation"."""
    if (data / MANIFEST).exists():
        return ScanSplit(data, split)
    shards = [Shard(path) for path in sorted((data / split).glob("*.safetensors"))]
    if not shards:
        raise InputError(f"{data / split} holds no data; run `simulate` or `prepare` first")
    if any(shard.classes != FrameSplit.classes for shard in shards):
        raise InputError(f"{data / split} is labelled with other classes than the guide preset's")
    return FrameSplit(data, shards)


def check_suits(split: Split, config: Config) -> None:
    if config.classes != split.classes:
        raise InputError(f"{split.folder} is labelled with other classes than the model's")
    if missing := set(config.inputs) - set(split.inputs):
        needs = " and ".join(sorted(missing))
        raise InputError(f"the model needs {needs} features, which {split.folder} lacks")
    if "multiview" in config.inputs:
        split.example(0, config)  # a moved file fails here, and not later in a loader's worker
