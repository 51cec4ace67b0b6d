"""Files saved by a released version open in every later one. Never regenerate these fixtures."""

from pathlib import Path

import torch
from safetensors.torch import load_file

from mlcv_ros.network.storage import load_model
from training.data.frames import POINTS, Shard

FOLDER = Path(__file__).with_name("formats")


def test_model_format_1():
    network = load_model(FOLDER / "model-1.safetensors")
    saved = load_file(FOLDER / "model-1.safetensors")
    assert all(torch.equal(network.state_dict()[name], value) for name, value in saved.items())
    assert (network.config.vocabulary[-1], network.config.report_threshold) == ("chair", 0.45)


def test_simulated_frames_format_1():
    shard = Shard(FOLDER / "frames-1.safetensors")
    assert (len(shard), shard[0].points.shape) == (1, (POINTS, 3))
    assert shard.descriptions[0]
    assert all(shard[0].label[row] >= 0 for row in shard.descriptions[0])
