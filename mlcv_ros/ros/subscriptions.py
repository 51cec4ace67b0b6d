"""The node's inputs: clouds or depth images, and poses."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from rclpy.exceptions import InvalidTopicNameException
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, Image, PointCloud2

from mlcv_ros.cloud import messages
from mlcv_ros.cloud.cloud import Cloud
from mlcv_ros.cloud.transforms import NEWEST, TransformTree
from mlcv_ros.errors import InputError
from mlcv_ros.ros.advice import why_silent
from mlcv_ros.ros.message_types import HAS_TF, message_type
from mlcv_ros.ros.parameters import NodeSettings

_SAME_LENS_M = 0.005


class MatchedSubscription:
    """Asks for the most that every publisher offers, also when one starts late or restarts.

    A reliable subscriber hears nothing from a best-effort camera, and a best-effort one loses
    large clouds that a reliable camera would have sent again.
    """

    def __init__(
        self, node: Node, kind: type, topic: str, callback: Callable[[Any], None], reliability: str
    ) -> None:
        self._node, self._subscribe = node, partial(node.create_subscription, kind, topic, callback)
        self._kind, self._reliability, self._best_effort_offered = kind, reliability, False
        self._qos = self._wanted(latched=False)
        try:
            self._subscription = self._subscribe(self._qos)
        except InvalidTopicNameException as error:
            raise InputError(f"{topic!r} is not a valid topic name") from error
        self.topic: str = self._subscription.topic_name

    def rematch(self) -> None:
        offers = [info.qos_profile for info in self._node.get_publishers_info_by_topic(self.topic)]
        self._best_effort_offered = any(
            o.reliability == ReliabilityPolicy.BEST_EFFORT for o in offers
        )
        qos = self._wanted(all(o.durability == DurabilityPolicy.TRANSIENT_LOCAL for o in offers))
        if offers and qos != self._qos:
            self._node.destroy_subscription(self._subscription)
            self._qos, self._subscription = qos, self._subscribe(qos)
            policies = f"{qos.reliability.short_key}, {qos.durability.short_key}"
            self._node.get_logger().info(f"Listening to {self.topic} as {policies}")

    def advice(self) -> str:
        """What to try when nothing arrives."""
        if self._best_effort_offered and self._reliability == "reliable":
            return f"{self.topic} is best effort, but reliability is set to reliable; use auto"
        return why_silent(self._node, self.topic, self._kind)

    def _wanted(self, latched: bool) -> QoSProfile:
        lossy = {"auto": self._best_effort_offered, "reliable": False, "best_effort": True}
        qos = QoSProfile(depth=1)
        if lossy[self._reliability]:
            qos.reliability = ReliabilityPolicy.BEST_EFFORT
        if latched:
            qos.durability = DurabilityPolicy.TRANSIENT_LOCAL
        return qos


class Camera:
    """Hands each frame on as a decoder, so that the caller deals with every bad message alike."""

    def __init__(
        self, node: Node, settings: NodeSettings, tree: TransformTree,
        on_frame: Callable[[Callable[[], Cloud]], None],
    ) -> None:  # fmt: skip
        self._node, self._settings, self._tree = node, settings, tree
        self._latest: dict[type, Any] = {}
        self._inputs: list[MatchedSubscription] = []
        depth = settings.depth_topic
        self._listen(
            Image if depth else PointCloud2,
            depth or settings.points_topic,
            lambda message: on_frame(partial(self._decode, message)),
        )
        if depth:
            beside = "/".join([*depth.split("/")[:-1], "camera_info"])
            self._listen(CameraInfo, settings.camera_info_topic or beside, self._keep)
        if settings.color_topic:
            self._listen(Image, settings.color_topic, self._keep)
        self.topic, self.advice = self._inputs[0].topic, self._inputs[0].advice

    def rematch(self) -> None:
        for subscription in self._inputs:
            subscription.rematch()

    def _listen(self, kind: type, topic: str, callback: Callable[[Any], None]) -> None:
        reliability = self._settings.reliability
        self._inputs.append(MatchedSubscription(self._node, kind, topic, callback, reliability))

    def _keep(self, message: Any) -> None:
        self._latest[type(message)] = message

    def _decode(self, message: PointCloud2 | Image) -> Cloud:
        decode = self._decode_depth if isinstance(message, Image) else messages.decode_cloud
        cloud = decode(message)
        return replace(cloud, frame=self._settings.sensor_frame or cloud.frame)

    def _decode_depth(self, depth: Image) -> Cloud:
        if not (info := self._latest.get(CameraInfo)):
            raise InputError(f"no CameraInfo has come on {self._inputs[1].topic}")
        colour, fault = self._latest.get(Image), ""
        if colour and self._lenses_differ(depth, colour):
            # Colour from another lens would paint each object with its neighbour.
            colour, fault = None, "the depth image is not registered to the colour image"
        elif not colour and self._settings.color_topic:
            fault = f"no colour image has come on {self._inputs[2].topic}"
        cloud = messages.decode_depth(depth, messages.decode_intrinsics(info, depth), colour)
        return replace(cloud, colour_fault=fault or cloud.colour_fault)

    def _lenses_differ(self, depth: Image, colour: Image) -> bool:
        offset = self._tree.lookup(depth.header.frame_id, colour.header.frame_id, NEWEST)
        return bool(offset and np.linalg.norm(offset.translation) > _SAME_LENS_M)


def listen_to_tf(node: Node, tree: TransformTree) -> None:
    tree.clock = time.monotonic
    if not HAS_TF:
        return
    moving = QoSProfile(depth=100, reliability=ReliabilityPolicy.BEST_EFFORT)
    latched = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    _follow_tf(node, tree, "/tf", moving, static=False)
    _follow_tf(node, tree, "/tf_static", latched, static=True)


def _follow_tf(node: Node, tree: TransformTree, topic: str, qos: QoSProfile, static: bool) -> None:
    def add_all(message: Any) -> None:
        # The executor takes one message for each cloud, so on a busy machine poses would lag.
        messages.add_transforms(tree, message, static)
        for _ in range(qos.depth):
            if not (taken := subscription.handle.take_message(subscription.msg_type, False)):
                break
            messages.add_transforms(tree, taken[0], static)

    subscription = node.create_subscription(message_type("tf2_msgs/TFMessage"), topic, add_all, qos)
