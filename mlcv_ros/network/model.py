"""The whole network: points → seeds → votes → proposals → filter → graph → captions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import nn
from torch.nn.utils.rnn import pad_sequence

from mlcv_ros.network.backbone import Backbone, ImageFeatures, Seeds
from mlcv_ros.network.captioner import END, PAD, Captioner, Context, context_of
from mlcv_ros.network.colourist import Colourist, certainty_by_rule, steady_shares
from mlcv_ros.network.config import Config
from mlcv_ros.network.decoding import greedy_words
from mlcv_ros.network.filter import Objects
from mlcv_ros.network.graph import RelationGraph, Relations
from mlcv_ros.network.measurements import measure_objects
from mlcv_ros.network.proposals import ProposalHead, Proposals
from mlcv_ros.network.refinement import Refinement
from mlcv_ros.network.voting import Votes, Voting
from mlcv_ros.sensors.colours import SURE


class Detection(NamedTuple):
    seeds: Seeds
    votes: Votes
    draft: Proposals  # before the review, in a network that has one
    proposals: Proposals


class Detector(nn.Module):
    """Stage one."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.backbone = Backbone(config)
        self.voting = Voting(config)
        self.head = ProposalHead(config)
        self.review = Refinement(config) if config.review else None

    def forward(self, points: torch.Tensor, image: ImageFeatures | None = None) -> Detection:
        seeds = self.backbone(points, image)
        votes = self.voting(seeds)
        draft = self.head(votes)
        proposals = self.review(seeds.xyz, votes, draft) if self.review else draft
        return Detection(seeds, votes, draft, proposals)


class Describer(nn.Module):
    """Stage two."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.vocabulary, self._config = config.vocabulary, config
        self.graph = RelationGraph(config)
        self.captioner = Captioner(config)

    def relate(self, clouds: Sequence[Objects], measurements: Sequence[torch.Tensor]) -> Relations:
        columns = (
            [objects.features for objects in clouds],
            [objects.boxes for objects in clouds],
            list(measurements),
            [torch.ones_like(objects.proposal, dtype=torch.bool) for objects in clouds],
        )
        padded = (pad_sequence(column, batch_first=True) for column in columns)
        return self.graph(*padded, self._landmarks(clouds) if self._config.pair_facts else None)

    def _landmarks(self, clouds: Sequence[Objects]) -> torch.Tensor:
        labels = pad_sequence([objects.labels for objects in clouds], batch_first=True)
        usable = [landmarks_among(objects, self._config) for objects in clouds]
        return pad_sequence(usable, batch_first=True)[:, None] & (
            labels[..., None] != labels[:, None]
        )

    def caption(
        self,
        clouds: Sequence[Objects],
        measurements: Sequence[torch.Tensor],
        decode: Callable[[Captioner, Context], torch.Tensor] = greedy_words,
    ) -> list[list[list[str]]]:
        """The words for each object of each cloud, decoded as one batch."""
        places = [(cloud, row) for cloud, own in enumerate(measurements) for row in range(len(own))]
        if not places:
            return [[] for _ in clouds]
        cloud, row = torch.tensor(places, device=measurements[0].device).T
        context = context_of(self.relate(clouds, measurements), cloud, row, self.graph.degree)
        words = decode(self.captioner, context)
        return [self.spell_out(rows) for rows in words.split(list(map(len, measurements)))]

    def spell_out(self, words: torch.Tensor) -> list[list[str]]:
        return [[self.vocabulary[w] for w in row if w not in (PAD, END)] for row in words.tolist()]


def landmarks_among(objects: Objects, config: Config) -> torch.Tensor:
    """(K,): those that are surely named, and that stay where they are."""
    still = [
        name in config.named_classes and name not in ("other", "person") for name in config.classes
    ]
    sure = objects.scores >= config.report_threshold + config.doubt_margin
    return sure & sure.new_tensor(still)[objects.labels]


class Network(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config = config
        self.detector = Detector(config)
        self.describer = Describer(config) if config.vocabulary else None
        self.colourist = Colourist(config) if config.colourist else None

    def colour_certainty(self, found: Objects, evidence: torch.Tensor) -> torch.Tensor:
        if self.colourist:
            return self.colourist.certainty(evidence, found.class_probabilities)
        return certainty_by_rule(evidence)

    def measure(self, found: Objects, evidence: torch.Tensor, facing: float) -> torch.Tensor:
        """What the captioner is told of each object."""
        if self.config.pair_facts:
            return measure_objects(found, self.colour_certainty(found, evidence) >= SURE, facing)
        return measure_objects(found, steady_shares(evidence), facing)
