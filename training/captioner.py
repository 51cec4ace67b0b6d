"""Stage two: the graph and the captioner, on the detector's filtered proposals.

The detector runs once for each cloud, however many descriptions that cloud has.
"""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from mlcv_ros.errors import InputError
from mlcv_ros.network.boxes import iou
from mlcv_ros.network.captioner import PAD, Context, context_of
from mlcv_ros.network.config import Config
from mlcv_ros.network.filter import Objects
from mlcv_ros.network.model import Network
from mlcv_ros.network.storage import load_model
from training.data.frame_split import FrameSplit
from training.data.samples import Batch, Sample, Split
from training.data.splits import open_split
from training.findings import Findings, find
from training.fitting import MODEL, Run, Stage
from training.losses import Terms, cross_entropy, detection_losses, masked_mean, orientation_loss
from training.retelling import retell
from training.scoring.captions import cider
from training.scoring.protocols import PROTOCOLS, Transcript
from training.self_critical import CiderReward, self_critical_loss
from training.starting import fingerprint
from training.vocabulary import Speller, set_embeddings, with_vocabulary

_LEAST_IOU = 0.25


class _Match(NamedTuple):
    targets: dict[int, int]  # the found object that stands for each true row
    rows: torch.Tensor  # (K,) each found object's true row; -1 for none


class CaptionerStage(Stage):
    def __init__(self, network: Network, run: Run, reward: CiderReward | None = None) -> None:
        super().__init__(network, run)
        self._spell, self._reward = Speller(network.config), reward
        if not run.schedule.detection_weight:
            network.detector.requires_grad_(False).eval()

    def training_step(self, batch: Batch) -> None:
        self.learn(self.losses(batch), batch)

    def losses(self, batch: Batch) -> Terms:
        """The weighted terms of equation 11."""
        findings, schedule = find(self.network, batch.clouds), self.schedule
        if self.network.config.pair_facts and not self._reward:
            return {"caption": self._retelling_loss(findings, batch)}
        matches = [
            _match(found, batch.clouds.cloud(row)) for row, found in enumerate(findings.objects)
        ]
        caption, orientation = self._description_losses(findings, matches, batch)
        terms = {
            "caption": schedule.caption_weight * caption,
            "orientation": schedule.orientation_weight * orientation,
        }
        if self.network.colourist and self.network.colourist.weigh.weight.requires_grad:
            terms["colour"] = self._colour_loss(findings, matches, batch)
        if schedule.detection_weight:
            templates = self.network.detector.head.templates
            parts = detection_losses(findings.detection, batch.clouds, templates).values()
            terms["detection"] = schedule.detection_weight * torch.stack(list(parts)).sum()
        return terms

    def _retelling_loss(self, findings: Findings, batch: Batch) -> torch.Tensor:
        describer = self.network.describer
        assert describer
        tellings = retell(findings, batch.clouds.facing.tolist(), self.network.config)
        told = [(n, row) for n, one in enumerate(tellings) for row in range(len(one.sentences))]
        if not told:
            return 0 * describer.captioner.choose.bias.sum()
        objects, measurements, sentences = zip(*tellings, strict=True)
        clouds, rows = torch.tensor(told, device=self.device).T
        relations = describer.relate(objects, measurements)
        context = context_of(relations, clouds, rows, describer.graph.degree)
        return self._word_loss(context, [words for own in sentences for words in own])

    def _word_loss(self, context: Context, sentences: list[list[str]]) -> torch.Tensor:
        assert self.network.describer
        words = self._spell(sentences).to(self.device)
        logits = self.network.describer.captioner(context, words[:, :-1])
        return functional.cross_entropy(
            logits.flatten(0, 1), words[:, 1:].flatten(), ignore_index=PAD
        )

    def _description_losses(
        self, findings: Findings, matches: list[_Match], batch: Batch
    ) -> tuple[torch.Tensor, torch.Tensor]:
        describer, told, rotations = self.network.describer, defaultdict(list), []
        assert describer
        for cloud, (targets, rows) in enumerate(matches):
            turns = batch.clouds.rotations[cloud, rows]
            rotations.append(turns.where(rows[:, None, None] >= 0, torch.nan))
            for caption in batch.captions[cloud]:
                if caption.row in targets:
                    told[cloud, targets[caption.row], caption.key].append(caption.words)
        if not told:
            # Every process must take every step, so this one takes it on nothing.
            nothing = 0 * describer.captioner.choose.bias.sum()
            return nothing, nothing
        relations = describer.relate(findings.objects, findings.measurements)
        clouds, objects = torch.tensor([place[:2] for place in told], device=self.device).T
        context = context_of(relations, clouds, objects, describer.graph.degree)
        if self._reward:
            loss = self_critical_loss(describer, context, list(told.values()), self._reward)
        else:
            counts = torch.tensor(list(map(len, told.values())), device=self.device)
            sentences = [words for each in told.values() for words in each]
            loss = self._word_loss(context.repeated(counts), sentences)
        known = pad_sequence(rotations, batch_first=True, padding_value=torch.nan)
        return loss, orientation_loss(relations, known)

    def _colour_loss(self, findings: Findings, matches: list[_Match], batch: Batch) -> torch.Tensor:
        assert self.network.colourist
        evidence, rows = torch.cat(findings.evidence), [match.rows for match in matches]
        classes = torch.cat([found.class_probabilities for found in findings.objects])
        logits = self.network.colourist(evidence, classes.detach())
        true = torch.cat(
            [colours[own] for colours, own in zip(batch.clouds.colours, rows, strict=True)]
        )
        known = (torch.cat(rows) >= 0) & evidence.any(1)
        return masked_mean(cross_entropy(logits, true % logits.shape[1]), known)

    def on_validation_epoch_start(self) -> None:
        self._transcript = Transcript(PROTOCOLS["scan2cap"])

    def validation_step(self, batch: Batch) -> None:
        self._transcript.add(self.network, find(self.network, batch.clouds), batch)

    def on_validation_epoch_end(self) -> None:
        transcript = self._transcript
        self.keep_if_best("CIDEr@0.5", cider(transcript.references, transcript.said[0.5]), MODEL)


