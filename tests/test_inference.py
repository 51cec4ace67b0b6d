"""The fast ways of running the network give what the plain ways give."""

import copy
import os
import re
import subprocess
import sys
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import gpu
from mlcv_ros.errors import InputError
from mlcv_ros.geometry.axes import OPTICAL
from mlcv_ros.network.backbone import ImageFeatures
from mlcv_ros.network.captioner import Captioner, Context
from mlcv_ros.network.config import CHANNELS, GRID, PRESETS
from mlcv_ros.network.decoding import greedy_words
from mlcv_ros.network.filter import Objects, _rivals, _survivors
from mlcv_ros.network.layers import Norm
from mlcv_ros.network.model import Detector
from mlcv_ros.network.ops import operators, reference
from mlcv_ros.network.storage import load_model, shipped_model
from mlcv_ros.recognition import encoder, recognizer
from mlcv_ros.recognition.engine import Engine, padded_words
from mlcv_ros.recognition.folding import fold_norms
from mlcv_ros.recognition.hub import ENCODER
from mlcv_ros.recognition.picture import take_picture
from mlcv_ros.recognition.runner import Inline
from mlcv_ros.session import Session
from mlcv_ros.settings import Settings
from tests.test_network import DEVICES
from tests.worlds import ROOT, demo_cloud, see, watch


@torch.no_grad()
def test_the_encoder_gives_the_published_models_features(monkeypatch):
    from transformers import Dinov2Model

    image = take_picture(demo_cloud(), OPTICAL).image[None]
    mean, deviation = torch.tensor([(0.485, 0.456, 0.406), (0.229, 0.224, 0.225)])[..., None, None]
    published = Dinov2Model.from_pretrained(ENCODER.folder())((image - mean) / deviation)
    expected = published.last_hidden_state[:, 1:].unflatten(1, GRID)
    fastest = encoder.ImageEncoder(torch.device("cpu"))(image)
    assert torch.cosine_similarity(fastest, expected, 3).mean() > 0.995
    monkeypatch.setattr(encoder, "fastest_precision", lambda _: torch.float32)
    assert torch.allclose(encoder.ImageEncoder(torch.device("cpu"))(image), expected, atol=2e-3)


def test_a_cut_off_encoder_is_named(tmp_path, monkeypatch):
    for name in ("config.json", "model.safetensors"):
        (tmp_path / name).write_bytes((ENCODER.folder() / name).read_bytes()[:500])
    monkeypatch.setenv(ENCODER.variable, str(tmp_path))
    with pytest.raises(InputError, match="cut off"):
        encoder.ImageEncoder(torch.device("cpu"))


@torch.no_grad()
def test_folding_changes_no_vote():
    plain = load_model(shipped_model()).detector
    fold_norms(folded := copy.deepcopy(plain))
    points = 3 * torch.rand(1, 4096, 4, generator=torch.Generator().manual_seed(0))
    assert torch.allclose(folded(points).votes.xyz, plain(points).votes.xyz, atol=1e-3)
    assert not any(isinstance(module, Norm) for module in folded.backbone.modules())


@given(st.integers(0, 2**16))
def test_duplicates_are_dropped_as_a_greedy_pass_would(seed):
    rng, config = np.random.default_rng(seed), PRESETS["paper"]
    boxes = torch.tensor(np.c_[rng.uniform(0, 6, 30), np.zeros((30, 2)), np.ones((30, 3))]).float()
    found = Objects(boxes, torch.linspace(1, 0.6, 30), torch.ones(30, 1), boxes, torch.arange(30))
    rivals, kept = _rivals(found, config), []
    for index in range(30):
        kept += [] if rivals[index, kept].any() else [index]
    assert _survivors(found, boxes[:, :3].repeat(5, 1), config).proposal.tolist() == kept


@torch.no_grad()
def test_padding_for_a_graph_changes_no_word():
    torch.manual_seed(0)
    captioner = Captioner(replace(PRESETS["guide"], vocabulary=tuple("abcdefghij")))
    context = Context(5 * torch.randn(3, 2, 128), torch.ones(3, 2, dtype=torch.bool))
    plain = greedy_words(captioner, context)
    assert torch.equal(
        padded_words(greedy_words, 6, captioner, context)[:, : plain.shape[1]], plain
    )


@pytest.mark.parametrize("preset", ["paper", "guide"])
@torch.no_grad()
def test_the_detector_never_reads_a_value_back_so_a_graph_can_record_it(preset):
    few = tuple(replace(level, centres=16) for level in PRESETS[preset].levels)
    config = replace(
        PRESETS[preset], levels=few, proposals=replace(PRESETS[preset].proposals, centres=4)
    )
    detector = Detector(config).eval().to("meta")  # its tensors have shapes, but no values
    points = torch.empty(1, 64, 3 + config.input_width, device="meta")
    image = ImageFeatures(points.new_empty(1, *GRID, CHANNELS), points[..., :2])
    assert detector(points, image).proposals.boxes.shape == (1, 4, 6)


def test_a_failing_gpu_is_left_for_the_cpu_unless_it_was_asked_for(monkeypatch, caplog):
    monkeypatch.setattr(recognizer, "choose_device", lambda _: torch.device("cuda", 99))
    session = Session(Settings(), Inline(partial(recognizer.Recognizer, device="auto")))
    scene = see(session, demo_cloud())
    assert "sofa" in {thing.label for thing in scene.objects}
    assert scene.image_features
    assert re.match(r"using the CPU: CUDA raised \w+Error: .", session.world.recognition.limitation)
    assert "Traceback" in caplog.text
    with pytest.raises((AssertionError, RuntimeError)):
        recognizer.Recognizer(device="cuda")


def test_without_triton_the_plain_operators_run(monkeypatch):
    monkeypatch.setitem(sys.modules, "triton", None)
    with pytest.warns(UserWarning, match="slower point operators"):
        assert operators.device_operators(torch.device("cuda", 99)) is reference


@pytest.mark.parametrize("check", ["agree", "build"])
def test_the_triton_kernels(check, tmp_path):
    """Triton chooses between interpreting and compiling when it is imported."""
    pytest.importorskip("triton")
    chosen = {"TRITON_INTERPRET": str(int(check == "agree")), "TRITON_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-m", "tests.kernel_checks", check]
    subprocess.run(command, cwd=ROOT, env=os.environ | chosen, check=True)


@pytest.mark.parametrize("device", DEVICES)
def test_the_gpu_benchmarks_checks_pass(device):
    """On a CPU this only keeps the benchmark itself working."""
    device = torch.device(device)
    torch.manual_seed(0)
    assert [
        claim for claim, holds in (*gpu.agreement(device), *gpu.training_step(device)) if not holds
    ] == []
    assert (len(gpu.paper_work(device)()), bool(gpu.guide_work(device)())) == (20, True)


def test_an_unreliable_class_is_reported_as_other():
    network = load_model(shipped_model())
    network.config = replace(network.config, unproven_classes=("sofa",))
    changed = recognizer.Recognizer(device="cpu")
    changed.engine = Engine(network, changed.device)
    labels = {thing.label for thing in watch(demo_cloud(), changed).objects}
    assert ("sofa" in labels, {"other", "table"} <= labels) == (False, True)
