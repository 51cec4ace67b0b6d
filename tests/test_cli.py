import json
import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from mlcv_ros.cli.main import main
from mlcv_ros.geometry.axes import OPTICAL
from mlcv_ros.geometry.pose import Pose
from mlcv_ros.recognition.hub import ENCODER
from tests.worlds import DEMO_PLACES, demo_cloud, demo_map, flattened, write_pcd


@pytest.fixture
def mlcv(capsys):
    def run(*arguments, status=0):
        assert main([*map(str, arguments), "--no-pictures"]) == status
        out, err = capsys.readouterr()
        return [
            json.loads(line) for line in out.splitlines()
        ] if "--json" in arguments else out, err

    return run


@pytest.fixture
def frame(tmp_path):
    return write_pcd(tmp_path / "frame.pcd", demo_cloud())


def labels(record):
    return {thing["label"] for thing in record["objects"]}


def test_every_layout_of_a_cloud_gives_the_same_objects_in_its_own_frame(mlcv, frame, tmp_path):
    cloud, turn = demo_cloud(), Pose(OPTICAL.matrix)
    flat = write_pcd(tmp_path / "flat.pcd", flattened(cloud))
    body = write_pcd(tmp_path / "body.pcd", replace(cloud, xyz=turn.apply(cloud.xyz)))
    found, errors = mlcv("describe", "--json", frame, flat, body)
    assert errors == ""
    for record, pose in zip(found, (Pose(), Pose(), turn), strict=True):
        assert record["floor"]["height_m"] == pytest.approx(1.25, abs=0.03)
        assert record["image_features"]
        assert [text.split(",")[0] for text in record["speech"][:2]] == ["Chair", "Sofa"]
        distances = [thing["distance_m"] for thing in record["objects"]]
        assert distances == sorted(distances)
        for label, place in DEMO_PLACES.items():
            [thing] = [thing for thing in record["objects"] if thing["label"] == label]
            assert np.linalg.norm(thing["center"] - pose.apply(np.array(place))) < 0.5
            upright = Pose.from_quaternion(thing["orientation"], (0, 0, 0)).rotation[:, 2]
            assert upright @ record["floor"]["up"] > 0.999


def test_without_colour_it_uses_geometry_and_says_so(mlcv, tmp_path):
    np.save(tmp_path / "bare.npy", demo_cloud().xyz * 1000)
    assert "--scale 0.001" in mlcv("describe", tmp_path / "bare.npy", status=2)[1]
    [record], errors = mlcv("describe", "--json", "--scale", 0.001, tmp_path / "bare.npy")
    assert "geometry alone: the cloud has no colour" in errors
    assert not record["image_features"]
    assert "sofa" in labels(record)
    assert not any("green" in thing["caption"] for thing in record["objects"])


def test_without_the_encoder_it_uses_geometry_and_says_so(mlcv, frame, tmp_path, monkeypatch):
    monkeypatch.setenv(ENCODER.variable, str(tmp_path))
    [record], errors = mlcv("describe", "--json", frame)
    assert f"geometry alone: {ENCODER.variable}" in errors
    assert "sofa" in labels(record)


def test_a_cached_encoder_works_offline(frame, recognizer, monkeypatch):
    assert recognizer.load_encoder()
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    command = [sys.executable, "-m", "mlcv_ros.cli", "describe", "--json", "--no-pictures", frame]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    assert (json.loads(run.stdout)["image_features"], run.stderr) == (True, "")


def test_a_map_gets_objects_from_its_origin_and_no_hazards(mlcv, tmp_path):
    [record], _ = mlcv("describe", "--json", write_pcd(tmp_path / "map.pcd", demo_map()))
    [sofa] = [thing for thing in record["objects"] if thing["label"] == "sofa"]
    assert (record["hazards"], sofa["center"][1]) == ([], pytest.approx(1.6, abs=0.3))


@pytest.mark.parametrize(("turn", "axes"), [((1, 0, 0, 0), "-z,y"), ((-1, 0, 0, 1), "y,z")])
def test_a_camera_on_other_axes_is_refused_until_they_are_given(mlcv, tmp_path, turn, axes):
    cloud = flattened(demo_cloud()) if axes == "-z,y" else demo_cloud()
    turned = replace(cloud, xyz=Pose.from_quaternion(turn, (0, 0, 0)).apply(cloud.xyz))
    path = write_pcd(tmp_path / "a.pcd", turned)
    assert "set axes to FORWARD,UP" in mlcv("describe", path, status=2)[1]
    assert "Sofa, ahead left," in mlcv("describe", f"--axes={axes}", path)[0]


def test_a_map_without_objects_is_not_said_to_be_free_of_hazards(mlcv, tmp_path):
    np.save(tmp_path / "a.npy", np.random.default_rng(0).uniform((-3, -3, 0), (3, 3, 0), (9000, 3)))
    assert mlcv("describe", "--json", tmp_path / "a.npy")[0][0]["speech"] == [
        "No objects found in the map."
    ]


