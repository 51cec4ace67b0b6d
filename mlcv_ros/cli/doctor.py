"""mlcv doctor: checks the set-up, and leaves cached all that offline use needs."""

from __future__ import annotations

from argparse import Namespace
from importlib.util import find_spec

from mlcv_ros.cli.demo import WALK
from mlcv_ros.cloud.sources import open_frames
from mlcv_ros.errors import InputError
from mlcv_ros.guide.voice import Voice
from mlcv_ros.network.encoder import FOLDER_VARIABLE, encoder_folder
from mlcv_ros.network.engine import choose_device
from mlcv_ros.network.recognizer import Recognizer
from mlcv_ros.pipeline import Pipeline
from mlcv_ros.settings import Settings, Speech


def run(options: Namespace) -> int:
    checks = (
        ("Device", _device, "Install a CUDA build of PyTorch, or use --device cpu."),
        ("Image encoder", _encoder, f"Run this once with a network, or set {FOLDER_VARIABLE}."),
        ("Model", _model, "Install mlcv_ros again, or check the --model path."),
        (
            "Audio",
            _audio,
            "Install espeak-ng and alsa-utils, and check that `aplay -l` lists a card.",
        ),
        ("ROS", _ros, "Only the node needs ROS. Source its setup.bash, and use its Python."),
    )
    problems = 0
    for name, check, remedy in checks:
        try:
            print(f"{name}: working. {check(options)}", flush=True)
        except InputError as error:
            print(f"{name}: problem. {str(error).rstrip('.')}. {remedy}", flush=True)
            problems += 1
    return 1 if problems else 0


def _device(options: Namespace) -> str:
    return f"Recognition runs on {choose_device(options.device).type}."


def _encoder(_: Namespace) -> str:
    return f"It is in {encoder_folder()}."


def _model(options: Namespace) -> str:
    """Running one frame also compiles and caches every kernel."""
    recognizer, pipeline = Recognizer(options.model, options.device), Pipeline(Settings())
    scene = pipeline.process(next(open_frames(WALK, pipeline.tree))(), recognizer)
    return (
        f"The {recognizer.config.preset} preset found {len(scene.objects)} objects in a test frame."
    )


def _audio(_: Namespace) -> str:
    voice = Voice(Speech())
    try:
        voice.wait()
    finally:
        voice.close()
    if voice.fault:
        raise InputError(voice.fault)
    return "Speech can be made and played."


def _ros(_: Namespace) -> str:
    needed = "rclpy", "sensor_msgs", "std_srvs", "visualization_msgs", "diagnostic_msgs"
    if missing := [name for name in needed if not find_spec(name)]:
        raise InputError(f"Python cannot find {', '.join(missing)}")
    extras = {"tf2_msgs": "poses are not used", "vision_msgs": "no detections are published"}
    notes = [f"Without {name}, {loss}." for name, loss in extras.items() if not find_spec(name)]
    return " ".join(notes) or "Every message type is there."
