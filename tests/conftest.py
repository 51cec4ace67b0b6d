import os

import pytest
from hypothesis import settings

from mlcv_ros.process import wait_passively
from tests.worlds import ROOT, record_audio

wait_passively()
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
# Humble always checks the types of message fields; later releases do so only if asked.
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

_LONG = {
    "caption_metrics", "field", "fine_tuning", "fitting", "inference", "install", "node",
    "node_faults", "node_sensors", "overfit", "pictures", "prepare", "relations", "training",
    "voice", "walks",
}  # fmt: skip


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The longest files go first, so that no process is left working alone at the end."""
    longest = "fitting", "inference", "install", "node_faults", "overfit", "pictures", "walks"
    for item in items:
        if item.path.stem.removeprefix("test_") in _LONG:
            item.add_marker("long")
    items.sort(key=lambda item: item.path.stem.removeprefix("test_") not in longest)


@pytest.fixture(scope="session")
def shared():
    folder = ROOT.parent / "shared"
    if not (folder / "field").is_dir():
        pytest.skip("the reference data, ../shared, is absent")
    return folder


@pytest.fixture(scope="session")
def recognizer():
    from mlcv_ros.recognition.recognizer import Recognizer

    return Recognizer()


@pytest.fixture
def audio(tmp_path, monkeypatch):
    """Sends ALSA's default device to a file, and returns its path."""
    sound = tmp_path / "sound.raw"
    monkeypatch.setenv("ALSA_CONFIG_PATH", str(record_audio(sound)))
    return sound


@pytest.fixture(scope="session")
def rooms(tmp_path_factory):
    """Four rooms for training and two for validation, in ScanNet's raw formats."""
    from tests.rooms import run

    folder = tmp_path_factory.mktemp("simulated rooms")
    run(
        "simulate", "--out", folder, "--rooms", 4, "--validation", 2, "--procedural", "--workers", 1
    )
    return folder


@pytest.fixture(scope="session")
def scans(rooms, tmp_path_factory):
    from tests.rooms import raw_sources, run

    folder = tmp_path_factory.mktemp("prepared")
    run(
        "prepare",
        *raw_sources(rooms),
        "--scan2cad",
        rooms / "scan2cad",
        "--out",
        folder,
        "--workers",
        1,
    )
    return folder
