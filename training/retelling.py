"""Descriptions worded from what the detector found, so that the captioner is never taught to guess.

Each cloud is told twice: as the detector has it, and as the picture models would, with boxes but no
features, and with things that the detector has no class for.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import torch

from mlcv_ros.geometry.box import Box
from mlcv_ros.geometry.pose import Pose
from mlcv_ros.language.captions import PHRASES, noun, tokens, with_article
from mlcv_ros.network.config import Config
from mlcv_ros.network.filter import Objects
from mlcv_ros.network.measurements import measure_objects
from mlcv_ros.network.model import landmarks_among
from mlcv_ros.sensors.colours import COLOURS
from mlcv_ros.world.relations import Subject, telling_relations
from training.findings import Findings

_LEAST_SCORE = 0.5
_MOST_ADDED = 6
_COLOURED = 0.5  # the share of the picture's things that have a sure colour


class Telling(NamedTuple):
    objects: Objects
    measurements: torch.Tensor
    sentences: list[list[str]]  # one for each object


def retell(findings: Findings, facings: list[float], config: Config) -> list[Telling]:
    rng, tellings = np.random.default_rng(int(torch.randint(2**31, ()))), []
    for found, measured, facing in zip(
        findings.objects, findings.measurements, facings, strict=True
    ):
        tellings.append(_told(found, measured, config))
        if len((kept := found.take(found.scores > _LEAST_SCORE)).boxes):
            pictured = _with_more_things(kept, config, rng)
            names = rng.integers(int(len(COLOURS) / _COLOURED), size=(len(pictured.boxes), 1))
            colours = measured.new_tensor(names == np.arange(len(COLOURS)))
            tellings.append(_told(pictured, measure_objects(pictured, colours, facing), config))
    return tellings


def _with_more_things(found: Objects, config: Config, rng: np.random.Generator) -> Objects:
    """Each is on, in, over or near something that was found."""
    bases, added = found.boxes.cpu().numpy(), []
    for base in rng.choice(bases, rng.integers(1, _MOST_ADDED + 1)):
        way, top = rng.choice(["on", "on", "in", "near", "near", "wall"]), base[2] + base[5] / 2
        size = np.exp(
            rng.uniform(-2.6, -0.7 if way in ("on", "in") else 0.2) + rng.normal(0, 0.3, 3)
        )
        reach = base[3:5] / 2 + (0 if way in ("on", "in") else 1.2)
        bottom = {
            "on": top + rng.normal(0.02, 0.04),
            "in": top - rng.random() * base[5],
            "near": 0.05,
            "wall": rng.uniform(0.6, 2.2),
        }[str(way)]
        if way == "wall":
            size[rng.integers(2)] = 0.05
        added.append([*base[:2] + rng.uniform(-reach, reach), bottom + size[2] / 2, *size])
    others = found.labels.new_full((len(added),), config.classes.index("other"))
    boxes = torch.cat([found.boxes, found.boxes.new_tensor(added)])
    return Objects.given(boxes, torch.cat([found.labels, others]), config)


def _told(objects: Objects, measurements: torch.Tensor, config: Config) -> Telling:
    subjects = [
        Subject(config.classes[label], Box(Pose(translation=box[:3]), box[3:]))
        for label, box in zip(objects.labels.tolist(), objects.boxes.cpu().numpy(), strict=True)
    ]
    usable = landmarks_among(objects, config).tolist()
    landmarks = [subject for subject, sure in zip(subjects, usable, strict=True) if sure]
    sentences = []
    for subject, colours in zip(subjects, measurements[:, -len(COLOURS) :].tolist(), strict=True):
        sure = [name for name, on in zip(COLOURS, colours, strict=True) if on]
        words = [*sure[: subject.label != "person"], noun(subject.label)]
        text = f"This is {with_article(' '.join(words))}."
        for kind, landmark in telling_relations(subject, landmarks)[:1]:
            text += f" It is {PHRASES[kind][0]} the {noun(landmark.label)}."
        sentences.append(tokens(text))
    return Telling(objects, measurements, sentences)
