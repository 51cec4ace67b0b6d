"""ScanRefer's descriptions, and the optional files that go with them: Scan2CAD and GloVe."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from mlcv_ros.errors import InputError, reading

CAD_ANNOTATIONS, CAD_OBJECTS = "full_annotations.json", "aligned_cad2inst_id.json"
SCENE_ID = re.compile(r"\w[\w.-]*")  # it becomes a file's name


class Description(NamedTuple):
    key: str  # Scan2Cap's: scene|object id|object name
    object_id: int
    words: list[str]


def description_file(folder: Path, split: str) -> Path:
    return folder / f"ScanRefer_filtered_{'val' if split == 'validation' else split}.json"


def read_descriptions(path: Path) -> dict[str, list[Description]]:
    """By scene. Tokens are used as they are."""
    scenes = defaultdict(list)
    with reading("list of descriptions", path):
        for number, record in enumerate(json.loads(path.read_bytes()), 1):
            if missing := {"scene_id", "object_id", "object_name", "token"} - set(record):
                raise InputError(f"record {number} lacks {' and '.join(sorted(missing))}")
            scene, object_id, words = record["scene_id"], record["object_id"], record["token"]
            if not isinstance(words, list) or not all(isinstance(word, str) for word in words):
                raise InputError(f"the token of record {number} is not a list of words")
            if not SCENE_ID.fullmatch(scene):
                raise InputError(f"the scene_id of record {number} is not a plain name")
            key = f"{scene}|{object_id}|{record['object_name']}"
            scenes[scene].append(Description(key, int(object_id), words))
    return dict(scenes)


def read_rotations(folder: Path) -> dict[str, dict[str, list[list[float]]]]:
    """Scan2CAD's rotation matrices, by scene and object id."""
    with reading("JSON file", folder / CAD_OBJECTS):
        listed = json.loads((folder / CAD_OBJECTS).read_bytes())
        objects = {scene: {int(k): int(v) for k, v in ids.items()} for scene, ids in listed.items()}
    with reading("Scan2CAD file", folder / CAD_ANNOTATIONS):
        return {
            scene["id_scan"]: {
                # Scan2CAD puts w first, and SciPy last.
                str(ids[position]): Rotation.from_quat(np.roll(model["trs"]["rotation"], -1))
                .as_matrix()
                .tolist()
                for position, model in enumerate(scene["aligned_models"])
                if position in (ids := objects.get(scene["id_scan"], {}))
            }
            for scene in json.loads((folder / CAD_ANNOTATIONS).read_bytes())
        }


def read_glove(path: Path, words: set[str]) -> dict[str, np.ndarray]:
    """The vectors of those words that the text file has."""
    if path.suffix.lower() in (".p", ".pkl", ".zip"):
        raise InputError(f"{path}: give GloVe's text file, such as glove.6B.300d.txt")
    with reading("GloVe text file", path), path.open(encoding="utf-8-sig") as file:
        width = len(file.readline().split()) - 1
        file.seek(0)
        # A few of GloVe's own words have spaces in them, so the numbers are counted from the end.
        rows = (
            line.rstrip().rsplit(" ", width) for line in file if line.partition(" ")[0] in words
        )
        vectors = {
            word: np.array(values, np.float32).reshape(width)
            for word, *values in rows
            if word in words
        }
        if width < 2 or not vectors:
            raise InputError("it has vectors for none of the descriptions' words")
        return vectors
