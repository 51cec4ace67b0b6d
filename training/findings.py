"""A batch through the detector and the filter, in the same way for training and for scoring."""

from __future__ import annotations

from typing import NamedTuple

import torch

from mlcv_ros.network.colourist import colour_evidence
from mlcv_ros.network.filter import Objects, filter_proposals
from mlcv_ros.network.measurements import box_members
from mlcv_ros.network.model import Detection, Network
from training.data.samples import Sample


class Findings(NamedTuple):
    detection: Detection
    objects: list[Objects]  # for each cloud
    evidence: list[torch.Tensor]  # of colour; empty for a model that is told no measurements
    measurements: list[torch.Tensor]


def find(network: Network, clouds: Sample) -> Findings:
    detection = network.detector(clouds.points, clouds.image)
    objects = filter_proposals(detection.proposals, clouds.points[..., :3], network.config)
    if not network.config.object_facts:
        return Findings(detection, objects, [], [found.boxes[:, :0] for found in objects])
    evidence, measurements = [], []
    with torch.no_grad():
        for row, found in enumerate(objects):
            cloud = clouds.cloud(row)
            rgb = cloud.rgb.cpu().numpy() if cloud.rgb.any() else None
            evidence.append(colour_evidence(box_members(found.boxes, cloud.points[:, :3]), rgb))
            measurements.append(network.measure(found, evidence[-1], float(cloud.facing)))
    return Findings(detection, objects, evidence, measurements)
