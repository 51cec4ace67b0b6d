"""Each fault against the running node: it is said, its cause is named, and it clears by itself."""

import os
import re
import signal
import sys
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed; `make test` installs it")

from huggingface_hub.constants import HF_HUB_CACHE
from sensor_msgs.msg import PointCloud2

from mlcv_ros.geometry.pose import Pose
from mlcv_ros.network.storage import shipped_model
from mlcv_ros.recognition.hub import ENCODER
from mlcv_ros.sensors.frame import Frame
from tests.rig import Rig, cloud_message, descendants, is_running, link, plain
from tests.worlds import BOX, FLOOR, camera_at, demo_cloud, look, record_audio, records

WARNING = "Obstacle, ahead, two metres."
# The node, with a recognizer that throws for as long as a certain file exists.
THROWING = """
import os, sys
from mlcv_ros.ros.node import main
if __name__ == "__main__":
    sys.exit(main())
from mlcv_ros.recognition.recognizer import Recognizer
recognise = Recognizer.__call__
def throwing(*arguments):
    return 1 / 0 if os.path.exists(__file__ + ".throw") else recognise(*arguments)
Recognizer.__call__ = throwing
"""


def odometry(x=0.0):
    return link("odom", "base_footprint", Pose.from_yaw(0, (x, 0, 0)))


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    """A robot that stands before a box, with TF and speech."""
    folder = tmp_path_factory.mktemp("faults")
    (folder / "node.py").write_text(THROWING)
    sound = {"ALSA_CONFIG_PATH": str(record_audio(folder / "sound.raw"))}
    command = sys.executable, folder / "node.py"
    with Rig("speak:=true", "speech.rate:=450", command=command, environment=sound) as rig:
        rig.folder = folder
        rig.latch(link("base_footprint", "camera", camera_at().pose))
        rig.tf, rig.camera = rig.show(odometry(), "/tf"), rig.show(plain([FLOOR, BOX]))
        rig.until(lambda: "Ready." in rig.speech)
        yield rig


@pytest.fixture
def rig(running):
    yield running
    running.on_send = None
    running.frames[running.camera] = plain([FLOOR, BOX])
    running.until(lambda: is_well(running))


def is_well(rig):
    """Whether a description is of the box alone, with no fault."""
    return re.fullmatch(r"[^,.]+, ahead, two metres\.", rig.describes())


def warns(rig):
    """Whether a new cloud still gives the hazard."""
    rig.heard["scene"].clear()
    [hazard] = rig.until(lambda: rig.scene.get("hazards"))
    return hazard["distance_m"] == pytest.approx(2.2, abs=0.05)


def restamp(rig, stamp_of, only=object):
    def change(message):
        for stamped in getattr(message, "transforms", [message]):
            stamp = stamped.header.stamp
            if isinstance(message, only):
                stamp.sec, stamp.nanosec = stamp_of(stamp.sec, stamp.nanosec)

    rig.on_send = change


def child(rig, name):
    pids = descendants(rig.process.pid)
    return next(pid for pid in pids if name in Path(f"/proc/{pid}/cmdline").read_bytes())


def test_the_camera_stops_and_restarts(rig):
    rig.stop(rig.camera)
    rig.until_said("Camera lost.")
    assert rig.describes() == "Camera lost."
    rig.until(lambda: "nothing publishes /points" in rig.health["camera"] and rig.captions == "")
    rig.camera = rig.show(plain([FLOOR, BOX]))
    rig.until_said("Camera working.")


def test_the_camera_is_covered(rig):
    rig.frames[rig.camera] = plain([FLOOR])
    rig.until(lambda: rig.scene["hazards"] == [])
    rig.frames[rig.camera] = cloud_message(records(Frame(np.full((9, 9, 3), np.nan)), 12, None))
    rig.until_said("Camera covered")
    assert rig.describes() == "Camera covered, or nothing in range."
    rig.until(lambda: "covered" in rig.health["camera"])
    rig.frames[rig.camera] = plain([FLOOR, BOX])
    rig.until_said("Camera working.")


