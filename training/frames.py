"""Simulated frames on disk: shards of points, labels and cached image features."""

from __future__ import annotations

import json
from collections import defaultdict
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save_file

from mlcv_ros.errors import InputError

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
    tokens: np.ndarray  # (*GRID, CHANNELS) float16, from the image encoder
    facing: np.ndarray  # (1,) the yaw in which the camera looks
    label: np.ndarray  # (MOST_OBJECTS,) class index; -1 for padding
    colour: np.ndarray  # (MOST_OBJECTS,) index into COLOURS; -1 for a mixture
    yaw: np.ndarray  # (MOST_OBJECTS,)
    picture_share: np.ndarray  # (MOST_OBJECTS,) how much of the picture each fills
    diagonal: np.ndarray  # (MOST_OBJECTS,) of the whole object, seen or not


def visible_boxes(points: np.ndarray, instance: np.ndarray) -> np.ndarray:
    """(MOST_OBJECTS, 6): the extent of each object's points."""
    boxes = np.zeros((MOST_OBJECTS, 6), np.float32)
    for row in range(instance.max() + 1):
        own = points[instance == row].T.copy()
        if own.size:
            low, high = own.min(1), own.max(1)
            boxes[row] = *(low + high) / 2, *np.maximum(high - low, _LEAST_EDGE_M)
    return boxes


def required_objects(frame: Frame, boxes: np.ndarray) -> np.ndarray:
    """Enough shows that a person would name it. The rest count neither for nor against."""
    counts = np.bincount(frame.instance + 1, minlength=MOST_OBJECTS + 1)[1:]
    extent = np.linalg.norm(boxes[:, 3:], axis=1) / frame.diagonal
    shows = ((extent > 0.5) & (frame.picture_share > 0.004)) | (frame.picture_share > 0.06)
    return (frame.label >= 0) & (counts >= 25) & shows


def write_shard(path: Path, frames: list[Frame], classes: tuple[str, ...]) -> None:
    arrays = {f.name: np.stack([getattr(frame, f.name) for frame in frames]) for f in fields(Frame)}
    partial = path.with_suffix(".partial")
    save_file(arrays, partial, {"format": str(FORMAT_VERSION), "classes": json.dumps(classes)})
    partial.replace(path)


class Shard:
    """Frames are read on demand, so that a data set need not fit in memory."""

    def __init__(self, path: Path) -> None:
        self.path = path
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
    def descriptions(self) -> dict[int, dict[int, list[list[str]]]]:
        """Sentences by frame and object."""
        found: dict[int, dict[int, list[list[str]]]] = defaultdict(lambda: defaultdict(list))
        for record in json.loads(self.descriptions_path.read_text()):
            found[int(record["scene_id"])][int(record["object_id"])].append(record["token"])
        return found

    def __len__(self) -> int:
        return self._file.get_slice("label").get_shape()[0]

    def __getitem__(self, index: int) -> Frame:
        return Frame(*(self._file.get_slice(f.name)[index : index + 1][0] for f in fields(Frame)))
