"""Scores a model on simulated frames whose furniture and textures were kept out of training."""

from __future__ import annotations

import json
from pathlib import Path

import numpy as np
import torch
from tqdm import tqdm

from mlcv_ros.network.backbone import ImageFeatures
from mlcv_ros.network.filter import THIN_M
from mlcv_ros.network.recognizer import Recognizer
from training.claim_metrics import ClaimScore
from training.detection_metrics import DetectionScore
from training.samples import SimulatedFrames

_LEAST_IOU = {"0.25": 0.25, "0.5": 0.5, "geometry_alone": 0.25}


@torch.inference_mode()
def evaluate(data: Path, model: Path | None) -> None:
    """Prints a table for each class, then one JSON line."""
    recognizer = Recognizer(model, "cpu")
    config = recognizer.config
    frames = SimulatedFrames(data / "validation", config, augment=False)
    scores = {name: DetectionScore(least, THIN_M) for name, least in _LEAST_IOU.items()}
    claims = ClaimScore(config)
    for index in tqdm(range(len(frames)), "Evaluating", unit="frame", disable=None):
        frame, sample = frames.frame(index), frames[index]
        truth = sample.boxes, sample.labels, sample.required
        found = recognizer.detect(
            sample.points, ImageFeatures(sample.tokens[None], sample.pixels[None])
        )
        scores["0.25"].add(found, *truth)
        scores["0.5"].add(found, *truth)
        scores["geometry_alone"].add(recognizer.detect(sample.points, None), *truth)
        rgb = np.resize(frame.rgb, (len(sample.points), 3))
        claims.add(
            recognizer.describe(found, sample.points[:, :3], rgb, float(frame.facing[0])), frame
        )
    print("| Class | Objects | Precision | Recall | AP at IoU 0.25 |\n|---|---|---|---|---|")
    loose, threshold = scores["0.25"], config.report_threshold
    for label, total in sorted(loose.totals.items()):
        figures = loose.at_threshold(threshold, [label])
        print(
            f"| {config.classes[label]} | {total} | {figures['precision']:.2f} "
            f"| {figures['recall']:.2f} | {loose.average_precision(label):.2f} |"
        )
    every = list(range(len(config.classes)))
    summary = {
        name: {"map": score.mean_average_precision(), **score.at_threshold(threshold, every)}
        for name, score in scores.items()
    }
    summary["f1_by_threshold"] = {
        str(t / 20): loose.at_threshold(t / 20, every)["f1"] for t in range(5, 14)
    }
    summary["claims"] = claims.shares()
    print(
        json.dumps(
            {name: {k: round(v, 3) for k, v in part.items()} for name, part in summary.items()}
        )
    )
