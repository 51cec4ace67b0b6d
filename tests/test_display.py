"""Markers, pictures, recordings and sound files."""

import wave
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from rosbags.highlevel import AnyReader

from mlcv_ros.audio.soundtrack import soundtrack
from mlcv_ros.cli.main import main
from mlcv_ros.display import shapes
from mlcv_ros.display.markers import scene_markers
from mlcv_ros.display.messages import Messages
from mlcv_ros.display.picture import WIDTH, draw_scene
from mlcv_ros.display.recording import make
from mlcv_ros.recognition.runner import Inline
from mlcv_ros.sensors.frame import Frame, Map
from mlcv_ros.sensors.messages import decode_cloud
from mlcv_ros.sensors.sources import DEMO_WALK
from mlcv_ros.session import Session
from mlcv_ros.settings import Corridor, Settings, Speech
from mlcv_ros.snapshot import snapshot
from mlcv_ros.world.scene import TrackedHazard
from tests.drivers import sweep
from tests.worlds import (
    BOX,
    FLOOR,
    box_at,
    demo_cloud,
    demo_map,
    posed_frames,
    scene_of,
    thing,
    watch,
    write_pcd,
)

CUBE, TEXT, DELETE_ALL = 1, 9, 3


def markers_of(hazards=(), objects=()):
    return scene_markers(scene_of(0, hazards, objects), Corridor(), Messages(make)).markers


def test_markers_are_fit_for_rviz():
    flat = replace(thing(2, "door", 3, 1), box=box_at(3, 1, size=(0, 1, 2)))
    broken = replace(thing(3, "bed", 1, 1), box=box_at(1, 1, size=(np.nan, 1, 1)))
    hazards = [TrackedHazard("drop", 2.5, 0, -1), TrackedHazard("overhead", 3, 0, 1.8, 1.7)]
    clear, *drawn = markers_of(hazards, [thing(1, "chair", 2, 0), flat, broken])
    assert (clear.action, clear.ns) == (DELETE_ALL, "")
    assert len({(marker.ns, marker.id) for marker in [clear, *drawn]}) == 1 + len(drawn)
    assert all(marker.header.frame_id for marker in [clear, *drawn])
    assert [marker.id for marker in drawn if marker.ns in ("boxes", "outlines")] == [1, 1, 2, 2]
    for marker in drawn:
        assert (bool(marker.ns), marker.lifetime.sec, marker.color.a > 0) == (True, 2, True)
        assert min(marker.scale.x, marker.scale.y, marker.scale.z) >= 0.02
        assert marker.type != TEXT or marker.scale.x == pytest.approx(marker.scale.z / 3)
    assert {m.text for m in drawn if m.ns == "hazard_labels"} == {"DROP 2.5 m", "OVERHEAD 3.0 m"}


def test_an_empty_scene_clears_the_last():
    assert [(marker.action, marker.ns) for marker in markers_of()] == [
        (DELETE_ALL, ""),
        (0, "corridor"),
    ]


def test_the_common_classes_each_have_their_own_colour_and_none_the_hazards():
    labels = "chair", "sofa", "table", "door", "person", "cabinet", "bed", "other"
    assert len({shapes.HAZARD, *map(shapes.colour_of, labels)}) == len(labels) + 1


def columns_with(pixels, colour):
    return np.nonzero((abs(pixels.astype(int) - colour).max(2) < 6)[34:574])[1]


def test_a_picture_has_each_box_on_its_own_side_in_the_view_and_in_the_plan(tmp_path):
    frame, out = write_pcd(tmp_path / "a.pcd", demo_cloud()), tmp_path / "é b.PNG"
    assert main(["describe", str(frame), "--no-pictures", "--picture", str(out)]) == 0
    pixels = np.asarray(Image.open(out))
    for panel in (pixels[:, :720], pixels[:, 728:]):
        colours = shapes.colour_of("sofa"), shapes.HAZARD, shapes.colour_of("table")
        sofa, hazard, table = (np.median(columns_with(panel, colour)) for colour in colours)
        assert sofa + 50 < hazard < table - 50
        assert hazard == pytest.approx(panel.shape[1] / 2, abs=40)


