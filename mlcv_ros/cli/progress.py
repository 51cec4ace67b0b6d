"""Shows that long work goes on, in whole lines, which a screen reader says once each."""

from __future__ import annotations

import sys
import threading
import time
from collections.abc import Callable

_EVERY_S = 10.0


class Progress:
    """Only on a terminal: a program that reads stderr gets nothing but errors and warnings."""

    def __init__(self) -> None:
        self.doing = "starting"
        self.detail: Callable[[], str | None] = lambda: None  # said in its place, if there is any
        self._done = threading.Event()

    def __enter__(self) -> Progress:
        if sys.stderr.isatty():
            threading.Thread(target=self._report, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()

    def _report(self) -> None:
        began = time.monotonic()
        while not self._done.wait(_EVERY_S):
            doing = self.detail() or self.doing
            sys.stderr.write(f"mlcv: {doing}, after {time.monotonic() - began:.0f} seconds\n")
