"""Training on whole rooms: resuming, several processes, and the paper's whole study."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from dataclasses import replace

import pytest
import torch
from safetensors.torch import load_file
from scipy.spatial.transform import Rotation

from mlcv_ros.cli.main import main as mlcv
from mlcv_ros.network.config import PRESETS
from mlcv_ros.network.graph import Relations
from mlcv_ros.network.model import Network
from tests.rooms import refusal, run
from tests.worlds import ROOT, demo_cloud, write_pcd
from training.data.splits import open_split
from training.loading import training_batches
from training.losses import orientation_loss
from training.optimizers import make_optimizers
from training.recipes import RECIPES
from training.rows import METRICS

ONE_THREAD = os.environ | {
    "OMP_NUM_THREADS": "1",
    "PYTHONPATH": str(ROOT),
    "CUDA_VISIBLE_DEVICES": "",
}


def training(*arguments):
    return ["-m", "training", *map(str, arguments), "--recipe", "smoke"]


def weights(out):
    return torch.load(out / "resume.ckpt", weights_only=True)["state_dict"]


@pytest.fixture(scope="module")
def detector(scans, tmp_path_factory):
    out = tmp_path_factory.mktemp("detector")
    run("detector", "--data", scans, "--out", out, "--recipe", "smoke", "--epochs", 60)
    return out


def test_each_overlap_keeps_its_own_best_detector(detector):
    kept = json.loads((detector / "run.json").read_text())["kept"]
    assert kept["model.safetensors"] == kept["best-0.5.safetensors"]
    assert kept["best-0.25.safetensors"]["rule"] == "best validation mAP@0.25"
    assert kept["best-0.25.safetensors"]["figure"] > kept["best-0.5.safetensors"]["figure"]
    assert list((detector / "log").glob("events.out.tfevents.*"))


def test_a_killed_run_resumes_to_the_very_same_weights(scans, detector, tmp_path):
    def command(out):
        start = "--detector", detector / "best-0.25.safetensors", "--end-to-end"
        options = "--data", scans, "--out", tmp_path / out, "--epochs", 7, "--workers", 1
        return [sys.executable, *training("captioner", *start, *options)]

    whole = subprocess.Popen(command("whole"), env=ONE_THREAD)
    with subprocess.Popen(command("cut"), env=ONE_THREAD, start_new_session=True) as cut:
        while not (tmp_path / "cut/resume.ckpt").exists() and cut.poll() is None:
            time.sleep(0.01)
        os.killpg(cut.pid, signal.SIGKILL)
    resumed = subprocess.check_output(command("cut"), env=ONE_THREAD, text=True)
    assert ("epoch 1:" in resumed, "epoch 7:" in resumed, whole.wait()) == (False, True, 0)
    expected, started = weights(tmp_path / "whole"), load_file(detector / "best-0.25.safetensors")
    assert all(
        torch.equal(value, expected[name]) for name, value in weights(tmp_path / "cut").items()
    )
    name = "detector.voting.cast.weight"
    assert not torch.equal(expected[f"network.{name}"], started[name])
    kept = (load_file(tmp_path / out / "model.safetensors").values() for out in ("whole", "cut"))
    assert all(map(torch.equal, *kept))


def test_a_run_is_not_resumed_with_other_settings(scans, detector, capsys):
    again = "detector", "--data", scans, "--out", detector, "--recipe", "smoke", "--epochs", 60
    assert "another schedule" in refusal(capsys, *again, "--rate", 0.5)
    assert "another config" in refusal(capsys, *again, "--baseline-voting")


def test_two_processes_share_the_clouds_of_each_epoch(scans, monkeypatch):
    split, schedule = open_split(scans, "train"), RECIPES["smoke"].detector
    monkeypatch.setenv("WORLD_SIZE", "2")
    shares = []
    for rank in "01":
        monkeypatch.setenv("RANK", rank)
        shares += training_batches(split, PRESETS["paper"], range(4), schedule, 0).sampler
    assert sorted(shares) == [(cloud, 0) for cloud in range(4)]


def test_the_study_runs_in_two_processes_and_its_model_loads_in_the_product(tmp_path, capsys):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    torchrun = "-m", "torch.distributed.run", "--nproc-per-node=2", f"--master-port={port}"
    out = tmp_path / "a study"
    study = training(
        "reproduce", "--smoke", "--out", out, "--rooms", 4, "--epochs", 2, "--self-critical"
    )
    environment = ONE_THREAD | {"GLOO_SOCKET_IFNAME": "lo"}
    subprocess.run([sys.executable, *torchrun, *study], env=environment, cwd=tmp_path, check=True)
    rows = json.loads((out / "results.json").read_text())
    assert len({row["row"] for row in rows}) == 7
    assert all(
        set(row[k]) == set(METRICS) and row[k]["rouge_l"] > 0
        for row in rows
        for k in ("0.25", "0.5")
    )
    table = (out / "results.md").read_text()
    assert all(text in table for text in ("simulated rooms, not ScanRefer", "41.41", "35.20"))
    records = {
        path.parent.name: json.loads(path.read_text()) for path in out.glob("seed-0/*/run.json")
    }
    assert {record["processes"] for record in records.values()} == {2}
    modules = {
        name: (
            r["config"]["context_voting"],
            r["config"]["temporal_fusion"],
            r["schedule"]["detection_weight"],
        )
        for name, r in records.items()
    }
    names = "scan2cap", "a-only", "b-only", "a-b-end-to-end", "a-b-two-stages"
    assert [modules[name] for name in names] == [
        (False, False, 10), (True, False, 0), (False, True, 0), (True, True, 10), (True, True, 0),
    ]  # fmt: skip
    frame, model = (
        write_pcd(tmp_path / "frame.pcd", demo_cloud()),
        out / "seed-0/a-b-two-stages/model.safetensors",
    )
    assert mlcv(["describe", "--json", "--no-pictures", "--model", str(model), str(frame)]) == 0
    assert json.loads(capsys.readouterr().out)["timing_ms"]["recognition"] > 0


def test_the_printed_settings_are_the_papers(scans):
    recipe, split = RECIPES["printed"], open_split(scans, "train")
    [adam], [stepper] = make_optimizers(Network(PRESETS["paper"]), recipe.detector, steps=200)
    rates = []
    for _ in range(200):
        rates.append(adam.param_groups[0]["lr"])
        adam.step()
        stepper.step()
    assert isinstance(adam, torch.optim.Adam)
    assert rates == pytest.approx([1e-2] * 80 + [1e-3] * 40 + [1e-4] * 40 + [1e-5] * 40)
    config = replace(PRESETS["paper"], points=100)
    batches = training_batches(split, config, range(4), recipe.captioner, 0)
    assert len(batches.dataset) == sum(len(split.descriptions(cloud)) for cloud in range(4))
    assert list(map(len, next(iter(batches)).captions)) == [1] * 12


@pytest.mark.parametrize(("degrees", "expected"), [(0, 0), (30, 0), (31, 1), (-90, 2), (180, 5)])
def test_the_angle_between_two_objects_picks_its_bin(degrees, expected):
    turns = Rotation.from_euler("zx", [(20, 50), (20 + degrees, 50), (0, 0)], degrees=True)
    rotations = torch.tensor(turns.as_matrix()).float()[None]
    rotations[0, 2] = torch.nan
    logits = 20 * torch.eye(6)[torch.tensor([[[expected], [expected], [3]]])]
    relations = Relations(
        None, torch.tensor([[[1], [0], [0]]]), torch.ones(1, 3, 1).bool(), None, logits
    )
    assert orientation_loss(relations, rotations) < 1e-3
    assert (
        orientation_loss(relations._replace(orientation_logits=logits.roll(1, 3)), rotations) > 10
    )