@pytest.mark.parametrize(
    "cloud",
    [
        demo_map,
        lambda: sweep("ouster", [FLOOR, BOX], yaw=0)[0],
        lambda: Frame(np.float32([[[0, 0, 2]]])),
    ],
    ids=["map", "lidar", "one point"],
)
def test_any_cloud_can_be_pictured(cloud, recognizer):
    scene, _ = snapshot(Session(Settings(), Inline(lambda: recognizer)), cloud(), False)
    picture = draw_scene(scene, Settings(), "a.pcd", ["Nothing."])
    assert picture.width == WIDTH
    assert np.ptp(np.asarray(picture)[34:574, :720]) > 50


def test_a_map_far_from_its_origin_still_fills_its_plan(recognizer):
    near = demo_map()
    far = Frame(near.xyz + np.float32([-500, 300, 0]), near.rgb)
    scene = watch(Map.of(far), recognizer)
    plan = np.asarray(draw_scene(scene, Settings(), "a.pcd", []))[:, 728:]
    assert np.ptp(columns_with(plan, shapes.colour_of("sofa"))) > 50


def test_a_recording_holds_the_walk_and_the_sound_file_its_speech(tmp_path, capfd):
    bag, sound = tmp_path / "walk.mcap", tmp_path / "walk.wav"
    assert main(["demo", "--no-pictures", "--record", str(bag), "--audio", str(sound)]) == 0
    lines = capfd.readouterr().out.splitlines()[1:]
    assert all(" s. Sees: " in line or " s. Says: " in line for line in lines)
    said = [
        (float(line.split()[0]), line.partition("Says: ")[2]) for line in lines if "Says" in line
    ]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["walk.mcap", "walk.wav"]

    with AnyReader([bag]) as reader:
        topics = {name: [] for name in reader.topics}
        for connection, _, raw in reader.messages():
            topics[connection.topic].append(reader.deserialize(raw, connection.msgtype))
    assert [message.data for message in topics["/captioner/speech"]] == [text for _, text in said]
    assert "sofa" in {marker.text for marker in topics["/captioner/markers"][0].markers}
    pairs = zip(posed_frames(bag), posed_frames(DEMO_WALK), strict=True)
    for (again, tree), (true, true_tree) in pairs:
        assert np.allclose(again.sample.xyz, true.sample.xyz)
        assert np.array_equal(again.rgb, true.rgb)
        poses = (
            each.lookup("odom", "camera", true.stamp).translation for each in (tree, true_tree)
        )
        assert np.allclose(*poses)
    assert decode_cloud(topics["/points"][0]).frame_id == "camera"

    loud, rate = loudness(sound)
    assert len(loud) / rate >= 35 / 3
    assert all(loud[int(time * rate) : int((time + 0.5) * rate)].any() for time, _ in said)
    assert not loud[int(3.8 * rate) : int(4.2 * rate)].any()


def loudness(path):
    with wave.open(str(path)) as file:
        return abs(np.frombuffer(file.readframes(-1), np.int16)) > 500, file.getframerate()


def test_in_a_sound_file_a_warning_cuts_a_sentence_off(tmp_path):
    with soundtrack(tmp_path / "a.wav", Speech()) as track:
        track.say("Table, ahead left, two metres. " * 10, 2.0)
        track.say("Drop.", 3.0)
    loud, rate = loudness(tmp_path / "a.wav")
    assert 2 <= loud.argmax() / rate < 2.2
    assert 3.2 < len(loud) / rate < 4.5


@pytest.mark.parametrize(
    ("option", "name", "cause"),
    [
        ("--record", "a.mcap", "over the input"),
        ("--audio", "a.mcap", ".wav file"),
        ("--record", "no/b.mcap", "cannot write"),
    ],
)
def test_an_output_that_cannot_be_written_is_refused_before_the_work(
    tmp_path, capsys, option, name, cause
):
    (tmp_path / "a.mcap").write_text("precious")
    assert main(["replay", str(tmp_path / "a.mcap"), option, str(tmp_path / name)]) == 2
    assert cause in capsys.readouterr().err
    assert (tmp_path / "a.mcap").read_text() == "precious"
