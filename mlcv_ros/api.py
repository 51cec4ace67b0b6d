"""For Python programs: an array of points in, a Report out."""

from __future__ import annotations

import threading
import warnings
from functools import lru_cache, partial
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from mlcv_ros.devices import DEVICES, Device
from mlcv_ros.errors import InputError, reading
from mlcv_ros.recognition.runner import Inline, InlinePictures, load_recognizer, load_sight
from mlcv_ros.report import DistantObject, FoundFloor, FoundHazard, FoundObject, Report, report
from mlcv_ros.sensors.fields import cloud_from_array
from mlcv_ros.session import Session
from mlcv_ros.settings import Settings
from mlcv_ros.snapshot import snapshot
from mlcv_ros.world.nouns import load_nouns

__all__ = [
    "DistantObject",
    "FoundFloor",
    "FoundHazard",
    "FoundObject",
    "InputError",
    "Report",
    "describe",
]

_recognizer, _sight = lru_cache(maxsize=2)(load_recognizer), lru_cache(maxsize=1)(load_sight)
_one_at_a_time = threading.Lock()  # a CUDA graph has one set of buffers


def describe(
    points: ArrayLike,
    colours: ArrayLike | None = None,
    *,
    sensor_height: float | None = None,
    axes: str = "",
    as_map: bool = False,
    model: str | PathLike[str] | None = None,
    device: Device = "auto",
    pictures: bool = True,
    nouns: str | PathLike[str] | None = None,
) -> Report:
    """The objects, hazards and floor in one cloud, as `mlcv describe` would give them.

    `points` is (N, 3) or (rows, columns, 3), in metres, in the sensor's frame. `colours` has the
    same shape, and runs to 1 or 255; it may instead be three more columns of `points`. The first
    call loads the models. Raises InputError, which names the cause, for anything unusable.
    """
    if device not in DEVICES:
        raise InputError(f"device must be {' or '.join(DEVICES)}, not {device!r}")
    with reading("array"):
        cloud = cloud_from_array(
            np.asarray(points), None if colours is None else np.asarray(colours)
        )
    height = sensor_height.item() if isinstance(sensor_height, np.generic) else sensor_height
    settings = Settings(sensor_height=height, axes=axes)
    if noun_file := Path(nouns) if nouns else None:
        load_nouns(noun_file)
    with _one_at_a_time:
        chosen = Path(model) if model else None, device
        sight = InlinePictures(partial(_sight, *chosen, noun_file)) if pictures else None
        session = Session(settings, Inline(partial(_recognizer, *chosen)), pictures=sight)
        scene, said = snapshot(session, cloud, as_map)
    if (recognition := session.world.recognition) and recognition.limitation:
        warnings.warn(recognition.limitation, stacklevel=2)
    if sight and sight.fault:
        warnings.warn(f"going without the picture models: {sight.fault}", stacklevel=2)
    return report(scene, "array", said)
