"""Settings of the whole process. The library leaves those for speed to the programs."""

from __future__ import annotations

import ctypes
import os

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def keep_buffers() -> None:
    """Otherwise glibc maps fresh memory for every cloud, which triples its delivery time."""
    mallopt = ctypes.CDLL(None).mallopt
    mallopt(_M_MMAP_THRESHOLD, 32 * 2**20)
    mallopt(_M_TRIM_THRESHOLD, 256 * 2**20)


def release_buffers() -> None:
    ctypes.CDLL(None).malloc_trim(0)


def forbid_usage_reports() -> None:
    """Before ONNX Runtime is imported. It would otherwise report to its maker over the network."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"


def wait_passively() -> None:
    """Before torch is imported. Beside other work, threads that spin make it many times slower."""
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
