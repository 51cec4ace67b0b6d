"""The rows of the paper's tables, with its figures on ScanRefer's validation split."""

from __future__ import annotations

import re
from dataclasses import dataclass

METRICS = {"cider": "CIDEr", "bleu4": "BLEU-4", "meteor": "METEOR", "rouge_l": "ROUGE-L"}
COLOUR_BASELINE_CIDER = {"0.25": 53.73, "0.5": 35.20}


@dataclass(frozen=True, eq=False)
class Row:
    name: str
    context_voting: bool  # A
    temporal_fusion: bool  # B
    published: dict[str, tuple[float, ...]]  # by IoU, in the order of METRICS
    stage: str = "captioner"  # the Recipe's schedule for it
    choose_at: float = 0.5

    @property
    def folder(self) -> str:
        return re.sub(r"[^a-z0-9.]+", "-", self.name.lower())


def _at(*figures: float) -> dict[str, tuple[float, ...]]:
    return {"0.25": figures[:4], "0.5": figures[4:]}


PAPER_ROWS = (
    Row("Scan2Cap", False, False,
        _at(56.82, 34.18, 26.29, 55.27, 39.08, 23.32, 21.97, 44.78), "end_to_end"),
    Row("A only", True, False,
        _at(57.60, 35.31, 26.29, 56.12, 40.66, 24.15, 22.46, 45.43)),
    Row("B only", False, True,
        _at(58.71, 36.05, 26.32, 56.15, 40.32, 24.32, 22.02, 45.49)),
    Row("A + B, end to end", True, True,
        _at(58.40, 35.11, 26.78, 55.92, 39.70, 23.89, 21.99, 45.12), "end_to_end"),
    Row("A + B, detector chosen at IoU 0.25", True, True,
        _at(60.08, 36.80, 26.75, 57.02, 39.61, 23.78, 21.81, 45.01), choose_at=0.25),
    Row("A + B, two stages", True, True,
        _at(59.68, 35.62, 26.48, 56.40, 41.41, 24.84, 22.71, 45.75)),
)  # fmt: skip
SELF_CRITICAL_ROW = Row("A + B, two stages, self-critical", True, True, {}, "self_critical")
