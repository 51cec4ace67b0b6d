"""mlcv demo: replays the built-in walk."""

from __future__ import annotations

import sys
from argparse import Namespace
from importlib.resources import files
from pathlib import Path

from mlcv_ros.cli import replay

WALK = Path(str(files("mlcv_ros"))) / "demo_walk"


def run(options: Namespace) -> int:
    notice = "This walk is simulated: no real camera or room was used."
    print(notice, file=sys.stderr if options.json else sys.stdout, flush=True)
    return replay.run(Namespace(**vars(options), path=WALK, topic=None, intrinsics=None))
