"""mlcv doctor: checks the set-up, and leaves cached all that offline use needs.

Each check imports what it needs, because a missing library is one of the things to find.
"""

from __future__ import annotations

import subprocess
import sys
from argparse import Namespace
from importlib import import_module
from itertools import islice
from pathlib import Path

from mlcv_ros.cli.environment import version_clashes
from mlcv_ros.cli.progress import Progress
from mlcv_ros.cli.transport import check_transport
from mlcv_ros.errors import InputError, gist
from mlcv_ros.recognition.hub import ENCODER, download_progress

_PROBE_S = 30


def run(options: Namespace) -> int:
    checks = (
        ("Libraries", _libraries, f"Run `{sys.executable} -m pip install` on the mlcv_ros folder."),
        ("Device", _device, "Install a CUDA build of PyTorch, or use --device cpu."),
        ("Image encoder", _encoder, "Run this once with a network, or set MLCV_ENCODER."),
        ("Model", _model, "Install mlcv_ros again, or check the --model path."),
        ("Picture models", _pictures, "Run this once with a network, or use --no-pictures."),
        (
            "Audio",
            _audio,
            "Install espeak-ng and alsa-utils, and check that `aplay -l` lists a card.",
        ),
        (
            "ROS",
            _ros,
            "Only the node needs ROS. Source its setup.bash, and use its Python and numpy.",
        ),
        ("Transport", lambda _: check_transport(), ""),
    )
    problems = 0
    for clash in version_clashes():
        print(f"Versions: problem. {clash}", flush=True)
        problems += 1
    with Progress() as progress:
        for name, check, remedy in checks:
            progress.detail = download_progress if check is _pictures else lambda: None
            progress.doing = f"checking: {name.lower()}"
            try:
                print(f"{name}: working. {check(options)}", flush=True)
            except InputError as error:
                print(f"{name}: problem. {str(error).rstrip('.')}. {remedy}".rstrip(), flush=True)
                problems += 1
                if check is _libraries:
                    break
    return 1 if problems else 0


def _libraries(_: Namespace) -> str:
    try:
        for module in ("api", "cli.describe", "cli.replay", "recognition.recognizer"):
            import_module(f"mlcv_ros.{module}")
    except Exception as error:  # Builds for different versions of numpy clash in many ways.
        raise InputError(f"one is missing, or does not suit the others ({gist(error)})") from error
    return f"Python is {sys.executable}."


def _device(options: Namespace) -> str:
    from mlcv_ros.recognition.engine import choose_device

    device = choose_device(options.device or "auto").type
    unused = device == "cpu" and options.device != "cpu" and Path("/dev/nvidiactl").exists()
    hint = " There is an NVIDIA GPU; to use it, install a PyTorch build that suits its driver."
    return f"Recognition runs on {device}.{hint * unused}"


def _encoder(_: Namespace) -> str:
    return f"It is in {ENCODER.folder()}."


def _model(options: Namespace) -> str:
    """It also compiles and caches every kernel."""
    from mlcv_ros.playback import play
    from mlcv_ros.recognition.runner import Inline, load_recognizer
    from mlcv_ros.sensors.sources import DEMO_WALK, open_recording
    from mlcv_ros.session import Session, compile_hazard_kernels
    from mlcv_ros.settings import Settings

    compile_hazard_kernels()
    model = load_recognizer(options.model, options.device or "auto")
    session = Session(Settings(), Inline(lambda: model))
    _, step = islice(play(session, open_recording(DEMO_WALK)), 2)
    if not step.scene:
        raise InputError(f"a test frame failed ({step.error})")
    found = f"The preset {model.summary} found {len(step.scene.objects)} objects in a test frame"
    limitation = session.world.recognition and session.world.recognition.limitation
    return f"{found}, {limitation}." if limitation else f"{found}."


def _pictures(options: Namespace) -> str:
    from mlcv_ros.recognition.runner import load_sight

    if options.no_pictures:
        return "They were not checked."
    if progress := download_progress():
        print(f"Picture models: {progress}.", flush=True)
    sight = load_sight(options.model, options.device or "auto", options.nouns)
    return f"They look for {sight.summary}."


def _audio(_: Namespace) -> str:
    from mlcv_ros.audio.voice import Voice
    from mlcv_ros.settings import Speech

    voice = Voice(Speech())
    try:
        voice.wait()
    finally:
        voice.close()
    if voice.fault:
        raise InputError(voice.fault)
    return "Speech can be made and played. The node speaks only with speak:=true."


def _ros(_: Namespace) -> str:
    """In a process of its own: a ROS that was built for another Python or numpy can crash."""
    command = [sys.executable, "-m", "mlcv_ros.ros.probe"]
    try:
        probe = subprocess.run(command, capture_output=True, text=True, timeout=_PROBE_S)
    except subprocess.TimeoutExpired as error:
        raise InputError(f"it did not start in {_PROBE_S} seconds") from error
    if probe.returncode:
        causes = [line for line in probe.stderr.splitlines() if "Error" in line]
        raise InputError(f"this Python cannot use it ({causes[-1] if causes else 'it crashed'})")
    return probe.stdout.strip()
