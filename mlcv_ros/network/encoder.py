"""The frozen image encoder whose features the `guide` preset puts on its points."""

from __future__ import annotations

import os
from pathlib import Path

import torch
from huggingface_hub import snapshot_download

from mlcv_ros.errors import InputError
from mlcv_ros.network.picture import HEIGHT, WIDTH

NAME = "facebook/dinov2-small"
REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"
FOLDER_VARIABLE = "MLCV_ENCODER"
CHANNELS = 384
GRID = HEIGHT // 14, WIDTH // 14
_FILES = ["config.json", "model.safetensors"]
_MEAN, _DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def encoder_folder() -> Path:
    """The user's folder, else the cached copy, else a download. Only the last needs a network."""
    if chosen := os.environ.get(FOLDER_VARIABLE):
        if not _is_complete(Path(chosen)):
            raise InputError(f"{FOLDER_VARIABLE}={chosen} does not hold {' and '.join(_FILES)}")
        return Path(chosen)
    cause = "some of its files are missing"
    for offline in (True, False):
        try:
            folder = snapshot_download(
                NAME, revision=REVISION, allow_patterns=_FILES, local_files_only=offline
            )
        except Exception as error:  # The hub's errors share no base class across its versions.
            cause = type(error).__name__
            continue
        if _is_complete(Path(folder)):
            return Path(folder)
    raise InputError(f"{NAME} is not cached and could not be downloaded ({cause})")


def _is_complete(folder: Path) -> bool:
    return all((folder / name).is_file() for name in _FILES)


def fastest_precision(device: torch.device) -> torch.dtype:
    """Half precision where the hardware has it; emulated, it is many times slower."""
    if device.type == "cuda":
        return torch.float16
    native = getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()
    return torch.bfloat16 if native else torch.float32


class ImageEncoder:
    def __init__(self, device: torch.device) -> None:
        folder = encoder_folder()
        # Importing transformers takes seconds, which a run without colour need not spend.
        from transformers import Dinov2Model
        from transformers.utils import logging

        logging.disable_progress_bar()
        self._device, self._dtype = device, fastest_precision(device)
        model = Dinov2Model.from_pretrained(folder, use_safetensors=True).eval()
        with torch.no_grad():
            # Left to itself the model resamples its position table for every picture.
            tokens = torch.empty(1, 1 + GRID[0] * GRID[1], CHANNELS)
            table = model.embeddings.interpolate_pos_encoding(tokens, HEIGHT, WIDTH)
        table = table.to(device, self._dtype)
        model.embeddings.interpolate_pos_encoding = lambda *_: table
        self._model = model.to(device, self._dtype)
        self._mean, self._deviation = torch.tensor([_MEAN, _DEVIATION]).to(device)[..., None, None]

    @torch.inference_mode()
    def __call__(self, images: torch.Tensor) -> torch.Tensor:
        """(B, 3, HEIGHT, WIDTH) in 0 to 1, to (B, *GRID, CHANNELS) patch tokens."""
        normalised = (images.to(self._device) - self._mean) / self._deviation
        tokens = self._model(normalised.to(self._dtype)).last_hidden_state
        return tokens[:, 1:].unflatten(1, GRID).float()
