"""A user corrects what `mlcv describe` printed, and trains the shipped model on it."""

import json
import os
import shutil

import numpy as np
import pytest

from mlcv_ros.cli.main import main as mlcv
from mlcv_ros.network.storage import load_model
from tests.rooms import edit_json, refusal, run
from tests.worlds import demo_cloud, write_pcd
from training.data.splits import open_split


def described(capsys, *arguments):
    capsys.readouterr()
    assert mlcv(["describe", "--json", "--no-pictures", *map(str, arguments)]) == 0
    return json.loads(capsys.readouterr().out)


@pytest.fixture
def clouds(tmp_path, capsys):
    """Five copies of one view, in which the user calls the sofa a bed."""
    folder = tmp_path / "my clouds"
    folder.mkdir()
    record = described(capsys, write_pcd(folder / "0.pcd", demo_cloud()))
    [sofa] = [thing for thing in record["objects"] if thing["label"] == "sofa"]
    sofa.update(label="Bed", caption="Our day bed, by the wall.")
    record["objects"].append({"label": "cup", "center": sofa["center"], "size": [0.1] * 3})
    for number in range(5):
        (folder / f"{number}.json").write_text(
            json.dumps(record), "utf-16" if number else "utf-8-sig"
        )
        if number:
            shutil.copy(folder / "0.pcd", folder / f"{number}.PCD")
    return folder


def preparing(clouds):
    return "prepare", "--clouds", clouds, "--out", clouds.parent / "data", "--workers", 1


def test_fine_tuning_teaches_the_shipped_model_a_users_label(clouds, tmp_path, capsys):
    run(*preparing(clouds))
    train, validation = (open_split(tmp_path / "data", split) for split in ("train", "validation"))
    assert (len(train), len(validation)) == (4, 1)
    assert ["our", "day", "bed", ",", "by", "the", "wall", "."] in [
        d.words for d in train.descriptions(0)
    ]
    options = "--data", tmp_path / "data", "--out", tmp_path, "--epochs", 30, "--batch", 2
    run("detector", "--fine-tune", *options)
    assert load_model(tmp_path / "model.safetensors").describer
    record = described(capsys, "--model", tmp_path / "model.safetensors", clouds / "0.pcd")
    labels = {thing["label"] for thing in record["objects"]}
    assert ("bed" in labels, "sofa" in labels) == (True, False)


def test_mended_labels_are_read_again_and_bad_ones_are_named(clouds, tmp_path, capsys):
    def far_away(record):
        for thing in record["objects"]:
            thing["center"] = np.multiply(thing["center"], 1000).tolist()

    run(*preparing(clouds))
    for number, change in enumerate(
        (
            lambda record: record["objects"][0].update(label="chiar"),
            far_away,
            lambda record: record["objects"][0].pop("size"),
        )
    ):
        path = clouds / f"{number}.json"
        path.write_text(json.dumps(json.loads(path.read_bytes())))
        edit_json(path, change)
        os.utime(path, (2**32, 2**32))
    errors = refusal(capsys, *preparing(clouds))
    assert all(cause in errors for cause in ("'chiar' is not one of", "no box holds", "lacks size"))
    (clouds / "3.json").unlink()
    assert "3.json" in refusal(capsys, *preparing(clouds))
