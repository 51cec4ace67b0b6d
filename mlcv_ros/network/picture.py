"""The camera's picture, recovered from a coloured cloud for the image encoder."""

from __future__ import annotations

from dataclasses import dataclass

import numba
import numpy as np
import torch
from torch.nn import functional

from mlcv_ros.cloud.axes import Axes
from mlcv_ros.cloud.cloud import ANY_POINTS, Cloud, has_depth

HEIGHT, WIDTH = 224, 308
_WIDEST_TANGENT = 1.8  # 61 degrees off axis; a wider cloud did not come from one pinhole
_LEAST_COVERAGE = 0.1


@dataclass(frozen=True, eq=False)
class Picture:
    image: torch.Tensor  # (3, HEIGHT, WIDTH), 0 to 1, upright
    pixels: np.ndarray  # (N, 2) across and down, -1 to 1, for each point of the cloud's sample


def take_picture(cloud: Cloud, axes: Axes) -> Picture | None:
    """None when the cloud has no colour, or is too wide or sparse to be a camera's view."""
    if cloud.rgb is None or len(cloud.sample.xyz) < 2:
        return None
    view = np.stack([-axes.left, -axes.up, axes.forward])
    across, down, ahead = view @ cloud.sample.xyz.T
    inside = np.maximum(abs(across), abs(down)) < _WIDEST_TANGENT * ahead
    if inside.mean() < 0.95:
        return None
    tangents = np.stack([across, down], 1) / np.maximum(ahead, 1e-6)[:, None]
    if cloud.organized:
        rows, columns = cloud.xyz.shape[:2]
        grid = np.stack([*np.divmod(cloud.sample.index, columns), np.ones(len(ahead))], 1)
        projection = _upright_grid(grid[inside], tangents[inside], rows, columns)
        pixels = grid @ projection[:2].T
    else:
        half_view = _half_view(tangents[inside])
        projection = view / np.append(half_view, 1)[:, None]
        pixels = tangents / half_view
    sums = torch.from_numpy(_splat(cloud.xyz, cloud.rgb, projection, cloud.organized))
    if (sums[..., 3] > 0).float().mean() < _LEAST_COVERAGE:
        return None
    image = _fill_holes(sums.permute(2, 0, 1)[None])[0] / 255
    return Picture(image, pixels.astype(np.float32))


def _upright_grid(grid: np.ndarray, tangents: np.ndarray, rows: int, columns: int) -> np.ndarray:
    """Maps (row, column, 1) to the picture, turning the image of a camera on its side."""
    slopes = np.linalg.lstsq(grid[::16], tangents[::16], rcond=None)[0]
    to_unit = np.array([[2 / rows, 0, 1 / rows - 1], [0, 2 / columns, 1 / columns - 1]])
    down = int(abs(slopes[:2, 1]).argmax())
    signs = np.copysign(1, [slopes[1 - down, 0], slopes[down, 1]])
    return np.vstack([to_unit[[1 - down, down]] * signs[:, None], [0, 0, 1]])


def _half_view(tangents: np.ndarray) -> np.ndarray:
    """Keeps a camera's proportions when part of its view returned no depth."""
    across, down = np.maximum(abs(tangents).max(0), 1e-3)
    return np.array([max(across, down * 3 / 4), max(down, across * 9 / 16)])


_ANY_COLOURS = numba.types.Array(numba.uint8, 3, "A", readonly=True)


@numba.njit((ANY_POINTS, _ANY_COLOURS, numba.float64[:, :], numba.boolean), cache=True, nogil=True)
def _splat(xyz: np.ndarray, rgb: np.ndarray, projection: np.ndarray, by_grid: bool) -> np.ndarray:
    """Sums of red, green and blue, and the count of points, in each pixel."""
    sums = np.zeros((HEIGHT, WIDTH, 4), np.float32)
    for row in range(xyz.shape[0]):
        for column in range(xyz.shape[1]):
            x, y, z = xyz[row, column, 0], xyz[row, column, 1], xyz[row, column, 2]
            red, green, blue = rgb[row, column, 0], rgb[row, column, 1], rgb[row, column, 2]
            # Some drivers keep the colour of a pixel without depth; others black it out.
            if not has_depth(x, y, z) and not (by_grid and red | green | blue):
                continue
            if by_grid:
                x, y, z = row, column, 1.0
            ahead = projection[2, 0] * x + projection[2, 1] * y + projection[2, 2] * z
            if ahead <= 0:
                continue
            across = (projection[0, 0] * x + projection[0, 1] * y + projection[0, 2] * z) / ahead
            down = (projection[1, 0] * x + projection[1, 1] * y + projection[1, 2] * z) / ahead
            if abs(across) < 1 and abs(down) < 1:
                v = min(int((down + 1) * HEIGHT / 2), HEIGHT - 1)
                u = min(int((across + 1) * WIDTH / 2), WIDTH - 1)
                sums[v, u, 0] += red
                sums[v, u, 1] += green
                sums[v, u, 2] += blue
                sums[v, u, 3] += 1
    return sums


def _fill_holes(sums: torch.Tensor) -> torch.Tensor:
    """Mean colours, with each empty pixel taken from a coarser copy."""
    counts = sums[:, 3:]
    means = sums[:, :3] / counts.clamp(min=1e-12)
    if counts.all():
        return means
    coarse = _fill_holes(functional.avg_pool2d(sums, 2, ceil_mode=True))
    spread = functional.interpolate(coarse, size=sums.shape[2:], mode="bilinear")
    return torch.where(counts > 0, means, spread)
