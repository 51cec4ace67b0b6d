"""The node's health, on /diagnostics and, when it changes, in the log."""

from __future__ import annotations

from collections import deque
from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from mlcv_ros.guide.liveness import LATE_S
from mlcv_ros.guide.voice import Voice
from mlcv_ros.pipeline import Pipeline
from mlcv_ros.ros.message_types import HAS_TF
from mlcv_ros.ros.slow_lane import SlowLane
from mlcv_ros.ros.subscriptions import Camera
from mlcv_ros.scene.records import Glance

OK, WARN, ERROR = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR
_WINDOW_S = 3.0
_LEAST_RATE_HZ = 4.0
_FLOOR_SOURCES = {
    "tf": "from TF",
    "view": "in view",
    "mount": "from sensor_height",
    "memory": "out of view; using the last one seen",
}


class Health(NamedTuple):
    level: bytes
    message: str
    values: Mapping[str, object] = MappingProxyType({})


class Diagnostics:
    def __init__(
        self,
        node: Node,
        pipeline: Pipeline,
        camera: Camera,
        lane: SlowLane,
        voice: Voice | None,
    ) -> None:
        self._node, self._pipeline, self._camera = node, pipeline, camera
        self._lane, self._voice = lane, voice
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._arrivals: deque[float] = deque(maxlen=1000)
        self._glance: Glance | None = None
        self._rejection, self._rejected_at, self._rejected = "", float("-inf"), 0
        self._stamp_age = 0.0
        self._received = self.recognised = 0
        self._logged: dict[str, str] = {}

    def count(self, glance: Glance, stamp_age: float) -> None:
        self._glance, self._stamp_age, self._received = glance, stamp_age, self._received + 1
        self._arrivals.append(glance.time)

    def reject(self, cause: str, now: float) -> None:
        self._rejection, self._rejected_at, self._rejected = cause, now, self._rejected + 1
        self._node.get_logger().error(f"Cloud dropped: {cause}", throttle_duration_sec=5)

    def publish(self, now: float) -> None:
        parts = {
            "camera": self._camera_health(now),
            "clock": self._clock_health(),
            "tf": self._tf_health(now),
            "floor": self._floor_health(now),
            "model": self._model_health(),
            "audio": self._audio_health(),
        }
        array, name = DiagnosticArray(), self._node.get_name()
        array.header.stamp = self._node.get_clock().now().to_msg()
        for part, (level, message, values) in parts.items():
            pairs = [KeyValue(key=key, value=str(value)) for key, value in values.items()]
            status = DiagnosticStatus(
                level=level, name=f"{name}: {part}", message=message, values=pairs
            )
            status.hardware_id = self._camera.topic
            array.status.append(status)
            if level != OK and self._logged.get(part) != message:
                self._node.get_logger().warning(f"{part}: {message}")
            self._logged[part] = message
        self._publisher.publish(array)

    def _camera_health(self, now: float) -> Health:
        recent = [time for time in self._arrivals if now - time < _WINDOW_S]
        rate = (len(recent) - 1) / (recent[-1] - recent[0]) if len(recent) > 1 else 0.0
        values: dict[str, object] = {
            "rate_hz": round(rate, 1),
            "dropped_as_unreadable": self._rejected,
            "skipped_by_recognition": self._received - self.recognised,
        }
        if glance := self._glance:
            values["data_age_s"] = round(now - glance.time, 2)
            values["stamp_age_s"] = round(self._stamp_age, 3)
            values["hazards_ms"] = round(glance.elapsed_ms, 1)
        faults = self._pipeline.announcer.faults.active(now)
        if now - self._rejected_at < _WINDOW_S:
            return Health(ERROR if "bad_data" in faults else WARN, self._rejection, values)
        if not glance or "camera_lost" in faults:
            level = ERROR if glance or "no_camera" in faults else WARN
            return Health(level, f"no clouds: {self._camera.advice()}", values)
        if "camera_frozen" in faults:
            return Health(ERROR, "frozen: its stamps or its data have stopped changing", values)
        if "covered" in faults:
            return Health(ERROR, "covered, or nothing is in range", values)
        if glance.map_origin:
            return Health(WARN, "a map, not a sensor's view: objects only, and no hazards", values)
        if 0 < rate < _LEAST_RATE_HZ:
            return Health(WARN, "too few clouds a second for timely warnings", values)
        return Health(OK, "receiving", values)

    def _clock_health(self) -> Health:
        if not self._glance or self._glance.map_origin:
            return Health(OK, "no stamps to judge")
        if not self._glance.cloud.stamp_ns:
            return Health(WARN, "stamps are zero; going by the time of arrival")
        if abs(self._stamp_age) > LATE_S:
            cause = "clouds are late, the sensor keeps its own clock, or use_sim_time is wrong"
            message = (
                f"stamps are {'behind' if self._stamp_age > 0 else 'ahead of'} this clock: {cause}"
            )
            return Health(WARN, message, {"skew_s": round(self._stamp_age, 1)})
        return Health(OK, "stamps agree with this clock")

    def _tf_health(self, now: float) -> Health:
        pipeline, glance = self._pipeline, self._glance
        fixed, faults = pipeline.settings.fixed_frame, pipeline.announcer.faults.active(now)
        if jump := pipeline.odometry.recent_jump(now):
            return Health(WARN, f"{jump}; all that was remembered is cleared")
        if "unplaced" in faults:
            return Health(
                WARN, f"no current transform from the map to {pipeline.settings.floor_frame}"
            )
        if not HAS_TF:
            return Health(OK, "tf2_msgs is not installed; running without poses")
        if glance and (link := pipeline.stale_link(glance)):
            return Health(WARN, f"position lost: the transform from {link} is late or has stopped")
        if pipeline.odometry.lost:
            return Health(WARN, f"position lost: no current transform to {fixed}")
        if glance and glance.fixed_from_cloud:
            return Health(
                OK, "placed on the map" if glance.map_origin else f"remembering in {fixed}"
            )
        if glance and pipeline.tree.has(fixed):
            frame = glance.cloud.frame or "an empty frame_id"
            return Health(WARN, f"TF does not join {frame} to {fixed}; running without poses")
        return Health(OK, f"no transform to {fixed}; running without poses")

    def _floor_health(self, now: float) -> Health:
        if not self._glance:
            return Health(OK, "waiting for a cloud")
        if not (floor := self._glance.floor):
            return Health(WARN, "not found; tilt the camera down, or set sensor_height")
        if "floor_hidden" in self._pipeline.announcer.faults.active(now):
            return Health(WARN, "out of the sensor's view, so falls are missed; tilt it down")
        if doubt := self._glance.mount_doubt:
            return Health(WARN, "not where TF puts it; check the mount", {"difference": doubt})
        return Health(OK, _FLOOR_SOURCES[floor.source], {"sensor_height_m": round(floor.height, 2)})

    def _model_health(self) -> Health:
        if self._lane.fault:
            return Health(ERROR, f"recognition is down: {self._lane.fault}")
        if not (latest := self._pipeline.recognition):
            return Health(OK, self._lane.summary)
        values = {
            "recognition_ms": round(latest.elapsed_ms),
            "image_features": latest.image_features,
        }
        return Health(
            WARN if latest.limitation else OK, latest.limitation or self._lane.summary, values
        )

    def _audio_health(self) -> Health:
        if not self._voice:
            return Health(OK, "off; sentences are only published")
        if self._voice.fault:
            return Health(ERROR, self._voice.fault)
        return Health(OK, "working" if self._voice.ready else "starting")
