"""Runs captioner_node in its own process, and plays the camera and the user over real DDS."""

import array
import json
import os
import signal
import subprocess
import sys
import time
from collections import defaultdict
from itertools import count
from pathlib import Path

import numpy as np
import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import Image, PointCloud2, PointField
from std_msgs.msg import String
from std_srvs.srv import Trigger

from mlcv_ros.ros.message_types import MESSAGES
from mlcv_ros.sensors.frame import Frame
from tests.worlds import ROOT, look, message_parts, records

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
# Tests that run side by side must not hear each other.
_WORKER, _DOMAINS = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:]) % 4, count()


def cloud_message(records, frame="camera"):
    parts = message_parts(records)
    parts["fields"] = [PointField(**field) for field in parts["fields"]]
    message = PointCloud2(**parts | {"data": array.array("B", parts["data"])})
    message.header.frame_id = frame
    return message


def plain(solids, camera=None):
    return cloud_message(records(look(solids, camera), step=12, rgb_at=None))


def image_message(pixels, encoding, frame="camera"):
    rows, columns = pixels.shape[:2]
    data = array.array("B", pixels.tobytes())
    image = Image(height=rows, width=columns, encoding=encoding, step=len(data) // rows, data=data)
    image.header.frame_id = frame
    return image


def link(parent, child, pose):
    return MESSAGES.transforms(Frame(np.empty((1, 0, 3))), (parent, child, pose))


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def descendants(pid):
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    children = [int(child) for path in lists for child in path.read_text().split()]
    return [each for child in children for each in (child, *descendants(child))]


class Rig:
    def __init__(
        self,
        *parameters,
        command=(sys.executable, "-m", "mlcv_ros.ros.node"),
        cwd=ROOT,
        rate_hz=10,
        environment=None,
    ):
        domain = 20 + 20 * _WORKER + next(_DOMAINS) % 20
        os.environ["FASTRTPS_DEFAULT_PROFILES_FILE"] = str(ROOT / "config/fastdds.xml")
        # Only the tests that ask for the picture models wait for them.
        parameters = ("pictures:=false", *parameters)
        arguments = [part for parameter in parameters for part in ("-p", parameter)]
        self.process = subprocess.Popen(
            [*command, "--ros-args", *arguments],
            env=os.environ | {"ROS_DOMAIN_ID": str(domain)} | (environment or {}),
            cwd=cwd,
        )
        self.context = rclpy.Context()
        rclpy.init(context=self.context, domain_id=domain)
        self.node = rclpy.create_node("rig", context=self.context)
        self.executor = SingleThreadedExecutor(context=self.context)
        self.executor.add_node(self.node)
        self.heard = defaultdict(list)
        self.health, self._clients = defaultdict(str), {}
        self.frames = {}  # publisher to the message that it keeps sending
        self.on_send = None
        self.node.create_timer(1 / rate_hz, self._send)
        for topic in ("scene", "captions", "speech"):
            self.listen(String, topic)
        self.node.create_subscription(DiagnosticArray, "/diagnostics", self._note_health, 10)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.send_signal(signal.SIGINT)
        try:
            self.process.wait(20)
        finally:
            self.process.kill()
            self.node.destroy_node()
            rclpy.shutdown(context=self.context)

    def listen(self, kind, topic):
        self.node.create_subscription(kind, f"/captioner/{topic}", self.heard[topic].append, 100)

    def show(self, message, topic="/points", qos=5):
        publisher = self.node.create_publisher(type(message), topic, qos)
        self.frames[publisher] = message
        return publisher

    def latch(self, message, topic="/tf_static"):
        self.node.create_publisher(type(message), topic, LATCHED).publish(message)

    def stop(self, publisher):
        del self.frames[publisher]
        self.node.destroy_publisher(publisher)

    def wait(self, seconds):
        end = time.monotonic() + seconds
        self.until(lambda: time.monotonic() > end, seconds + 60)

    def until(self, condition, seconds=120, alive=True):
        deadline = time.monotonic() + seconds
        while not (result := condition()):
            assert not alive or self.process.poll() is None, "the node ended"
            assert time.monotonic() < deadline, f"gave up; said {self.speech}; {self.health}"
            self.executor.spin_once(0.05)
        return result

    def until_said(self, words):
        """Waits for a sentence that has not been heard yet."""
        start = len(self.speech)
        return self.until(lambda: next((s for s in self.speech[start:] if words in s), None))

    def call(self, kind, name, **request):
        if name not in self._clients:
            self._clients[name] = self.node.create_client(kind, f"/captioner/{name}")
        client = self._clients[name]
        self.until(client.service_is_ready)
        future = client.call_async(kind.Request(**request))
        self.until(future.done)
        return future.result()

    def describes(self):
        return self.call(Trigger, "describe").message

    @property
    def memory(self):
        """Resident bytes of the node and all that it started."""
        pids = self.process.pid, *descendants(self.process.pid)
        pages = sum(int(Path(f"/proc/{pid}/statm").read_text().split()[1]) for pid in pids)
        return pages * os.sysconf("SC_PAGE_SIZE")

    @property
    def captions(self):
        return self.heard["captions"][-1].data if self.heard["captions"] else ""

    @property
    def speech(self):
        return [message.data for message in self.heard["speech"]]

    @property
    def scene(self):
        return json.loads(self.heard["scene"][-1].data) if self.heard["scene"] else {}

    def _send(self):
        now = self.node.get_clock().now()
        for publisher, message in list(self.frames.items()):
            for stamped in getattr(message, "transforms", [message]):
                stamped.header.stamp = now.to_msg()
            if self.on_send:
                self.on_send(message)
            publisher.publish(message)

    def _note_health(self, message):
        self.health |= {status.name.split()[-1]: status.message for status in message.status}
