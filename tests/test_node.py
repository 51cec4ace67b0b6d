"""The node in one process and the camera in another, over real rclpy and DDS."""

import array
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="ROS 2 is not installed; `make test` installs it")

from geometry_msgs.msg import Transform, TransformStamped
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import String
from std_srvs.srv import SetBool, Trigger
from tf2_msgs.msg import TFMessage
from vision_msgs.msg import Detection3DArray
from visualization_msgs.msg import Marker

from mlcv_ros.cloud.pose import Pose
from mlcv_ros.ros.markers import pose_message, vector
from tests.rig import ROOT, Rig, cloud_message, descendants
from tests.worlds import DEMO_PLACES, FLOOR, camera_at, demo_cloud, look, records

BOX = (2.2, -0.3, 0), (2.6, 0.3, 0.8)


def plain(solids, camera=None):
    return cloud_message(records(look(solids, camera), step=12, rgb_at=None))


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except FileNotFoundError:
        return False


@pytest.fixture(scope="module")
def rig():
    with Rig() as running:
        running.listen(Detection3DArray, "detections")
        running.camera = running.show(cloud_message(records(demo_cloud(), step=20, rgb_at=16)))
        running.until(lambda: running.scene.get("objects") and "Ready." in running.speech)
        yield running


def test_a_cloud_gives_the_right_markers_captions_and_detections(rig):
    def labels_and_boxes():
        markers = rig.heard["markers"][-1].markers
        names = {m.id: m.text for m in markers if m.ns == "labels"}
        return {names[m.id]: m for m in markers if m.ns == "boxes"}

    rig.until(lambda: rig.heard["markers"] and DEMO_PLACES.keys() <= labels_and_boxes().keys())
    for label, place in DEMO_PLACES.items():
        box = labels_and_boxes()[label]
        centre = box.pose.position
        assert (box.type, box.header.frame_id) == (Marker.CUBE, "camera")
        assert np.linalg.norm(np.array([centre.x, centre.y, centre.z]) - place) < 0.5
    keys = [(marker.ns, marker.id) for marker in rig.heard["markers"][-1].markers]
    assert len(set(keys)) == len(keys)

    lines = rig.until(lambda: rig.heard["captions"] and rig.heard["captions"][-1].data).splitlines()
    assert any(line.startswith("Sofa, ahead left,") and "green sofa" in line for line in lines)
    assert any(line.startswith("Table, ahead right,") for line in lines)
    assert rig.scene["image_features"]
    detections = rig.until(
        lambda: rig.heard["detections"] and rig.heard["detections"][-1].detections
    )
    assert DEMO_PLACES.keys() <= {one.results[0].hypothesis.class_id for one in detections}


def test_the_buttons_work(rig):
    assert "Sofa, ahead left," in rig.call(Trigger, "describe").message
    rig.until_said("Table, ahead right,")
    assert rig.call(Trigger, "repeat").message.startswith("Table, ahead right,")
    assert rig.call(Trigger, "stop").success
    assert rig.call(SetBool, "mute", data=True).message == "Descriptions off."
    find = rig.node.create_publisher(String, "/captioner/find", 1)
    rig.until(find.get_subscription_count)
    find.publish(String(data="a couch"))
    rig.until_said("Looking for a sofa.")
    rig.until_said("Sofa, ahead left,")


def test_speech_settings_change_while_it_runs(rig):
    def set_units(units):
        change = Parameter("speech.units", value=units).to_parameter_msg()
        return rig.call(SetParameters, "set_parameters", parameters=[change]).results[0]

    assert "speech.units must be" in set_units("miles").reason
    assert set_units("feet").successful
    assert "feet" in rig.call(Trigger, "describe").message
    assert set_units("metres").successful


