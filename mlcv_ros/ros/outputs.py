"""The topics that carry each scene."""

from __future__ import annotations

import json
from typing import Any

from builtin_interfaces.msg import Time
from rclpy.node import Node
from std_msgs.msg import Header, String
from visualization_msgs.msg import MarkerArray

from mlcv_ros.guide.phrasing import caption_lines
from mlcv_ros.ros.markers import pose_message, scene_markers, vector
from mlcv_ros.scene.records import Scene
from mlcv_ros.settings import Corridor, Speech

try:
    from vision_msgs import msg as vision
except ImportError:
    vision = None


class Outputs:
    def __init__(self, node: Node, corridor: Corridor, source: str) -> None:
        self._corridor, self._source = corridor, source
        self._scene = node.create_publisher(String, "~/scene", 10)
        self._captions = node.create_publisher(String, "~/captions", 10)
        self._markers = node.create_publisher(MarkerArray, "~/markers", 10)
        self._detections = vision and node.create_publisher(
            vision.Detection3DArray, "~/detections", 10
        )

    def publish(self, scene: Scene, said: list[str]) -> None:
        cloud = scene.glance.cloud
        seconds, nanoseconds = divmod(cloud.stamp_ns, 10**9)
        header = Header(stamp=Time(sec=seconds, nanosec=nanoseconds), frame_id=cloud.frame)
        self._scene.publish(String(data=json.dumps(scene.record(self._source, said))))
        if self._markers.get_subscription_count():
            self._markers.publish(scene_markers(scene, self._corridor, header))
        if self._detections and self._detections.get_subscription_count():
            self._detections.publish(_detections(scene, header))

    def publish_captions(self, scene: Scene | None, speech: Speech) -> None:
        """No scene withdraws the captions: they have no stamp to show that they are old."""
        self._captions.publish(
            String(data="\n".join(caption_lines(scene, speech)) if scene else "")
        )


def _detections(scene: Scene, header: Header) -> Any:
    array = vision.Detection3DArray(header=header)
    for thing in scene.objects:
        box = thing.box.moved(scene.glance.user_from_cloud.inverse())
        result = vision.ObjectHypothesisWithPose()
        result.hypothesis.class_id, result.hypothesis.score = thing.label, float(thing.score)
        result.pose.pose = pose_message(box.pose)
        bbox = vision.BoundingBox3D(center=result.pose.pose, size=vector(box.size))
        array.detections.append(
            vision.Detection3D(header=header, results=[result], bbox=bbox, id=str(thing.id))
        )
    return array
