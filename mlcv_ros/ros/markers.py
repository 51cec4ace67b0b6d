"""A scene as RViz markers, in the cloud's own frame."""

from __future__ import annotations

import zlib
from itertools import combinations, product

import numpy as np
from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Point, Quaternion, Vector3
from geometry_msgs.msg import Pose as PoseMessage
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from mlcv_ros.cloud.pose import Pose
from mlcv_ros.cloud.sighting import Box
from mlcv_ros.scene.records import FALLS, Hazard, Scene
from mlcv_ros.settings import Corridor

# Okabe and Ito's palette for colour-blind viewers. Its vermilion is kept for hazards.
_PALETTE = (
    (0.9, 0.62, 0),
    (0.34, 0.71, 0.91),
    (0, 0.62, 0.45),
    (0.94, 0.89, 0.26),
    (0.8, 0.47, 0.65),
)
_HAZARD, _WHITE = (0.84, 0.37, 0), (1, 1, 1)
_LIFETIME = Duration(sec=2)
_TEXT_M = 0.11
_LEAST_EDGE_M = 0.02
_CUBE = np.array(list(product((-0.5, 0.5), repeat=3)))
_EDGES = np.array(
    [end for a, b in combinations(_CUBE, 2) if abs(a - b).sum() == 1 for end in (a, b)]
)


def pose_message(pose: Pose) -> PoseMessage:
    x, y, z, w = pose.quaternion.tolist()
    return PoseMessage(
        position=_point(pose.translation), orientation=Quaternion(x=x, y=y, z=z, w=w)
    )


def vector(values: np.ndarray) -> Vector3:
    x, y, z = map(float, values)
    return Vector3(x=x, y=y, z=z)


def scene_markers(scene: Scene, corridor: Corridor, header: Header) -> MarkerArray:
    cloud_from_user = scene.glance.user_from_cloud.inverse()
    markers = [Marker(header=header, action=Marker.DELETEALL)]

    def add(space: str, number: int, kind: int, box: Box, rgb: tuple, alpha: float) -> Marker:
        red, green, blue = map(float, rgb)
        markers.append(
            Marker(
                header=header, ns=space, id=number, type=kind, lifetime=_LIFETIME,
                pose=pose_message(cloud_from_user @ box.pose),
                scale=vector(np.maximum(box.size, _LEAST_EDGE_M)),
                color=ColorRGBA(r=red, g=green, b=blue, a=alpha),
            )
        )  # fmt: skip
        return markers[-1]

    def label(space: str, number: int, text: str, box: Box) -> None:
        above = box.centre + (0, 0, box.size[2] / 2 + _TEXT_M)
        # RViz takes scale.x as the width of a space.
        size = np.array([_TEXT_M / 3, _TEXT_M, _TEXT_M])
        add(
            space, number, Marker.TEXT_VIEW_FACING, Box(Pose.from_yaw(0, above), size), _WHITE, 1.0
        ).text = text

    for thing in scene.objects:
        colour = _PALETTE[zlib.crc32(thing.label.encode()) % len(_PALETTE)]
        add("boxes", thing.id, Marker.CUBE, thing.box, colour, 0.4 if thing.in_view else 0.15)
        label("labels", thing.id, thing.label + "?" * thing.doubtful, thing.box)
    for number, hazard in enumerate(scene.hazards):
        add("hazards", number, Marker.CUBE, _slab(hazard), _HAZARD, 0.85)
        label("hazard_labels", number, hazard.kind.replace("_", " "), _slab(hazard))
    middle = Pose.from_yaw(0, (corridor.length / 2, 0, corridor.height / 2))
    outline = add("corridor", 0, Marker.LINE_LIST, Box(middle, np.zeros(3)), _WHITE, 0.4)
    outline.points = [
        _point(end) for end in _EDGES * (corridor.length, corridor.width, corridor.height)
    ]
    return MarkerArray(markers=markers)


def _slab(hazard: Hazard) -> Box:
    top = 0.04 if hazard.kind in FALLS else hazard.top or hazard.bottom + 0.5
    centre = hazard.distance, hazard.left, (hazard.bottom + top) / 2
    size = 0.06, max(2 * hazard.half_width, 0.1), max(top - hazard.bottom, 0.04)
    return Box(Pose.from_yaw(0, centre), np.array(size))


def _point(values: np.ndarray) -> Point:
    x, y, z = map(float, values)
    return Point(x=x, y=y, z=z)