def test_a_bad_file_gets_one_line_and_the_others_are_still_described(mlcv, frame, tmp_path):
    out, errors = mlcv("describe", tmp_path / "gone.pcd", frame, status=2)
    assert errors == f"mlcv: {tmp_path / 'gone.pcd'}: no such file or folder\n"
    assert "This is a green sofa." in out


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("--axes=x,x", "FORWARD,UP"),
        ("--sensor-height=130", "sensor_height"),
        ("--model=none", "no such model"),
    ],
)
def test_a_bad_option_gets_one_line(mlcv, frame, option, cause):
    out, errors = mlcv("describe", option, frame, frame, status=2)
    assert (out, len(errors.splitlines())) == ("", 1)
    assert cause in errors


def test_the_demo_says_what_it_is_warns_and_repeats_exactly(mlcv):
    (first, notice), (second, _) = mlcv("demo", "--json"), mlcv("demo", "--json")
    assert "simulated" in notice
    assert (first[3]["frame"], first[3]["stamp"] - first[0]["stamp"]) == ("odom", pytest.approx(1))
    said = [sentence for record in first for sentence in record["speech"]]
    assert any(sentence.startswith("Chair, ahead,") for sentence in said)
    assert any(sentence.startswith("Head height obstacle, ahead,") for sentence in said)
    assert not any(
        t["label"] == "table" and t["center"][0] > 2 for r in first for t in r["objects"]
    )
    sofas = [thing for record in first for thing in record["objects"] if thing["label"] == "sofa"]
    assert len({sofa["id"] for sofa in sofas}) == 1
    assert sofas[0]["center"][:2] == pytest.approx([-1.6, 1.6], abs=0.4)
    assert [r | {"timing_ms": 0} for r in first] == [r | {"timing_ms": 0} for r in second]


def test_doctor_names_what_is_wrong_and_how_to_mend_it(mlcv, audio, tmp_path):
    out, _ = mlcv("doctor", "--model", tmp_path / "none", status=1)
    assert "Audio: working." in out
    assert "Model: problem." in out
    assert "check the --model path" in out


def test_doctor_names_a_missing_library_and_a_ros_for_another_python(
    mlcv, audio, tmp_path, monkeypatch
):
    (tmp_path / "rclpy.py").write_text("import _rclpy_pybind11")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    assert re.search("ROS: problem.*_rclpy_pybind11.*use its Python", mlcv("doctor", status=1)[0])
    (tmp_path / "numba.py").write_text("import llvmlite_that_is_gone")
    command = [sys.executable, "-m", "mlcv_ros.cli", "doctor"]
    run = subprocess.run(command, capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (1, "")
    assert re.match("Libraries: problem.*llvmlite_that_is_gone.*pip install", run.stdout)


@pytest.mark.parametrize("terminal", [True, False])
def test_progress_shows_in_plain_lines_and_only_on_a_terminal(mlcv, frame, monkeypatch, terminal):
    monkeypatch.setattr("mlcv_ros.cli.progress._EVERY_S", 0.01)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    lines = mlcv("replay", frame)[1].splitlines()
    assert any("frame 1 of 1" in line for line in lines) == terminal == bool(lines)
    assert all(line.isprintable() for line in lines)


def test_hazards_need_neither_torch_nor_ros(frame):
    script = (
        "import sys; from mlcv_ros.cli.main import main; main(sys.argv[1:]); "
        "sys.exit(bool({'torch', 'rclpy'} & set(sys.modules)))"
    )
    command = [sys.executable, "-c", script, "describe", "--json", "--hazards-only", frame]
    record = json.loads(subprocess.check_output(command))
    assert record["objects"] == []
    assert record["said"] == [{"text": "Obstacle, ahead, three metres.", "kind": "hazard"}]


def test_a_parameter_file_applies_to_the_command_and_options_override_it(mlcv, frame, tmp_path):
    (params := tmp_path / "robot.yaml").write_text(
        "/robot/captioner:\n  ros__parameters:\n    hazards_only: true\n    axes: x,z\n"
        "    user_offset: [1, 0.0]\n    speech: {units: feet}\n"
    )
    [record], _ = mlcv("describe", "--json", "--params", params, "--axes=z,-y", frame)
    assert record["speech"] == ["Obstacle, ahead, nine feet."]
    params.write_text(params.read_text().replace("units", "unit"))
    assert "the nearest is speech.units" in mlcv("describe", "--params", params, frame, status=2)[1]


def test_a_real_walk_around_a_cabinet(mlcv, shared):
    found, _ = mlcv("replay", "--json", shared / "tum_cabinet")
    near = [
        t
        for r in found
        for t in r["objects"]
        if np.hypot(t["center"][0] + 1.5, t["center"][1] - 0.45) < 0.5
    ]
    assert len(near) > 40
    assert len({thing["id"] for thing in near}) == 1
    assert {hazard["kind"] for record in found for hazard in record["hazards"]} == {"obstacle"}
    words = sum(len(sentence.split()) for record in found for sentence in record["speech"])
    assert 0 < words <= 60 * 38 / 60
