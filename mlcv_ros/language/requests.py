"""English requests become intents."""

from __future__ import annotations

import re
from collections.abc import Callable

from mlcv_ros.guide.intents import Describe, Find, Intent, Mute, Read, Repeat, Stop, Unanswerable
from mlcv_ros.language.captions import SYNONYMS
from mlcv_ros.world.nouns import load_nouns

_LONGEST_REQUEST = 200
_COMMANDS: dict[str, Intent] = {
    "describe": Describe(),
    "sweep": Describe(left_to_right=True),
    "read": Read(),
    "repeat": Repeat(),
    "stop": Stop(),
    "mute": Mute(on=True),
    "unmute": Mute(on=False),
}
_SEARCH = re.compile(r"(?:find|look for|where is|where are|where s)(?: the| an?| my)? (.+)")
_FAMILIES = {
    "seat": {"chair", "sofa", "bench"}, "desk": {"desk", "table"}, "table": {"desk", "table"},
    "exit": {"exit sign"},
}  # fmt: skip
_STAIRS = frozenset({"stairs", "stairs_up", "stairs_down", "step_up"})


def understand(request: str, known: frozenset[str]) -> Intent:
    """`known` holds the names that can be recognised."""
    words = re.findall(r"\w+", request[:_LONGEST_REQUEST].lower())
    text = " ".join(word for word in words if word != "please")
    if search := _SEARCH.fullmatch(text):
        # The whole name must be known: "toilet door" is no search for a toilet.
        return _search(lambda name: re.fullmatch(name, search[1]), known)
    return _COMMANDS.get(text, Unanswerable(was_a_search=False))


def search_for(request: str, known: frozenset[str]) -> Intent:
    """A search for the first thing that the request names."""
    text = request[:_LONGEST_REQUEST].lower().replace("-", " ")
    return _search(lambda name: re.search(rf"\b{name}\b", text), known)


def _search(names: Callable[[str], object], known: frozenset[str]) -> Intent:
    if names(r"(stair|step)\w*"):
        return Find("stairs", _STAIRS)
    others = {phrase: one.name for one in load_nouns() for phrase in one.phrases}
    meanings = SYNONYMS | {p: name for p, name in others.items() if name in known}
    # A label, such as "tv", covers more than the name that is spelt the same.
    meanings |= {name.lower().replace("-", " "): name for name in sorted({*known, *_FAMILIES})}
    for word in sorted(meanings, key=lambda word: (-len(word), word)):
        labels = _FAMILIES.get(name := meanings[word], {name}) & known - {"other"}
        if labels and names(rf"{re.escape(word)}(e?s)?"):
            return Find(name, frozenset(labels))
    return Unanswerable(was_a_search=True)
