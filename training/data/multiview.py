"""Scan2Cap's ENet features: one row for each point of its preprocessed arrays."""

from __future__ import annotations

from pathlib import Path

import h5py
import numpy as np
from scipy.spatial import KDTree

from mlcv_ros.errors import InputError, reading
from mlcv_ros.network.config import INPUT_WIDTHS
from training.data.scans import MOST_POINTS

_PROBES = 2000
_MOST_NEIGHBOUR_CONTRAST = 0.9


def multiview_scenes(path: Path) -> set[str]:
    with reading("HDF5 file", path), h5py.File(path) as file:
        return set(file)


def read_multiview(path: Path, scene: str) -> np.ndarray:
    """The file is some 36 GB, so it is read in place and never copied."""
    with reading("HDF5 file", path), h5py.File(path) as file:
        return file[scene][:]


def check_alignment(path: Path, scene: str, xyz: np.ndarray) -> None:
    features, shape = read_multiview(path, scene), (len(xyz), INPUT_WIDTHS["multiview"])
    if features.shape != shape:
        cause = f"they are {features.shape}, not {shape}"
    # A larger scan was cut to a random draw, and any other draw has as many rows.
    elif len(xyz) == MOST_POINTS and _contrast(features, xyz) > _MOST_NEIGHBOUR_CONTRAST:
        cause = "neighbouring points are no more alike than distant ones"
    else:
        return
    raise InputError(
        f"{path}: the rows of {scene} do not align with its points ({cause}); "
        "compute the features again from these very arrays"
    )


def _contrast(features: np.ndarray, xyz: np.ndarray) -> float:
    """How much neighbours differ, as a share of how much random pairs do."""
    probes, strangers = np.random.default_rng(0).integers(len(xyz), size=(2, _PROBES))
    neighbours = KDTree(xyz).query(xyz[probes], 2)[1][:, 1]
    near, far = (
        abs(features[probes] - features[other]).mean() for other in (neighbours, strangers)
    )
    return float(near / (far + 1e-9))
