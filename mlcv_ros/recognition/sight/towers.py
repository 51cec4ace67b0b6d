"""The transformer that OWL-ViT and SigLIP share, for pictures and for text.

It is here, and not from `transformers`, so that a worker starts in seconds and holds only the
tower that it uses. Its names are those of the published files.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

import torch
from safetensors import safe_open
from torch import nn
from torch.nn import functional

from mlcv_ros.errors import reading
from mlcv_ros.recognition.encoder import fastest_precision
from mlcv_ros.recognition.hub import WEIGHTS, Pretrained

Activation = Callable[[torch.Tensor], torch.Tensor]
_Module = TypeVar("_Module", bound=nn.Module)
_HEAD_WIDTH, _LAYERS = 64, 12


def quick_gelu(values: torch.Tensor) -> torch.Tensor:
    return functional.silu(1.702 * values).div_(1.702)


def tanh_gelu(values: torch.Tensor) -> torch.Tensor:
    return functional.gelu(values, approximate="tanh")


class _Linear(nn.Linear):
    """Its weight may be kept in half precision though the sums are not, which saves 370 MB."""

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        return functional.linear(values, self.weight.to(values.dtype), self.bias)


class Mlp(nn.Module):
    def __init__(self, width: int, activation: Activation) -> None:
        super().__init__()
        self.fc1, self.fc2 = _Linear(width, 4 * width), _Linear(4 * width, width)
        self.activation = activation

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        return self.fc2(self.activation(self.fc1(tokens)))


class _Layer(nn.Module):
    def __init__(self, width: int, activation: Activation, epsilon: float) -> None:
        super().__init__()
        self.layer_norm1, self.layer_norm2 = (nn.LayerNorm(width, epsilon) for _ in range(2))
        parts = "q_proj", "k_proj", "v_proj", "out_proj"
        self.self_attn = nn.ModuleDict({part: _Linear(width, width) for part in parts})
        self.mlp = Mlp(width, activation)

    def forward(self, tokens: torch.Tensor, causal: bool) -> torch.Tensor:
        normed, (*inputs, output) = self.layer_norm1(tokens), self.self_attn.values()
        query, key, value = (
            part(normed).unflatten(2, (-1, _HEAD_WIDTH)).transpose(1, 2) for part in inputs
        )
        mixed = functional.scaled_dot_product_attention(query, key, value, is_causal=causal)
        tokens = tokens + output(mixed.transpose(1, 2).flatten(2))
        return tokens + self.mlp(self.layer_norm2(tokens))


class Tower(nn.Module):
    def __init__(self, width: int, activation: Activation, epsilon: float) -> None:
        super().__init__()
        self.layers = nn.ModuleList(_Layer(width, activation, epsilon) for _ in range(_LAYERS))

    def forward(self, tokens: torch.Tensor, causal: bool = False) -> torch.Tensor:
        for layer in self.layers:
            tokens = layer(tokens, causal)
        return tokens


def load(
    build: Callable[[], _Module], source: Pretrained, prefixes: tuple[str, ...],
    device: torch.device, precision: torch.dtype | None = None,
) -> _Module:  # fmt: skip
    """Each weight is under the first of `prefixes` that has it, with or without `embeddings.`."""
    with torch.device("meta"):
        model = build()
    path = source.folder() / WEIGHTS
    with reading(f"copy of {source.name}", path), safe_open(path, "pt") as file:
        stored, weights = set(file.keys()), {}
        for name in model.state_dict():
            keys = [
                f"{prefix}{group}{name}" for prefix in prefixes for group in ("", "embeddings.")
            ]
            weights[name] = file.get_tensor(next((key for key in keys if key in stored), name))
        model.load_state_dict(weights, assign=True)
    model.eval().requires_grad_(False).to(device, precision or fastest_precision(device))
    if not precision:  # It will stay loaded. Copies let go of the file, whose pages would stay too.
        halved = {layer.weight for layer in model.modules() if isinstance(layer, _Linear)}
        for weight in model.parameters():
            is_wide = weight in halved and weight.dtype == torch.float32
            weight.data = weight.data.half() if is_wide else weight.data.clone()
    return model
