"""Memory and latency of the real node over a long walk, with 640 by 480 clouds at 30 Hz.

Run it under tests/isolated.sh. The walk is the demo's, there and back, with TF, speech and a
display. Its odometry drifts sideways, so that remembered objects keep piling up.
"""

from __future__ import annotations

import argparse
import os
import tempfile
import time
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from sensor_msgs.msg import PointCloud2
from visualization_msgs.msg import MarkerArray

from mlcv_ros.geometry.pose import Pose
from mlcv_ros.guide.utterances import Utterance
from mlcv_ros.language.english import sentence
from mlcv_ros.settings import Speech
from mlcv_ros.world.faults import Fault
from tests.rig import Rig, cloud_message, link
from tests.worlds import record_audio, records
from training.simulator.demo_walk import demo_room, walking_camera
from training.simulator.sensor import DepthFaults
from training.simulator.views import Photographer

RATE_HZ = 30
_PLACES = np.linspace(-5.0, 2.2, 181)  # 1.2 m/s
_LAP_SHIFT_M = 10.0


def walk() -> list[tuple[Any, Pose]]:
    """Rendered at half the size, which is four times as quick, and then enlarged."""
    photographer, frames = Photographer(demo_room()), []
    for x in _PLACES:
        camera = walking_camera(x)
        cloud = photographer.take(
            camera, DepthFaults(noise=0.001), np.array([[0, 0, 2.2]]), 0
        ).cloud
        xyz, rgb = (np.asarray(part).repeat(2, 0).repeat(2, 1) for part in (cloud.xyz, cloud.rgb))
        frames.append((cloud_message(records(replace(cloud, xyz=xyz, rgb=rgb))), camera.pose))
    return frames + frames[-2:0:-1]


def soak(minutes: float, rows: int) -> None:
    frames, steps = walk(), count()
    sent: list[float] = []
    delays: list[float] = []
    with Rig("speak:=true", "pictures:=true", rate_hz=RATE_HZ) as rig:
        tf, camera = rig.show(link("odom", "camera", frames[0][1]), "/tf"), rig.show(frames[0][0])
        rig.until(lambda: "Ready." in rig.speech)

        def advance(message: Any) -> None:
            if message is rig.frames[camera]:
                lap, step = divmod(next(steps), len(frames))
                drift = Pose.from_yaw(0, (0, _LAP_SHIFT_M * (lap + step / len(frames)), 0))
                rig.frames[camera] = frames[step][0]
                rig.frames[tf] = link("odom", "camera", drift @ frames[step][1])
                sent.append(time.monotonic())

        def time_it(array: DiagnosticArray) -> None:
            values = {pair.key: pair.value for pair in array.status[0].values}
            delays.append(1000 * float(values["stamp_age_s"]))  # when its hazards were found

        rig.on_send = advance
        rig.node.create_subscription(DiagnosticArray, "/diagnostics", time_it, 10)
        # As RViz would, but without decoding them, which would slow this process's sending.
        for kind, topic in ((MarkerArray, "markers"), (PointCloud2, "preview")):
            rig.node.create_subscription(kind, f"/captioner/{topic}", lambda _: None, 1, raw=True)
        print("| Minute | Hz | Answered | Median, ms | 95th, ms | Captions, Hz ", end="")
        print("| Objects | MB | Faults |")
        print("|---|---|---|---|---|---|---|---|---|")
        for row in range(1, rows + 1):
            for gathered in (sent, delays, *rig.heard.values()):
                gathered.clear()
            rig.wait(seconds := 60 * minutes / rows)
            median, high = np.percentile(delays, (50, 95))
            # Each recognition publishes one more scene.
            answered = len(rig.heard["scene"]) - len(rig.heard["captions"])
            faults = sum(rig.speech.count(sentence(Utterance("fault", f), Speech())) for f in Fault)
            print(
                f"| {row * minutes / rows:g} | {len(sent) / seconds:.1f} "
                f"| {answered / len(sent):.1%} | {median:.0f} | {high:.0f} "
                f"| {len(rig.heard['captions']) / seconds:.1f} "
                f"| {len(rig.scene['objects'])} | {rig.memory / 1e6:.0f} | {faults} |",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--rows", type=int, default=6)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["ALSA_CONFIG_PATH"] = str(record_audio(Path(folder) / "sound.raw"))
        soak(options.minutes, options.rows)


if __name__ == "__main__":
    main()
