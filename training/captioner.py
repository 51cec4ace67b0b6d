"""Stage two: the graph and the captioner, on the frozen detector's filtered proposals."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import lightning
import numpy as np
import torch
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence
from torch.utils.data import DataLoader
from tqdm import tqdm

from mlcv_ros.cloud.colours import COLOURS
from mlcv_ros.errors import InputError
from mlcv_ros.network.backbone import ImageFeatures
from mlcv_ros.network.boxes import iou
from mlcv_ros.network.captioner import END, PAD, SPECIAL_WORDS, START, UNKNOWN, context_of
from mlcv_ros.network.facts import box_colours, box_members, object_facts
from mlcv_ros.network.filter import Objects
from mlcv_ros.network.model import Network
from mlcv_ros.network.recognizer import Recognizer
from mlcv_ros.scene.captions import with_article
from training.fitting import Schedule, Stage
from training.losses import orientation_loss
from training.samples import Sample, SimulatedFrames

_LEAST_IOU = 0.25
_EVERY_NTH_WITHOUT_COLOUR = 6
_ORIENTATION_WEIGHT = 0.1


@dataclass(frozen=True, eq=False)
class Example:
    """One cloud after the detector, which is run once for all its descriptions and epochs."""

    objects: Objects
    facts: torch.Tensor
    yaws: torch.Tensor  # (K,) of the true object that each stands for; NaN for none
    descriptions: list[tuple[int, list[str]]]  # an index into `objects`, and the words


class CaptionerStage(Stage):
    def training_step(self, batch: list[Example]) -> None:
        caption, orientation = self._losses(batch)
        self.learn(
            {"caption": caption, "orientation": _ORIENTATION_WEIGHT * orientation}, len(batch)
        )

    def on_validation_epoch_start(self) -> None:
        self.losses: list[torch.Tensor] = []

    def validation_step(self, batch: list[Example]) -> None:
        self.losses.append(self._losses(batch)[0])

    def on_validation_epoch_end(self) -> None:
        self.keep_if_best("log-likelihood per word", -float(torch.stack(self.losses).mean()))

    def transfer_batch_to_device(self, batch: list[Example], *_: object) -> list[Example]:
        return batch  # examples stay where the detector made them

    def _losses(self, batch: list[Example]) -> tuple[torch.Tensor, torch.Tensor]:
        describer, config = self.network.describer, self.network.config
        assert describer
        ids = {word: index for index, word in enumerate(config.vocabulary)}
        relations = describer.relate([one.objects for one in batch], [one.facts for one in batch])
        places, sentences = [], []
        for cloud, example in enumerate(batch):
            for target, tokens in example.descriptions:
                places.append((cloud, target))
                known = (ids.get(token, UNKNOWN) for token in tokens[: config.max_words])
                sentences.append(torch.tensor([START, *known, END]))
        words = pad_sequence(sentences, batch_first=True, padding_value=PAD).to(self.device)
        clouds, targets = torch.tensor(places, device=self.device).T
        context = context_of(relations, clouds, targets, config.graph_neighbours)
        logits = describer.captioner(context, words[:, :-1])
        caption = functional.cross_entropy(
            logits.flatten(0, 1), words[:, 1:].flatten(), ignore_index=PAD
        )
        yaws = pad_sequence([one.yaws for one in batch], batch_first=True, padding_value=torch.nan)
        return caption, orientation_loss(relations, yaws)


def train_captioner(data: Path, detector: Path, out: Path, schedule: Schedule, frames: int) -> None:
    lightning.seed_everything(schedule.seed, verbose=False)
    frozen = Recognizer(detector)
    train, validation = (
        detect_all(SimulatedFrames(data / split, frozen.config, augment=False), frozen, frames)
        for split in ("train", "validation")
    )
    if not train or not validation:
        raise InputError(f"{detector} finds none of the described objects; train it for longer")
    counts = Counter(word for one in train for _, words in one.descriptions for word in words)
    vocabulary = (*SPECIAL_WORDS, *(word for word, _ in counts.most_common()))
    network = Network(replace(frozen.config, vocabulary=vocabulary))
    network.detector = frozen.network.detector.requires_grad_(False)
    CaptionerStage(network, schedule, out).fit(
        DataLoader(train, schedule.batch, shuffle=True, collate_fn=list),  # type: ignore[arg-type]
        DataLoader(validation, schedule.batch, collate_fn=list),  # type: ignore[arg-type]
        mixed=False,
    )


@torch.no_grad()
def detect_all(frames: SimulatedFrames, recognizer: Recognizer, most: int) -> list[Example]:
    device, examples = recognizer.device, []
    for index in tqdm(range(min(most, len(frames))), "Detecting", unit="frame", disable=None):
        frame, coloured = frames.frame(index), index % _EVERY_NTH_WITHOUT_COLOUR > 0
        sample = Sample(*(values.to(device) for values in frames[index]))
        image = ImageFeatures(sample.tokens[None], sample.pixels[None]) if coloured else None
        xyz, found = sample.points[:, :3], recognizer.detect(sample.points, image)
        if not len(found.boxes):
            continue
        rgb = np.resize(frame.rgb, (len(xyz), 3)) if coloured else None
        colours = box_colours(box_members(found.boxes, xyz), rgb)
        fit, targets = iou(sample.boxes[:, None], found.boxes).max(1)
        yaws, descriptions = torch.full_like(found.objectness, torch.nan), []
        for row, sentences in frames.descriptions(index).items():
            if fit[row] > _LEAST_IOU:
                yaws[targets[row]] = float(frame.yaw[row])
                spoken = sentences if coloured else map(_without_colours, sentences)
                descriptions += [(int(targets[row]), words) for words in spoken]
        if descriptions:
            facts = object_facts(found, colours, float(frame.facing[0]))
            examples.append(Example(found, facts, yaws, descriptions))
    return examples


def _without_colours(words: list[str]) -> list[str]:
    kept = [word for word in words if word not in COLOURS]
    for index, word in enumerate(kept[:-1]):
        if word in ("a", "an"):
            kept[index] = with_article(kept[index + 1]).split()[0]
    return kept
