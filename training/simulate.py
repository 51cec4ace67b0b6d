"""Renders the `guide` preset's training data. Shards that already exist are kept."""

from __future__ import annotations

import json
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import torch
from scipy.spatial.transform import Rotation
from tqdm import tqdm

from mlcv_ros.cloud.axes import OPTICAL
from mlcv_ros.cloud.cloud import Cloud
from mlcv_ros.cloud.colours import COLOURS, colour_shares, main_colour
from mlcv_ros.cloud.pose import Pose
from mlcv_ros.network.config import PRESETS
from mlcv_ros.network.encoder import ImageEncoder
from mlcv_ros.network.inputs import select_points
from mlcv_ros.network.picture import take_picture
from training.frames import MOST_OBJECTS, POINTS, Frame, Shard, write_shard
from training.simulator.catalog import Catalog
from training.simulator.descriptions import describe_frame
from training.simulator.layouts import furnished_room
from training.simulator.materials import Stylist
from training.simulator.room import Room
from training.simulator.views import Photographer, View

_VIEWS_PER_ROOM = 6
_FLAT_SHARE = 0.3  # of frames whose picture is rebuilt from valid points alone
_CONFIG = replace(PRESETS["guide"], points=POINTS)


@dataclass(frozen=True)
class Job:
    path: Path
    seed: tuple[int, ...]
    frames: int
    furniture: Path | None
    held_out: bool


def simulate(
    out: Path, frames: int, validation: int, furniture: Path | None, workers: int, seed: int
) -> None:
    jobs = []
    for split, count in (("validation", validation), ("train", frames)):
        (out / split).mkdir(parents=True, exist_ok=True)
        held_out = split == "validation"
        for number, start in enumerate(range(0, count, 200)):
            path = out / split / f"{seed}-{number:04}.safetensors"
            size = min(200, count - start)
            jobs.append(Job(path, (seed, held_out, number), size, furniture, held_out))
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn")) as pool:
        for _ in tqdm(pool.map(_run, jobs), "Simulating", len(jobs), unit="shard", disable=None):
            pass


def _run(job: Job) -> None:
    if not job.path.exists():
        write_shard(job.path, _render(job), _CONFIG.classes)
    shard = Shard(job.path)
    if not shard.descriptions_path.exists():
        rng = np.random.default_rng(job.seed)
        records = [
            record
            for row in range(len(shard))
            for record in describe_frame(shard[row], str(row), shard.classes, rng)
        ]
        partial = job.path.with_suffix(".partial")
        partial.write_text(json.dumps(records))
        partial.replace(shard.descriptions_path)


def _render(job: Job) -> list[Frame]:
    torch.set_num_threads(1)
    catalog = _catalog(job.furniture, job.held_out) if job.furniture else None
    style = Stylist(np.random.default_rng(job.seed), catalog)
    frames: list[Frame] = []
    while len(frames) < job.frames:
        room = furnished_room(style)
        views = Photographer(room).random_views(_VIEWS_PER_ROOM)
        frames += filter(None, (_frame(view, room, style.rng) for view in views))
    return frames[: job.frames]


_catalog = cache(Catalog)
_encoder = cache(ImageEncoder)


def _frame(view: View, room: Room, rng: np.random.Generator) -> Frame | None:
    cloud = view.cloud
    assert cloud.rgb is not None
    if rng.random() < _FLAT_SHARE:
        cloud = Cloud(cloud.xyz.reshape(1, -1, 3), cloud.rgb.reshape(1, -1, 3))
    ground_from_room = _ground_from_room(view.room_from_cloud, rng)
    level = (ground_from_room @ view.room_from_cloud).apply(cloud.sample.xyz)
    picture, chosen = take_picture(cloud, OPTICAL), select_points(level, _CONFIG, rng)
    if picture is None or chosen is None:
        return None
    source = cloud.sample.index[chosen.index]
    thing_of_point = view.thing.ravel()[source]
    seen = [t for t in np.unique(thing_of_point) if t >= 0 and room.things[t].label]
    instance = np.full(POINTS, -1, np.int8)
    table = np.full((MOST_OBJECTS, 5), -1.0, np.float32)
    for row, index in enumerate(seen[:MOST_OBJECTS]):
        thing, own = room.things[index], thing_of_point == index
        instance[own] = row
        colour = main_colour(colour_shares(view.albedo.reshape(-1, 3)[source[own]]))
        table[row] = (
            _CONFIG.classes.index(thing.label),
            COLOURS.index(colour) if colour else -1,
            (chosen.walls_from_ground @ ground_from_room @ thing.pose).yaw,
            np.mean(view.thing == index),
            np.linalg.norm(thing.high - thing.low),
        )
    label, colour_index, yaw, picture_share, diagonal = table.T
    tokens = _encoder(torch.device("cpu"))(picture.image[None])[0]
    return Frame(
        points=chosen.points.astype(np.float16),
        rgb=np.asarray(cloud.colours(source)),
        pixels=picture.pixels[chosen.index].astype(np.float16),
        instance=instance,
        tokens=tokens.half().numpy(),
        facing=np.array([chosen.walls_from_ground.yaw], np.float32),
        label=label.astype(np.int8),
        colour=colour_index.astype(np.int8),
        yaw=yaw,
        picture_share=picture_share,
        diagonal=diagonal,
    )


def _ground_from_room(room_from_cloud: Pose, rng: np.random.Generator) -> Pose:
    """The ground frame as a real floor fit would give it: slightly wrong."""
    ahead = room_from_cloud.rotation @ OPTICAL.forward
    under = room_from_cloud.translation * (1, 1, 0)
    exact = Pose.from_yaw(np.arctan2(ahead[1], ahead[0]), under).inverse()
    tilt = Rotation.from_rotvec(rng.normal(0, 0.008, 3)).as_matrix()
    return Pose(tilt, np.array([0, 0, rng.normal(0, 0.015)])) @ exact
