"""mlcv demo: replays the built-in walk."""

from __future__ import annotations

import sys
from argparse import Namespace

from mlcv_ros.cli import replay
from mlcv_ros.cli.console import warn
from mlcv_ros.recognition.hub import download_progress
from mlcv_ros.sensors.sources import DEMO_WALK


def run(options: Namespace) -> int:
    notice = "This walk is simulated: no real camera or room was used."
    print(notice, file=sys.stderr if options.json else sys.stdout, flush=True)
    if not (options.no_pictures or options.hazards_only) and download_progress():
        options.no_pictures = True
        warn("the demo goes without the picture models; `mlcv doctor` downloads them (2.2 GB)")
    unasked = dict.fromkeys(("topic", "color_topic", "intrinsics"))
    return replay.run(Namespace(**vars(options), **unasked, path=DEMO_WALK))
