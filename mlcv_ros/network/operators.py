"""Batched point operators: compiled on a CPU, plain PyTorch elsewhere. See `reference`."""

from __future__ import annotations

import torch

from mlcv_ros.network import compiled, reference


def farthest_points(points: torch.Tensor, count: int) -> torch.Tensor:
    return _run("farthest_points", [points], count)


def ball_query(
    centres: torch.Tensor, points: torch.Tensor, radius: float, count: int
) -> torch.Tensor:
    return _run("ball_query", [centres, points], radius, count)


def nearest(queries: torch.Tensor, points: torch.Tensor, count: int) -> torch.Tensor:
    return _run("nearest", [queries, points], count)


def gather(values: torch.Tensor, index: torch.Tensor) -> torch.Tensor:
    """Rows of (B, N, C) at (B, ...) indices, as (B, ..., C)."""
    batch, count, width = values.shape
    starts = torch.arange(batch, device=index.device)[:, None] * count
    rows = values.reshape(-1, width).index_select(0, (index.flatten(1) + starts).flatten())
    return rows.view(*index.shape, width)


def _run(name: str, clouds: list[torch.Tensor], *settings: float) -> torch.Tensor:
    clouds = [cloud.detach().float().contiguous() for cloud in clouds]
    if not clouds[0].is_cpu:
        return getattr(reference, name)(*clouds, *settings)
    each = zip(*(cloud.numpy() for cloud in clouds), strict=True)
    return torch.stack([torch.from_numpy(getattr(compiled, name)(*one, *settings)) for one in each])
