"""Writes what `reproduce` found, beside the paper's figures."""

from __future__ import annotations

from pathlib import Path
from statistics import mean
from typing import Any

from mlcv_ros.saving import replacing, save_json
from training.evaluate import Figures
from training.rows import COLOUR_BASELINE_CIDER, METRICS, Row
from training.scoring.detections import OVERLAPS

_SHARES = {"map": "mAP", "precision": "Precision", "matched": "Matched"}
Results = dict[Row, list[Figures]]  # one for each seed


def write_results(out: Path, results: Results, setting: dict[str, Any]) -> str:
    """Writes results.json, details.json and results.md, and returns the last."""
    overlaps = list(map(str, OVERLAPS))
    means = [
        {"row": row.name}
        | {k: {name: _mean([run[k][name] for run in runs]) for name in METRICS} for k in overlaps}
        for row, runs in results.items()
    ]
    save_json(out / "results.json", means, indent=1)
    by_seed = {row.name: runs for row, runs in results.items()}
    save_json(out / "details.json", {"setting": setting, "rows": by_seed}, indent=1)
    parts = ["# Results", _preface(setting)]
    for overlap in overlaps:
        parts += [f"## IoU {overlap}", _table(results, overlap)]
    text = "\n\n".join(parts) + "\n"
    with replacing(out / "results.md") as partial:
        partial.write_text(text, "utf-8")
    return text


def _preface(setting: dict[str, Any]) -> str:
    train, validation = setting["train"], setting["validation"]
    source = "simulated rooms, not ScanRefer" if setting["simulated"] else "the scans given"
    low, high = COLOUR_BASELINE_CIDER.values()
    lines = [
        f"Data: {source}; {train['scenes']:,} scenes for training and "
        f"{validation['scenes']:,} for validation.",
        f"Recipe: {setting['recipe']}. Inputs: xyz, {', '.join(setting['inputs'])}.",
        f"Scan2CAD rotations: {_used(train['scan2cad'])}. GloVe: {_used(train['glove'])}.",
        "Protocol: Scan2Cap's, with greedy decoding. Each captioner is the best by CIDEr at "
        "IoU 0.5 on the same validation split, as in Scan2Cap.",
        "A figure from several seeds is their mean, followed by the lowest and the highest.",
        "The paper's figures are on ScanRefer, beside a baseline that had multiview features and "
        f"normals. With colour and normals instead, Scan2Cap's CIDEr is {low:.2f} at IoU 0.25 "
        f"and {high:.2f} at IoU 0.5.",
    ]
    return "\n".join(f"- {line}" for line in lines)


def _used(flag: bool) -> str:
    return "used" if flag else "not used"


def _table(results: Results, overlap: str) -> str:
    header = ["Row", *METRICS.values(), *_SHARES.values()]
    header += [f"Paper's {name}" for name in METRICS.values()]
    lines = [header, ["---"] * len(header)]
    for row, runs in results.items():
        cells = [_cell([run[overlap][name] for run in runs]) for name in METRICS]
        cells += [_cell([100 * run[overlap][name] for run in runs]) for name in _SHARES]
        published = [f"{figure:.2f}" for figure in row.published.get(overlap, ())]
        lines.append([row.name, *cells, *(published or ["none"] * len(METRICS))])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _mean(figures: list[Any]) -> float | str:
    return next((figure for figure in figures if isinstance(figure, str)), None) or mean(figures)


def _cell(figures: list[Any]) -> str:
    if isinstance(middle := _mean(figures), str):
        return middle
    spread = f" ({min(figures):.2f} to {max(figures):.2f})" if len(figures) > 1 else ""
    return f"{middle:.2f}{spread}"
