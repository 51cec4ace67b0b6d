"""How long to wait before trying something that keeps failing."""

from __future__ import annotations


class Backoff:
    def __init__(self, first_s: float, longest_s: float) -> None:
        self._first_s, self._longest_s, self._next_s = first_s, longest_s, first_s

    def failed(self) -> float:
        """Seconds to wait, which double with each failure."""
        wait_s, self._next_s = self._next_s, min(2 * self._next_s, self._longest_s)
        return wait_s

    def succeeded(self) -> None:
        self._next_s = self._first_s
