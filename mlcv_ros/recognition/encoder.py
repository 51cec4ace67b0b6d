"""The frozen image encoder whose features the `guide` preset puts on its points."""

from __future__ import annotations

import torch

from mlcv_ros.errors import reading
from mlcv_ros.recognition.cuda_graphs import CudaGraph
from mlcv_ros.recognition.dinov2 import Dinov2, load_dinov2
from mlcv_ros.recognition.hub import ENCODER, WEIGHTS


def fastest_precision(device: torch.device) -> torch.dtype:
    """Half precision where the hardware has it; emulated, it is many times slower."""
    if device.type == "cuda":
        return torch.float16
    native = getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()
    return torch.bfloat16 if native else torch.float32


class ImageEncoder:
    def __init__(self, device: torch.device, model: Dinov2 | None = None) -> None:
        if model is None:
            path = ENCODER.folder() / WEIGHTS
            with reading(f"copy of {ENCODER.name}", path):
                model = load_dinov2(path)
        self._device = device
        self._model = CudaGraph(model.eval().to(device, fastest_precision(device)))

    @torch.inference_mode()
    def __call__(self, images: torch.Tensor) -> torch.Tensor:
        return self._model(images.to(self._device))
