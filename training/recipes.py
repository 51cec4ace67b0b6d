"""Named training settings, and the sizes of network that go with them."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

from mlcv_ros.network.config import Config, Level


@dataclass(frozen=True)
class Schedule:
    """One stage's settings. The three weights are those of equation 11."""

    epochs: int
    batch: int  # clouds for each process
    rate: float
    # "adam" is the paper's. "muon" adds warm-up, linear decay and gradient clipping.
    optimizer: str = "muon"
    weight_decay: float = 0.05
    tenfold_drops: tuple[float, ...] = ()  # shares of the run at which Adam's rate falls
    norm_halvings: int = 0  # how often BatchNorm's momentum halves from 0.5, as in VoteNet
    detection_weight: float = 1.0  # 0 freezes the detector
    caption_weight: float = 1.0
    orientation_weight: float = 0.1
    detector_rate_share: float = 1.0
    by_description: bool = False  # one description for each detector pass, as in Scan2Cap
    self_critical: bool = False
    validate_every: int = 1  # epochs
    seed: int = 0


@dataclass(frozen=True)
class Recipe:
    detector: Schedule
    captioner: Schedule
    end_to_end: Schedule
    self_critical: Schedule
    sizes: dict[str, Any] = field(default_factory=dict)  # replace those of the preset

    def sized(self, config: Config) -> Config:
        return replace(config, **self.sizes)


def _recipe(detector: Schedule, captioner: Schedule, joint_rate: float, **sizes: Any) -> Recipe:
    frozen = replace(captioner, detection_weight=0)
    joint = replace(
        captioner, detection_weight=10, rate=joint_rate,
        detector_rate_share=1 if captioner.optimizer == "adam" else 0.2,
    )  # fmt: skip
    critical = replace(
        frozen, epochs=max(1, frozen.epochs // 3), rate=frozen.rate / 10, self_critical=True,
        by_description=False,
    )  # fmt: skip
    return Recipe(detector, frozen, joint, critical, sizes)


def _adam(epochs: int, batch: int, rate: float, **settings: Any) -> Schedule:
    return Schedule(epochs, batch, rate, "adam", 1e-5, detection_weight=10, **settings)


_STAGE_ONE = _adam(200, 8, 1e-3, tenfold_drops=(0.4, 0.6, 0.8), norm_halvings=10)
RECIPES = {
    "printed": _recipe(
        replace(_STAGE_ONE, rate=1e-2),
        _adam(50, 12, 1e-5, caption_weight=0.1, orientation_weight=1, by_description=True),
        joint_rate=1e-3,
    ),
    "corrected": _recipe(_STAGE_ONE, _adam(50, 4, 1e-3), joint_rate=1e-3),
    "guide": _recipe(Schedule(10, 8, 3e-3), Schedule(6, 8, 3e-3), joint_rate=3e-3),
    "compact": _recipe(
        Schedule(24, 4, 5e-3, validate_every=3),
        Schedule(6, 4, 3e-3, validate_every=2),
        joint_rate=3e-3,
        points=4096,
        levels=(
            Level(1024, 0.25, 8, (32, 32)),
            Level(512, 0.5, 12, (64, 96)),
            Level(128, 1.0, 12, (96, 96)),
            Level(32, 1.8, 12, (96, 96)),
        ),
        seed_width=96,
        attention_neighbours=8,
        proposals=Level(128, 0.3, 8, (96, 96)),
        graph_neighbours=6,
        embedding_width=64,
        hidden_width=128,
    ),
    "smoke": _recipe(
        Schedule(30, 4, 1e-2, validate_every=10),
        Schedule(6, 2, 1e-2, validate_every=3),
        joint_rate=1e-2,
        points=2048,
        levels=tuple(
            Level(centres, radius, 8, (32, 32))
            for centres, radius in ((512, 0.3), (384, 0.5), (64, 1.0), (16, 1.8))
        ),
        seed_width=32,
        attention_neighbours=8,
        proposals=Level(96, 0.3, 8, (32, 32)),
        graph_neighbours=4,
        embedding_width=32,
        hidden_width=64,
        objectness_threshold=0.25,  # so short a run is sure of nothing
    ),
}
