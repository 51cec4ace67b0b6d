"""Has the paper's captioner describe things that the picture models found."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import torch

from mlcv_ros.geometry.pose import Pose
from mlcv_ros.language.captions import claimed_relations
from mlcv_ros.network.filter import Objects
from mlcv_ros.network.measurements import measure_objects
from mlcv_ros.network.storage import load_model, shipped_model
from mlcv_ros.sensors.colours import COLOURS
from mlcv_ros.world.observations import Observation, Source


class PictureCaptioner:
    def __init__(self, model: Path | None, source: Source) -> None:
        network = load_model(model or shipped_model())
        # Others cannot write of a thing that their detector has no features for.
        self._describer = network.describer if network.config.pair_facts else None
        self._config, self._source = network.config, source

    @torch.inference_mode()
    def __call__(self, observations: list[Observation], walls_yaw: float) -> list[Observation]:
        config, source = self._config, self._source
        told = [one for one in observations if one.box and one.score >= source.threshold]
        if not (self._describer and told):
            return observations
        walls_from_ground, rows, labels, colours = Pose.from_yaw(-walls_yaw), [], [], []
        for one in told:
            assert one.box
            box = one.box.moved(walls_from_ground)
            rows.append([*box.centre, *abs(box.pose.rotation) @ box.size])
            sure = one.score >= source.threshold + source.doubt_margin
            labels.append(
                config.classes.index(one.label if sure and one.label in config.classes else "other")
            )
            certainties = one.attributes.get("colour", {})
            colours.append([certainties.get(name, 0) >= source.certain for name in COLOURS])
        objects = Objects.given(torch.tensor(rows).float(), torch.tensor(labels), config)
        measured = measure_objects(objects, torch.tensor(colours), -walls_yaw)
        words = dict(zip(told, self._describer.caption([objects], [measured])[0], strict=True))
        return [
            replace(one, words=tuple(words[one]), claims=tuple(claimed_relations(words[one])))
            if one in words
            else one
            for one in observations
        ]
