"""A batch through the detector and the filter, in the same way for training and for scoring."""

from __future__ import annotations

from typing import NamedTuple

import torch

from mlcv_ros.network.facts import box_colours, box_members, object_facts
from mlcv_ros.network.filter import Objects, filter_proposals
from mlcv_ros.network.model import Detection, Network
from training.data.samples import Sample


class Findings(NamedTuple):
    detection: Detection
    objects: list[Objects]  # for each cloud
    facts: list[torch.Tensor]


def find(network: Network, clouds: Sample) -> Findings:
    detection = network.detector(clouds.points, clouds.image)
    objects = filter_proposals(detection.proposals, clouds.points[..., :3], network.config)
    facts = [
        _facts(found, clouds.cloud(row)) if network.config.object_facts else found.boxes[:, :0]
        for row, found in enumerate(objects)
    ]
    return Findings(detection, objects, facts)


@torch.no_grad()
def _facts(found: Objects, cloud: Sample) -> torch.Tensor:
    rgb = cloud.rgb.cpu().numpy()
    colours = box_colours(box_members(found.boxes, cloud.points[:, :3]), rgb if rgb.any() else None)
    return object_facts(found, colours, float(cloud.facing))
