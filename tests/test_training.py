"""Simulate, train both stages and evaluate, through the commands that users type."""

import json
from dataclasses import replace

import pytest
import torch
from torch.utils.data import default_collate

from mlcv_ros.language.captions import claimed_relations
from mlcv_ros.network.config import PRESETS, Level
from mlcv_ros.network.filter import filter_proposals
from mlcv_ros.network.model import Detector
from mlcv_ros.network.storage import load_model, shipped_model
from mlcv_ros.world.relations import relations
from tests.rooms import run
from training.data.splits import open_split
from training.losses import detection_losses
from training.options import DEBIAN_FURNITURE
from training.scoring.detections import DetectionScore
from training.simulator.catalog import Catalog
from training.simulator.descriptions import true_subjects

GUIDE = PRESETS["guide"]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    source = [] if DEBIAN_FURNITURE.exists() else ["--procedural"]
    run("simulate", "--out", folder, "--frames", 16, "--validation", 12, "--workers", 1, *source)
    return folder


def test_simulating_again_keeps_what_is_done(data):
    before = {path: path.stat().st_mtime_ns for path in data.glob("*/*")}
    run("simulate", "--out", data, "--frames", 16, "--validation", 12, "--workers", 1)
    assert {path: path.stat().st_mtime_ns for path in data.glob("*/*")} == before


def test_descriptions_are_varied_and_true(data):
    frames, openings, claims = open_split(data, "train"), set(), 0
    for index in range(len(frames)):
        subjects = true_subjects(frames.frame(index), GUIDE.classes)
        for _, row, words in frames.descriptions(index):
            openings.add(words[0])
            claims += len(made := set(claimed_relations(words)))
            box, others = subjects[row].box, [subjects[key] for key in subjects.keys() - {row}]
            assert made <= {(r, o.label) for o in others for r in relations(box, o.box, o.label)}
    assert len(openings) >= 4
    assert claims > 30


def test_reading_a_sample_twice_gives_the_same_one(data):
    frames = open_split(data, "train")
    assert all(map(torch.equal, frames.example(3, GUIDE)[0], frames.example(3, GUIDE)[0]))


@pytest.mark.skipif(not DEBIAN_FURNITURE.exists(), reason="sweethome3d-furniture is absent")
def test_validation_furniture_is_kept_out_of_training():
    train, held_out = (Catalog(DEBIAN_FURNITURE, flag).models for flag in (False, True))
    for kind in ("chair", "sofa", "bed", "table", "cabinet", "door", "person"):
        assert held_out[kind]
        assert not set(held_out[kind]) & set(train[kind])


@pytest.mark.parametrize("seed_classes", [False, True], ids=["paper's losses", "guide's losses"])
def test_the_detector_can_learn_two_frames(data, seed_classes):
    torch.manual_seed(0)
    levels = tuple(
        Level(n, r, 8, (32, 32)) for n, r in ((256, 0.2), (192, 0.4), (48, 0.8), (16, 1.6))
    )
    config = replace(
        GUIDE, points=1024, levels=levels, seed_width=48, image_features=False,
        seed_classes=seed_classes, review=seed_classes, proposals=Level(48, 0.3, 8, (64, 64)),
    )  # fmt: skip
    samples = [open_split(data, "train").example(index, config)[0] for index in range(16)]
    batch = default_collate([s for s in samples if s.required.sum() >= 2][:2])
    detector, score = Detector(config), DetectionScore(0.25, config)
    optimizer = torch.optim.Adam(detector.parameters(), 1e-2)
    for _ in range(350):
        optimizer.zero_grad()
        found = detector(batch.points)
        sum(detection_losses(found, batch, detector.head.templates).values()).backward()
        optimizer.step()
    for row, objects in enumerate(filter_proposals(found.proposals, batch.points[..., :3], config)):
        score.add(objects, batch.cloud(row))
    assert score.mean_average_precision() > 0.35


def test_both_stages_train_resume_and_give_a_model(data, tmp_path, capsys):
    first = "detector", "--data", data, "--out", tmp_path / "one", "--start", shipped_model()
    run(*first, "--rate", 1e-5, "--epochs", 1)
    capsys.readouterr()
    run(*first, "--rate", 1e-5, "--epochs", 2)
    out = capsys.readouterr().out
    assert ("epoch 1:" in out, "epoch 2:" in out) == (False, True)
    detector = tmp_path / "one/model.safetensors"
    second = "--detector", detector, "--out", tmp_path / "two", "--batch", 2, "--rate", 1e-2
    run("captioner", "--data", data, *second, "--epochs", 10)
    figures = [float(line.split()[-1]) for line in capsys.readouterr().out.splitlines()]
    assert max(figures) > figures[0] + 5
    before, after = load_model(detector), load_model(tmp_path / "two/model.safetensors")
    assert all(map(torch.equal, *(n.detector.state_dict().values() for n in (before, after))))
    assert "the" in after.config.vocabulary
    assert after.colourist


def test_the_shipped_model_does_well_on_new_frames(data, capsys):
    run("evaluate", "--data", data)
    figures = json.loads(capsys.readouterr().out.splitlines()[-1])
    assert figures["0.25"]["f1"] > 0.6  # twelve frames vary by 0.1 about its 0.76
    assert figures["claims"]["all_published"] > 0.9
    assert figures["claims"]["published_relation"] > 0.8 and figures["claims"]["raw_relation"] > 0.7
