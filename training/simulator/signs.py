"""A lettered sign on a wall, as a small depth camera sees it."""

from __future__ import annotations

import io

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from mlcv_ros.geometry.lens import unproject
from mlcv_ros.sensors.frame import Frame
from training.simulator.meshes import TEXTURE_SIZE, Material, Part, box
from training.simulator.render import Camera, Renderer
from training.simulator.sensor import DepthFaults, measure_depth, photograph

_WORDS = "EXIT", "Toilets", "Lift", "Stairs", "Reception", "Way out", "Library", "Staff only"
_INKS = (
    ("white", "green"),
    ("white", "navy"),
    ("black", "white"),
    ("black", "silver"),
    ("white", "black"),
)
_SHAPE, _FINE = (480, 640), 2


def random_words(rng: np.random.Generator) -> str:
    floor, room = rng.integers(1, 10), rng.integers(1, 40)
    return str(
        rng.choice(
            [rng.choice(_WORDS), f"{floor}.{room:02}", f"B{floor}{room:02}"], p=[0.5, 0.3, 0.2]
        )
    )


def signed_wall(words: str, metres: float, slant_deg: float, rng: np.random.Generator) -> Frame:
    """The sign is 10 to 16 cm high, that far off, and seen that far from square on."""
    height, up = rng.uniform(0.1, 0.16), rng.uniform(1.4, 1.7)
    ink, ground = _INKS[rng.integers(len(_INKS))]
    font = ImageFont.load_default(64)
    face = Image.new("RGB", (int(font.getlength(words)) + 60, 110), ground)
    ImageDraw.Draw(face).text(
        np.divide(face.size, 2).tolist(), words, ink, font, "mm", stroke_width=1
    )
    uv = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.float32) * 0.99 + 0.005
    corners = np.c_[
        (uv[:, 0] - 0.5) * height * face.width / face.height,
        np.full(4, -0.01),
        up + uv[:, 1] * height,
    ]
    sign = Part(
        corners.astype(np.float32), np.array([(0, 1, 2), (0, 2, 3)], np.int32),
        np.array([(0, -1, 0)] * 4, np.float32),
        Material(texture=np.asarray(face.resize((TEXTURE_SIZE,) * 2))), uv,
    )  # fmt: skip
    wall = box((-9, 0, 0), (9, 0.1, 3), Material(rng.uniform(0.6, 0.75) + rng.uniform(0, 0.15, 3)))
    floor = box((-9, -9, -0.1), (9, 0, 0), Material(np.full(3, rng.uniform(0.2, 0.5))))
    slant = np.radians(slant_deg) * rng.choice([-1, 1])
    place = np.array([metres * np.sin(slant), -metres * np.cos(slant), 1.35])
    angles = np.pi / 2 + slant + rng.uniform(-0.3, 0.3), 0.15, rng.normal(0, 0.03)
    renderer, view = Renderer([[wall, floor, sign]]), (np.radians(69), np.radians(54.5))
    camera, fine = (
        Camera.aimed(place, angles, view, (n * _SHAPE[0], n * _SHAPE[1])) for n in (1, _FINE)
    )
    lit = renderer.light(fine, renderer.look(fine), place[None] + (0, 0, 1.2), rng)
    Image.fromarray(photograph(lit, rng)).reduce(_FINE).save(
        stream := io.BytesIO(), "JPEG", quality=85
    )
    depth, _ = measure_depth(renderer.look(camera), DepthFaults(noise=0.002), rng)
    return Frame(unproject(depth, camera.intrinsics), np.asarray(Image.open(stream)))
