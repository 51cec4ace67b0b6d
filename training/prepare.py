"""Checks ScanNet and ScanRefer, and converts them for training. Finished scenes are kept."""

from __future__ import annotations

import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import save_file

from mlcv_ros.errors import InputError, reading
from mlcv_ros.network.captioner import SPECIAL_WORDS
from mlcv_ros.saving import replacing, save_json
from training.data import scanrefer
from training.data.multiview import check_alignment, multiview_scenes
from training.data.preprocessed import Preprocessed
from training.data.scan_split import (
    EMBEDDINGS,
    FORMAT_VERSION,
    MANIFEST,
    ROTATIONS,
    read_manifest,
    scan_path,
)  # fmt: skip
from training.data.scannet import TRAINING_LIST, RawScanNet
from training.data.scans import load_scan, save_scan
from training.parallel import run_all

_SPLITS = "train", "validation"
_MOST_LISTED = 20


@dataclass(frozen=True)
class Sources:
    scanrefer: Path
    scannet: Path | None = None
    preprocessed: Path | None = None  # takes the place of `scannet`
    multiview: Path | None = None
    scan2cad: Path | None = None
    glove: Path | None = None

    @property
    def scans(self) -> RawScanNet | Preprocessed:
        if self.preprocessed:
            return Preprocessed(self.preprocessed)
        if self.multiview:
            raise InputError("--multiview needs --preprocessed, whose rows its features follow")
        if not self.scannet:
            raise InputError("give --scannet or --preprocessed")
        return RawScanNet(self.scannet)


def prepare(sources: Sources, out: Path, workers: int, seed: int) -> None:
    lists = {split: scanrefer.description_file(sources.scanrefer, split) for split in _SPLITS}
    if absent := _absent_inputs(sources, list(lists.values())):
        refuse(out, "missing", [str(path) for path in absent])
    described = {split: scanrefer.read_descriptions(path) for split, path in lists.items()}
    splits = _scene_lists(sources, {split: set(scenes) for split, scenes in described.items()})
    scenes = splits["train"] + splits["validation"]
    manifest = _manifest(sources, splits, seed)
    _check_resumable(out, manifest)
    _check_scenes(sources, scenes, out)
    (out / "scans").mkdir(parents=True, exist_ok=True)
    if sources.scan2cad:
        save_json(out / ROTATIONS, scanrefer.read_rotations(sources.scan2cad))
    if sources.glove:
        words = {w for told in described["train"].values() for one in told for w in one.words}
        vectors = scanrefer.read_glove(sources.glove, words | set(SPECIAL_WORDS))
        with replacing(out / EMBEDDINGS) as partial:
            save_file({f"word {word}": vector for word, vector in vectors.items()}, partial)
    save_json(out / MANIFEST, manifest | {"complete": False})
    for split, path in lists.items():
        with replacing(out / f"{split}.json") as partial:
            partial.write_bytes(path.read_bytes())
    jobs = [(sources, scene, out, seed) for scene in scenes]
    if faults := list(filter(None, run_all(_convert, jobs, workers, "Preparing"))):
        refuse(out, "unreadable", faults)
    (out / "problems.txt").unlink(missing_ok=True)
    save_json(out / MANIFEST, manifest | {"complete": True})
    _report(out, manifest, described)


def _absent_inputs(sources: Sources, lists: list[Path]) -> list[Path]:
    paths = [sources.scans.root, *lists, sources.multiview, sources.glove]
    if cad := sources.scan2cad:
        paths += [cad / scanrefer.CAD_ANNOTATIONS, cad / scanrefer.CAD_OBJECTS]
    return [path for path in paths if path and not path.exists()]


