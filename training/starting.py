"""Starting a run from the weights of an earlier model."""

from __future__ import annotations

import hashlib
from pathlib import Path

from torch import nn

from mlcv_ros.errors import InputError


def warm_start(module: nn.Module, source: nn.Module, path: Path) -> bool:
    """Copies the weights that fit, so that one preset can start another. True if all did."""
    own = module.state_dict()
    fitting = {
        name: value
        for name, value in source.state_dict().items()
        if name in own and own[name].shape == value.shape
    }
    if 2 * len(fitting) < len(source.state_dict()):
        raise InputError(f"{path}: its layers are not those of the network being trained")
    module.load_state_dict(fitting, strict=False)
    return len(fitting) == len(own)


def fingerprint(path: Path) -> str:
    """For a run's record, and to notice that a resumed run was given another model."""
    return hashlib.sha256(path.read_bytes()).hexdigest()[:16]
