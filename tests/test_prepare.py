"""The readers of ScanNet, ScanRefer and their companions, through `prepare`."""

import json
import shutil
from dataclasses import replace

import h5py
import numpy as np
import pytest
import torch

from mlcv_ros.network.config import PRESETS, SCANNET_CLASSES
from mlcv_ros.network.storage import load_model
from tests.rooms import edit_json, raw_sources, refusal, run, scene_files, write_preprocessed
from training.data.scan_split import scan_path
from training.data.scannet import LABEL_TABLE, RawScanNet, ScanFiles
from training.data.scanrefer import description_file, read_glove
from training.data.scans import MOST_POINTS, load_scan
from training.data.splits import open_split

FIRST = "scene000000_00"
CONFIG = replace(PRESETS["paper"], inputs=("colour", "normal", "height"))
RNG = np.random.default_rng(0)


@pytest.fixture
def own(rooms, tmp_path):
    """A copy to damage."""
    return shutil.copytree(rooms, tmp_path / "données brutes")


def preparing(rooms, *more):
    return "prepare", *raw_sources(rooms), "--out", rooms / "out", "--workers", 1, *more


def test_a_scene_written_out_by_hand_is_read_as_the_formats_say(tmp_path, shared):
    files = ScanFiles(tmp_path / "scans/scene0000_00")
    files.folder.mkdir(parents=True)
    shutil.copy(shared / "scan2cap" / LABEL_TABLE, tmp_path)
    header = (
        "ply\nformat ascii 1.0\nelement vertex 6\nproperty float x\nproperty float y\n"
        "property float z\nproperty uchar red\nproperty uchar green\nproperty uchar blue\n"
        "property uchar alpha\nelement face 2\nproperty list uchar int vertex_indices\nend_header\n"
    )
    corners = ["1 0 0", "1 2 0", "1 0 3", "0 0 0", "1 0 0", "0 1 0"]
    rows = "".join(f"{corner} 10 20 30 255\n" for corner in corners)
    files.mesh.write_text(f"{header}{rows}3 0 1 2\n3 3 4 5\n")
    files.segments.write_text(json.dumps({"segIndices": [9, 9, 40, 7, 7, 5]}))
    named = [("floor", [7]), ("office chair", [9, 40]), ("pillow", [5])]
    groups = [{"objectId": n, "label": a, "segments": b} for n, (a, b) in enumerate(named)]
    files.groups.write_text(json.dumps({"segGroups": groups}))
    files.info.write_text(
        "axisAlignment = 0 -1 0 10 1 0 0 0 0 0 1 0 0 0 0 1 \r\nsceneType = A = B\r\n"
    )
    scan = RawScanNet(tmp_path / "scans").read("scene0000_00", RNG)
    assert [SCANNET_CLASSES[label] for label in scan.label] == ["chair", "other"]
    assert scan.object_id.tolist() == [1, 2]
    assert scan.boxes[0].tolist() == [9, 1, 1.5, 2, 0, 3]
    assert np.allclose(scan.normals[scan.instance == 0], (0, 1, 0))
    assert sorted(scan.instance) == [-1, -1, 0, 0, 0, 1]
    assert (scan.rgb == (10, 20, 30)).all()


def test_prepared_rooms_are_level_square_and_labelled_as_described(scans):
    split = open_split(scans, "train")
    for index, scene in enumerate(split.scenes):
        scan = load_scan(scan_path(scans, scene))
        assert len(scan.xyz) <= MOST_POINTS
        assert np.median(scan.normals[abs(scan.xyz[:, 2]) < 0.03, 2]) > 0.99
        walls = scan.normals[(scan.instance < 0) & (scan.xyz[:, 2] > 1.5)]
        assert np.median(abs(walls[:, :2]).max(1)) > 0.99
        sample, captions = split.example(index, CONFIG)
        for key, row, _ in captions:
            name = key.split("|")[2]
            assert SCANNET_CLASSES[sample.labels[row]] == (
                name if name in SCANNET_CLASSES else "other"
            )


def test_scan2cad_rotations_reach_their_objects(rooms, scans):
    yaws = json.loads((rooms / "notes" / f"{FIRST}.json").read_text())["yaws"]
    rotations = open_split(scans, "train").example(0, CONFIG)[0].rotations
    expected = np.c_[np.cos(yaws), np.sin(yaws), np.zeros(len(yaws))]
    assert np.allclose(rotations[: len(yaws), :, 0], expected, atol=1e-5)
    assert rotations[len(yaws) :].isnan().all()


def test_reading_a_scene_twice_gives_the_same_features(scans):
    split = open_split(scans, "train")
    first, second = (split.example(1, CONFIG)[0].points for _ in range(2))
    assert torch.equal(first, second)
    assert first[:, 3:6].std() > 0.05