def _scene_lists(sources: Sources, described: dict[str, set[str]]) -> dict[str, list[str]]:
    """With ScanNet's own list, the detector also trains on the scenes that nobody described."""
    train, validation = described["train"], described["validation"]
    listing = RawScanNet(sources.scannet or sources.scans.root).beside(TRAINING_LIST)
    if listing.exists():
        with reading("list of scenes", listing):
            listed = listing.read_text("utf-8-sig").split()
            if not all(map(scanrefer.SCENE_ID.fullmatch, listed)):
                raise InputError("it must have one scene's name on each line")
        train = train | set(listed)
    for split, scenes in described.items():
        if not scenes:
            raise InputError(f"{scanrefer.description_file(sources.scanrefer, split)} is empty")
    if both := sorted(train & validation):
        raise InputError(f"{both[0]} is in both the training and the validation split")
    return {"train": sorted(train), "validation": sorted(validation)}


def _manifest(sources: Sources, splits: dict[str, list[str]], seed: int) -> dict[str, Any]:
    paths = {name: getattr(sources, name) for name in ("multiview", "scan2cad", "glove")}
    return {
        "format": FORMAT_VERSION,
        "kind": "preprocessed" if sources.preprocessed else "raw",
        "seed": seed,
        "scans": str(sources.scans.root.resolve()),
        **{name: path and str(path.resolve()) for name, path in paths.items()},
        "splits": splits,
    }


def _check_resumable(out: Path, manifest: dict[str, Any]) -> None:
    if (out / MANIFEST).exists():
        earlier = read_manifest(out)
        if changed := [
            name for name in ("kind", "seed", "scans") if earlier[name] != manifest[name]
        ]:
            was = f"{changed[0]} {earlier[changed[0]]}"
            raise InputError(f"{out} was prepared with {was}; choose another --out")
    elif (out / "train").exists():
        raise InputError(f"{out} holds frames; choose another --out")


def _check_scenes(sources: Sources, scenes: list[str], out: Path) -> None:
    wanted = (scene for scene in scenes if not scan_path(out, scene).exists())
    needs = dict.fromkeys(path for scene in wanted for path in sources.scans.needs(scene))
    missing = [str(path) for path in needs if not path.is_file()]
    if sources.multiview:
        present = multiview_scenes(sources.multiview)
        missing += [f"{scene} in {sources.multiview}" for scene in scenes if scene not in present]
    if missing:
        refuse(out, "missing", missing)


def _convert(job: tuple[Sources, str, Path, int]) -> str | None:
    """Returns what is wrong with the scene, so that one run names every bad one."""
    sources, scene, out, seed = job
    path = scan_path(out, scene)
    try:
        if not path.exists():
            rng = np.random.default_rng((seed, zlib.crc32(scene.encode())))
            save_scan(sources.scans.read(scene, rng).grounded(), path)
        if sources.multiview:
            check_alignment(sources.multiview, scene, load_scan(path).xyz)
    except InputError as error:
        return str(error) if scene in str(error) else f"{scene}: {error}"
    return None


def refuse(out: Path, state: str, problems: list[str]) -> None:
    problems = list(dict.fromkeys(problems))
    lines = [f"{len(problems)} {state}:", *problems[:_MOST_LISTED]]
    if len(problems) > _MOST_LISTED:
        out.mkdir(parents=True, exist_ok=True)
        (out / "problems.txt").write_text("\n".join(problems) + "\n", "utf-8")
        lines.append(f"and more; {out / 'problems.txt'} lists them all")
    raise InputError("\n  ".join(lines))


def _report(
    out: Path,
    manifest: dict[str, Any],
    described: dict[str, dict[str, list[scanrefer.Description]]],
) -> None:
    for split, scenes in described.items():
        count, boxless = sum(map(len, scenes.values())), 0
        for scene, told in scenes.items():
            boxed = set(load_scan(scan_path(out, scene)).object_id.tolist())
            boxless += len({one.object_id for one in told} - boxed)
        print(
            f"{split}: {len(manifest['splits'][split]):,} scenes, {count:,} descriptions; "
            f"{boxless} described objects have no box"
        )
    if not manifest["scan2cad"]:
        print("Without Scan2CAD, the orientation loss is left out.")
    if not manifest["glove"]:
        print("Without GloVe, word vectors are learned.")
