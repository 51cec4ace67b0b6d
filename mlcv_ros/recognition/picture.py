"""A frame's picture, upright and at a model's size. A coloured cloud yields one too."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numba
import numpy as np
import torch
from torch.nn import functional

from mlcv_ros.geometry.axes import Axes
from mlcv_ros.geometry.lens import Lens
from mlcv_ros.ground.placed import PlacedFrame
from mlcv_ros.network.config import HEIGHT, WIDTH
from mlcv_ros.sensors.cloud import ANY_COLOURS, ANY_POINTS, has_depth
from mlcv_ros.sensors.colours import is_mono
from mlcv_ros.sensors.frame import Frame
from mlcv_ros.world.observations import Observation

_WIDEST_TANGENT = 1.8  # 61 degrees off axis; a wider cloud did not come from one pinhole
_LEAST_COVERAGE = 0.1
_DENSITY_CELLS, _SAFE_DENSITY = 12, 0.93
_LEAST_IN_PICTURE = 0.85  # of a thing whose colour is named


@dataclass(frozen=True, eq=False)
class Picture:
    image: torch.Tensor  # (3, rows, columns), 0 to 1, upright
    pixels: np.ndarray  # (N, 2) across and down, -1 to 1, for each point of the cloud's sample
    from_rays: np.ndarray  # (3, 3) takes a direction in the cloud's frame to those pixels, and 1


def take_picture(
    frame: Frame, axes: Axes, shape: tuple[int, int] = (HEIGHT, WIDTH)
) -> Picture | None:
    """None when the frame has no colour, or is too wide or sparse to be a camera's view."""
    if frame.rgb is None or len(frame.sample.xyz) < 2:
        return None
    view = np.stack([-axes.left, -axes.up, axes.forward])
    across, down, ahead = view @ frame.sample.xyz.T
    inside = np.maximum(abs(across), abs(down)) < _WIDEST_TANGENT * ahead
    if inside.mean() < 0.95:
        return None
    if image := frame.image:
        projection = _upright(image.lens, view)
        pixels = np.c_[image.lens.project(frame.sample.xyz)[:, ::-1], np.ones(len(ahead))]
        everywhere = np.broadcast_to(np.float32(1), image.rgb.shape)
        sums = _splat(everywhere, image.rgb, projection, True, *shape)
        pixels, projection = pixels @ projection[:2].T, projection @ _to_grid(image.lens)
    elif lens := frame.lens:
        projection = _upright(lens, view)
        grid = np.stack([*np.divmod(frame.sample.index, lens.shape[1]), np.ones(len(ahead))], 1)
        sums = _splat(frame.xyz, frame.rgb, projection, True, *shape)
        pixels, projection = grid @ projection[:2].T, projection @ _to_grid(lens)
    else:
        tangents = np.stack([across, down], 1) / np.maximum(ahead, 1e-6)[:, None]
        half_view = _half_view(tangents[inside])
        projection = view / np.append(half_view, 1)[:, None]
        sums, pixels = _splat(frame.xyz, frame.rgb, projection, False, *shape), tangents / half_view
    if (sums[..., 3] > 0).sum() < _LEAST_COVERAGE * min(shape[0] * shape[1], HEIGHT * WIDTH):
        return None
    filled = _fill_holes(torch.from_numpy(sums).permute(2, 0, 1)[None])[0] / 255
    return Picture(filled, pixels.astype(np.float32), projection)


def own_shape(frame: Frame, axes: Axes) -> tuple[int, int]:
    """The rows and columns at which the upright picture has all its detail, and no gaps."""
    view = np.stack([-axes.left, -axes.up, axes.forward])
    if lens := frame.image.lens if frame.image else frame.lens:
        rows, columns = lens.shape
        return (rows, columns) if _upright(lens, view)[0, 1] else (columns, rows)
    local = frame.sample.xyz @ view.T
    tangents = local[:, :2] / np.maximum(local[:, 2:], 1e-6)
    half = _half_view(tangents.clip(-_WIDEST_TANGENT, _WIDEST_TANGENT))
    # A flat cloud has a point for each pixel, in the parts of its view that have depth.
    counts = np.histogramdd(tangents, _DENSITY_CELLS, [(-side, side) for side in half])[0]
    share = np.percentile(counts[counts > 0], 75) / len(local) if counts.any() else 0
    pixels = share * counts.size * frame.xyz[..., 0].size * _SAFE_DENSITY
    columns, rows = (half * np.sqrt(pixels / half.prod())).astype(int).tolist()
    return max(rows, 1), max(columns, 1)


def with_seen_colours(observations: list[Observation], placed: PlacedFrame) -> list[Observation]:
    """A mono picture would make all things gray, and what is outside a picture is painted black."""
    if not (image := placed.cloud.image):
        return observations
    mono, size = is_mono(image.rgb), np.array(image.lens.shape[::-1])

    def is_seen(surface: np.ndarray | None) -> bool:
        if mono or surface is None:
            return not mono
        pixels = image.lens.project(placed.ground_from_cloud.inverse().apply(surface))
        return bool((abs(pixels - (size - 1) / 2) < size / 2).all(1).mean() > _LEAST_IN_PICTURE)

    def colourless(seen: Observation) -> Observation:
        return replace(seen, attributes={k: v for k, v in seen.attributes.items() if k != "colour"})

    return [seen if is_seen(seen.surface) else colourless(seen) for seen in observations]


def _upright(lens: Lens, view: np.ndarray) -> np.ndarray:
    """Maps (row, column, 1) to the picture, turning the image of a camera on its side."""
    rows, columns = lens.shape
    # How far across and down the picture a step along the image's rows, and columns, goes.
    steps = (view[:2] @ (lens.pose.rotation[:, :2] / lens.intrinsics[:2])).T[::-1]
    to_unit = np.array([[2 / rows, 0, 1 / rows - 1], [0, 2 / columns, 1 / columns - 1]])
    down = int(abs(steps[:, 1]).argmax())
    signs = np.copysign(1, [steps[1 - down, 0], steps[down, 1]])
    return np.vstack([to_unit[[1 - down, down]] * signs[:, None], [0, 0, 1]])


def _to_grid(lens: Lens) -> np.ndarray:
    """Maps a direction in the cloud's frame to (row, column, 1)."""
    fx, fy, cx, cy = lens.intrinsics
    return np.array([[0, fy, cy], [fx, 0, cx], [0, 0, 1]]) @ lens.pose.rotation.T


def _half_view(tangents: np.ndarray) -> np.ndarray:
    """Keeps a camera's proportions when part of its view returned no depth."""
    across, down = np.maximum(abs(tangents).max(0), 1e-3)
    return np.array([max(across, down * 3 / 4), max(down, across * 9 / 16)])


@numba.njit(
    (ANY_POINTS, ANY_COLOURS, numba.float64[:, :], numba.boolean, numba.int64, numba.int64),
    cache=True,
    nogil=True,
)
def _splat(
    xyz: np.ndarray, rgb: np.ndarray, projection: np.ndarray, by_grid: bool, height: int, width: int
) -> np.ndarray:
    """Sums of red, green and blue, and the count of points, in each pixel."""
    sums = np.zeros((height, width, 4), np.float32)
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
                v = min(int((down + 1) * height / 2), height - 1)
                u = min(int((across + 1) * width / 2), width - 1)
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
