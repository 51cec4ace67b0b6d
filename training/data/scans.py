"""A whole labelled room, and its prepared form on disk."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

from mlcv_ros.errors import InputError, reading
from mlcv_ros.saving import replacing

MOST_POINTS = 50_000
MOST_OBJECTS = 256
_FLOOR_PERCENTILE = 0.99  # about the lowest hundredth, as in VoteNet


@dataclass(frozen=True, eq=False)
class Scan:
    """Walls run along x and y. Metres."""

    xyz: np.ndarray  # (N, 3) float32
    rgb: np.ndarray  # (N, 3) uint8
    normals: np.ndarray  # (N, 3) float32
    instance: np.ndarray  # (N,) int16 row in the tables below; -1 for background
    boxes: np.ndarray  # (M, 6) float32 centre and size
    label: np.ndarray  # (M,) index into SCANNET_CLASSES
    object_id: np.ndarray  # (M,) as in ScanNet and ScanRefer

    def __post_init__(self) -> None:
        if len(self.boxes) > MOST_OBJECTS:
            raise InputError(f"{len(self.boxes)} objects is over the limit of {MOST_OBJECTS}")
        if not len(self.xyz) or not np.isfinite(self.xyz).all():
            raise InputError("it has no points, or some that are not finite")

    def thinned(self, rng: np.random.Generator) -> Scan:
        kept = rng.permutation(len(self.xyz))[:MOST_POINTS]
        names = "xyz", "rgb", "normals", "instance"
        return replace(self, **{name: getattr(self, name)[kept] for name in names})

    def grounded(self) -> Scan:
        """With the floor at z = 0, so that z is each point's height."""
        lift = np.array([0, 0, -np.percentile(self.xyz[:, 2], _FLOOR_PERCENTILE)], np.float32)
        return replace(self, xyz=self.xyz + lift, boxes=self.boxes + np.pad(lift, (0, 3)))


def save_scan(scan: Scan, path: Path) -> None:
    arrays = {f.name: np.ascontiguousarray(getattr(scan, f.name)) for f in fields(Scan)}
    with replacing(path) as partial:
        save_file(arrays, partial)


def load_scan(path: Path) -> Scan:
    with reading("prepared scan", path):
        return Scan(**load_file(path))
