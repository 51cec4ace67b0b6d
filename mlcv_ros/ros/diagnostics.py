"""The session's health, on /diagnostics and, when it changes, in the log."""

from __future__ import annotations

from collections import deque
from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from mlcv_ros.ground.placed import PlacedFrame, PlacedMap
from mlcv_ros.recognition.hub import download_progress
from mlcv_ros.ros.message_types import HAS_TF
from mlcv_ros.ros.poses import Poses
from mlcv_ros.ros.subscriptions import Inputs
from mlcv_ros.session import Session, Update
from mlcv_ros.world.faults import Fault
from mlcv_ros.world.health import LATE_S

OK, WARN, ERROR = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR
_WINDOW_S = 3.0
_LEAST_RATE_HZ = 4.0
_FLOOR_SOURCES = {
    "tf": "from TF",
    "view": "in view",
    "mount": "from sensor_height",
    "memory": "out of view; using the last one seen",
}


class Status(NamedTuple):
    level: bytes
    message: str
    values: Mapping[str, object] = MappingProxyType({})


class Diagnostics:
    def __init__(self, node: Node, session: Session, inputs: Inputs, poses: Poses) -> None:
        self._node, self._session, self._inputs, self._poses = node, session, inputs, poses
        self._world, self._health = session.world, session.world.health
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._arrivals: deque[float] = deque(maxlen=1000)
        self._unrecognised, self._hazards_ms = 0, 0.0
        self._logged: dict[str, str] = {}

    def count_frame(self, now: float) -> None:
        self._arrivals.append(now)
        self._unrecognised += 1

    def count_update(self, update: Update) -> None:
        self._unrecognised -= update.recognised
        self._hazards_ms = update.scene.hazards_ms if update.scene else self._hazards_ms

    def publish(self, now: float) -> None:
        parts = {
            "camera": self._camera_health(now),
            "clock": self._clock_health(),
            "tf": self._tf_health(now),
            "floor": self._floor_health(now),
            "model": self._model_health(),
            "pictures": self._picture_health(),
            "audio": self._audio_health(),
        }
        array, name = DiagnosticArray(), self._node.get_name()
        array.header.stamp = self._node.get_clock().now().to_msg()
        for part, (level, message, values) in parts.items():
            pairs = [KeyValue(key=key, value=str(value)) for key, value in values.items()]
            status = DiagnosticStatus(
                level=level, name=f"{name}: {part}", message=message, values=pairs
            )
            status.hardware_id = self._inputs.topic
            array.status.append(status)
            if level != OK and self._logged.get(part) != message:
                self._node.get_logger().warning(f"{part}: {message}")
            self._logged[part] = message
        self._publisher.publish(array)

    def _camera_health(self, now: float) -> Status:
        recent = [time for time in self._arrivals if now - time < _WINDOW_S]
        rate = (len(recent) - 1) / (recent[-1] - recent[0]) if len(recent) > 1 else 0.0
        rejection = self._health.rejection
        values: dict[str, object] = {
            "rate_hz": round(rate, 1),
            "dropped_as_unreadable": rejection.count if rejection else 0,
            "skipped_by_recognition": self._unrecognised,
        }
        if placed := self._world.placed:
            values["data_age_s"] = round(now - placed.time, 2)
            values["stamp_age_s"] = round(self._health.stamp_age, 3)
            values["hazards_ms"] = round(self._hazards_ms, 1)
        faults = self._health.active(now)
        if rejection and now - rejection.time < _WINDOW_S:
            return Status(ERROR if Fault.BAD_DATA in faults else WARN, rejection.cause, values)
        if not placed or Fault.CAMERA_LOST in faults:
            level = ERROR if placed or Fault.NO_CAMERA in faults else WARN
            return Status(level, f"no clouds: {self._inputs.advice()}", values)
        if Fault.CAMERA_FROZEN in faults:
            return Status(ERROR, "frozen: its stamps or its data have stopped changing", values)
        if Fault.DELAYED in faults:
            return Status(ERROR, "its clouds are too old to speak of; see the clock", values)
        if Fault.PARTLY_COVERED in faults:
            return Status(
                WARN, "one side of the picture has no depth; is the lens covered?", values
            )
        if Fault.MERGED in faults:
            message = (
                "no sensor is at the cloud's origin, so floor that returns nothing is not noticed"
            )
            return Status(WARN, message, values)
        if Fault.COVERED in faults:
            return Status(ERROR, "covered, or nothing is in range", values)
        if isinstance(placed, PlacedMap):
            return Status(WARN, "a map, not a sensor's view: objects only, and no hazards", values)
        if 0 < rate < _LEAST_RATE_HZ:
            return Status(WARN, "too few clouds a second for timely warnings", values)
        return Status(OK, "receiving", values)

    def _clock_health(self) -> Status:
        if not isinstance(placed := self._world.placed, PlacedFrame):
            return Status(OK, "no stamps to judge")
        if not placed.cloud.stamp_ns:
            return Status(WARN, "stamps are zero; going by the time of arrival")
        if abs(self._health.stamp_age) > LATE_S:
            cause = "clouds are late, the sensor keeps its own clock, or use_sim_time is wrong"
            side = "behind" if self._health.stamp_age > 0 else "ahead of"
            message = f"stamps are {side} this clock: {cause}"
            return Status(WARN, message, {"skew_s": round(self._health.stamp_age, 1)})
        return Status(OK, "stamps agree with this clock")

    def _tf_health(self, now: float) -> Status:
        settings, placed = self._session.settings, self._world.placed
        tree, faults = self._session.tree, self._health.active(now)
        fixed = tree.resolve(settings.fixed_frame, placed.cloud.frame_id if placed else "")
        if jump := self._health.poses.recent_jump(now):
            return Status(WARN, f"{jump}; all that was remembered is cleared")
        if Fault.NOT_ON_MAP in faults:
            return Status(WARN, f"no current transform from the map to {settings.floor_frame}")
        if not HAS_TF:
            return Status(OK, "tf2_msgs is not installed; running without poses")
        if link := self._health.stale_link:
            return Status(WARN, f"position lost: the transform from {link} is late or has stopped")
        if self._health.poses.lost:
            return Status(WARN, f"position lost: no current transform to {fixed}")
        if placed and placed.fixed_from_cloud:
            return Status(
                OK,
                "placed on the map" if isinstance(placed, PlacedMap) else f"remembering in {fixed}",
            )
        if placed and (namesakes := tree.namesakes(fixed)):
            if sum(tree.joins(name, placed.cloud.frame_id) for name in namesakes) > 1:
                return Status(WARN, f"set fixed_frame to one of {', '.join(namesakes)}")
            frame, fixed = placed.cloud.frame_id or "an empty frame_id", " or ".join(namesakes)
            return Status(WARN, f"TF does not join {frame} to {fixed}; running without poses")
        if spaces := " or ".join(self._poses.unheard()):
            return Status(
                WARN, f"the TF under {spaces} is not used; if it is this robot's, set the namespace"
            )
        return Status(OK, f"no transform to {fixed}; running without poses")

    def _floor_health(self, now: float) -> Status:
        if not (placed := self._world.placed):
            return Status(OK, "waiting for a cloud")
        if isinstance(placed, PlacedFrame) and placed.may_be_turned:
            return Status(WARN, "not found; if the camera is not upright, give TF, an IMU or axes")
        if not (floor := placed.floor):
            return Status(WARN, "not found; tilt the camera down, or set sensor_height")
        if Fault.FLOOR_OUT_OF_VIEW in self._health.active(now):
            return Status(WARN, "out of the sensor's view, so falls are missed; tilt it down")
        if isinstance(placed, PlacedFrame) and (doubt := placed.mount_doubt):
            return Status(WARN, "not where TF puts it; check the mount", {"difference": doubt})
        return Status(OK, _FLOOR_SOURCES[floor.source], {"sensor_height_m": round(floor.height, 2)})

    def _model_health(self) -> Status:
        if not (runner := self._session.recognition):
            return Status(OK, "off; hazards only")
        if runner.fault:
            return Status(ERROR, f"recognition is down: {runner.fault}")
        if not (latest := self._world.recognition):
            return Status(OK, runner.summary)
        values = {
            "recognition_ms": round(latest.elapsed_ms),
            "image_features": latest.image_features,
        }
        return Status(
            WARN if latest.limitation else OK, latest.limitation or runner.summary, values
        )

    def _picture_health(self) -> Status:
        if not (runner := self._session.pictures):
            return Status(OK, "off")
        if runner.fault:
            return Status(WARN, f"the picture models are down: {runner.fault}")
        if runner.summary == "loading" and (progress := download_progress()):
            return Status(WARN, progress)
        latest = self._world.pictured
        return Status(
            OK, runner.summary, {"picture_ms": round(latest.elapsed_ms)} if latest else {}
        )

    def _audio_health(self) -> Status:
        if not (voice := self._session.voice):
            return Status(OK, "off; sentences are only published")
        if voice.fault:
            return Status(ERROR, voice.fault)
        return Status(OK, "working" if voice.ready else "starting")
