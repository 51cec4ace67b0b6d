"""Timing that every benchmark shares."""

from __future__ import annotations

import time
from collections.abc import Callable
from statistics import median

import torch

Work = Callable[[], object]


def medians_ms(*works: Work, runs: int = 11) -> list[float]:
    """They take turns, so that a change in the machine's speed falls on all alike."""
    rounds = [[_seconds(work) for work in works] for _ in range(runs + 1)]
    return [1000 * median(times) for times in zip(*rounds[1:], strict=True)]


def _seconds(work: Work) -> float:
    started = time.perf_counter()
    work()
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return time.perf_counter() - started
