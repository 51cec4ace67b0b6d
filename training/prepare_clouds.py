"""Converts a folder of a user's own labelled clouds into frames, for fine-tuning."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from mlcv_ros.errors import InputError, reading
from mlcv_ros.geometry.box import Box
from mlcv_ros.geometry.pose import Pose
from mlcv_ros.geometry.transforms import TransformTree
from mlcv_ros.ground.floor import Floor
from mlcv_ros.ground.levelling import Leveller, is_plainly_a_map
from mlcv_ros.language.captions import SYNONYMS
from mlcv_ros.recognition.picture import Picture, take_picture
from mlcv_ros.recognition.tiles import map_tiles
from mlcv_ros.saving import save_json
from mlcv_ros.sensors.cloud import Cloud
from mlcv_ros.sensors.colours import well_exposed
from mlcv_ros.sensors.files import READERS, read_cloud
from mlcv_ros.sensors.frame import Frame as SensorFrame
from mlcv_ros.sensors.frame import Map
from mlcv_ros.settings import Settings
from mlcv_ros.world.nouns import load_nouns
from training.data.frames import Frame, write_shard
from training.data.labelling import CLASSES, Known, LabelledPoints, make_frame
from training.data.scan_split import MANIFEST
from training.parallel import run_all
from training.prepare import refuse
from training.simulator.descriptions import describe_objects, description_record, true_subjects

_SPLITS = "train", "validation"
_CLASS_OF = {name: name for name in CLASSES} | SYNONYMS | {"desk": "table", "counter": "cabinet"}
_SMALLEST_OTHER_M = 0.5
_MARGIN_M = 0.02


@dataclass(frozen=True, eq=False)
class _Labelled:
    label: str
    box: Box  # in the cloud's frame
    captions: list[str]


def prepare_clouds(folder: Path, out: Path, workers: int, seed: int) -> None:
    if (out / MANIFEST).exists():
        raise InputError(f"{out} holds prepared scans; choose another --out")
    splits = _split(folder)
    clouds = [path for paths in splits.values() for path in paths]
    if missing := [
        str(p.with_suffix(".json")) for p in clouds if not p.with_suffix(".json").exists()
    ]:
        refuse(out, "missing", missing)
    if twice := [name for name, count in Counter(p.stem for p in clouds).items() if count > 1]:
        raise InputError(f"{folder} has two clouds named {twice[0]}")
    jobs = []
    for split, other in (_SPLITS, _SPLITS[::-1]):
        (out / split).mkdir(parents=True, exist_ok=True)
        for path in splits[split]:
            # As clouds are added, one may change sides, and must not be left on both.
            for ending in ("safetensors", "json"):
                (out / other / f"own-{path.stem}.{ending}").unlink(missing_ok=True)
            jobs.append((path, out / split / f"own-{path.stem}.safetensors", seed))
    if faults := list(filter(None, run_all(_convert, jobs, workers, "Preparing"))):
        refuse(out, "unreadable", faults)
    for split, paths in splits.items():
        print(f"{split}: {len(paths):,} clouds")


def _split(folder: Path) -> dict[str, list[Path]]:
    def clouds_in(place: Path) -> list[Path]:
        visible = (path for path in place.iterdir() if not path.name.startswith("."))
        return sorted(path for path in visible if path.suffix.lower() in READERS)

    if all((folder / split).is_dir() for split in _SPLITS):
        splits = {split: clouds_in(folder / split) for split in _SPLITS}
    else:
        # Neighbours in a recording are alike, so the held-out fifth is one stretch.
        clouds = clouds_in(folder)
        cut = len(clouds) - max(1, len(clouds) // 5)
        splits = {"train": clouds[:cut], "validation": clouds[cut:]}
    if not all(splits.values()):
        raise InputError(f"{folder} needs PCD, PLY or NPY clouds for training and for validation")
    return splits


def _convert(job: tuple[Path, Path, int]) -> str | None:
    """Returns what is wrong with the cloud or its labels."""
    path, shard, seed = job
    labels, done = path.with_suffix(".json"), shard.with_suffix(".json")
    if done.exists() and done.stat().st_mtime > max(path.stat().st_mtime, labels.stat().st_mtime):
        return None
    torch.set_num_threads(1)
    try:
        floor, objects = _read_labels(labels)
        with reading("cloud", path):
            _write_frames(read_cloud(path), floor, objects, shard, np.random.default_rng(seed))
    except InputError as error:
        return str(error)
    return None


def _read_labels(path: Path) -> tuple[Floor | None, list[_Labelled]]:
    """The record that `mlcv describe --json` prints, once a person has corrected it."""
    with reading("record of labels", path):
        record = json.loads(path.read_bytes())
        floor = None
        if known := record.get("floor"):
            up = np.reshape(known["up"], 3)
            floor = Floor(up / np.linalg.norm(up), float(known["height_m"]))
        return floor, list(filter(None, map(_labelled, record["objects"])))


def _labelled(thing: dict[str, Any]) -> _Labelled | None:
    """None for a small thing that only the picture models know, which is background."""
    if missing := {"label", "center", "size"} - set(thing):
        raise InputError(f"an object lacks {' and '.join(sorted(missing))}")
    centre, size = (np.array(thing[name], float).reshape(3) for name in ("center", "size"))
    if not (label := _CLASS_OF.get(given := thing["label"].strip().lower())):
        if given not in ("writing", *(noun.label for noun in load_nouns())):
            raise InputError(f"{thing['label']!r} is not one of {', '.join(CLASSES)}")
        if size.max() < _SMALLEST_OTHER_M:
            return None
        label = "other"
    pose = Pose.from_quaternion(thing.get("orientation", (0, 0, 0, 1)), centre)
    caption = thing.get("caption") or []
    return _Labelled(label, Box(pose, size), [caption] if isinstance(caption, str) else caption)


def _write_frames(
    cloud: SensorFrame, floor: Floor | None, objects: list[_Labelled], shard: Path,
    rng: np.random.Generator,
) -> None:  # fmt: skip
    frames: list[Frame] = []
    records, seen = [], set()
    for index, ground_from_cloud, picture in _parts(cloud, floor):
        points = _label_points(cloud, index, ground_from_cloud, objects)
        seen.update(np.unique(points.owner).tolist())
        if made := make_frame(points, picture, rng):
            (frame, keys), scene = made, str(len(frames))
            frames.append(frame)
            for record in describe_objects(true_subjects(frame, CLASSES), scene, rng):
                if not objects[keys[int(record["object_id"])]].captions:
                    records.append(record)
            for row, key in enumerate(keys):
                for number, text in enumerate(objects[key].captions):
                    records.append(description_record(scene, row, objects[key].label, number, text))
    if not frames:
        raise InputError("it has too few points above its floor")
    if objects and seen == {-1}:
        raise InputError("no box holds any point; boxes are in metres, in the cloud's own frame")
    write_shard(shard, frames, CLASSES)
    save_json(shard.with_suffix(".json"), records)


def _parts(
    cloud: SensorFrame, floor: Floor | None
) -> Iterator[tuple[np.ndarray, Pose, Picture | None]]:
    """What the product would look at: one view, or each tile of a map."""
    leveller = Leveller(Settings(), TransformTree())
    if is_plainly_a_map(cloud):
        ground_from_cloud = leveller.place_map(Map.of(cloud), 0).ground_from_cloud
        for tile in map_tiles(cloud, ground_from_cloud):
            yield tile.index, tile.ground_from_tile.inverse() @ ground_from_cloud, None
        return
    placed = leveller.place(cloud, 0)
    if not (floor := floor or placed.floor):
        raise InputError("no floor is in view; give `floor` in its labels")
    yield (
        cloud.sample.index,
        floor.ground_from_cloud(placed.view.lens),
        take_picture(cloud, placed.view.lens),
    )


def _label_points(
    cloud: Cloud, index: np.ndarray, ground_from_cloud: Pose, objects: list[_Labelled]
) -> LabelledPoints:
    xyz, rgb = cloud.xyz[np.divmod(index, cloud.xyz.shape[1])], cloud.colours(index)
    owner = np.full(len(xyz), -1)
    # Smallest last: a chair that is pushed in keeps its points from the table.
    for key in sorted(range(len(objects)), key=lambda key: -objects[key].box.size.prod()):
        owner[objects[key].box.holds(xyz, _MARGIN_M)] = key
    known = {
        key: Known(thing.label, np.nan, float(np.linalg.norm(thing.box.size)))
        for key, thing in enumerate(objects)
    }
    if rgb is None:
        return LabelledPoints(
            ground_from_cloud.apply(xyz), np.zeros(xyz.shape, np.uint8), None, owner, known
        )
    return LabelledPoints(ground_from_cloud.apply(xyz), rgb, well_exposed(rgb), owner, known)
