"""What the user can ask for."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Describe:
    left_to_right: bool = False


@dataclass(frozen=True)
class Read:
    pass


@dataclass(frozen=True)
class Repeat:
    pass


@dataclass(frozen=True)
class Stop:
    pass


@dataclass(frozen=True)
class Mute:
    on: bool


@dataclass(frozen=True)
class Find:
    name: str  # one of our own nouns: what a user types is never spoken
    labels: frozenset[str]  # or names, of things; or kinds of hazard


@dataclass(frozen=True)
class Unanswerable:
    was_a_search: bool


Intent = Describe | Read | Repeat | Stop | Mute | Find | Unanswerable
