"""The arrays that Scan2Cap and Vote2Cap-DETR make from ScanNet."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from mlcv_ros.errors import InputError, reading
from training.data.scannet import class_of
from training.data.scans import Scan

_ENDINGS = "aligned_vert", "vert", "ins_label", "aligned_bbox"
_SLACK_M = 0.01


@dataclass(frozen=True)
class Preprocessed:
    root: Path

    def needs(self, scene: str) -> list[Path]:
        return [self.root / f"{scene}_{ending}.npy" for ending in _ENDINGS]

    def read(self, scene: str, rng: np.random.Generator) -> Scan:
        """Rows keep their order, which the multiview file relies on."""
        paths = self.needs(scene)
        aligned, raw, owner, table = map(_array, paths)
        shapes = (len(aligned), 9), (len(aligned), 9), (len(aligned),), (len(table), 8)
        for path, array, shape in zip(paths, (aligned, raw, owner, table), shapes, strict=True):
            if array.shape != shape:
                raise InputError(
                    f"{path} is {array.shape}, not {shape}. VoteNet's files have like names, but "
                    "lack normals and object ids; use Scan2Cap's"
                )
        labels = np.array([class_of(int(nyu40)) for nyu40 in table[:, 6]], np.int64)
        table, labels = table[labels >= 0], labels[labels >= 0]
        xyz, boxes = aligned[:, :3].astype(np.float32), table[:, :6].astype(np.float32)
        object_ids, instance = table[:, 7].astype(np.int64), np.full(len(xyz), -1, np.int16)
        for row, object_id in enumerate(object_ids):
            instance[owner == object_id + 1] = row
        own = boxes[instance[instance >= 0]]
        if (abs(xyz[instance >= 0] - own[:, :3]) > own[:, 3:] / 2 + _SLACK_M).any():
            raise InputError(
                f"{paths[3]}: its boxes do not hold their points. Before 2022, Scan2Cap's "
                "single-scene script left them unaligned; preprocess again"
            )
        # These files leave the normals unturned, even beside aligned points.
        turn = Rotation.align_vectors(xyz - xyz.mean(0), raw[:, :3] - raw[:, :3].mean(0))[0]
        normals = turn.apply(aligned[:, 6:]).astype(np.float32)
        rgb = aligned[:, 3:6].astype(np.uint8)
        return Scan(xyz, rgb, normals, instance, boxes, labels, object_ids)


def _array(path: Path) -> np.ndarray:
    with reading("NPY file", path):
        return np.atleast_1d(np.load(path, allow_pickle=False))
