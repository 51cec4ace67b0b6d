"""A network made ready for inference on one device, where its tensors then stay."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch.nn import functional

from mlcv_ros.errors import InputError
from mlcv_ros.geometry.box import Box
from mlcv_ros.geometry.pose import Pose
from mlcv_ros.language.captions import claimed_relations
from mlcv_ros.network.backbone import ImageFeatures
from mlcv_ros.network.captioner import Captioner, Context
from mlcv_ros.network.colourist import colour_evidence
from mlcv_ros.network.decoding import greedy_words
from mlcv_ros.network.filter import Objects, filter_proposals
from mlcv_ros.network.measurements import box_members, surface_points
from mlcv_ros.network.model import Network
from mlcv_ros.network.proposals import Proposals
from mlcv_ros.recognition.cuda_graphs import CudaGraph
from mlcv_ros.recognition.folding import fold_norms
from mlcv_ros.sensors.colours import COLOURS
from mlcv_ros.world.observations import Observation

_CAPTIONS_PER_GRAPH = 32


def choose_device(name: str) -> torch.device:
    if name == "cuda" and not torch.cuda.is_available():
        raise InputError("device is cuda, but PyTorch finds no CUDA GPU")
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


class Engine:
    def __init__(self, network: Network, device: torch.device) -> None:
        """It takes the network over."""
        fold_norms(network.eval())
        self.network, self.config, self.device = network.to(device), network.config, device
        self._propose = CudaGraph(self._proposals)
        self._decode: Callable[[Captioner, Context], torch.Tensor] = greedy_words
        if device.type == "cuda":
            self._decode = partial(
                padded_words, CudaGraph(greedy_words), self.config.graph_neighbours
            )

    @torch.inference_mode()
    def detect(self, points: torch.Tensor, image: ImageFeatures | None) -> Objects:
        """`points` is the network's input for one cloud."""
        proposals = self._propose(points[None], image)
        return filter_proposals(proposals, points[None, :, :3], self.config)[0]

    def _proposals(self, points: torch.Tensor, image: ImageFeatures | None) -> Proposals:
        # A graph would keep pointing at cached casts after they were freed.
        with torch.autocast("cuda", torch.float16, points.is_cuda, cache_enabled=False):
            return self.network.detector(points, image).proposals

    @torch.inference_mode()
    def describe(
        self, found: Objects, xyz: torch.Tensor, rgb: np.ndarray | None, facing: float
    ) -> list[Observation]:
        """In the frame of a viewer who looks along the yaw `facing`."""
        network, members = self.network, box_members(found.boxes, xyz)
        evidence = colour_evidence(members, rgb)
        certainty = network.colour_certainty(found, evidence)
        captions: list[list[str]] = [[]] * len(members)
        if network.describer:
            measurements = network.measure(found, evidence, facing)
            [captions] = network.describer.caption([found], [measurements], self._decode)
        results = found.boxes, found.objectness, found.class_probabilities, certainty, members
        ground_from_walls = Pose.from_yaw(-facing)
        points = ground_from_walls.apply(xyz.cpu().numpy())
        return [
            Observation(
                objectness=float(objectness),
                classes=self._named(classes.tolist()),
                box=Box(ground_from_walls @ Pose.from_yaw(0, box[:3]), box[3:].astype(float)),
                surface=surface_points(points[own]),
                attributes={"colour": dict(zip(COLOURS, colours.tolist(), strict=True))},
                words=tuple(words),
                claims=tuple(claimed_relations(words)),
            )
            for box, objectness, classes, colours, own, words in zip(
                *(values.cpu().numpy() for values in results), captions, strict=True
            )
        ]

    def _named(self, probabilities: list[float]) -> dict[str, float]:
        classes = dict(zip(self.config.classes, probabilities, strict=True))
        for name in self.config.unproven_classes:
            classes["other"] += classes.pop(name)
        return classes


def padded_words(
    decode: Callable[[Captioner, Context], torch.Tensor], size: int, captioner: Captioner,
    context: Context,
) -> torch.Tensor:  # fmt: skip
    """Rounds the batch up, so that a few graphs serve any number of objects."""
    count, members = context.present.shape
    spare = 0, size - members, 0, -count % _CAPTIONS_PER_GRAPH
    present = functional.pad(context.present, spare)
    present[:, 0] = True
    return decode(captioner, Context(functional.pad(context.members, (0, 0, *spare)), present))[
        :count
    ]
