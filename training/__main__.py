"""python -m training: simulate rooms, train the two stages, and score the results."""

from __future__ import annotations

import argparse
import json
import os
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from mlcv_ros.errors import InputError
from mlcv_ros.network.config import PRESETS

DEBIAN_FURNITURE = Path("/usr/share/sweethome3d/furniture")


def main(arguments: list[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    try:
        options.run(options)
    except ModuleNotFoundError as error:
        print(f"training: {error.name} is missing; pip install '.[train]'", file=sys.stderr)
        return 2
    except (InputError, OSError) as error:
        print(f"training: {error}", file=sys.stderr)
        return 2
    return 0


def _simulate(options: argparse.Namespace) -> None:
    from training.simulate import simulate
    from training.simulator.demo_walk import write_demo_walk

    if options.demo_walk:
        return write_demo_walk(options.out)
    furniture = None if options.procedural else options.furniture
    simulate(
        options.out, options.frames, options.validation, furniture, options.workers, options.seed
    )


def _detector(options: argparse.Namespace) -> None:
    from training.detector import train_detector
    from training.fitting import Schedule

    guide = PRESETS["guide"]
    # Whatever its size, a network for simulated frames has their classes.
    config = replace(
        PRESETS[options.preset], classes=guide.classes, size_templates=guide.size_templates
    )
    config = replace(
        config,
        context_voting=config.context_voting and not options.baseline_voting,
        temporal_fusion=config.temporal_fusion and not options.baseline_fusion,
    )
    schedule = Schedule(options.epochs, options.batch, options.rate, seed=options.seed)
    train_detector(options.data, options.out, config, schedule, options.start)


def _captioner(options: argparse.Namespace) -> None:
    from training.captioner import train_captioner
    from training.fitting import Schedule

    schedule = Schedule(options.epochs, options.batch, options.rate, seed=options.seed)
    train_captioner(options.data, options.detector, options.out, schedule, options.frames)


def _evaluate(options: argparse.Namespace) -> None:
    from training.evaluate import evaluate

    evaluate(options.data, options.model)


def _score(options: argparse.Namespace) -> None:
    from training.caption_metrics import read_captions, score_captions

    scores = score_captions(read_captions(options.references), read_captions(options.candidates))
    print(json.dumps(scores))


def _count(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(run: Callable[[argparse.Namespace], None], purpose: str) -> Callable[..., object]:
        shown = argparse.ArgumentDefaultsHelpFormatter
        own = commands.add_parser(run.__name__[1:], help=purpose, formatter_class=shown)
        own.set_defaults(run=run)
        return own.add_argument

    add = command(_simulate, "render labelled frames; run it again to resume")
    add("--out", type=Path, default=Path("data"), help="folder")
    add("--frames", type=_count, default=20_000, help="for training")
    add("--validation", type=_count, default=800, help="frames of held-out furniture")
    add("--furniture", type=Path, default=DEBIAN_FURNITURE, help="folder of .sh3f catalogs")
    add("--procedural", action="store_true", help="use no catalog; leaves out people and bathrooms")
    add("--demo-walk", action="store_true", help="write the walk of `mlcv demo` instead")
    add("--workers", type=_count, default=min(os.cpu_count() or 1, 8), help="processes")
    add("--seed", type=int, default=0, help="other seeds add other rooms")
    for run, purpose, epochs, batch in (
        (_detector, "stage one; run it again to resume", 10, 8),
        (_captioner, "stage two; run it again to resume", 6, 8),
    ):
        add = command(run, purpose)
        add("--data", type=Path, default=Path("data"), help="from simulate")
        add("--out", type=Path, default=Path("runs", run.__name__[1:]), help="folder")
        add("--epochs", type=_count, default=epochs, help="passes over the data")
        add("--batch", type=_count, default=batch, help="clouds")
        add("--rate", type=float, default=3e-3, help="the peak learning rate")
        add("--seed", type=int, default=0, help="for weights and augmentation")
        if run is _detector:
            add("--preset", choices=PRESETS, default="guide", help="the network")
            add("--baseline-voting", action="store_true", help="without context voting")
            add("--baseline-fusion", action="store_true", help="without temporal fusion")
            add("--start", type=Path, help="a model whose detector is trained further")
        else:
            add(
                "--detector",
                type=Path,
                default=Path("runs/detector/model.safetensors"),
                help="model",
            )
            add("--frames", type=_count, default=6000, help="the most to train on")
    add = command(_evaluate, "score detections and captions on the held-out frames")
    add("--data", type=Path, default=Path("data"), help="from simulate")
    add("--model", type=Path, help="in place of the shipped one")
    add = command(_score, "score captions in Scan2Cap's files; each figure is times 100")
    add("references", type=Path, help="JSON: each key's list of sentences")
    add("candidates", type=Path, help="JSON: each key's one sentence, in a list")
    return parser


if __name__ == "__main__":
    sys.exit(main())
