"""Turns options into calls. Imports wait for their command, so that `score` starts quickly."""

from __future__ import annotations

import json
from argparse import Namespace
from dataclasses import fields, replace
from typing import TYPE_CHECKING

from mlcv_ros.errors import InputError
from mlcv_ros.network.config import INPUT_WIDTHS, PRESETS
from training.parallel import default_workers
from training.recipes import RECIPES, Recipe, Schedule

if TYPE_CHECKING:
    from training.fitting import Run
    from training.prepare import Sources

_FINE_TUNING_RATE_SHARE = 0.3


def simulate(options: Namespace) -> None:
    from training.simulate import Order, simulate_frames, simulate_rooms
    from training.simulator.demo_walk import write_demo_walk

    if options.demo_walk:
        return write_demo_walk(options.out)
    order = Order(
        options.out,
        options.rooms or options.frames,
        options.validation or (150 if options.rooms else 800),
        None if options.procedural else options.furniture,
        options.workers,
        options.seed,
    )
    return simulate_rooms(order) if options.rooms else simulate_frames(order, options.maps)


def prepare(options: Namespace) -> None:
    from training.prepare import prepare
    from training.prepare_clouds import prepare_clouds

    if options.clouds:
        return prepare_clouds(options.clouds, options.out, options.workers, options.seed)
    return prepare(_sources(options), options.out, options.workers, options.seed)


def detector(options: Namespace) -> None:
    from mlcv_ros.network.storage import load_model, shipped_model
    from training.detector import train_detector

    recipe, start = _recipe(options), options.start or (options.fine_tune and shipped_model())
    if start and not options.preset:
        config = load_model(start).config
    else:
        config = recipe.sized(
            PRESETS[options.preset or ("paper" if _on_scans(options) else "guide")]
        )
    config = replace(
        config,
        inputs=_inputs(options) or config.inputs,
        context_voting=config.context_voting and not options.baseline_voting,
        temporal_fusion=config.temporal_fusion and not options.baseline_fusion,
    )
    schedule = recipe.detector
    if options.fine_tune:
        schedule = replace(schedule, rate=_FINE_TUNING_RATE_SHARE * schedule.rate)
    train_detector(
        _run(options, schedule), config, start or None, options.choose_at, options.fine_tune
    )


def captioner(options: Namespace) -> None:
    from training.captioner import train_captioner

    recipe, refined = _recipe(options), options.self_critical
    if refined and options.end_to_end:
        raise InputError("--self-critical keeps the detector frozen; leave out --end-to-end")
    if options.detector_rate is not None and not options.end_to_end:
        raise InputError("--detector-rate needs --end-to-end")
    if options.retell and (refined or options.end_to_end):
        raise InputError("--retell goes with neither --end-to-end nor --self-critical")
    schedule = recipe.end_to_end if options.end_to_end else recipe.captioner
    schedule = recipe.self_critical if refined else schedule
    if options.detector_rate is not None:
        share = options.detector_rate / (options.rate or schedule.rate)
        schedule = replace(schedule, detector_rate_share=share)
    train_captioner(
        _run(options, schedule), refined or options.detector, bool(refined), options.frames,
        retold=options.retell,
    )  # fmt: skip


def phrases(options: Namespace) -> None:
    from mlcv_ros.recognition.sight.appearance import Appearance
    from mlcv_ros.recognition.sight.lexicon import Lexicon
    from mlcv_ros.recognition.sight.phrases import PhraseBook
    from mlcv_ros.world.nouns import load_nouns

    Lexicon(load_nouns(), book := PhraseBook())
    Appearance(book)
    book.save_used(options.out)


def evaluate(options: Namespace) -> None:
    from mlcv_ros.network.storage import shipped_model
    from training.data.splits import open_split
    from training.evaluate import evaluate

    split, model = open_split(options.data, "validation"), options.model or shipped_model()
    print(json.dumps(evaluate(split, model, options.protocol, options.beams, options.save)))


def score(options: Namespace) -> None:
    from training.scoring.captions import check_files_match, read_captions, score_captions

    references, candidates = read_captions(options.references), read_captions(options.candidates)
    check_files_match(references, candidates)
    print(json.dumps(score_captions(references, [candidates])[0]))


def reproduce(options: Namespace) -> None:
    from training.reproduce import Study, reproduce
    from training.simulate import Order

    usual = ("normal", "multiview", "height") if options.multiview else ("colour", "height")
    study = Study(
        options.out,
        options.recipe or ("smoke" if options.smoke else "corrected"),
        _inputs(options) or usual,
        range(options.seed, options.seed + options.seeds),
        options.self_critical,
        options.epochs,
        _loading_workers(options),
    )
    if options.smoke and not (options.scanrefer or options.scannet or options.preprocessed):
        held_out = max(1, options.rooms // 4)
        reproduce(study, Order(options.out / "rooms", options.rooms, held_out, None, 1, 0))
    else:
        reproduce(study, _sources(options))


def _sources(options: Namespace) -> Sources:
    from training.prepare import Sources

    if not options.scanrefer:
        raise InputError("give --scanrefer, with --scannet or --preprocessed")
    return Sources(**{field.name: getattr(options, field.name) for field in fields(Sources)})


def _on_scans(options: Namespace) -> bool:
    from training.data.scan_split import MANIFEST

    return (options.data / MANIFEST).exists()


def _recipe(options: Namespace) -> Recipe:
    return RECIPES[options.recipe or ("corrected" if _on_scans(options) else "guide")]


def _inputs(options: Namespace) -> tuple[str, ...]:
    """In Scan2Cap's order, whatever order they were typed in."""
    return tuple(name for name in INPUT_WIDTHS if name in (options.inputs or ()))


def _run(options: Namespace, schedule: Schedule) -> Run:
    from training.fitting import Run

    chosen = {name: getattr(options, name) for name in ("epochs", "batch", "rate", "seed")}
    schedule = replace(schedule, **{k: v for k, v in chosen.items() if v is not None})
    return Run(options.data, options.out, schedule, _loading_workers(options))


def _loading_workers(options: Namespace) -> int:
    import torch

    if options.workers is not None:
        return options.workers
    return default_workers() if torch.cuda.is_available() else 0