@pytest.mark.parametrize("seed", range(6))
def test_augmentation_moves_points_boxes_normals_and_words_together(scans, seed):
    split, config = open_split(scans, "train"), replace(CONFIG, points=MOST_POINTS)
    plain, said = split.example(0, config)
    moved, retold = split.example(0, config, np.random.default_rng(seed))
    own = moved.instance >= 0
    boxes = moved.boxes[moved.instance[own]]
    assert ((moved.points[own, :3] - boxes[:, :3]).abs() <= boxes[:, 3:] / 2 + 1e-4).all()
    assert moved.points[:, -1].max() == plain.points[:, -1].max()
    floor = moved.points[moved.points[:, -1] < 0.02]
    tilt = torch.linalg.svd(floor[:, :3] - floor[:, :3].mean(0), full_matrices=False).Vh[2]
    assert (floor[:, 6:9] @ tilt).abs().median() > 0.9995
    before, after = (
        torch.cat([s.boxes[s.required, :3], s.required[s.required, None]], 1)
        for s in (plain, moved)
    )
    mirrored = torch.linalg.lstsq(before, after).solution[:2, :2].det() < 0
    sides = [
        [w for c in told for w in c.words if w in ("left", "right")] for told in (said, retold)
    ]
    assert sides[0]
    assert all((one != other) == mirrored for one, other in zip(*sides, strict=True))


def test_everything_missing_is_listed_before_any_work(own, capsys):
    first, second, *_ = scene_files(own)
    first.groups.rename(first.folder / f"{FIRST}_vh_clean.aggregation.json")
    second.mesh.unlink()
    (own / "scannet" / LABEL_TABLE).unlink()
    errors = refusal(capsys, *preparing(own))
    assert all(
        name in errors for name in ("3 missing", first.groups.name, second.mesh.name, LABEL_TABLE)
    )
    assert not (own / "out").exists()


def test_bad_scenes_are_all_named_and_the_rest_are_kept(own, scans, capsys):
    first, second, third, *_ = scene_files(own)
    whole = {path: path.read_bytes() for path in (first.mesh, second.segments, third.info)}
    first.mesh.write_bytes(whole[first.mesh][:9000])
    edit_json(second.segments, lambda value: value["segIndices"].pop())
    third.info.write_text("sceneType = Office\n")
    errors = refusal(capsys, *preparing(own))
    assert all(
        cause in errors for cause in ("cut off", "vertices; the mesh has", "no axisAlignment")
    )
    assert "not fully prepared" in refusal(capsys, "detector", "--data", own / "out")
    kept = {path: path.stat().st_mtime_ns for path in (own / "out/scans").iterdir()}
    for path, content in whole.items():
        path.write_bytes(content)
    run(*preparing(own, "--workers", 2))
    assert len(kept) == 3
    assert all(path.stat().st_mtime_ns == time for path, time in kept.items())
    for path in (scans / "scans").iterdir():
        assert (own / "out/scans" / path.name).read_bytes() == path.read_bytes()
    assert "prepared with seed 0" in refusal(capsys, *preparing(own, "--seed", 1))


def test_objects_listed_twice_keep_one_box_and_all_their_references(own, scans):
    def repeat(value):
        groups = value["segGroups"]
        groups += [group | {"objectId": group["objectId"] + 100} for group in groups]

    edit_json(scene_files(own)[0].groups, repeat)
    run(*preparing(own))
    once, twice = (load_scan(scan_path(data, FIRST)) for data in (scans, own / "out"))
    assert np.array_equal(twice.boxes, once.boxes)
    assert np.array_equal(twice.object_id, once.object_id + 100)
    assert {row for _, row, _ in open_split(own / "out", "train").example(0, CONFIG)[1]} == {-1}


def test_scannets_own_list_adds_scenes_but_never_those_of_validation(own, capsys):
    def forget_first(records):
        records[:] = [record for record in records if record["scene_id"] != FIRST]

    edit_json(description_file(own / "scanrefer", "train"), forget_first)
    (own / "scannet/scans_test").mkdir()
    scene_files(own)[0].folder.rename(own / "scannet/scans_test" / FIRST)
    listing = own / "scannet/scannetv2_train.txt"
    listing.write_text(f"\ufeff{FIRST}\r\n")
    run(*preparing(own))
    assert FIRST in open_split(own / "out", "train").scenes
    listing.write_text("scene010000_00\n")
    assert "both the training and the validation" in refusal(capsys, *preparing(own))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda records: records[1].pop("token"), "record 2 lacks token"),
        (lambda records: records[0].update(token="a chair"), "not a list of words"),
        (lambda records: records[0].update(scene_id="../up"), "not a plain name"),
        (lambda records: records.clear(), "is empty"),
    ],
)
def test_bad_descriptions_are_refused_by_cause(own, capsys, change, cause):
    edit_json(description_file(own / "scanrefer", "validation"), change)
    assert cause in refusal(capsys, *preparing(own))


