"""What both stages share: the optimiser, and a trainer that resumes and keeps the best model."""

from __future__ import annotations

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import lightning
import torch
from lightning.pytorch.callbacks import ModelCheckpoint
from lightning.pytorch.loggers import TensorBoardLogger
from lightning.pytorch.utilities.types import OptimizerLRScheduler
from torch.utils.data import DataLoader

from mlcv_ros.network.encoder import fastest_precision
from mlcv_ros.network.model import Network
from mlcv_ros.network.storage import save_model

_OUTER_LAYERS = {"predict", "classify", "embed", "choose"}
_LARGEST_GRADIENT = 5.0


@dataclass(frozen=True)
class Schedule:
    epochs: int
    batch: int
    rate: float
    weight_decay: float = 0.05
    seed: int = 0


class Stage(lightning.LightningModule):
    """Writes `out`/model.safetensors whenever validation gives a new best figure."""

    best: torch.Tensor

    def __init__(self, network: Network, schedule: Schedule, out: Path) -> None:
        super().__init__()
        self.network, self.schedule, self.out = network.train(), schedule, out
        self.automatic_optimization = False
        self.register_buffer("best", torch.tensor(-torch.inf))

    def configure_optimizers(self) -> OptimizerLRScheduler:
        """Muon for the hidden layers, which it trains in fewer steps; AdamW for the rest."""
        hidden: list[torch.Tensor] = []
        rest: list[torch.Tensor] = []
        for name, weight in self.named_parameters():
            if weight.requires_grad:
                wide = weight.ndim == 2 and min(weight.shape) >= 16
                (hidden if wide and name.split(".")[-2] not in _OUTER_LAYERS else rest).append(
                    weight
                )
        rate, decay = self.schedule.rate, self.schedule.weight_decay
        optimizers = [
            torch.optim.Muon(hidden, rate, decay, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(rest, rate, weight_decay=0, foreach=True),
        ]
        steps = self.trainer.estimated_stepping_batches

        def share(step: int) -> float:
            return min((step + 1) / (0.02 * steps), 1 - step / steps)

        return optimizers, [torch.optim.lr_scheduler.LambdaLR(one, share) for one in optimizers]

    def learn(self, terms: dict[str, torch.Tensor], batch_size: int) -> None:
        """One step on the sum of the terms."""
        self.log_dict(terms, batch_size=batch_size)
        self.zero_grad()
        self.manual_backward(torch.stack(list(terms.values())).sum())
        torch.nn.utils.clip_grad_norm_(self.parameters(), _LARGEST_GRADIENT, foreach=True)
        for stepper in (*cast(list, self.optimizers()), *cast(list, self.lr_schedulers())):
            stepper.step()

    def keep_if_best(self, name: str, figure: float) -> None:
        self.log(name, figure, prog_bar=True)
        print(f"epoch {self.current_epoch + 1}: {name} {figure:.4f}", flush=True)
        if figure > self.best and self.trainer.is_global_zero:
            self.best.fill_(figure)
            save_model(self.network, self.out / "model.safetensors")

    def fit(self, train: DataLoader, validation: DataLoader, mixed: bool) -> None:
        self.out.mkdir(parents=True, exist_ok=True)
        fast = torch.cuda.is_available() or fastest_precision(torch.device("cpu")) != torch.float32
        checkpoint = self.out / "resume.ckpt"
        trainer = lightning.Trainer(
            max_epochs=self.schedule.epochs,
            devices=1,
            precision="bf16-mixed" if mixed and fast else "32-true",
            logger=TensorBoardLogger(self.out, name="", version="log"),
            callbacks=[ModelCheckpoint(self.out, checkpoint.stem, enable_version_counter=False)],
            enable_progress_bar=sys.stdout.isatty(),
            enable_model_summary=False,
            num_sanity_val_steps=0,
        )
        resume = checkpoint if checkpoint.exists() else None
        trainer.fit(self, train, validation, ckpt_path=resume, weights_only=True)
