"""The topics that carry each scene. What only a display needs is built only when one listens."""

from __future__ import annotations

import time
from dataclasses import replace
from typing import Any

import numpy as np
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import String
from visualization_msgs.msg import MarkerArray

from mlcv_ros.display.markers import scene_markers
from mlcv_ros.display.messages import USER_FRAME, frame_of
from mlcv_ros.display.shapes import CEILING_M, shades
from mlcv_ros.guide.phrasing import caption_lines
from mlcv_ros.ros.message_types import HAS_DETECTIONS, HAS_TF, MESSAGES, message_type
from mlcv_ros.scene.records import Glance, Scene
from mlcv_ros.scene.report import report
from mlcv_ros.settings import Corridor, Speech

_DISPLAY_SHARE = 0.2  # of the thread that also finds hazards
_PREVIEW_PERIOD_S = 0.09
_PREVIEW_BRIGHTNESS = 0.6  # so that white labels show against a white wall


class Outputs:
    def __init__(self, node: Node, corridor: Corridor, source: str) -> None:
        self._node, self._corridor, self._source = node, corridor, source
        self._scene = node.create_publisher(String, "~/scene", 10)
        self._captions = node.create_publisher(String, "~/captions", 10)
        self._markers = node.create_publisher(MarkerArray, "~/markers", 10)
        self._preview = node.create_publisher(PointCloud2, "~/preview", 1)
        self._detections: Any = HAS_DETECTIONS and node.create_publisher(
            message_type("vision_msgs/Detection3DArray"), "~/detections", 10
        )
        self._user_frame: Any = None
        self._undisplayed: Scene | None = None
        self._previewed = self._next_display = float("-inf")

    def publish(self, scene: Scene, said: list[str]) -> None:
        self._scene.publish(String(data=report(scene, self._source, said).to_json()))
        self._undisplayed = scene
        self.display()

    def display(self) -> None:
        """Shows the newest scene, unless that would take more than its share of the time."""
        began = time.monotonic()
        if not (scene := self._undisplayed) or began < self._next_display:
            return
        self._undisplayed = None
        if began - self._previewed > _PREVIEW_PERIOD_S and self._preview.get_subscription_count():
            self._previewed = began
            self._publish_preview(scene.glance)
        if self._markers.get_subscription_count():
            self._markers.publish(scene_markers(scene, self._corridor, MESSAGES))
        if self._detections and self._detections.get_subscription_count():
            self._detections.publish(_detections(scene))
        self._next_display = began + (time.monotonic() - began) / _DISPLAY_SHARE

    def publish_captions(self, scene: Scene | None, speech: Speech) -> None:
        """No scene withdraws the captions: they have no stamp to show that they are old."""
        self._captions.publish(
            String(data="\n".join(caption_lines(scene, speech)) if scene else "")
        )

    def _publish_preview(self, glance: Glance) -> None:
        """A light cloud, and a level frame to see it from, whatever the sensor and its TF."""
        cloud = glance.cloud
        if HAS_TF:
            # As a static transform it needs no clock, so it serves stamps of zero or 1970 too.
            self._user_frame = self._user_frame or self._node.create_publisher(
                message_type("tf2_msgs/TFMessage"),
                "/tf_static",
                QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL),
            )
            link = frame_of(cloud), USER_FRAME, glance.frame_from_user
            self._user_frame.publish(MESSAGES.transforms(cloud, link))
        xyz, rgb = cloud.sample.xyz, cloud.colours(cloud.sample.index)
        heights = glance.user_from_cloud.apply(xyz)[:, 2]
        low, rgb = heights < CEILING_M, shades(heights) if rgb is None else rgb
        rgb = (rgb * _PREVIEW_BRIGHTNESS).astype(np.uint8)
        light = replace(
            cloud, xyz=glance.frame_from_cloud.apply(xyz[low])[None], rgb=rgb[low][None]
        )
        self._preview.publish(MESSAGES.cloud(light))


def _detections(scene: Scene) -> Any:
    make, header, detections = MESSAGES.make, MESSAGES.header(scene.glance.cloud), []
    for thing in scene.objects:
        box = thing.box.moved(scene.glance.frame_from_user)
        result = make("vision_msgs/ObjectHypothesisWithPose")
        result.hypothesis.class_id, result.hypothesis.score = thing.label, float(thing.score)
        result.pose.pose = MESSAGES.pose(box.pose)
        bbox = make(
            "vision_msgs/BoundingBox3D", center=result.pose.pose, size=MESSAGES.vector(box.size)
        )
        fields = {"header": header, "results": [result], "bbox": bbox, "id": str(thing.id)}
        detections.append(make("vision_msgs/Detection3D", **fields))
    return make("vision_msgs/Detection3DArray", header=header, detections=detections)
