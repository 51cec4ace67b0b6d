"""For `mlcv doctor`: tries ROS as the node would, and prints what it finds."""

from __future__ import annotations

import time

import rclpy
from rclpy.serialization import deserialize_message, serialize_message

from mlcv_ros.ros.advice import other_sources
from mlcv_ros.ros.message_types import HAS_DETECTIONS, HAS_TF, message_type
from mlcv_ros.ros.node import CaptionerNode  # noqa: F401  It imports every package that is needed.

_DISCOVERY_S = 3.0


def main() -> None:
    # This message holds numpy arrays, so it shows a numpy that ROS was not built for.
    info = message_type("sensor_msgs/CameraInfo")
    deserialize_message(serialize_message(info()), info)
    rclpy.init()
    node = rclpy.create_node("mlcv_doctor")
    time.sleep(_DISCOVERY_S)
    notes = [f"As for cameras: {other_sources(node)}."]
    if not HAS_TF:
        notes.append("Without tf2_msgs, poses are not used.")
    if not HAS_DETECTIONS:
        notes.append("Without vision_msgs, no detections are published.")
    print(*notes)
    node.destroy_node()
    rclpy.shutdown()


if __name__ == "__main__":
    main()
