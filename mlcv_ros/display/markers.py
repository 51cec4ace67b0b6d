"""A scene as RViz markers, in the cloud's own frame."""

from __future__ import annotations

from typing import Any

import numpy as np

from mlcv_ros.display import shapes
from mlcv_ros.display.messages import Messages
from mlcv_ros.geometry.box import Box
from mlcv_ros.geometry.pose import Pose
from mlcv_ros.ground.placed import PlacedFrame
from mlcv_ros.settings import Corridor
from mlcv_ros.world.scene import Scene

_CUBE, _LINE_LIST, _TEXT, _DELETE_ALL = 1, 5, 9, 3
_LIFETIME_S = 2
_TEXT_M, _LINE_M, _LEAST_EDGE_M = 0.2, 0.02, 0.02


def scene_markers(scene: Scene, corridor: Corridor, messages: Messages) -> Any:
    sheet = _Sheet(scene, messages)
    for thing in scene.objects:
        box, colour = thing.box, shapes.colour_of(thing.label)
        if not np.isfinite([box.centre, box.size]).all():
            continue
        sheet.add("boxes", thing.id, _CUBE, box, colour, 0.25)
        if thing.in_view:  # what is only remembered has no outline
            sheet.lines("outlines", thing.id, shapes.edges(box), colour, 1.0)
        # Seen from above, a deeper box reaches higher up the screen.
        above = shapes.top_of(box) + (0, 0, _TEXT_M + 0.2 * min(box.size[:2].max(), 1.5))
        sheet.text("labels", thing.id, shapes.thing_label(thing), above)
    for number, hazard in enumerate(scene.hazards):
        slab = shapes.hazard_box(hazard)
        sheet.add("hazards", number, _CUBE, slab, shapes.HAZARD, 1.0)
        # Before the slab's foot, clear of the label of any object that it belongs to.
        before = np.array([hazard.place[0] - 0.6, hazard.left, hazard.bottom])
        sheet.text("hazard_labels", number, shapes.hazard_label(hazard), before)
    if isinstance(scene.placed, PlacedFrame):
        outline = shapes.corridor_floor(corridor, corridor.length), shapes.corridor_end(corridor)
        sheet.lines("corridor", 0, np.vstack(outline), shapes.WHITE, 0.45)
    return messages.make("visualization_msgs/MarkerArray", markers=sheet.markers)


class _Sheet:
    """Starts by clearing every namespace, so that nothing of the last scene stays."""

    def __init__(self, scene: Scene, messages: Messages) -> None:
        self._messages, self._frame_from_user = messages, scene.placed.frame_from_user
        self._header = messages.header(scene.placed.cloud)
        self._lifetime = messages.make("builtin_interfaces/Duration", sec=_LIFETIME_S, nanosec=0)
        self.markers = [self._marker(action=_DELETE_ALL)]

    def add(
        self, space: str, number: int, kind: int, box: Box, colour: shapes.Colour, alpha: float,
        **fields: Any,
    ) -> None:  # fmt: skip
        red, green, blue = (channel / 255 for channel in colour)
        self.markers.append(
            self._marker(
                ns=space, id=number, type=kind, lifetime=self._lifetime,
                pose=self._messages.pose(self._frame_from_user @ box.pose),
                scale=self._messages.vector(np.maximum(box.size, _LEAST_EDGE_M)),
                color=self._messages.make("std_msgs/ColorRGBA", r=red, g=green, b=blue, a=alpha),
                **fields,
            )
        )  # fmt: skip

    def lines(
        self, space: str, number: int, segments: np.ndarray, colour: shapes.Colour, alpha: float
    ) -> None:
        middle = segments.mean((0, 1))
        points = [self._messages.point(end) for end in segments.reshape(-1, 3) - middle]
        pen = Box(Pose.from_yaw(0, middle), np.full(3, _LINE_M))
        self.add(space, number, _LINE_LIST, pen, colour, alpha, points=points)

    def text(self, space: str, number: int, text: str, place: np.ndarray) -> None:
        # RViz 2 takes scale.x as the width of a space: https://github.com/ros2/rviz/issues/1336
        letters = Box(Pose.from_yaw(0, place), np.array([_TEXT_M / 3, _TEXT_M, _TEXT_M]))
        self.add(space, number, _TEXT, letters, shapes.WHITE, 1.0, text=text)

    def _marker(self, **fields: Any) -> Any:
        return self._messages.make("visualization_msgs/Marker", header=self._header, **fields)
