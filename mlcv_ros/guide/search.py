"""A request to find something."""

from __future__ import annotations

import re
from dataclasses import dataclass

from mlcv_ros.scene.captions import SYNONYMS, noun, with_article
from mlcv_ros.scene.records import Scene, SceneObject

_PATIENCE_S = 30.0
_LONGEST_REQUEST = 200
_FAMILIES = {"seat": {"chair", "sofa"}, "desk": {"desk", "table"}, "table": {"desk", "table"}}
_STAIRS = frozenset({"stairs_up", "stairs_down", "step_up"})


@dataclass(frozen=True)
class Search:
    name: str  # always our own words: what a user types is never spoken
    labels: frozenset[str]  # of objects, or kinds of hazard
    started: float

    @classmethod
    def start(cls, request: str, known: tuple[str, ...], now: float) -> Search | None:
        """None when the request names nothing that can be recognised."""
        text = request[:_LONGEST_REQUEST].lower()
        if re.search(r"\b(stair|step)", text):
            return cls("stairs", _STAIRS, now)
        for word in sorted({*known, *SYNONYMS, *_FAMILIES}, key=lambda word: (-len(word), word)):
            if re.search(rf"\b{re.escape(word)}(e?s)?\b", text):
                name = word if word in _FAMILIES else SYNONYMS.get(word, word)
                if labels := _FAMILIES.get(name, {name}) & set(known) - {"other"}:
                    return cls(with_article(noun(name)), frozenset(labels), now)
        return None

    def object_in(self, scene: Scene) -> SceneObject | None:
        return next((thing for thing in scene.objects if thing.label in self.labels), None)

    def expired(self, now: float) -> bool:
        return now - self.started > _PATIENCE_S
