"""SigLIP 2, which checks a crop: the crop and each phrase become unit vectors to compare."""

from __future__ import annotations

import numpy as np
import torch
from PIL import Image
from torch import nn
from torch.nn import functional

from mlcv_ros.recognition.hub import CHECKER
from mlcv_ros.recognition.sight.towers import Mlp, Tower, load, tanh_gelu

WIDTH = 768
SHARPNESS = 112.7  # its learned temperature: logits for each unit of cosine
_PATCH, _CELLS, _HEADS, _EPSILON = 16, 14, 12, 1e-6
_TOKENS, _WORDS = 64, 256_000


class _Pool(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.probe = nn.Parameter(torch.empty(1, 1, WIDTH))
        self.attention = nn.MultiheadAttention(WIDTH, _HEADS, batch_first=True)
        self.layernorm, self.mlp = nn.LayerNorm(WIDTH, _EPSILON), Mlp(WIDTH, tanh_gelu)

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        pooled = self.attention(self.probe.expand(len(tokens), -1, -1), tokens, tokens)[0][:, 0]
        return pooled + self.mlp(self.layernorm(pooled))


class _Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.patch_embedding = nn.Conv2d(3, WIDTH, _PATCH, _PATCH)
        self.position_embedding = nn.Embedding(_CELLS**2, WIDTH)
        self.encoder = Tower(WIDTH, tanh_gelu, _EPSILON)
        self.post_layernorm, self.head = nn.LayerNorm(WIDTH, _EPSILON), _Pool()

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        patches = self.patch_embedding(images)
        places = self.position_embedding.weight.T.reshape(1, WIDTH, _CELLS, _CELLS)
        places = functional.interpolate(places, patches.shape[2:], mode="bicubic")
        tokens = self.encoder((patches + places).flatten(2).transpose(1, 2))
        return self.head(self.post_layernorm(tokens))


class Checker:
    def __init__(self, device: torch.device) -> None:
        self._network = load(_Network, CHECKER, ("vision_model.",), device)

    @torch.inference_mode()
    def __call__(self, crop: Image.Image, side: int = _CELLS * _PATCH) -> np.ndarray:
        square = np.asarray(crop.resize((side, side), Image.Resampling.BICUBIC), np.float32)
        pixels = torch.from_numpy(square / 127.5 - 1).permute(2, 0, 1)[None]
        pooled = self._network(pixels.to(self._network.head.probe))
        return functional.normalize(pooled.float())[0].cpu().numpy()


class _TextNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.token_embedding = nn.Embedding(_WORDS, WIDTH)
        self.position_embedding = nn.Embedding(_TOKENS, WIDTH)
        self.encoder = Tower(WIDTH, tanh_gelu, _EPSILON)
        self.final_layer_norm, self.head = nn.LayerNorm(WIDTH, _EPSILON), nn.Linear(WIDTH, WIDTH)

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        tokens = self.encoder(self.token_embedding(ids) + self.position_embedding.weight)
        return self.head(self.final_layer_norm(tokens[:, -1]))


@torch.inference_mode()
def embed_for_checker(phrases: list[str]) -> np.ndarray:
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(CHECKER.folder() / "tokenizer.json"))
    tokenizer.enable_padding(length=_TOKENS)
    tokenizer.enable_truncation(_TOKENS)
    network = load(_TextNetwork, CHECKER, ("text_model.",), torch.device("cpu"), torch.float32)
    ids = torch.tensor([tokenizer.encode(phrase).ids for phrase in phrases])
    return functional.normalize(torch.cat([network(some) for some in ids.split(8)])).numpy()
