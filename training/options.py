"""The command line of `python -m training`."""

from __future__ import annotations

import argparse
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

from mlcv_ros.network.config import INPUT_WIDTHS, PRESETS
from training import commands
from training.parallel import default_workers
from training.recipes import RECIPES

DEBIAN_FURNITURE = Path("/usr/share/sweethome3d/furniture")
_Add = Callable[..., object]


class _Help(argparse.ArgumentDefaultsHelpFormatter):
    def _get_help_string(self, action: argparse.Action) -> str | None:
        unset = action.default is None or action.default is False
        return action.help if unset else super()._get_help_string(action)


def parser() -> argparse.ArgumentParser:
    whole = argparse.ArgumentParser(
        prog="python -m training", description="Any command that was stopped resumes if run again."
    )
    parts = whole.add_subparsers(required=True, metavar="COMMAND")
    for run, declare, purpose in (
        (commands.simulate, _simulate, "render labelled frames or whole rooms"),
        (commands.prepare, _prepare, "convert ScanNet and ScanRefer, or your own labelled clouds"),
        (commands.detector, _detector, "stage one"),
        (commands.captioner, _captioner, "stage two, end to end, or self-critical"),
        (commands.phrases, _phrases, "embed the shipped nouns for the picture models"),
        (commands.evaluate, _evaluate, "score detections and captions on the validation split"),
        (commands.score, _score, "score captions in Scan2Cap's files; each figure is times 100"),
        (commands.reproduce, _reproduce, "train and score the rows of the paper's tables"),
    ):
        part = parts.add_parser(
            run.__name__, help=purpose, description=purpose, formatter_class=_Help
        )
        part.set_defaults(run=run)
        declare(part.add_argument)
    return whole


def _at_least(least: float, kind: type) -> Callable[[str], Any]:
    def number(text: str) -> Any:
        if not least <= kind(text) < math.inf:
            raise argparse.ArgumentTypeError(f"must be at least {least}")
        return kind(text)

    return number


_count, _whole, _rate = _at_least(1, int), _at_least(0, int), _at_least(0, float)


def _simulate(add: _Add) -> None:
    add("--out", type=Path, default=Path("data"), help="folder")
    add("--frames", type=_count, default=20_000, help="for training")
    add("--maps", action="store_true", help="frames of whole-room scans, in place of views")
    add("--rooms", type=_count, help="in place of frames, this many rooms in ScanNet's formats")
    add("--validation", type=_count, help="of held-out furniture: 800 frames, or 150 rooms")
    add("--furniture", type=Path, default=DEBIAN_FURNITURE, help="folder of .sh3f catalogs")
    add("--procedural", action="store_true", help="use no catalog; leaves out people")
    add("--demo-walk", action="store_true", help="write the walk of `mlcv demo` instead")
    add("--workers", type=_count, default=default_workers(), help="processes")
    add("--seed", type=_whole, default=0, help="other seeds add other rooms")


def _sources(add: _Add) -> None:
    add("--scannet", type=Path, help="folder with `scans` and the label table")
    add("--scanrefer", type=Path, help="folder with ScanRefer_filtered_train.json and _val.json")
    add("--preprocessed", type=Path, help="Scan2Cap's arrays, in place of raw ScanNet")
    add("--multiview", type=Path, help="Scan2Cap's enet_feats_maxpool.hdf5")
    add("--scan2cad", type=Path, help="folder with Scan2CAD's rotations")
    add("--glove", type=Path, help="text file, such as glove.6B.300d.txt")


def _prepare(add: _Add) -> None:
    _sources(add)
    add("--clouds", type=Path, help="instead, a folder of clouds, each beside its labels")
    add("--out", type=Path, default=Path("data"), help="folder")
    add("--workers", type=_count, default=default_workers(), help="processes")
    add("--seed", type=_whole, default=0, help="for the choice of points")


def _training(add: _Add) -> None:
    add("--recipe", choices=RECIPES, help="named settings: guide for frames, corrected for scans")
    add("--epochs", type=_count, help="in place of the recipe's")
    add("--workers", type=_whole, help="processes that load data: none on a CPU, up to 8 on a GPU")
    add("--seed", type=_whole, default=0, help="for weights and augmentation")


def _inputs(add: _Add) -> None:
    add("--inputs", nargs="+", choices=INPUT_WIDTHS, help="the point channels after xyz")


def _stage(add: _Add, name: str) -> None:
    add("--data", type=Path, default=Path("data"), help="from simulate or prepare")
    add("--out", type=Path, default=Path("runs", name), help="folder")
    _training(add)
    add("--batch", type=_count, help="clouds for each process, in place of the recipe's")
    add("--rate", type=_rate, help="the peak learning rate, in place of the recipe's")


def _detector(add: _Add) -> None:
    _stage(add, "detector")
    add("--preset", choices=PRESETS, help="the network: guide for frames, paper for scans")
    _inputs(add)
    add("--baseline-voting", action="store_true", help="without context voting")
    add("--baseline-fusion", action="store_true", help="without temporal fusion")
    add("--choose-at", type=float, choices=(0.25, 0.5), default=0.5, help="the IoU of its mAP")
    add("--start", type=Path, help="a model whose detector is trained further")
    add("--fine-tune", action="store_true", help="start from the shipped model, at a low rate")


def _captioner(add: _Add) -> None:
    _stage(add, "captioner")
    add("--detector", type=Path, default=Path("runs/detector/model.safetensors"), help="model")
    add("--frames", type=_count, default=6000, help="the most clouds to train on")
    add("--retell", action="store_true", help="word the descriptions from what the detector finds")
    add("--end-to-end", action="store_true", help="train the detector too")
    add("--detector-rate", type=_rate, help="with --end-to-end, the detector's own learning rate")
    add("--self-critical", type=Path, metavar="MODEL", help="refine this model's captioner")


def _phrases(add: _Add) -> None:
    add("--out", type=Path, default=Path("models/phrases.safetensors"), help="file")


def _evaluate(add: _Add) -> None:
    add("--data", type=Path, default=Path("data"), help="from simulate or prepare")
    add("--model", type=Path, help="in place of the shipped one")
    add(
        "--protocol", choices=("scan2cap", "vote2cap-detr"), default="scan2cap", help="for captions"
    )
    add("--beams", type=_count, help="in place of the protocol's: 1 or 5")
    add("--save", type=Path, help="a folder for the references and candidates, as `score` takes")


def _score(add: _Add) -> None:
    add("references", type=Path, help="JSON: each key's list of sentences")
    add("candidates", type=Path, help="JSON: each key's one sentence, in a list")


def _reproduce(add: _Add) -> None:
    _sources(add)
    add("--out", type=Path, required=True, help="folder")
    add("--smoke", action="store_true", help="tiny networks; on generated rooms unless given data")
    add("--rooms", type=_count, default=40, help="how many --smoke generates")
    _training(add)
    _inputs(add)
    add("--seeds", type=_count, default=1, help="runs of the first and the last row")
    add("--self-critical", action="store_true", help="add a row with self-critical training")
