"""An upright picture, with the points that lie in it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PIL import Image

from mlcv_ros.ground.placed import Placed, PlacedFrame, PlacedPhoto
from mlcv_ros.recognition.picture import own_shape, take_picture
from mlcv_ros.recognition.walls import wall_yaw
from mlcv_ros.sensors.colours import is_mono

LONGEST_SIDE = 1920


@dataclass(frozen=True, eq=False)
class Canvas:
    """Places in the picture are shares of it, across and down. All else is in the ground frame."""

    image: Image.Image
    points: np.ndarray  # (N, 3)
    pixels: np.ndarray  # (N, 2) of each point
    sensor: np.ndarray
    to_rays: np.ndarray  # (3, 3) takes a place, and 1, to a direction
    has_floor: bool  # otherwise heights mean nothing

    def crop(self, rectangle: np.ndarray) -> Image.Image:
        corners = rectangle.reshape(2, 2) * self.image.size
        left, top = np.minimum(corners[0], np.subtract(self.image.size, 2)).astype(int).tolist()
        right, bottom = np.ceil(corners[1]).astype(int).tolist()
        return self.image.crop((left, top, max(right, left + 2), max(bottom, top + 2)))

    def within(self, rectangle: np.ndarray) -> np.ndarray:
        """The indices of its points."""
        across, down = self.pixels.T
        left, top, right, bottom = rectangle
        return np.flatnonzero(
            (across >= left) & (across <= right) & (down >= top) & (down <= bottom)
        )

    def rays(self, places: np.ndarray) -> np.ndarray:
        """(..., 3) unit vectors from the sensor, through (..., 2) places."""
        rays = places @ self.to_rays[:, :2].T + self.to_rays[:, 2]
        return rays / np.linalg.norm(rays, axis=-1, keepdims=True)

    def places(self, points: np.ndarray) -> np.ndarray:
        """(..., 2) for (..., 3) points; far off for those behind the sensor."""
        seen = (points - self.sensor) @ np.linalg.inv(self.to_rays).T
        return seen[..., :2] / np.maximum(seen[..., 2:], 1e-6)

    def size_in_pixels(self, rectangle: np.ndarray) -> np.ndarray:
        return (rectangle[2:] - rectangle[:2]) * self.image.size

    @cached_property
    def ranges(self) -> np.ndarray:
        """(N,) horizontal, from the sensor."""
        return np.hypot(*(self.points - self.sensor)[:, :2].T)

    @cached_property
    def density(self) -> float:
        """How many points the whole picture would hold if every pixel had depth."""
        counts = np.histogramdd(self.pixels, 12, [(0, 1)] * 2)[0]
        return float(np.percentile(counts[counts > 0], 75) * counts.size) if counts.any() else 1.0

    @cached_property
    def walls_yaw(self) -> float:
        return wall_yaw(self.points) if len(self.points) else 0.0

    @cached_property
    def is_mono(self) -> bool:
        return is_mono(np.asarray(self.image))


def canvas_of(placed: Placed) -> Canvas | None:
    """None for a map, a lidar, or a cloud without colour."""
    pose = placed.ground_from_cloud
    if isinstance(placed, PlacedPhoto) and (photo := placed.cloud.image):
        (fx, fy, cx, cy), (rows, columns) = photo.lens.intrinsics, photo.lens.shape
        to_rays = np.array([[columns / fx, 0, -cx / fx], [0, rows / fy, -cy / fy], [0, 0, 1]])
        nothing = np.zeros((0, 3)), np.zeros((0, 2))
        image = Image.fromarray(photo.rgb)
        return Canvas(image, *nothing, pose.translation, pose.rotation @ to_rays, has_floor=False)
    if not isinstance(placed, PlacedFrame) or placed.cloud.rgb is None:
        return None
    if len(placed.cloud.sample.xyz) < 2:
        return None
    frame, axes = placed.cloud, placed.view.lens
    shape = np.array(own_shape(frame, axes))
    rows, columns = (shape * min(1, LONGEST_SIDE / shape.max())).astype(int).clip(1).tolist()
    if not (picture := take_picture(frame, axes, (rows, columns))):
        return None
    rgb = (picture.image.permute(1, 2, 0) * 255).round().byte().contiguous().numpy()
    if (rgb == rgb[0, 0]).all():
        return None
    from_shares = np.array([[2, 0, -1], [0, 2, -1], [0, 0, 1]])
    return Canvas(
        Image.fromarray(rgb),
        pose.apply(frame.sample.xyz),
        (picture.pixels + 1) / 2,
        pose.translation,
        pose.rotation @ np.linalg.inv(picture.from_rays) @ from_shares,
        has_floor=placed.floor is not None,
    )