@pytest.fixture(scope="module")
def arrays(rooms, tmp_path_factory):
    folder = tmp_path_factory.mktemp("scan2cap") / "arrays"
    write_preprocessed(rooms, folder, MOST_POINTS)
    return folder


def from_arrays(rooms, arrays, out):
    given = "--preprocessed", arrays, "--multiview", arrays / "multiview.hdf5"
    return "prepare", "--scanrefer", rooms / "scanrefer", *given, "--out", out, "--workers", 1


def test_preprocessed_arrays_give_the_same_scene_and_train_with_multiview(
    rooms, arrays, tmp_path, capsys
):
    run(*from_arrays(rooms, arrays, tmp_path))
    raw, read = (
        RawScanNet(rooms / "scannet").read(FIRST, np.random.default_rng(0)),
        load_scan(scan_path(tmp_path, FIRST)),
    )
    rows = slice(len(raw.xyz))
    assert np.allclose(read.boxes, raw.grounded().boxes, atol=2e-3)
    assert np.allclose(read.normals[rows], raw.normals, atol=1e-4)
    assert np.array_equal(read.instance[rows], raw.instance)
    config = replace(CONFIG, inputs=("multiview", "height"))
    points = open_split(tmp_path, "train").example(0, config)[0].points.numpy()
    unlifted = points[:, :3] + raw.xyz[0] - read.xyz[0]
    assert np.allclose(
        points[:, 3:-1], np.sin(unlifted @ np.random.default_rng(0).random((3, 128))), atol=1e-3
    )
    training = "--recipe", "smoke", "--epochs", 1, "--inputs", "height", "multiview", "normal"
    run("detector", "--data", tmp_path, "--out", tmp_path / "run", *training)
    assert load_model(tmp_path / "run/model.safetensors").config.inputs == (
        "normal",
        "multiview",
        "height",
    )


def test_arrays_that_would_mislead_are_refused(rooms, arrays, tmp_path, capsys):
    copy = shutil.copytree(arrays, tmp_path / "arrays")
    scenes = [files.folder.name for files in scene_files(rooms)]
    with h5py.File(copy / "multiview.hdf5", "a") as file:
        file[scenes[0]][:] = RNG.permutation(file[scenes[0]][:])
        file[scenes[1]] = file.pop(scenes[1])[:-1]
    np.save(
        copy / f"{scenes[2]}_aligned_bbox.npy",
        np.load(copy / f"{scenes[2]}_aligned_bbox.npy") + np.eye(8)[0],
    )
    np.save(copy / f"{scenes[3]}_vert.npy", np.zeros((MOST_POINTS, 6)))
    lines = refusal(capsys, *from_arrays(rooms, copy, tmp_path / "out")).splitlines()[1:]
    causes = "no more alike", "(49999, 128)", "do not hold their points", "VoteNet"
    for line, scene, cause in zip(lines, scenes[:4], causes, strict=True):
        assert scene in line
        assert cause in line


def test_multiview_needs_the_arrays_that_it_follows(own, arrays, scans, capsys):
    assert "needs --preprocessed" in refusal(
        capsys, *preparing(own, "--multiview", arrays / "multiview.hdf5")
    )
    assert "needs multiview" in refusal(
        capsys, "detector", "--data", scans, "--inputs", "multiview"
    )


def test_glove_decides_the_vocabulary_and_stays_frozen(own, capsys):
    vectors = {
        word: RNG.random(20).round(3) for word in ("the", "is", ". . .", "chair", "sos", "zebra")
    }
    lines = [" ".join([word, *map(str, vector)]) for word, vector in vectors.items()]
    (own / "glove.txt").write_text("\ufeff" + "\r\n".join(lines))
    assert set(read_glove(own / "glove.txt", {"the", ".", "zebra"})) == {"the", "zebra"}
    run(*preparing(own, "--glove", own / "glove.txt"))
    common = "--data", own / "out", "--recipe", "smoke", "--epochs", 1
    run("detector", *common, "--out", own / "one")
    run("captioner", *common, "--detector", own / "one/model.safetensors", "--out", own / "two")
    network = load_model(own / "two/model.safetensors")
    assert set(network.config.vocabulary[4:]) == {"the", "is", "chair"}
    row = network.describer.captioner.embed.weight[network.config.vocabulary.index("chair")]
    assert np.array_equal(row.detach(), np.float32(vectors["chair"]))
    recorded = json.loads((own / "two/run.json").read_text())["data"]
    assert (recorded["glove"], recorded["scan2cad"]) == (True, False)
    (own / "glove.p").touch()
    assert "text file" in refusal(capsys, *preparing(own, "--glove", own / "glove.p"))
