"""The mlcv command's arguments. Each command is a module of the same name."""

from __future__ import annotations

import argparse
import math
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from mlcv_ros.cli.console import BAD_INPUT, NO_MEMORY, STDOUT, warn
from mlcv_ros.devices import DEVICES
from mlcv_ros.errors import InputError, lacks_memory
from mlcv_ros.process import wait_passively

_OUTPUTS = {"picture": ".png", "record": ".mcap", "audio": ".wav"}


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    wait_passively()
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")  # a screen reader says each redraw
    try:
        _check_outputs(options)
        return import_module(f"mlcv_ros.cli.{options.command.replace('-', '_')}").run(options)
    except InputError as error:
        warn(NO_MEMORY if lacks_memory(error) else str(error))
        return BAD_INPUT
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # The reader has gone, as with `| head`.
        _abandon_stdout()
        return 141
    except ModuleNotFoundError as error:
        warn(f"{error}; `mlcv doctor` says how to fix that")
        return 1
    except Exception as error:
        if lacks_memory(error):
            warn(NO_MEMORY)
        elif isinstance(error, OSError):  # such as a full disk
            warn(f"{error.filename}: {error.strerror}" if error.filename else str(error))
            if error.filename == STDOUT:
                _abandon_stdout()
        else:
            raise
        return BAD_INPUT


def _abandon_stdout() -> None:
    """Python would complain again when it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _check_outputs(options: argparse.Namespace) -> None:
    """Before the work, not after it. The suffix also keeps an input from being taken for one."""
    inputs = getattr(options, "files", None) or [getattr(options, "path", None)]
    for name, suffix in _OUTPUTS.items():
        if not (path := getattr(options, name, None)):
            continue
        if path.suffix.lower() != suffix:
            raise InputError(f"{path}: --{name} writes a {suffix} file, so name it that")
        if path.is_dir() or not os.access(path.parent, os.W_OK):
            raise InputError(f"{path}: cannot write there; is the folder missing?")
        within = (path.resolve().is_relative_to(given.resolve()) for given in inputs if given)
        if path.exists() and any(within):
            raise InputError(f"{path}: that would write over the input")


def _parser() -> argparse.ArgumentParser:
    network = argparse.ArgumentParser(add_help=False)
    network.add_argument("--model", type=Path, metavar="PATH", help="in place of the shipped one")
    network.add_argument("--device", choices=DEVICES, help="for recognition; auto by default")
    network.add_argument("--no-pictures", action="store_true", help="go without the picture models")
    network.add_argument("--nouns", type=Path, metavar="FILE", help="more things to look for")
    shared = argparse.ArgumentParser(add_help=False, parents=[network])
    add = shared.add_argument
    add("--json", action="store_true", help="print one JSON line for each cloud")
    add("--hazards-only", action="store_true", help="no recognition, and no torch")
    add("--params", type=Path, metavar="FILE", help="the node's parameter file")
    add("--speak", action="store_true", help="say it aloud")
    add("--audio", type=Path, metavar="OUT.wav", help="save what would be heard")
    add("--sensor-height", type=float, metavar="METRES", help="above the floor, if known")
    add("--scale", type=_factor, metavar="FACTOR", help="0.001 for a cloud in millimetres")
    add("--axes", default="", metavar="FORWARD,UP", help="z,-y is optical and x,z is body")
    add("--map", action="store_true", help="a z-up scan with no sensor at its origin")
    stream = argparse.ArgumentParser(add_help=False)
    stream.add_argument(
        "--record", type=Path, metavar="OUT.mcap", help="save clouds, markers and speech"
    )
    recording = argparse.ArgumentParser(add_help=False, parents=[shared])
    recording.add_argument("--topic", help="a bag's cloud or depth topic")
    recording.add_argument("--color-topic", metavar="TOPIC", help="a bag's colour images")
    recording.add_argument(
        "--intrinsics",
        type=_four_numbers,
        metavar="FX,FY,CX,CY",
        help="for depth images or a photo",
    )

    parser = argparse.ArgumentParser(
        prog="mlcv", description="Finds, captions and speaks objects and hazards in point clouds."
    )
    command = parser.add_subparsers(dest="command", required=True).add_parser
    command("demo", parents=[shared, stream], help="play a short simulated walk")
    describe = command("describe", parents=[recording], help="describe each cloud on its own")
    describe.add_argument(
        "files", type=Path, nargs="+", metavar="FILE", help="PCD, PLY, NPY, bag or photo"
    )
    describe.add_argument(
        "--picture", type=Path, metavar="OUT.png", help="draw the view and a plan"
    )
    replay = command("replay", parents=[recording, stream], help="run a recording as a stream")
    replay.add_argument("path", type=Path, metavar="PATH", help="a bag, or a TUM-layout folder")
    command("doctor", parents=[network], help="check the set-up, and cache for offline use")
    convert = command("import-scan2cap", help="convert Scan2Cap's published detector")
    convert.add_argument("source", type=Path, metavar="PTH")
    convert.add_argument("out", type=Path, metavar="OUT")
    return parser


def _factor(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError("must be above 0")
    return float(text)


def _four_numbers(text: str) -> list[float]:
    if text.count(",") != 3:
        raise argparse.ArgumentTypeError("must be four numbers with commas between them")
    return [float(number) for number in text.split(",")]
