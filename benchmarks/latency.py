"""From a cloud being published to its hazard being spoken, through the real node at 30 Hz.

Run it under tests/isolated.sh. Sound goes to a file through ALSA, and is timed there.
"""

from __future__ import annotations

import argparse
import os
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from scipy import signal
from sensor_msgs.msg import PointCloud2
from std_srvs.srv import Trigger

from mlcv_ros.audio.synthesis import open_synthesiser
from mlcv_ros.geometry.pose import Pose
from mlcv_ros.settings import Speech
from tests.rig import Rig, cloud_message
from tests.worlds import record_audio, records
from training.simulator.demo_walk import demo_room, walking_camera
from training.simulator.meshes import Material, box
from training.simulator.sensor import DepthFaults
from training.simulator.views import Photographer

RATE_HZ = 30
WARNING = "Head height obstacle, ahead, two metres."


def frames() -> list[PointCloud2]:
    """The demo's room at 640 by 480, without and with a beam across the way."""
    room, messages = demo_room(), []
    camera = walking_camera(-5.0, (480, 640))
    for _ in range(2):
        view = Photographer(room).take(camera, DepthFaults(noise=0.001), np.array([[0, 0, 2.2]]), 0)
        messages.append(cloud_message(records(view.cloud)))
        room.put([box((-2.8, -1, 1.6), (-2.7, 1, 1.7), Material())], None, Pose(), force=True)
    return messages


def measure(sound: Path, trials: int) -> None:
    synthesise, sample_rate = open_synthesiser(Speech())
    opening = np.frombuffer(synthesise(WARNING), np.int16)[: sample_rate // 5].astype(float)
    (plain, blocked), rng, rows = frames(), np.random.default_rng(0), []
    launched = time.monotonic()
    with Rig("speak:=true", "pictures:=true", rate_hz=RATE_HZ) as rig:
        camera = rig.show(plain)
        for topic, name in (("scene", "hazards"), ("captions", "captions")):
            rig.until(partial(rig.heard.get, topic))
            print(f"Start to first {name}: {time.monotonic() - launched:.1f} s")
        sent: list[tuple[float, int]] = []
        rig.until(sound.exists)
        rig.on_send = lambda _: sent.append((time.monotonic(), sound.stat().st_size // 2))
        rig.until(lambda: "Ready." in rig.speech)
        rig.until(lambda: rig.scene["timing_ms"]["picture"], 300)
        print(f"Start to the first look at the picture: {time.monotonic() - launched:.1f} s")
        print(f"That look took {rig.scene['timing_ms']['picture'] / 1000:.1f} s")
        started, before = (
            time.monotonic(),
            (len(sent), len(rig.heard["scene"]), len(rig.heard["captions"])),
        )
        for _ in range(trials):
            rig.frames[camera] = plain
            rig.wait(6.5)  # until the last beam is forgotten
            rig.call(Trigger, "describe")
            rig.wait(rng.uniform(0.3, 0.9))
            rig.frames[camera], first = blocked, len(sent)
            rig.until_said(WARNING)
            heard = time.monotonic()
            rig.wait(0.7)
            published, position = sent[first]
            # The description's sound ends where the warning's begins.
            audio = np.fromfile(sound, np.int16)[position:].astype(float)
            cut = signal.correlate(audio, opening, "valid").argmax() / sample_rate
            rows.append((1000 * (heard - published), 1000 * cut))
        after = len(sent), len(rig.heard["scene"]), len(rig.heard["captions"])
        clouds, scenes, recognised = np.subtract(after, before)
        memory = rig.memory
        seconds = time.monotonic() - started
    for name, values in zip(
        ("sentence begun", "description cut off"), np.transpose(rows), strict=True
    ):
        median, high = np.percentile(values, (50, 95))
        print(f"Cloud to {name}: median {median:.0f} ms, 95th percentile {high:.0f} ms")
    # Each recognition publishes one more scene.
    print(
        f"Clouds: {clouds / seconds:.1f} Hz, with hazards on {(scenes - recognised) / clouds:.1%}"
    )
    print(f"Recognition: {recognised / seconds:.1f} Hz")
    print(f"Memory: {memory / 1e9:.2f} GB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=40)
    with tempfile.TemporaryDirectory() as folder:
        sound = Path(folder) / "sound.raw"
        os.environ["ALSA_CONFIG_PATH"] = str(record_audio(sound))
        measure(sound, parser.parse_args().trials)


if __name__ == "__main__":
    main()
