"""Labelled frames on disk: shards of points, labels and cached image features."""

from __future__ import annotations

import json
from collections import defaultdict
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save_file

from mlcv_ros.errors import InputError, reading
from mlcv_ros.saving import replacing
from training.data.geometry import instance_boxes
from training.data.scanrefer import Description, read_descriptions

FORMAT_VERSION = 1
POINTS = 6144
MOST_OBJECTS = 48
_LEAST_EDGE_M = 0.1


@dataclass(frozen=True, eq=False)
class Frame:
    """One view, level and aligned with its walls. The camera is above the origin."""

    points: np.ndarray  # (POINTS, 3) float16
    rgb: np.ndarray  # (POINTS, 3) uint8
    pixels: np.ndarray  # (POINTS, 2) float16, as in Picture
    instance: np.ndarray  # (POINTS,) int8 row in the tables below; -1 for background
    tokens: np.ndarray  # (*GRID, CHANNELS) float16, from the image encoder; zeros without one
    facing: np.ndarray  # (1,) the yaw in which the camera looks
    label: np.ndarray  # (MOST_OBJECTS,) class index; -1 for padding
    colour: np.ndarray  # (MOST_OBJECTS,) index into COLOURS; -1 for a mixture
    yaw: np.ndarray  # (MOST_OBJECTS,)
    picture_share: np.ndarray  # (MOST_OBJECTS,) how much of the picture each fills
    diagonal: np.ndarray  # (MOST_OBJECTS,) of the whole object, seen or not


def visible_boxes(points: np.ndarray, instance: np.ndarray) -> np.ndarray:
    """(MOST_OBJECTS, 6): the extent of each object's points."""
    boxes = instance_boxes(points, instance, MOST_OBJECTS)
    boxes[:, 3:] = boxes[:, 3:].clip(min=_LEAST_EDGE_M * boxes.any(1, keepdims=True))
    return boxes


def required_objects(frame: Frame, boxes: np.ndarray) -> np.ndarray:
    """Enough shows that a person would name it. The rest are mere glimpses."""
    counts = np.bincount(frame.instance + 1, minlength=MOST_OBJECTS + 1)[1:]
    extent = np.linalg.norm(boxes[:, 3:], axis=1) / frame.diagonal
    # The back of a chair that is pushed in spans about 0.4 of it.
    shows = ((extent > 0.36) & (frame.picture_share > 0.003)) | (frame.picture_share > 0.035)
    return (frame.label >= 0) & (counts >= 16) & shows


def write_shard(path: Path, frames: list[Frame], classes: tuple[str, ...]) -> None:
    arrays = {f.name: np.stack([getattr(frame, f.name) for frame in frames]) for f in fields(Frame)}
    with replacing(path) as partial:
        save_file(arrays, partial, {"format": str(FORMAT_VERSION), "classes": json.dumps(classes)})


class Shard:
    """Frames are read on demand, so that a data set need not fit in memory."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with reading("file of frames", path):
            self._file = safe_open(path, "np")
        metadata = self._file.metadata() or {}
        if metadata.get("format") != str(FORMAT_VERSION):
            raise InputError(f"{path} is not simulated data of format {FORMAT_VERSION}")
        self.classes = tuple(json.loads(metadata["classes"]))

    @property
    def descriptions_path(self) -> Path:
        """A JSON list in ScanRefer's form, whose `scene_id` is a frame's row in this shard."""
        return self.path.with_suffix(".json")

    @cached_property
    def descriptions(self) -> dict[int, list[Description]]:
        """By frame. An object's id is its row in the frame's tables."""
        scenes = read_descriptions(self.descriptions_path).items()
        return defaultdict(list, {int(row): descriptions for row, descriptions in scenes})

    def __reduce__(self) -> tuple[type, tuple[Path]]:
        return Shard, (self.path,)  # a loader's worker opens the file for itself

    def __len__(self) -> int:
        return self._file.get_slice("label").get_shape()[0]

    def __getitem__(self, index: int) -> Frame:
        return Frame(*(self._file.get_slice(f.name)[index : index + 1][0] for f in fields(Frame)))
