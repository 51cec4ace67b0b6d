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

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.executors import SingleThreadedExecutor
from sensor_msgs.msg import PointCloud2, PointField
from std_msgs.msg import String
from visualization_msgs.msg import MarkerArray

from tests.worlds import message_parts

ROOT = Path(__file__).parents[1]
_DOMAINS = count(os.getpid() % 40)


def cloud_message(records, frame="camera"):
    parts = message_parts(records)
    parts["fields"] = [PointField(**field) for field in parts["fields"]]
    message = PointCloud2(**parts | {"data": array.array("B", parts["data"])})
    message.header.frame_id = frame
    return message


def descendants(pid):
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    children = [int(child) for path in lists for child in path.read_text().split()]
    return [each for child in children for each in (child, *descendants(child))]


class Rig:
    def __init__(
        self, *parameters, command=(sys.executable, "-m", "mlcv_ros.ros.node"), cwd=ROOT, rate_hz=10
    ):
        domain = 20 + next(_DOMAINS) % 70
        os.environ["FASTRTPS_DEFAULT_PROFILES_FILE"] = str(ROOT / "config/fastdds.xml")
        arguments = [part for parameter in parameters for part in ("-p", parameter)]
        self.process = subprocess.Popen(
            [*command, *(["--ros-args", *arguments] if arguments else [])],
            env=os.environ | {"ROS_DOMAIN_ID": str(domain)},
            cwd=cwd,
        )
        self.context = rclpy.Context()
        rclpy.init(context=self.context, domain_id=domain)
        self.node = rclpy.create_node("rig", context=self.context)
        self.executor = SingleThreadedExecutor(context=self.context)
        self.executor.add_node(self.node)
        self.heard = defaultdict(list)
        self.health = {}
        self.frames = {}  # publisher to the message that it keeps sending
        self.on_send = None
        self.node.create_timer(1 / rate_hz, self._send)
        for topic in ("scene", "captions", "speech"):
            self.listen(String, topic)
        self.listen(MarkerArray, "markers")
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

    def until(self, condition, seconds=120):
        deadline = time.monotonic() + seconds
        while not (result := condition()):
            assert self.process.poll() is None, "the node ended"
            assert time.monotonic() < deadline, f"gave up; said {self.speech}; {self.health}"
            self.executor.spin_once(0.05)
        return result

    def until_said(self, words):
        """Waits for a sentence that has not been heard yet."""
        start = len(self.speech)
        return self.until(lambda: next((s for s in self.speech[start:] if words in s), None))

    def call(self, kind, name, **request):
        client = self.node.create_client(kind, f"/captioner/{name}")
        self.until(client.service_is_ready)
        future = client.call_async(kind.Request(**request))
        self.until(future.done)
        return future.result()

    @property
    def speech(self):
        return [message.data for message in self.heard["speech"]]

    @property
    def scene(self):
        return json.loads(self.heard["scene"][-1].data) if self.heard["scene"] else {}

    def _send(self):
        stamp = self.node.get_clock().now().to_msg()
        for publisher, message in self.frames.items():
            for stamped in getattr(message, "transforms", [message]):
                stamped.header.stamp = stamp
            if self.on_send:
                self.on_send(message)
            publisher.publish(message)

    def _note_health(self, message):
        self.health |= {status.name.split()[-1]: status.message for status in message.status}