def test_the_stamps_freeze(rig):
    now = rig.node.get_clock().now().seconds_nanoseconds()
    restamp(rig, lambda *_: now, PointCloud2)
    rig.until_said("Camera frozen.")
    assert rig.describes() == "Camera frozen."
    rig.until(lambda: "frozen" in rig.health["camera"])
    rig.on_send = None
    rig.until_said("Camera working.")


def test_the_data_freezes_while_the_robot_moves(rig):
    rig.frames[rig.tf] = odometry(0.3)
    rig.until_said("Camera frozen.")
    assert rig.describes() == "Camera frozen."
    rig.frames[rig.camera] = plain([FLOOR])
    rig.until_said("Camera working.")
    assert rig.describes() == "Cannot see the floor within two metres. Nothing else detected."


@pytest.mark.parametrize("fault", ["late", "missing"])
def test_tf_fails(rig, fault):
    kept = rig.frames[rig.tf]
    if fault == "late":
        restamp(rig, lambda seconds, rest: (seconds - 2, rest), type(kept))
    else:
        del rig.frames[rig.tf]
    rig.until_said("Position lost.")
    rig.until(lambda: "from odom to base_footprint is late or has stopped" in rig.health["tf"])
    assert warns(rig)
    rig.on_send, rig.frames[rig.tf] = None, kept
    rig.until_said("Position found.")


def test_tf_jumps(rig):
    rig.frames[rig.tf], rig.frames[rig.camera] = odometry(40.0), plain([FLOOR])
    rig.until_said("Position reset.")
    rig.until(lambda: "the pose jumped" in rig.health["tf"])
    assert rig.scene["hazards"] == []


def test_a_bag_loops(rig):
    restamp(rig, lambda seconds, rest: (seconds - 300, rest))
    assert rig.until_said("two metres")  # as news, since the memory is cleared
    rig.until(lambda: "ran backwards" in rig.health["tf"])
    rig.until(lambda: rig.health["tf"] == "remembering in odom")


@pytest.mark.parametrize(
    ("stamp_of", "cause"),
    [(lambda *_: (0, 0), "zero"), (lambda seconds, rest: (seconds % 10**6, rest), "behind")],
    ids=["zero", "1970"],
)
def test_stamps_from_another_clock_are_named_and_still_get_their_poses(rig, stamp_of, cause):
    restamp(rig, stamp_of, PointCloud2)
    rig.until(lambda: cause in rig.health["clock"] and rig.health["tf"] == "remembering in odom")
    assert warns(rig)
    assert is_well(rig), rig.health


def test_clouds_come_late(rig):
    restamp(rig, lambda seconds, rest: (seconds - 3, rest))
    rig.until_said("Warnings may be late.")
    rig.until(lambda: "behind" in rig.health["clock"])
    rig.on_send = None
    rig.until_said("Warnings on time.")


def test_a_cloud_is_malformed(rig):
    rig.frames[rig.camera] = bad = plain([FLOOR])
    bad.width += 1
    rig.until_said("Camera data unreadable.")
    rig.until(lambda: "cut off" in rig.health["camera"])
    rig.frames[rig.camera] = plain([FLOOR, BOX])
    rig.until_said("Camera working.")


def test_a_cloud_of_100_mb_is_read_and_recognised(rig):
    xyz = look([FLOOR, ((3, -0.3, 0), (3.4, 0.3, 0.8))], camera_at(shape=(384, 512))).xyz
    xyz = xyz.repeat(4, 0).repeat(4, 1)
    large = cloud_message(records(Frame(xyz, (xyz * 30).astype(np.uint8)), 32, 16))
    assert len(large.data) > 10**8
    del rig.frames[rig.camera]

    def answered():
        large.header.stamp = rig.node.get_clock().now().to_msg()
        rig.camera.publish(large)
        rig.wait(1)
        return rig.scene["image_features"] and rig.scene["hazards"]

    assert rig.until(answered)[0]["distance_m"] == pytest.approx(3, abs=0.05)