def test_it_reports_and_outlives_a_lost_and_a_garbled_camera(rig):
    good = rig.frames.pop(rig.camera)
    rig.until_said("Camera lost.")
    assert rig.call(Trigger, "describe").message == "Camera lost."
    rig.until(lambda: rig.heard["captions"][-1].data == "")
    rig.frames[rig.camera] = bad = plain([FLOOR])
    bad.width += 1
    rig.until(lambda: "cut off" in rig.health["camera"])
    rig.frames[rig.camera] = good
    rig.until_said("Camera working.")


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGSTOP], ids=["dies", "hangs"])
def test_recognition_restarts(rig, how):
    [worker] = [
        pid
        for pid in descendants(rig.process.pid)
        if b"spawn_main" in Path(f"/proc/{pid}/cmdline").read_bytes()
    ]
    os.kill(worker, how)
    rig.until_said("Recognition down.")
    rig.until_said("Recognition working.")


def test_hazards_are_spoken_aloud_with_no_model_and_sigterm_leaves_nothing(audio):
    with Rig("model:=/missing.safetensors", "speak:=true", "corridor.length:=3") as rig:
        camera = rig.show(plain([FLOOR]), qos=qos_profile_sensor_data)
        rig.until(lambda: rig.scene and "no such model" in rig.health.get("model", ""))
        rig.until(lambda: rig.health["audio"] == "working")
        rig.frames[camera] = plain([FLOOR, BOX])
        assert rig.until_said("Obstacle") == "Obstacle, ahead, two metres."
        start = audio.stat().st_size // 2
        rig.until(lambda: abs(np.fromfile(audio, np.int16)[start:]).max(initial=0) > 500)
        children = descendants(rig.process.pid)
        rig.process.terminate()
        assert rig.process.wait(20) == 0
    assert len(children) >= 2
    assert [pid for pid in children if is_running(pid)] == []


def test_tf_places_the_floor_and_the_user_and_its_loss_is_said():
    def link(parent, child, pose):
        motion = Transform(
            translation=vector(pose.translation), rotation=pose_message(pose).orientation
        )
        stamped = TransformStamped(child_frame_id=child, transform=motion)
        stamped.header.frame_id = parent
        return TFMessage(transforms=[stamped])

    camera = camera_at(x=0.5, height=0.9, pitch=5, yaw=20)
    with Rig("model:=/missing.safetensors") as rig:
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        rig.node.create_publisher(TFMessage, "/tf_static", latched).publish(
            link("base_footprint", "camera", camera.pose)
        )
        odometry = rig.show(link("odom", "base_footprint", Pose.from_yaw(2, (7, 8, 9))), "/tf")
        rig.show(plain([FLOOR, BOX], camera))
        rig.until(
            lambda: (
                (rig.health.get("floor"), rig.health.get("tf"))
                == ("from TF", "remembering in odom")
            )
        )
        [hazard] = rig.scene["hazards"]
        assert [hazard["distance_m"], hazard["bearing_deg"] / 20] == pytest.approx(
            [2.2, 0], abs=0.05
        )
        del rig.frames[odometry]
        rig.until_said("Position lost.")


def test_a_depth_image_serves_in_place_of_a_cloud():
    camera = camera_at()
    millimetres = (look([FLOOR, BOX], camera).xyz[..., 2] * 1000).astype(np.uint16)
    fx, fy, cx, cy = map(float, camera.intrinsics)
    data = array.array("B", millimetres.tobytes())
    with Rig("model:=/missing.safetensors", "depth_topic:=/depth/image") as rig:
        rig.show(
            Image(height=180, width=240, encoding="16UC1", step=480, data=data), "/depth/image"
        )
        rig.show(CameraInfo(k=[fx, 0.0, cx, 0.0, fy, cy, 0.0, 0.0, 1.0]), "/depth/camera_info")
        [hazard] = rig.until(lambda: rig.scene.get("hazards"))
        assert hazard["distance_m"] == pytest.approx(2.2, abs=0.03)


def test_it_names_the_topics_that_do_have_clouds():
    with Rig("model:=/missing.safetensors") as rig:
        rig.show(plain([FLOOR]), "/oak/points")
        assert rig.until(lambda: "/oak/points" in rig.health.get("camera", ""))


def test_a_wrong_parameter_is_refused_at_start_by_name():
    command = [sys.executable, "-m", "mlcv_ros.ros.node", "--ros-args", "-p", "corridor.width:=80"]
    run = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=120)
    assert run.returncode == 2
    assert "corridor.width must be from 0.3 to 3, not 80" in run.stderr
