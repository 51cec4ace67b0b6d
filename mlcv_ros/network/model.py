"""The whole network: points → seeds → votes → proposals → filter → graph → captions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import nn
from torch.nn.utils.rnn import pad_sequence

from mlcv_ros.network.backbone import Backbone, ImageFeatures, Seeds
from mlcv_ros.network.captioner import END, Captioner, context_of
from mlcv_ros.network.config import Config
from mlcv_ros.network.filter import Objects
from mlcv_ros.network.graph import RelationGraph, Relations
from mlcv_ros.network.proposals import ProposalHead, Proposals
from mlcv_ros.network.voting import Votes, Voting


class Detection(NamedTuple):
    seeds: Seeds
    votes: Votes
    proposals: Proposals


class Detector(nn.Module):
    """Stage one."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.backbone = Backbone(config)
        self.voting = Voting(config)
        self.head = ProposalHead(config)

    def forward(self, points: torch.Tensor, image: ImageFeatures | None = None) -> Detection:
        seeds = self.backbone(points, image)
        votes = self.voting(seeds)
        return Detection(seeds, votes, self.head(votes))


class Describer(nn.Module):
    """Stage two."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.vocabulary = config.vocabulary
        self.graph = RelationGraph(config)
        self.captioner = Captioner(config)

    def relate(self, clouds: Sequence[Objects], facts: Sequence[torch.Tensor]) -> Relations:
        columns = (
            [objects.features for objects in clouds],
            [objects.boxes for objects in clouds],
            list(facts),
            [torch.ones_like(objects.proposal, dtype=torch.bool) for objects in clouds],
        )
        return self.graph(*(pad_sequence(column, batch_first=True) for column in columns))

    def caption(self, objects: Objects, facts: torch.Tensor) -> list[list[str]]:
        """The words for each object of one cloud, decoded as one batch."""
        if not len(facts):
            return []
        targets = torch.arange(len(facts), device=facts.device)
        relations = self.relate([objects], [facts])
        context = context_of(relations, torch.zeros_like(targets), targets, self.graph.degree)
        rows = self.captioner.decode(context).tolist()
        return [[self.vocabulary[word] for word in row if word > END] for row in rows]


class Network(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config = config
        self.detector = Detector(config)
        self.describer = Describer(config) if config.vocabulary else None
