"""The node's inputs: clouds or depth images, and poses."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, Image, PointCloud2

from mlcv_ros.cloud import messages
from mlcv_ros.cloud.cloud import Cloud
from mlcv_ros.cloud.transforms import TransformTree
from mlcv_ros.errors import InputError
from mlcv_ros.ros.parameters import NodeSettings


class MatchedSubscription:
    """Asks for the most that every publisher offers, also when one starts late or restarts.

    A reliable subscriber hears nothing from a best-effort camera, and a best-effort one loses
    large clouds that a reliable camera would have sent again.
    """

    def __init__(self, node: Node, kind: type, topic: str, callback: Callable[[Any], None]) -> None:
        self._node, self._subscribe = node, partial(node.create_subscription, kind, topic, callback)
        self._qos = QoSProfile(depth=1)
        self._subscription = self._subscribe(self._qos)
        self.topic: str = self._subscription.topic_name

    def rematch(self) -> None:
        offers = [info.qos_profile for info in self._node.get_publishers_info_by_topic(self.topic)]
        qos = QoSProfile(depth=1)
        if any(offer.reliability == ReliabilityPolicy.BEST_EFFORT for offer in offers):
            qos.reliability = ReliabilityPolicy.BEST_EFFORT
        if all(offer.durability == DurabilityPolicy.TRANSIENT_LOCAL for offer in offers):
            qos.durability = DurabilityPolicy.TRANSIENT_LOCAL
        if offers and qos != self._qos:
            self._node.destroy_subscription(self._subscription)
            self._qos, self._subscription = qos, self._subscribe(qos)


class Camera:
    """Hands each frame on as a decoder, so that the caller deals with every bad message alike."""

    def __init__(
        self, node: Node, settings: NodeSettings, on_frame: Callable[[Callable[[], Cloud]], None]
    ) -> None:
        self._node = node
        self._latest: dict[str, Any] = {}
        self._inputs: list[MatchedSubscription] = []
        if depth := settings.depth_topic:
            info = settings.camera_info_topic or "/".join([*depth.split("/")[:-1], "camera_info"])
            self._listen(Image, depth, lambda image: on_frame(partial(self._decode_depth, image)))
            self._listen(CameraInfo, info, partial(self._latest.__setitem__, "info"))
            if settings.color_topic:
                self._listen(
                    Image, settings.color_topic, partial(self._latest.__setitem__, "colour")
                )
        else:
            self._listen(
                PointCloud2, "points", lambda m: on_frame(partial(messages.decode_cloud, m))
            )
        self.topic = self._inputs[0].topic

    def rematch(self) -> None:
        for subscription in self._inputs:
            subscription.rematch()

    def advice(self) -> str:
        """What to try when nothing arrives."""
        if self._node.count_publishers(self.topic):
            return f"{self.topic} has a publisher, but nothing arrives; see docs/cameras.md"
        clouds = [
            name
            for name, kinds in self._node.get_topic_names_and_types()
            if "sensor_msgs/msg/PointCloud2" in kinds and self._node.count_publishers(name)
        ]
        if clouds:
            return f"nothing publishes {self.topic}; set points_topic to one of {', '.join(clouds)}"
        return f"nothing publishes {self.topic}, or any cloud; turn on the driver's point cloud"

    def _listen(self, kind: type, topic: str, callback: Callable[[Any], None]) -> None:
        self._inputs.append(MatchedSubscription(self._node, kind, topic, callback))

    def _decode_depth(self, image: Image) -> Cloud:
        if "info" not in self._latest:
            raise InputError(f"no CameraInfo has come on {self._inputs[1].topic}")
        intrinsics = messages.decode_intrinsics(self._latest["info"])
        return messages.decode_depth(image, intrinsics, self._latest.get("colour"))


def listen_to_tf(node: Node, tree: TransformTree) -> bool:
    """False where tf2_msgs is not installed."""
    try:
        from tf2_msgs.msg import TFMessage
    except ImportError:
        return False
    moving = QoSProfile(depth=100, reliability=ReliabilityPolicy.BEST_EFFORT)
    latched = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    node.create_subscription(
        TFMessage, "/tf", lambda m: messages.add_transforms(tree, m, False), moving
    )
    node.create_subscription(
        TFMessage, "/tf_static", lambda m: messages.add_transforms(tree, m, True), latched
    )
    return True
