"""A levelled cloud in, captioned boxes out."""

from __future__ import annotations

import math
import threading
import time
from pathlib import Path

import numpy as np
import torch

from mlcv_ros.cloud.axes import Axes
from mlcv_ros.cloud.cloud import Cloud
from mlcv_ros.cloud.pose import Pose
from mlcv_ros.cloud.sighting import Box, Recognition, Sighting
from mlcv_ros.errors import InputError
from mlcv_ros.network.backbone import ImageFeatures
from mlcv_ros.network.colourist import certainty_by_rule, colour_evidence
from mlcv_ros.network.encoder import ImageEncoder
from mlcv_ros.network.facts import box_members, object_facts, surface_points
from mlcv_ros.network.filter import Objects, filter_proposals
from mlcv_ros.network.inputs import LIVE_INPUTS, point_channels, select_points
from mlcv_ros.network.picture import take_picture
from mlcv_ros.network.storage import load_model, shipped_model
from mlcv_ros.network.tiles import map_tiles, without_repeats

_ENCODER_RETRY_S = 60.0


def choose_device(name: str) -> torch.device:
    if name == "cuda" and not torch.cuda.is_available():
        raise InputError("device is cuda, but PyTorch finds no CUDA GPU")
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


class Recognizer:
    def __init__(self, model: Path | None = None, device: str = "auto") -> None:
        path = model or shipped_model()
        self.device = choose_device(device)
        self.network = load_model(path).to(self.device)
        self.config = self.network.config
        if missing := set(self.config.inputs) - set(LIVE_INPUTS):
            needs = " and ".join(sorted(missing))
            raise InputError(f"{path}: the model needs {needs} features, which a live cloud lacks")
        self._encoder: ImageEncoder | None = None
        self._encoder_fault, self._next_try = "", 0.0

    def load_encoder(self) -> ImageEncoder | None:
        """The image encoder, if the model uses one and it can be had."""
        if self.config.image_features and not self._encoder and time.monotonic() >= self._next_try:
            self._next_try = math.inf
            if self._encoder_fault:
                # A dead network can take long to say so, and recognition must go on meanwhile.
                threading.Thread(target=self._try_encoder, daemon=True).start()
            else:
                self._try_encoder()
        return self._encoder

    def _try_encoder(self) -> None:
        try:
            self._encoder = ImageEncoder(self.device)
        except InputError as error:
            self._encoder_fault, self._next_try = str(error), time.monotonic() + _ENCODER_RETRY_S

    @torch.inference_mode()
    def __call__(self, cloud: Cloud, ground_from_cloud: Pose, axes: Axes | None) -> Recognition:
        """Without `axes` the cloud is a map, which has no picture."""
        rgb = cloud.colours(cloud.sample.index)
        # Some drivers fill in one colour when they have none.
        coloured = rgb is not None and bool((rgb != rgb[:1]).any())
        encoder = self.load_encoder() if coloured and axes else None
        started = time.perf_counter()
        picture = take_picture(cloud, axes) if encoder and axes else None
        image = None
        if encoder and picture:
            pixels = torch.from_numpy(picture.pixels).to(self.device)
            image = ImageFeatures(encoder(picture.image[None]), pixels[None])
        # A model that was trained on whole rooms takes a map whole.
        if axes or not self.config.crop:
            level = ground_from_cloud.apply(cloud.sample.xyz)
            sightings = self._search(level, rgb if coloured else None, image)
        else:
            sightings = self._search_map(cloud, ground_from_cloud, coloured)
        limitation = None
        if self.config.image_features and axes and len(cloud.sample.xyz) and not image:
            cause = "the cloud is not a camera's view" if encoder else self._encoder_fault
            limitation = f"using geometry alone: {cause if coloured else 'the cloud has no colour'}"
        elapsed_ms = 1000 * (time.perf_counter() - started)
        least, margin = self.config.report_threshold, self.config.doubt_margin
        return Recognition(sightings, least, image is not None, elapsed_ms, limitation, margin)

    def _search(
        self, level: np.ndarray, rgb: np.ndarray | None, image: ImageFeatures | None
    ) -> list[Sighting]:
        """Among (N, 3) level points, each with its colour and its pixel."""
        if not (chosen := select_points(level, self.config, np.random.default_rng(0))):
            return []
        rgb = None if rgb is None else rgb[chosen.index]
        image = image and image._replace(pixels=image.pixels[:, chosen.index])
        points = torch.from_numpy(point_channels(chosen.points, rgb, self.config)).to(self.device)
        found = self.detect(points, image)
        return self.describe(found, points[:, :3], rgb, chosen.walls_from_ground.yaw)

    def _search_map(self, cloud: Cloud, ground_from_cloud: Pose, coloured: bool) -> list[Sighting]:
        sightings = []
        for tile in map_tiles(cloud, ground_from_cloud):
            seen = self._search(tile.xyz, cloud.colours(tile.index) if coloured else None, None)
            sightings += [one.moved(tile.ground_from_tile) for one in seen if tile.claims(one)]
        return without_repeats(sightings)

    def detect(self, points: torch.Tensor, image: ImageFeatures | None) -> Objects:
        """`points` is the network's input for one cloud."""
        proposals = self.network.detector(points[None], image).proposals
        return filter_proposals(proposals, points[None, :, :3], self.config)[0]

    def describe(
        self, found: Objects, xyz: torch.Tensor, rgb: np.ndarray | None, facing: float
    ) -> list[Sighting]:
        """In the frame of a viewer who looks along the yaw `facing`."""
        members = box_members(found.boxes, xyz)
        evidence = colour_evidence(members, rgb)
        if self.network.colourist:
            colours = self.network.colourist.certainty(evidence, found.class_probabilities)
        else:
            colours = certainty_by_rule(evidence)
        captions: list[list[str]] = [[]] * len(colours)
        if self.network.describer:
            facts = object_facts(found, evidence, facing)
            [captions] = self.network.describer.caption([found], [facts])
        ground_from_walls = Pose.from_yaw(-facing)
        points = ground_from_walls.apply(xyz.cpu().numpy())
        boxes, probabilities = found.boxes.tolist(), found.class_probabilities.tolist()
        return [
            Sighting(
                Box(ground_from_walls @ Pose.from_yaw(0, boxes[row][:3]), np.array(boxes[row][3:])),
                objectness,
                self._named(probabilities[row]),
                colours[row],
                tuple(captions[row]),
                surface_points(points[members[row]]),
            )
            for row, objectness in enumerate(found.objectness.tolist())
        ]

    def _named(self, probabilities: list[float]) -> dict[str, float]:
        classes = dict(zip(self.config.classes, probabilities, strict=True))
        for name in self.config.unproven_classes:
            classes["other"] += classes.pop(name)
        return classes
