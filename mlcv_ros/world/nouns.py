"""The names that the picture models look for, and what is known of each kind of thing."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from mlcv_ros.errors import InputError, reading

MOST_PHRASES = 2000
_MOST_BYTES = 1_000_000
_PHRASE = re.compile(r"\w[\w '-]{0,59}")
_PLACES = "any", "floor", "low", "raised"
_FIELDS = "names", "label", "size", "place", "flat"
_SHIPPED = Path(__file__).with_suffix(".yaml")
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


@dataclass(frozen=True)
class Noun:
    name: str  # as it is said
    label: str  # its broad kind
    phrases: tuple[str, ...]  # its name and its other names, in lower case
    size: tuple[float, float]  # the least and the most of its longest side, in metres
    place: str
    flat: bool


@cache
def load_nouns(extra: Path | None = None) -> tuple[Noun, ...]:
    """The shipped ones, and a user's, which replace those of the same name."""
    nouns: dict[str, Noun] = {}
    for path in filter(None, (_SHIPPED, extra)):
        with reading("list of nouns", path):
            if path.stat().st_size > _MOST_BYTES:
                raise InputError(f"it is over the limit of {_MOST_BYTES:,} bytes")
            entries = yaml.load(path.read_bytes(), _LOADER) or []
            if not isinstance(entries, list):
                raise InputError("it must be a list, with a dash before each entry")
            nouns |= {noun.name.lower(): noun for entry in entries for noun in _nouns_of(entry)}
            if len([p for noun in nouns.values() for p in noun.phrases]) > MOST_PHRASES:
                raise InputError(f"that makes more than the limit of {MOST_PHRASES:,} names")
    return tuple(nouns.values())


def _nouns_of(entry: Any) -> Iterator[Noun]:
    entry = entry if isinstance(entry, dict) else {"names": [entry]}
    if unknown := [key for key in entry if key not in _FIELDS]:
        raise InputError(f"{unknown[0]!r} is no field; use {', '.join(_FIELDS)}")
    names, size = entry.get("names"), entry.get("size", [0.03, 5])
    place, flat = entry.get("place", "any"), entry.get("flat", False)
    if not isinstance(names, list) or not names:
        raise InputError("each entry needs names, as a list")
    numbers = isinstance(size, list) and [type(one) in (int, float) for one in size] == [True] * 2
    if not numbers or not 0 <= size[0] < size[1]:
        raise InputError(f"size must be the least and the most in metres, not {size!r}")
    if place not in _PLACES:
        raise InputError(f"place must be {' or '.join(_PLACES)}, not {place!r}")
    if not isinstance(flat, bool):
        raise InputError(f"flat must be true or false, not {flat!r}")
    for line in names:
        words = [_checked(part) for part in (line.split(",") if isinstance(line, str) else [line])]
        label = _checked(entry.get("label", words[0])).lower()
        yield Noun(words[0], label, tuple(map(str.lower, words)), (size[0], size[1]), place, flat)


def _checked(name: Any) -> str:
    if not isinstance(name, str) or not _PHRASE.fullmatch(tidy := " ".join(name.split())):
        raise InputError(f"a name must be text, of up to 60 letters and digits, not {name!r}")
    return tidy