@pytest.mark.parametrize(
    ("how", "cause"),
    [(None, "ZeroDivisionError"), (signal.SIGKILL, "ended"), (signal.SIGSTOP, "no answer")],
    ids=["throws", "dies", "hangs"],
)
def test_recognition_fails(rig, how, cause):
    flag = rig.folder / "node.py.throw"
    os.kill(child(rig, b"spawn_main"), how) if how else flag.touch()
    rig.until_said("Recognition down. Hazard warnings continue.")
    assert warns(rig)
    rig.until(lambda: cause in rig.health["model"])
    flag.unlink(missing_ok=True)
    rig.until_said("Recognition working.")


def test_the_speech_process_is_killed_and_what_was_missed_is_said_again(rig):
    os.kill(child(rig, b"audio.speaker"), signal.SIGKILL)
    rig.until_said("Speech failed.")
    start = len(rig.speech)
    rig.until_said("Speech working.")
    assert any("two metres" in sentence for sentence in rig.speech[start:])
    rig.until(lambda: rig.health["audio"] == "working")


def test_a_bad_model_no_encoder_and_no_audio_each_mend_when_their_cause_goes(tmp_path):
    model, whole, hub = tmp_path / "model", shipped_model().read_bytes(), tmp_path / "hub"
    model.write_bytes(whole[: len(whole) // 2])
    (tmp_path / "sound.conf").touch()
    bare = {
        "ALSA_CONFIG_PATH": f"{tmp_path}/sound.conf",
        "HF_HUB_CACHE": str(hub),
        "HF_HUB_OFFLINE": "1",
    }
    with Rig(f"model:={model}", "speak:=true", "speech.rate:=450", environment=bare) as rig:
        rig.show(cloud_message(records(demo_cloud())))
        rig.until(lambda: "cut off" in rig.health["model"] and "playback" in rig.health["audio"])
        model.write_bytes(whole.replace(b'"mlcv_format":"1"', b'"mlcv_format":"9"'))
        told = {"Speech failed.", "Recognition down. Hazard warnings continue."}
        rig.until(lambda: told <= set(rig.speech) and rig.scene["hazards"])
        record_audio(tmp_path / "sound.raw")
        rig.until(lambda: "format 9 needs a newer" in rig.health["model"])
        model.write_bytes(whole)
        rig.until(lambda: "not cached" in rig.health["model"] and "sofa" in rig.captions)
        rig.until(lambda: {"Speech working.", "Recognition limited."} <= set(rig.speech))
        hub.mkdir(exist_ok=True)
        cached = Path(HF_HUB_CACHE) / ENCODER.folder().parents[1].name
        (hub / cached.name).symlink_to(cached)
        rig.until(lambda: rig.scene["image_features"])


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=str)
def test_the_user_hears_of_the_nodes_end_and_no_process_is_left(audio, how):
    with Rig(
        "speak:=true", "model:=/missing.safetensors" if how == signal.SIGTERM else "device:=cpu"
    ) as rig:
        rig.show(plain([FLOOR, BOX]))
        rig.until(lambda: WARNING in rig.speech and rig.health["audio"] == "working")
        children, start = descendants(rig.process.pid), audio.stat().st_size // 2
        rig.process.send_signal(how)
        assert rig.process.wait(20) == (-how if how == signal.SIGKILL else 0)
        rig.until(lambda: not any(map(is_running, children)), 30, alive=False)
        if how != signal.SIGKILL:
            rig.until(lambda: "Guide stopped. No more warnings." in rig.speech, 30, alive=False)
    assert len(children) >= 2
    assert (abs(np.fromfile(audio, np.int16)[start:]) > 500).sum() > 10_000
