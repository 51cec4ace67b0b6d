"""The mlcv command's arguments. Each command is a module of the same name."""

from __future__ import annotations

import argparse
import math
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from mlcv_ros.errors import InputError

BAD_INPUT = 2


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    # Beside other work, threads that spin while they wait make torch many times slower.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    try:
        return import_module(f"mlcv_ros.cli.{options.command.replace('-', '_')}").run(options)
    except InputError as error:
        warn(str(error))
        return BAD_INPUT
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # The reader has gone, as with `| head`; Python would complain again when it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141


def warn(message: str) -> None:
    print(f"mlcv: {message}", file=sys.stderr)


def _parser() -> argparse.ArgumentParser:
    network = argparse.ArgumentParser(add_help=False)
    network.add_argument("--model", type=Path, metavar="PATH", help="in place of the shipped one")
    network.add_argument("--device", choices=("auto", "cpu", "cuda"), default="auto")
    shared = argparse.ArgumentParser(add_help=False, parents=[network])
    add = shared.add_argument
    add("--json", action="store_true", help="print one JSON line for each cloud")
    add("--speak", action="store_true", help="say it aloud")
    add("--sensor-height", type=float, metavar="METRES", help="above the floor, if known")
    add("--scale", type=_factor, default=1.0, metavar="FACTOR", help="0.001 for millimetres")
    add("--axes", default="", metavar="FORWARD,UP", help="z,-y is optical and x,z is body")
    add("--map", action="store_true", help="a z-up scan with no sensor at its origin")
    recording = argparse.ArgumentParser(add_help=False, parents=[shared])
    recording.add_argument("--topic", help="a bag's cloud or depth topic")
    recording.add_argument("--intrinsics", type=_four_numbers, metavar="FX,FY,CX,CY")

    parser = argparse.ArgumentParser(
        prog="mlcv", description="Finds, captions and speaks objects and hazards in point clouds."
    )
    command = parser.add_subparsers(dest="command", required=True).add_parser
    command("demo", parents=[shared], help="play a short simulated walk")
    describe = command("describe", parents=[recording], help="describe each cloud on its own")
    describe.add_argument(
        "files", type=Path, nargs="+", metavar="FILE", help="PCD, PLY, NPY or bag"
    )
    replay = command("replay", parents=[recording], help="run a recording as a stream")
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
