"""One thing, and what each source has come to believe of it."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from mlcv_ros.geometry.box import Box
from mlcv_ros.world.observations import Observation, Source
from mlcv_ros.world.relations import Placing, Relation

_KEPT_WEIGHT = 0.8  # of the evidence so far, at each observation
_RELABEL_MARGIN, _REVIEWED_MARGIN = 0.15, 0.3  # A slow model has few looks to go by.
_MOST_CLAIMS = 2


@dataclass(eq=False)
class Belief:
    """Running means of one source's observations, in which confident ones count most."""

    source: Source
    votes: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))
    attributes: dict[str, dict[str, float]] = field(default_factory=dict)
    weight: float = 0.0
    objectness: float = 0.0
    label: str = "other"
    trusted: bool = False
    in_view: bool = True  # when its source last looked
    misses: int = 0
    time: float = 0.0

    def absorb(self, seen: Observation, source: Source, time: float) -> None:
        self.source, self.misses, self.in_view, self.time = source, 0, True, time
        self.weight = _KEPT_WEIGHT * self.weight + seen.objectness
        share = seen.objectness / self.weight
        _blend(self.votes, seen.classes, share)
        for name, certainties in seen.attributes.items():
            # A door opens, so its state soon gives way. The first reading of a text stands alone.
            known = self.attributes.setdefault(name, {})
            _blend(known, certainties, max(share, 0.5 * (name == "state"), not known))
        self.objectness += max(share, 0.5) * (seen.objectness - self.objectness)
        likeliest = max(self.votes, key=self.votes.__getitem__)
        margin = _REVIEWED_MARGIN if source.reviews else _RELABEL_MARGIN
        if self.votes[likeliest] > self.votes[self.label] + margin * self.trusted:
            if self.weight > seen.objectness:  # What was known of a chair is not true of a table.
                self.attributes = {name: dict(new) for name, new in seen.attributes.items()}
            self.label = likeliest
        # Once trusted, an object stays through weaker observations, so that it does not flicker.
        self.trusted = self.score >= source.threshold * (0.5 if self.trusted else 1)

    @property
    def score(self) -> float:
        return self.objectness * self.votes[self.label]

    @property
    def sure(self) -> bool:
        return self.score >= self.source.threshold + self.source.doubt_margin

    @property
    def claimed(self) -> dict[str, str]:
        return {
            name: value
            for name, certainties in self.attributes.items()
            for value, certainty in certainties.items()
            if certainty >= self.source.certain
        }


@dataclass(eq=False)
class Track:
    box: Box  # in the fixed frame, or in the user's without one
    time: float
    distant: bool  # only its direction is known, and the box merely lies that way
    id: int = 0  # given once it is trusted
    beliefs: dict[str, Belief] = field(default_factory=dict)  # by the source's name
    claims: tuple[Relation, ...] = ()
    relation: Placing | None = None
    surface: np.ndarray = field(default_factory=lambda: np.zeros((1, 3)))  # in the box's own frame
    front: np.ndarray | None = None  # the way that a seat faces
    rectangle: np.ndarray | None = None
    widest: Box | None = None  # the fullest view of it; a later one may show another part

    def absorb(self, seen: Observation, source: Source, time: float) -> None:
        self.beliefs.setdefault(source.name, Belief(source)).absorb(seen, source, time)
        self.front = self.front if seen.front is None else seen.front
        self.rectangle = self.rectangle if seen.rectangle is None else seen.rectangle
        self.claims = tuple(dict.fromkeys(seen.claims + self.claims))[:_MOST_CLAIMS]
        # A slow model's answer is older than what a quick one has seen since.
        if seen.box and (time >= self.time or self.distant):
            self.box, self.distant, widest = seen.box, False, self.widest
            is_a_part = (
                widest
                and widest.holds(seen.box.centre, 0.1)
                and widest.size.max() > seen.box.size.max()
            )
            self.widest = widest if is_a_part else seen.box
            if seen.surface is not None:
                self.surface = seen.box.pose.inverse().apply(seen.surface)
        self.time = max(self.time, time)

    @property
    def lead(self) -> Belief:
        """The belief that names it. Scores compare only by their sources' own thresholds."""
        return max(self.beliefs.values(), key=self._standing)

    def _standing(self, one: Belief) -> tuple[bool, bool, bool, float]:
        stands = one.source.reviews and (one.trusted or self.time - one.time < one.source.current_s)
        return stands, one.trusted, one.label != "other", one.score - one.source.threshold

    @property
    def name(self) -> str:
        return self.lead.claimed.get("name", self.lead.label)

    @property
    def in_view(self) -> bool:
        return any(belief.in_view for belief in self.beliefs.values())

    def is_news(self, now: float) -> bool:
        return any(now - one.time < one.source.current_s for one in self.beliefs.values())

    def attributes(self, now: float) -> dict[str, str]:
        """Those that some source is sure of."""
        lead, sure = self.lead, dict[str, str]()
        for belief in self.beliefs.values():
            sure |= belief.claimed if belief.label == lead.label else {}
        sure |= lead.claimed
        if lead.label == "person":
            sure.pop("colour", None)  # it would be taken for their skin's
        if now - lead.time > lead.source.current_s and lead.label != "stairs":
            sure.pop("state", None)
        return sure


def _blend(means: dict[str, float], values: dict[str, float], share: float) -> None:
    for name in [*means, *(name for name in values if name not in means)]:
        old = means.get(name, 0.0)
        means[name] = old + share * (values.get(name, 0.0) - old)
