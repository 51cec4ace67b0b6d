"""Plain photos, which have no depth."""

from __future__ import annotations

import math
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps

from mlcv_ros.errors import InputError, reading
from mlcv_ros.geometry.lens import Intrinsics, Lens
from mlcv_ros.sensors.files import refuse_empty
from mlcv_ros.sensors.frame import ColourImage, Photo

SUFFIXES = ".jpg", ".jpeg", ".png"
MOST_PIXELS = 120_000_000
_LONGEST_SIDE, _SHORTEST_SIDE = 1920, 32
_FILM_DIAGONAL_MM, _USUAL_FOCAL_MM = 43.27, 28  # a phone's main camera, in 35 mm terms


def read_photo(path: Path, intrinsics: Intrinsics | None = None) -> Photo:
    with reading("photo"):
        refuse_empty(path)
        with Image.open(path, formats=("JPEG", "PNG")) as file:
            _check(file)
            focal_mm = (
                file.getexif().get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.FocalLengthIn35mmFilm)
            )
            image = ImageOps.exif_transpose(file).convert("RGB")
        focal = math.hypot(*image.size) * float(focal_mm or _USUAL_FOCAL_MM) / _FILM_DIAGONAL_MM
    usual = Intrinsics(focal, focal, image.width / 2, image.height / 2)
    lens = Lens(intrinsics or usual, (image.height, image.width))
    image.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    return Photo.of(ColourImage(np.asarray(image), lens.resized((image.height, image.width))))


def _check(file: Image.Image) -> None:
    if file.width * file.height > MOST_PIXELS:
        raise InputError(f"it is over the limit of {MOST_PIXELS:,} pixels")
    if min(file.size) * min(1, _LONGEST_SIDE / max(file.size)) < _SHORTEST_SIDE:
        raise InputError(f"at {file.width} by {file.height} pixels, it is too small or too narrow")
    if file.mode.startswith("I"):
        raise InputError(
            "it has 16-bit grey pixels, as a depth image does; give a TUM-layout folder"
        )
