"""Captions: the claims in the captioner's words, and the words for claims that were checked."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence

from mlcv_ros.sensors.colours import COLOURS
from mlcv_ros.world.relations import Relation
from mlcv_ros.world.scene import SceneObject

PHRASES = {
    "next to": ("next to", "beside", "close to"),
    "left of": ("to the left of", "left of"),
    "right of": ("to the right of", "right of"),
    "in front of": ("in front of",),
    "behind": ("behind",),
    "on": ("on", "on top of"),
    "above": ("above",),
    "below": ("below", "under"),
}
SYNONYMS = {
    "couch": "sofa", "armchair": "chair", "stool": "chair", "seat": "chair",
    "television": "tv", "monitor": "tv", "screen": "tv", "trash can": "bin", "cupboard": "cabinet",
    "wardrobe": "cabinet", "shelf": "bookshelf", "bookcase": "bookshelf", "tub": "bathtub",
    "people": "person", "object": "other", "fridge": "refrigerator",
}  # fmt: skip
_FACING = {"towards": "you", "away": "away from you", "left": "your left", "right": "your right"}
_HANDLE = {"left": "on the left", "right": "on the right", "middle": "in the middle"}
_HEIGHTS = (
    (0.3, "low on the floor"), (0.7, "about knee high"), (1.15, "about waist high"),
    (1.5, "about chest high"), (math.inf, "at head height"),
)  # fmt: skip
_PAIRS_AND_SETS = {"stairs", "keys", "glasses", "headphones", "scissors", "clothes", "flowers"}
_UNCOUNTED = {"writing", "fruit", "bread", "soap", "tape", "paving", "scaffolding", "sanitiser"}
_PLURAL_ENDINGS = {
    "person": "people", "mouse": "mice", "dice": "dice", "(?<=shel)f|(?<=kni)fe": "ves",
    "(?<![aeiou])y": "ies", "(s|x|ch|sh)": r"\1es", "": "s",
}  # fmt: skip
_RELATION_OF = {phrase: name for name, phrases in PHRASES.items() for phrase in phrases}
_PHRASE = "|".join(sorted(_RELATION_OF, key=len, reverse=True))
_RELATION_CLAIM = re.compile(rf"\b({_PHRASE}) (?:the|an?|another) ([a-z ]+)")


def tokens(text: str) -> list[str]:
    """As ScanRefer has them: lower case, with each mark a token."""
    return re.findall(r"\w+|[^\w\s]", text.lower())


def noun(label: str) -> str:
    return {"other": "object", "tv": "TV"}.get(label, label)


def spelt(colour: str | None) -> str | None:
    """The models' vocabulary has the American spelling."""
    return "grey" if colour == "gray" else colour


def with_article(words: str) -> str:
    if is_plural(words) or words.rpartition(" ")[2] in _UNCOUNTED:
        return words
    vowel = words[0].lower() in "aeiou" and not words.startswith(("uni", "uri"))
    return f"{'an' if vowel else 'a'} {words}"


def is_plural(words: str) -> bool:
    return words.rpartition(" ")[2] in _PAIRS_AND_SETS


def plural(name: str) -> str:
    if is_plural(name) or name.rpartition(" ")[2] in _UNCOUNTED:
        return name
    head, of, rest = name.partition(" of ")
    ending = next(one for one in _PLURAL_ENDINGS if re.search(f"(?:{one})$", head))
    return re.sub(f"(?:{ending})$", _PLURAL_ENDINGS[ending], head, count=1) + of + rest


def caption(thing: SceneObject) -> str:
    """What it is, where it is, and what else a traveller can use."""
    attributes = thing.attributes
    verb, pronoun = ("are", "They") if is_plural(thing.name) else ("is", "It")
    subject = "These" if pronoun == "They" else "This"
    sentences = [f"{subject} {'may be' if thing.doubtful else verb} {_described(thing)}."]
    if thing.relation:
        kind, landmark, one_of_several, _ = thing.relation
        other = with_article(noun(landmark)) if one_of_several else f"the {noun(landmark)}"
        sentences.append(f"{pronoun} {verb} {PHRASES[kind][0]} {other}.")
    if way := attributes.get("facing"):
        sentences.append(f"It faces {_FACING[way]}.")
    if side := attributes.get("handle"):
        sentences.append(f"Its handle is {_HANDLE[side]}.")
    if thing.text:
        sentences.append(f'It reads "{thing.text}".')
    return " ".join(sentences)


def _described(thing: SceneObject) -> str:
    colour, material = spelt(thing.attributes.get("colour")), thing.attributes.get("material")
    if thing.label == "other":
        top = thing.box.top
        height = next(words for most_m, words in _HEIGHTS if top < most_m)
        return f"something {f'{colour}, ' if colour else ''}{height}"
    if thing.label == "stairs" and thing.state:
        return f"{' '.join(filter(None, (colour, material, thing.name)))} going {thing.state}"
    words = [word for word in (thing.state, colour, material) if word and word not in thing.name]
    return with_article(" ".join([*words, noun(thing.name)]))


def claimed_relations(words: Sequence[str]) -> Iterator[Relation]:
    for clause in re.split(r" and | [.,]", " ".join(words)):
        if claim := _RELATION_CLAIM.search(clause):
            name = " ".join(word for word in claim[2].split() if word not in COLOURS)
            yield Relation(_RELATION_OF[claim[1]], SYNONYMS.get(name, name))
