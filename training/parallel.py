"""Runs independent jobs in several processes, with a progress bar."""

from __future__ import annotations

import multiprocessing
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import TypeVar

from tqdm import tqdm

_Job = TypeVar("_Job")
_Result = TypeVar("_Result")


def default_workers() -> int:
    return min(len(os.sched_getaffinity(0)), 8)


def run_all(
    work: Callable[[_Job], _Result], jobs: Sequence[_Job], workers: int, doing: str
) -> list[_Result]:
    if min(workers, len(jobs)) <= 1:
        return list(tqdm(map(work, jobs), doing, len(jobs), disable=None))
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn")) as pool:
        return list(tqdm(pool.map(work, jobs), doing, len(jobs), disable=None))
