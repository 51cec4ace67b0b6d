"""No caption is published as the network wrote it: only claims that pass a check are kept."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from mlcv_ros.cloud.colours import COLOURS, sure_colour
from mlcv_ros.cloud.sighting import Box, Sighting
from mlcv_ros.scene.relations import PHRASES, relations

_MARGIN_M = 0.08
_LANDMARK_SLACK = 0.02
_LOW_THINGS = {"table", "desk", "chair", "sofa", "bin", "toilet", "bathtub"}
_HIGHEST_TOP_M = 1.7
SYNONYMS = {
    "couch": "sofa", "armchair": "chair", "stool": "chair", "seat": "chair",
    "television": "tv", "monitor": "tv", "screen": "tv", "trash can": "bin", "cupboard": "cabinet",
    "wardrobe": "cabinet", "shelf": "bookshelf", "bookcase": "bookshelf", "tub": "bathtub",
    "people": "person", "object": "other", "fridge": "refrigerator",
}  # fmt: skip
_RELATION_OF = {phrase: name for name, phrases in PHRASES.items() for phrase in phrases}
_PHRASE = "|".join(sorted(_RELATION_OF, key=len, reverse=True))
_RELATION_CLAIM = re.compile(rf"\b({_PHRASE}) (?:the|an?|another) ([a-z ]+)")


@dataclass(frozen=True, eq=False)
class Subject:
    label: str
    box: Box  # in the user's frame
    colours: np.ndarray
    score: float

    @property
    def colour(self) -> str | None:
        """A person's colour would be taken for their skin's, so they are given none."""
        return None if self.label == "person" else sure_colour(self.colours)


def is_too_high(sighting: Sighting) -> bool:
    """A table or seat that reaches head height is something else, such as a beam."""
    top = sighting.box.centre[2] + sighting.box.size[2] / 2
    return sighting.label in _LOW_THINGS and top > _HIGHEST_TOP_M


def tokens(text: str) -> list[str]:
    """As ScanRefer has them: lower case, with each mark a token."""
    return re.findall(r"\w+|[^\w\s]", text.lower())


def noun(label: str) -> str:
    return {"other": "object", "tv": "TV"}.get(label, label)


def with_article(words: str) -> str:
    return f"{'an' if words[0] in 'aeiou' else 'a'} {words}"


def introduction(label: str, colour: str | None, doubtful: bool = False) -> str:
    thing = with_article(f"{colour} {noun(label)}" if colour else noun(label))
    return f"This {'may be' if doubtful else 'is'} {thing}."


def checked_relation(words: Sequence[str], subject: Subject, others: Sequence[Subject]) -> str:
    """The captioner's first relation that the boxes bear out; failing that, a measured one."""
    named = sorted(
        (other for other in others if _is_a_landmark(other, subject)),
        key=lambda other: other.box.gap_to(subject.box.centre),
    )[:6]
    borne_out = [
        (relation, other)
        for other in named
        for relation in relations(subject.box, other.box, other.label, _MARGIN_M)
    ]
    if not borne_out:
        return ""
    # A relation is no truer than its landmark's name.
    least = max(other.score for _, other in borne_out) - _LANDMARK_SLACK
    true = [(relation, other.label) for relation, other in borne_out if other.score >= least]
    claimed = [claim for claim in claimed_relations(words) if claim in true]
    relation, label = (claimed or true)[0]
    article = "another" if label == subject.label else "the"
    return f"It is {PHRASES[relation][0]} {article} {noun(label)}."


def _is_a_landmark(other: Subject, subject: Subject) -> bool:
    """Two like boxes that run into each other may be halves of one thing."""
    reach = other.box.gap_to(subject.box.centre) - subject.box.size[:2].min() / 2
    return other.label != "other" and (other.label != subject.label or reach > -0.05)


def claimed_relations(words: Sequence[str]) -> Iterator[tuple[str, str]]:
    """(relation, label) pairs."""
    for clause in re.split(r" and | [.,]", " ".join(words)):
        if claim := _RELATION_CLAIM.search(clause):
            name = " ".join(word for word in claim[2].split() if word not in COLOURS)
            yield _RELATION_OF[claim[1]], SYNONYMS.get(name, name)
