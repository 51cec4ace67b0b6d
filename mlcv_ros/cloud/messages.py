"""ROS messages become clouds and poses. Those of rclpy and of rosbags have the same attributes."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from mlcv_ros.cloud.cloud import Cloud, check_point_count
from mlcv_ros.cloud.depth import Intrinsics, depth_cloud, painted
from mlcv_ros.cloud.fields import cloud_from_fields
from mlcv_ros.cloud.pose import Pose
from mlcv_ros.cloud.transforms import TransformTree
from mlcv_ros.errors import InputError

_FIELD_TYPES = dict(enumerate(("i1", "u1", "i2", "u2", "i4", "u4", "f4", "f8"), start=1))
_WANTED = {"x", "y", "z", "rgb", "rgba", "r", "g", "b"}
DEPTH_ENCODINGS = {"16UC1": ("u2", 0.001), "mono16": ("u2", 0.001), "32FC1": ("f4", 1.0)}
COLOUR_ENCODINGS = {
    "rgb8": (3, slice(3)),
    "rgba8": (4, slice(3)),
    "bgr8": (3, slice(2, None, -1)),
    "bgra8": (4, slice(2, None, -1)),
}
_COLOUR_SKEW_S = 0.2


def nanoseconds(header: Any) -> int:
    return header.stamp.sec * 10**9 + header.stamp.nanosec


def seconds(header: Any) -> float:
    return nanoseconds(header) * 1e-9


def decode_cloud(message: Any) -> Cloud:
    """A PointCloud2, by its own `fields`. `is_dense` is ignored: drivers set it wrongly."""
    rows, columns, step = message.height, message.width, message.point_step
    stamp, frame = nanoseconds(message.header), message.header.frame_id
    if rows * columns == 0:
        return Cloud(np.empty((1, 0, 3), np.float32), None, stamp, frame)
    check_point_count(rows * columns)
    data, packed = memoryview(message.data), columns * step
    # Drivers leave row_step stale after dropping points, so it counts only if the data agrees.
    padded = message.row_step > packed and message.row_step * rows == data.nbytes
    if data.nbytes < rows * packed:
        raise InputError(
            f"the cloud is cut off: {rows * columns:,} points of {step} bytes "
            f"do not fit in {data.nbytes:,} bytes"
        )
    strides = message.row_step if padded else packed, step
    records = np.ndarray((rows, columns), _point_type(message), data, strides=strides)
    return cloud_from_fields(records, stamp, frame)


def _point_type(message: Any) -> np.dtype:
    order = ">" if message.is_bigendian else "<"
    layout = {}
    for field in message.fields:
        if field.name not in _WANTED:
            continue
        if field.datatype not in _FIELD_TYPES:
            raise InputError(f"field {field.name} has the unknown datatype {field.datatype}")
        kind = np.dtype(order + _FIELD_TYPES[field.datatype])
        if field.offset + kind.itemsize > message.point_step:
            raise InputError(f"field {field.name} ends past point_step, {message.point_step}")
        layout[field.name] = kind, field.offset
    return np.dtype(
        {
            "names": list(layout),
            "formats": [kind for kind, _ in layout.values()],
            "offsets": [offset for _, offset in layout.values()],
            "itemsize": message.point_step,
        }
    )


def decode_depth(depth: Any, intrinsics: Intrinsics, colour: Any | None) -> Cloud:
    """A depth Image, and a colour Image registered to it. Unusable colour is left out."""
    if depth.encoding not in DEPTH_ENCODINGS:
        raise InputError(f"depth is encoded as {depth.encoding}, not {', '.join(DEPTH_ENCODINGS)}")
    kind, unit = DEPTH_ENCODINGS[depth.encoding]
    with np.errstate(invalid="ignore"):
        metres = _pixels(depth, kind, 1)[..., 0] * np.float32(unit)
    cloud = depth_cloud(metres, intrinsics, nanoseconds(depth.header), depth.header.frame_id)
    try:
        return cloud if colour is None else painted(cloud, _colour_image(colour, cloud.stamp))
    except InputError as error:  # Hazards need no colour.
        return replace(cloud, colour_fault=str(error))


def _colour_image(image: Any, stamp: float) -> np.ndarray:
    if abs(seconds(image.header) - stamp) > _COLOUR_SKEW_S:
        raise InputError("the colour images are not in step with the depth images")
    if image.encoding not in COLOUR_ENCODINGS:
        known = ", ".join(COLOUR_ENCODINGS)
        raise InputError(f"colour is encoded as {image.encoding}, not {known}")
    channels, order = COLOUR_ENCODINGS[image.encoding]
    return _pixels(image, "u1", channels)[..., order]


def _pixels(image: Any, kind: str, channels: int) -> np.ndarray:
    check_point_count(image.height * image.width)
    dtype, data = np.dtype((">" if image.is_bigendian else "<") + kind), memoryview(image.data)
    pixel = channels * dtype.itemsize
    if image.step < image.width * pixel or data.nbytes < image.height * image.step:
        raise InputError(f"the {image.width} by {image.height} {image.encoding} image is cut off")
    shape = image.height, image.width, channels
    return np.ndarray(shape, dtype, data, strides=(image.step, pixel, dtype.itemsize))


def decode_intrinsics(info: Any, image: Any) -> Intrinsics:
    """A CameraInfo, for an Image that a filter may have made smaller than the calibration's."""
    # ROS 1 spells them with capitals. A rectified image goes by the projection, where there is one.
    camera, projection = (info.K, info.P) if hasattr(info, "K") else (info.k, info.p)
    matrix = np.reshape(projection if projection[0] else camera, (3, -1))
    (fx, _, cx), (_, fy, cy) = matrix[:2, :3].tolist()
    across = image.width / info.width if info.width else 1
    down = image.height / info.height if info.height else 1
    return Intrinsics(fx * across, fy * down, (cx + 0.5) * across - 0.5, (cy + 0.5) * down - 0.5)


def add_transforms(tree: TransformTree, message: Any, static: bool) -> None:
    """A TFMessage. As in tf2, a transform that is not a rigid motion is passed over."""
    for stamped in message.transforms:
        turn, shift = stamped.transform.rotation, stamped.transform.translation
        xyzw, xyz = (turn.x, turn.y, turn.z, turn.w), (shift.x, shift.y, shift.z)
        if np.isfinite(xyz).all() and 0.9 < np.linalg.norm(xyzw) < 1.1:
            stamp = None if static else seconds(stamped.header)
            pose = Pose.from_quaternion(xyzw, xyz)
            tree.add(stamped.header.frame_id, stamped.child_frame_id, pose, stamp)
