"""What both stages share: the optimiser, and a trainer that resumes and keeps the best model."""

from __future__ import annotations

import sys
from dataclasses import dataclass
from pathlib import Path

import lightning
import torch
from lightning.pytorch.callbacks import ModelCheckpoint
from lightning.pytorch.loggers import TensorBoardLogger
from lightning.pytorch.utilities.types import OptimizerLRScheduler
from torch.utils.data import DataLoader

from mlcv_ros.network.encoder import fastest_precision
from mlcv_ros.network.model import Network
from mlcv_ros.network.storage import save_model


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
        self.register_buffer("best", torch.tensor(-torch.inf))

    def configure_optimizers(self) -> OptimizerLRScheduler:
        trained = [weight for weight in self.parameters() if weight.requires_grad]
        groups = [
            {"params": [weight for weight in trained if weight.ndim > 1]},
            {"params": [weight for weight in trained if weight.ndim <= 1], "weight_decay": 0},
        ]
        optimizer = torch.optim.AdamW(groups, weight_decay=self.schedule.weight_decay, foreach=True)
        steps = max(int(self.trainer.estimated_stepping_batches), 50)
        cycle = torch.optim.lr_scheduler.OneCycleLR(
            optimizer, self.schedule.rate, steps, pct_start=0.05, cycle_momentum=False
        )
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": cycle, "interval": "step"}}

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
            gradient_clip_val=5.0,
            logger=TensorBoardLogger(self.out, name="", version="log"),
            callbacks=[ModelCheckpoint(self.out, checkpoint.stem, enable_version_counter=False)],
            enable_progress_bar=sys.stdout.isatty(),
            enable_model_summary=False,
            num_sanity_val_steps=0,
        )
        resume = checkpoint if checkpoint.exists() else None
        trainer.fit(self, train, validation, ckpt_path=resume, weights_only=True)
