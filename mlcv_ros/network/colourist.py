"""Tells an object's own colour from how it looks under unknown light."""

from __future__ import annotations

import numpy as np
import torch
from torch import nn

from mlcv_ros.cloud.colours import COLOURS, SURE, colour_names, well_exposed
from mlcv_ros.network.config import Config

_LIGHTING_DOUBT = 0.9, 1.45
_OBJECT_QUANTILES = np.array([0.1, 0.25, 0.5, 0.75, 0.9])
_VIEW_QUANTILES = np.array([0.1, 0.5, 0.8, 0.97])
_EVIDENCE = 3 * (len(COLOURS) + len(_OBJECT_QUANTILES) + len(_VIEW_QUANTILES))
# Gray needs more: most things that look gray are white things in shadow.
_SURE_SHARES = np.array([0.85 if name == "gray" else 0.55 for name in COLOURS], np.float32)


def colour_evidence(members: np.ndarray, rgb: np.ndarray | None) -> np.ndarray:
    """A row for each of the (K, N) sets of members; all zero for a cloud without colour."""
    if rgb is None or not len(members):
        return np.zeros((len(members), _EVIDENCE), np.float32)
    exposed = well_exposed(rgb)
    lights = [np.minimum(exposed * np.float32(gain), 255) for gain in _LIGHTING_DOUBT] + [rgb]
    named = np.eye(len(COLOURS), dtype=np.float32)[colour_names(np.stack(lights, 1))]
    shares = members @ named.reshape(len(rgb), -1) / members.sum(1, keepdims=True).clip(min=1)
    red, green, blue = np.log(rgb.T / np.float32(255) + np.float32(0.03))
    tones = np.stack([np.maximum.reduce([red, green, blue]), 4 * (red - green), 4 * (blue - green)])
    own = [_quantiles(tones[:, row] if row.any() else tones, _OBJECT_QUANTILES) for row in members]
    view = np.tile(_quantiles(tones, _VIEW_QUANTILES), (len(members), 1))
    return np.hstack([3 * shares, own, view], dtype=np.float32)


def steady_shares(evidence: np.ndarray) -> np.ndarray:
    """(K, len(COLOURS)): the shares that would hold if the light were dimmer or brighter."""
    dimmer, brighter = np.split(evidence[:, : 2 * len(COLOURS)], 2, 1)
    return np.minimum(dimmer, brighter) / 3


def certainty_by_rule(evidence: np.ndarray) -> np.ndarray:
    """For a model without a Colourist."""
    return (steady_shares(evidence) * SURE / _SURE_SHARES).clip(max=1)


class Colourist(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.weigh = nn.Linear(_EVIDENCE + len(config.classes), 128)
        self.classify = nn.Linear(128, len(COLOURS) + 1)  # the last is a mixture

    def forward(self, evidence: np.ndarray, class_probabilities: torch.Tensor) -> torch.Tensor:
        known = torch.cat([class_probabilities.new_tensor(evidence), class_probabilities], 1)
        return self.classify(nn.functional.gelu(self.weigh(known))).float()

    def certainty(self, evidence: np.ndarray, class_probabilities: torch.Tensor) -> np.ndarray:
        odds = self(evidence, class_probabilities).softmax(1)[:, :-1].cpu().numpy()
        return odds * evidence.any(1, keepdims=True)


def _quantiles(rows: np.ndarray, shares: np.ndarray) -> np.ndarray:
    return np.sort(rows, 1)[:, (shares * rows.shape[1]).astype(int)].ravel()
