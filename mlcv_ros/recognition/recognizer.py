"""A levelled cloud in, captioned boxes out."""

from __future__ import annotations

import logging
import math
import threading
import time
from pathlib import Path

import numpy as np
import torch

from mlcv_ros.backoff import Backoff
from mlcv_ros.errors import InputError, gist
from mlcv_ros.geometry.pose import Pose
from mlcv_ros.ground.placed import Placed, PlacedFrame
from mlcv_ros.network.backbone import ImageFeatures
from mlcv_ros.network.config import Config
from mlcv_ros.network.storage import load_model, shipped_model
from mlcv_ros.recognition.encoder import ImageEncoder
from mlcv_ros.recognition.engine import Engine, choose_device
from mlcv_ros.recognition.inputs import LIVE_INPUTS, Selection, point_channels, select_points
from mlcv_ros.recognition.picture import take_picture, with_seen_colours
from mlcv_ros.recognition.tiles import map_tiles, without_repeats
from mlcv_ros.sensors.cloud import Cloud
from mlcv_ros.world.observations import Observation, Recognition, Source


class Recognizer:
    def __init__(self, model: Path | None = None, device: str = "auto") -> None:
        self._path, self._may_fall_back = model or shipped_model(), device == "auto"
        self.device, network = choose_device(device), load_model(self._path)
        self.config = network.config
        if missing := set(self.config.inputs) - set(LIVE_INPUTS):
            needs = " and ".join(sorted(missing))
            raise InputError(
                f"{self._path}: the model needs {needs} features, which a live cloud lacks"
            )
        self.names = frozenset(self.config.named_classes)
        self._encoder: ImageEncoder | None = None
        self._encoder_fault, self._gpu_fault, self._next_try = "", "", 0.0
        self._retry = Backoff(first_s=2, longest_s=60)
        try:
            self.engine = Engine(network, self.device)
        except Exception as error:
            self._leave_gpu(error)
        self.summary = f"{self.config.preset} on {self.device}"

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
            self._encoder_fault = str(error)
            self._next_try = time.monotonic() + self._retry.failed()
        except Exception as error:
            self._leave_gpu(error)
            self.load_encoder()

    def __call__(self, placed: Placed) -> Recognition:
        try:
            return self._recognise(placed)
        except InputError:
            raise
        except Exception as error:
            self._leave_gpu(error)
            return self._recognise(placed)

    def _leave_gpu(self, error: Exception) -> None:
        """Drivers, memory and compilers each fail in their own way, so any error counts."""
        if self.device.type == "cpu" or not self._may_fall_back:
            raise error
        self.device = torch.device("cpu")
        # The error may be a bug of ours and not the GPU's, so its whole story is kept.
        logging.getLogger(__name__).error("Recognition failed on CUDA", exc_info=error)
        self._gpu_fault = f"using the CPU: CUDA raised {type(error).__name__}: {gist(error)}"
        self.engine = Engine(load_model(self._path), self.device)
        self._encoder, self._encoder_fault, self._next_try = None, "", 0.0

    def _recognise(self, placed: Placed) -> Recognition:
        cloud, ground_from_cloud = placed.cloud, placed.ground_from_cloud
        view = placed if isinstance(placed, PlacedFrame) else None  # a map has no picture
        rgb = cloud.colours(cloud.sample.index)
        # Some drivers fill in one colour when they have none.
        coloured = rgb is not None and bool((rgb != rgb[:1]).any())
        encoder = self.load_encoder() if coloured and view else None
        started = time.perf_counter()
        image = None
        # A model that was trained on whole rooms takes a map whole.
        if not view and self.config.crop:
            observations = self._search_map(cloud, ground_from_cloud, coloured)
        elif chosen := self._select(ground_from_cloud.apply(cloud.sample.xyz)):
            if encoder and view and (picture := take_picture(view.cloud, view.view.lens)):
                pixels = torch.from_numpy(picture.pixels).to(self.device)
                image = ImageFeatures(encoder(picture.image[None]), pixels[None])
            observations = self._search(chosen, rgb if coloured else None, image)
            observations = with_seen_colours(observations, view) if view else observations
        else:
            observations, view = [], None  # with nothing to look at, no picture is missed
        limits = [self._gpu_fault] if self._gpu_fault else []
        if self.config.image_features and view and not image:
            cause = "the cloud is not a camera's view" if encoder else self._encoder_fault
            no_colour = view.cloud.colour_fault or "the cloud has no colour"
            limits.append(f"using geometry alone: {cause if coloured else no_colour}")
        return Recognition(
            source_of(self.config, has_picture=image is not None),
            observations,
            image is not None,
            1000 * (time.perf_counter() - started),
            "; ".join(limits) or None,
            lacks_encoder=bool(self._encoder_fault and not self._encoder),
            has_picture=coloured and isinstance(placed, PlacedFrame),
        )

    def _select(self, level: np.ndarray) -> Selection | None:
        return select_points(level, self.config, np.random.default_rng(0))

    def _search(
        self, chosen: Selection, rgb: np.ndarray | None, image: ImageFeatures | None
    ) -> list[Observation]:
        """The colours and pixels are those of all the points that were offered."""
        rgb = None if rgb is None else rgb[chosen.index]
        image = image and image._replace(pixels=image.pixels[:, chosen.index])
        points = torch.from_numpy(point_channels(chosen.points, rgb, self.config)).to(self.device)
        found = self.engine.detect(points, image)
        return self.engine.describe(found, points[:, :3], rgb, chosen.walls_from_ground.yaw)

    def _search_map(
        self, cloud: Cloud, ground_from_cloud: Pose, coloured: bool
    ) -> list[Observation]:
        observations = []
        for tile in map_tiles(cloud, ground_from_cloud):
            if chosen := self._select(tile.xyz):
                seen = self._search(chosen, cloud.colours(tile.index) if coloured else None, None)
                observations += [
                    one.moved(tile.ground_from_tile) for one in seen if tile.claims(one)
                ]
        return without_repeats(observations)


def source_of(config: Config, has_picture: bool) -> Source:
    allowance = 0 if has_picture else config.geometry_allowance
    threshold, margin = config.report_threshold - allowance, config.doubt_margin + allowance
    return Source("network", frozenset(config.named_classes), threshold, margin)
