"""OWL-ViT, the open-vocabulary detector: a box for each patch, scored against any phrase."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import torch
from PIL import Image
from torch import nn
from torch.nn import functional

from mlcv_ros.recognition.hub import DETECTOR
from mlcv_ros.recognition.sight.towers import Tower, load, quick_gelu

_SIDE, _PATCH, _WIDTH, _TEXT_WIDTH, _EPSILON = 768, 32, 768, 512, 1e-5
_CELLS = _SIDE // _PATCH
_MEAN, _DEVIATION = (0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711)
_MOST_TOKENS, _WORDS = 16, 49408


class Patches(NamedTuple):
    rectangles: np.ndarray  # (P, 4) left, top, right and bottom, as shares of the picture
    features: np.ndarray  # (P, 512) unit vectors
    shift: np.ndarray  # (P, 1)
    scale: np.ndarray  # (P, 1)

    def scores(self, phrases: np.ndarray) -> np.ndarray:
        """(P, N), from 0 to 1, for (N, 512) phrases."""
        return 1 / (1 + np.exp(-((self.features @ phrases.T + self.shift) * self.scale).clip(-50)))


class _Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.patch_embedding = nn.Conv2d(3, _WIDTH, _PATCH, _PATCH, bias=False)
        self.class_embedding = nn.Parameter(torch.empty(_WIDTH))
        self.position_embedding = nn.Embedding(_CELLS**2 + 1, _WIDTH)
        self.encoder = Tower(_WIDTH, quick_gelu, _EPSILON)
        norms = (nn.LayerNorm(_WIDTH, _EPSILON) for _ in range(3))
        self.pre_layernorm, self.post_layernorm, self.layer_norm = norms
        self.box_head = _heads(dense0=_WIDTH, dense1=_WIDTH, dense2=4)
        self.class_head = _heads(dense0=_TEXT_WIDTH, logit_shift=1, logit_scale=1)

    def forward(self, images: torch.Tensor) -> list[torch.Tensor]:
        patches = self.patch_embedding(images).flatten(2).transpose(1, 2)
        tokens = torch.cat([self.class_embedding.expand(len(images), 1, -1), patches], 1)
        tokens = self.encoder(self.pre_layernorm(tokens + self.position_embedding.weight))
        tokens = self.post_layernorm(tokens)
        merged = self.layer_norm(tokens[:, 1:] * tokens[:, :1])
        first, second, last = self.box_head.values()
        boxes = last(functional.gelu(second(functional.gelu(first(merged)))))
        return [boxes, *(head(merged) for head in self.class_head.values())]


def _heads(**widths: int) -> nn.ModuleDict:
    return nn.ModuleDict({name: nn.Linear(_WIDTH, width) for name, width in widths.items()})


class Detector:
    def __init__(self, device: torch.device) -> None:
        self._network = load(_Network, DETECTOR, ("owlvit.vision_model.", ""), device)
        # Each box is learned as a change to its own patch.
        corners = torch.cartesian_prod(*[torch.arange(1, _CELLS + 1) / _CELLS] * 2).flip(1)
        usual = functional.pad(corners, (0, 2), value=1 / _CELLS)
        self._usual_boxes = (usual + 1e-4).log() - (1 - usual + 1e-4).log()

    @torch.inference_mode()
    def __call__(self, picture: Image.Image) -> Patches:
        square = np.asarray(picture.resize((_SIDE, _SIDE), Image.Resampling.BICUBIC), np.float32)
        pixels = (torch.from_numpy(square) / 255 - torch.tensor(_MEAN)) / torch.tensor(_DEVIATION)
        outputs = self._network(pixels.permute(2, 0, 1)[None].to(self._network.class_embedding))
        boxes, features, shift, scale = (output[0].float().cpu() for output in outputs)
        centres, sizes = (boxes + self._usual_boxes).sigmoid().split(2, 1)
        rectangles = torch.cat([centres - sizes / 2, centres + sizes / 2], 1).clamp(0, 1)
        parts = rectangles, functional.normalize(features), shift, functional.elu(scale) + 1
        return Patches(*(part.numpy() for part in parts))


class _TextNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.token_embedding = nn.Embedding(_WORDS, _TEXT_WIDTH)
        self.position_embedding = nn.Embedding(_MOST_TOKENS, _TEXT_WIDTH)
        self.encoder = Tower(_TEXT_WIDTH, quick_gelu, _EPSILON)
        self.final_layer_norm = nn.LayerNorm(_TEXT_WIDTH, _EPSILON)
        self.text_projection = nn.Linear(_TEXT_WIDTH, _TEXT_WIDTH, bias=False)

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        tokens = self.token_embedding(ids) + self.position_embedding.weight[: ids.shape[1]]
        return self.text_projection(self.final_layer_norm(self.encoder(tokens, causal=True)[:, -1]))


@torch.inference_mode()
def embed_for_detector(phrases: list[str]) -> np.ndarray:
    from tokenizers import Regex, Tokenizer, models, pre_tokenizers

    folder, cpu = DETECTOR.folder(), torch.device("cpu")
    files = str(folder / "vocab.json"), str(folder / "merges.txt")
    tokenizer = Tokenizer(models.BPE.from_file(*files, end_of_word_suffix="</w>"))
    word = Regex(r"'s|'t|'re|'ve|'m|'ll|'d|\p{L}+|\p{N}|[^\s\p{L}\p{N}]+")
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [pre_tokenizers.Split(word, "removed", invert=True), pre_tokenizers.ByteLevel(False)]
    )
    network = load(_TextNetwork, DETECTOR, ("owlvit.text_model.", "owlvit."), cpu, torch.float32)
    start, end = _WORDS - 2, _WORDS - 1
    rows = ([start, *tokenizer.encode(one).ids[: _MOST_TOKENS - 2], end] for one in phrases)
    return functional.normalize(torch.cat([network(torch.tensor([row])) for row in rows])).numpy()