@torch.no_grad()
def _match(found: Objects, truth: Sample) -> _Match:
    if not len(found.boxes):
        return _Match({}, found.proposal)
    overlaps = iou(truth.boxes[:, None], found.boxes)
    fits, best = (values.tolist() for values in overlaps.max(1))
    targets = {row: best[row] for row, fit in enumerate(fits) if fit > _LEAST_IOU}
    fit, rows = overlaps.max(0)
    return _Match(targets, rows.where(fit > _LEAST_IOU, -1))


def train_captioner(
    run: Run, model: Path, keep_captioner: bool = False, most_clouds: int | None = None,
    temporal_fusion: bool | None = None, retold: bool = False,
) -> None:  # fmt: skip
    """On the detector of `model`. With `keep_captioner`, its captioner is trained further."""
    train, network = open_split(run.data, "train"), load_model(model)
    if network.colourist:
        network.colourist.requires_grad_(False)  # only the simulator knows true colours
    spread = range(0, len(train), max(1, len(train) // (most_clouds or len(train))))
    clouds = [cloud for cloud in spread if train.descriptions(cloud)][:most_clouds]
    if not clouds:
        raise InputError(f"{run.data} has no descriptions to train on")
    vectors = train.embeddings()
    if not keep_captioner:
        config = replace(network.config, pair_facts=retold)
        if retold and not network.colourist:
            raise InputError(
                f"--retell needs a model that has learned colours, and {model} has not"
            )
        if temporal_fusion is not None:
            config = replace(config, temporal_fusion=temporal_fusion)
        torch.manual_seed(run.schedule.seed)
        network = _with_new_captioner(network, config, train, clouds, vectors)
    if network.describer is None:
        raise InputError(f"{model} has no captioner to train further")
    network.describer.captioner.embed.requires_grad_(not vectors)
    reward = None
    if run.schedule.self_critical:
        reward = CiderReward(map(train.descriptions, clouds), network.config.max_words)
    began = {"model": fingerprint(model), "captioner": keep_captioner}
    CaptionerStage(network, run, reward).fit(train, clouds, began, trained=keep_captioner)


def _with_new_captioner(
    source: Network, config: Config, train: Split, clouds: list[int], vectors: dict[str, np.ndarray]
) -> Network:
    sentences = (told.words for cloud in clouds for told in train.descriptions(cloud))
    colourist = config.colourist or (config.object_facts and isinstance(train, FrameSplit))
    network = Network(replace(with_vocabulary(config, sentences, vectors), colourist=colourist))
    network.detector, network.colourist = source.detector, source.colourist or network.colourist
    assert network.describer
    set_embeddings(network.describer.captioner, network.config.vocabulary, vectors)
    return network
