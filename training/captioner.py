"""Stage two: the graph and the captioner, on the detector's filtered proposals.

The detector runs once for each cloud, however many descriptions that cloud has.
"""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import torch
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from mlcv_ros.errors import InputError
from mlcv_ros.network.boxes import iou
from mlcv_ros.network.captioner import PAD, context_of
from mlcv_ros.network.config import Config
from mlcv_ros.network.filter import Objects
from mlcv_ros.network.model import Network
from mlcv_ros.network.storage import load_model
from training.data.samples import Batch, Sample, Split
from training.data.splits import open_split
from training.findings import Findings, find
from training.fitting import MODEL, Run, Stage
from training.losses import Terms, detection_losses, orientation_loss
from training.scoring.captions import cider
from training.scoring.protocols import PROTOCOLS, Transcript
from training.self_critical import CiderReward, self_critical_loss
from training.starting import fingerprint
from training.vocabulary import Speller, set_embeddings, with_vocabulary

_LEAST_IOU = 0.25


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
        caption, orientation = self._description_losses(findings, batch)
        terms = {
            "caption": schedule.caption_weight * caption,
            "orientation": schedule.orientation_weight * orientation,
        }
        if schedule.detection_weight:
            templates = self.network.detector.head.templates
            parts = detection_losses(findings.detection, batch.clouds, templates).values()
            terms["detection"] = schedule.detection_weight * torch.stack(list(parts)).sum()
        return terms

    def _description_losses(
        self, findings: Findings, batch: Batch
    ) -> tuple[torch.Tensor, torch.Tensor]:
        describer, told, rotations = self.network.describer, defaultdict(list), []
        assert describer
        for cloud, found in enumerate(findings.objects):
            targets, turns = _assign(found, batch.clouds.cloud(cloud))
            rotations.append(turns)
            for caption in batch.captions[cloud]:
                if caption.row in targets:
                    told[cloud, targets[caption.row], caption.key].append(caption.words)
        if not told:
            # Every process must take every step, so this one takes it on nothing.
            nothing = 0 * describer.captioner.choose.bias.sum()
            return nothing, nothing
        relations = describer.relate(findings.objects, findings.facts)
        clouds, objects = torch.tensor([place[:2] for place in told], device=self.device).T
        context = context_of(relations, clouds, objects, describer.graph.degree)
        if self._reward:
            loss = self_critical_loss(describer, context, list(told.values()), self._reward)
        else:
            words = self._spell(words for each in told.values() for words in each).to(self.device)
            counts = torch.tensor(list(map(len, told.values())), device=self.device)
            logits = describer.captioner(context.repeated(counts), words[:, :-1])
            loss = functional.cross_entropy(
                logits.flatten(0, 1), words[:, 1:].flatten(), ignore_index=PAD
            )
        known = pad_sequence(rotations, batch_first=True, padding_value=torch.nan)
        return loss, orientation_loss(relations, known)

    def on_validation_epoch_start(self) -> None:
        self._transcript = Transcript(PROTOCOLS["scan2cap"])

    def validation_step(self, batch: Batch) -> None:
        self._transcript.add(self.network, find(self.network, batch.clouds), batch)

    def on_validation_epoch_end(self) -> None:
        transcript = self._transcript
        self.keep_if_best("CIDEr@0.5", cider(transcript.references, transcript.said[0.5]), MODEL)


@torch.no_grad()
def _assign(found: Objects, truth: Sample) -> tuple[dict[int, int], torch.Tensor]:
    """The found object that stands for each true row, and each found object's true rotation."""
    if not len(found.boxes):
        return {}, truth.rotations[:0]
    overlaps = iou(truth.boxes[:, None], found.boxes)
    fits, targets = (values.tolist() for values in overlaps.max(1))
    fit, row = overlaps.max(0)
    rotations = truth.rotations[row].where(fit[:, None, None] > _LEAST_IOU, torch.nan)
    return {row: targets[row] for row, fit in enumerate(fits) if fit > _LEAST_IOU}, rotations


def train_captioner(
    run: Run, model: Path, keep_captioner: bool = False, most_clouds: int | None = None,
    temporal_fusion: bool | None = None,
) -> None:  # fmt: skip
    """On the detector of `model`. With `keep_captioner`, its captioner is trained further."""
    train, network = open_split(run.data, "train"), load_model(model)
    spread = range(0, len(train), max(1, len(train) // (most_clouds or len(train))))
    clouds = [cloud for cloud in spread if train.descriptions(cloud)][:most_clouds]
    if not clouds:
        raise InputError(f"{run.data} has no descriptions to train on")
    if not keep_captioner:
        config = network.config
        if temporal_fusion is not None:
            config = replace(config, temporal_fusion=temporal_fusion)
        torch.manual_seed(run.schedule.seed)
        network = _with_new_captioner(network, config, train, clouds)
    if network.describer is None:
        raise InputError(f"{model} has no captioner to train further")
    network.describer.captioner.embed.requires_grad_(not train.embeddings())
    reward = None
    if run.schedule.self_critical:
        reward = CiderReward(map(train.descriptions, clouds), network.config.max_words)
    began = {"model": fingerprint(model), "captioner": keep_captioner}
    CaptionerStage(network, run, reward).fit(train, clouds, began, trained=keep_captioner)


def _with_new_captioner(
    source: Network, config: Config, train: Split, clouds: list[int]
) -> Network:
    sentences = (told.words for cloud in clouds for told in train.descriptions(cloud))
    vectors = train.embeddings()
    network = Network(with_vocabulary(config, sentences, vectors))
    network.detector = source.detector
    assert network.describer
    set_embeddings(network.describer.captioner, network.config.vocabulary, vectors)
    return network
