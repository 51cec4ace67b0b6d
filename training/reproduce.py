"""Trains and scores the rows of the paper's tables. Run again, it goes on where it stopped."""

from __future__ import annotations

import shutil
import sys
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

from filelock import FileLock

from mlcv_ros.network.config import PRESETS
from training.captioner import train_captioner
from training.data.splits import open_split
from training.detector import best_at, train_detector
from training.evaluate import figures_of, run_model
from training.fitting import MODEL, Run
from training.loading import process_rank
from training.parallel import default_workers
from training.prepare import Sources, prepare
from training.recipes import RECIPES
from training.results import Results, write_results
from training.rows import PAPER_ROWS, SELF_CRITICAL_ROW, Row
from training.scoring.protocols import PROTOCOLS
from training.simulate import Order, simulate_rooms
from training.simulator.scannet_export import is_simulated


@dataclass(frozen=True)
class Study:
    out: Path
    recipe: str
    inputs: tuple[str, ...]
    seeds: range  # all train the first and the last of the paper's rows; the first trains the rest
    self_critical: bool
    epochs: int | None  # in place of every stage's own
    workers: int

    @property
    def data(self) -> Path:
        return self.out / "data"

    def run(self, stage: str, folder: str, seed: int) -> Run:
        schedule = getattr(RECIPES[self.recipe], stage)
        schedule = replace(schedule, seed=seed, epochs=self.epochs or schedule.epochs)
        return Run(self.data, self.out / f"seed-{seed}" / folder, schedule, self.workers)


def reproduce(study: Study, source: Sources | Order) -> None:
    """On the user's files, or on the rooms that an Order makes."""
    study.out.mkdir(parents=True, exist_ok=True)
    # Under torchrun, one process prepares the data, and the others then find it done.
    with FileLock(study.out / ".lock"):
        _prepare(source, study)
    if not shutil.which("java"):
        print("METEOR will be unavailable: Java is not installed", file=sys.stderr)
    first, ends = study.seeds[0], (PAPER_ROWS[0], PAPER_ROWS[-1])
    plan = [(row, first) for row in PAPER_ROWS + (SELF_CRITICAL_ROW,) * study.self_critical]
    plan += [(row, seed) for seed in study.seeds[1:] for row in ends]
    models = [_train(study, row, seed) for row, seed in plan]
    if process_rank():
        return
    validation = open_split(study.data, "validation")
    outcomes = [run_model(m, validation, PROTOCOLS["scan2cap"], study.workers) for m in models]
    results: Results = defaultdict(list)
    for (row, _), figures in zip(plan, figures_of(outcomes), strict=True):
        results[row].append(figures)
    setting = {
        "recipe": study.recipe + (f", for {study.epochs} epochs" if study.epochs else ""),
        "inputs": study.inputs,
        "seeds": list(study.seeds),
        "simulated": isinstance(source, Order) or is_simulated(source.scanrefer),
        "train": open_split(study.data, "train").provenance,
        "validation": validation.provenance,
    }
    print(write_results(study.out, results, setting))


def _prepare(source: Sources | Order, study: Study) -> None:
    if isinstance(source, Order):
        simulate_rooms(source)
        scannet, scanrefer, scan2cad = (
            source.out / n for n in ("scannet", "scanrefer", "scan2cad")
        )
        source = Sources(scanrefer, scannet, scan2cad=scan2cad)
    prepare(source, study.data, default_workers(), seed=0)


def _train(study: Study, row: Row, seed: int) -> Path:
    """Rows with the same voting share a detector, which the first of them trains."""
    if not process_rank():
        print(f"{row.name}, seed {seed}", flush=True)
    run = study.run(row.stage, row.folder, seed)
    if row is SELF_CRITICAL_ROW:
        train_captioner(run, run.out.with_name(PAPER_ROWS[-1].folder) / MODEL, keep_captioner=True)
        return run.out / MODEL
    preset = "paper" if row.context_voting else "scan2cap"
    first = study.run("detector", f"detector-{preset}", seed)
    train_detector(
        first, replace(RECIPES[study.recipe].sized(PRESETS[preset]), inputs=study.inputs)
    )
    train_captioner(run, first.out / best_at(row.choose_at), temporal_fusion=row.temporal_fusion)
    return run.out / MODEL
