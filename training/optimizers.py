"""The optimisers and rate schedules that a Schedule names."""

from __future__ import annotations

from collections import defaultdict
from contextlib import nullcontext
from typing import Any

import torch
from torch.optim.lr_scheduler import LambdaLR, LRScheduler
from torch.overrides import TorchFunctionMode

from mlcv_ros.network.model import Network
from mlcv_ros.recognition.encoder import fastest_precision
from training.recipes import Schedule

_OUTER_LAYERS = {"predict", "classify", "embed", "choose"}
# The votes' inputs are large and all positive, so a full step would throw every vote metres.
_CAST_RATE_SHARE = 0.1
_Named = dict[str, torch.nn.Parameter]


class _WithoutBfloat16(TorchFunctionMode):
    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is torch.Tensor.bfloat16 or (kwargs or {}).get("dtype") is torch.bfloat16:
            return args[0].clone()
        return func(*args, **(kwargs or {}))


class _Muon(torch.optim.Muon):
    """PyTorch's works in bfloat16, which on a CPU that emulates it takes most of each step."""

    def step(self, closure: Any = None) -> Any:
        loss = closure() if closure else None
        emulated = fastest_precision(self.param_groups[0]["params"][0].device) == torch.float32
        with _WithoutBfloat16() if emulated else nullcontext():
            super().step()
        return loss


def make_optimizers(
    network: Network, schedule: Schedule, steps: int
) -> tuple[list[torch.optim.Optimizer], list[LRScheduler]]:
    learned = {name: weight for name, weight in network.named_parameters() if weight.requires_grad}
    decay = schedule.weight_decay
    optimizers: list[torch.optim.Optimizer]
    if schedule.optimizer == "adam":
        optimizers = [torch.optim.Adam(_groups(learned, schedule), weight_decay=decay)]
    else:
        # Muon trains hidden layers in far fewer steps, but suits nothing else.
        hidden = {name: weight for name, weight in learned.items() if _is_hidden(name, weight)}
        rest = {name: weight for name, weight in learned.items() if name not in hidden}
        optimizers = [
            _Muon(_groups(hidden, schedule), weight_decay=decay, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(_groups(rest, schedule), weight_decay=0, foreach=True),
        ]

    def share(step: int) -> float:
        if schedule.optimizer == "adam":
            return 0.1 ** sum(step >= drop * steps for drop in schedule.tenfold_drops)
        return min((step + 1) / (0.02 * steps), 1 - step / steps)

    return optimizers, [LambdaLR(optimizer, share) for optimizer in optimizers]


def _is_hidden(name: str, weight: torch.Tensor) -> bool:
    return weight.ndim == 2 and min(weight.shape) >= 16 and name.split(".")[-2] not in _OUTER_LAYERS


def _groups(weights: _Named, schedule: Schedule) -> list[dict[str, Any]]:
    by_rate = defaultdict(list)
    for name, weight in weights.items():
        share = schedule.detector_rate_share if name.startswith("detector.") else 1
        if schedule.optimizer == "muon" and name.endswith("voting.cast.weight"):
            share *= _CAST_RATE_SHARE
        by_rate[share * schedule.rate].append(weight)
    return [{"params": own, "lr": rate} for rate, own in by_rate.items()]
