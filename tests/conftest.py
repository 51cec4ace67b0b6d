import os
from pathlib import Path

import pytest
from hypothesis import settings

from tests.worlds import record_audio

os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="session")
def shared():
    folder = ROOT.parent / "shared"
    if not (folder / "field").is_dir():
        pytest.skip("the reference data, ../shared, is absent")
    return folder


@pytest.fixture(scope="session")
def recognizer():
    from mlcv_ros.network.recognizer import Recognizer

    return Recognizer()


@pytest.fixture
def audio(tmp_path, monkeypatch):
    """Sends ALSA's default device to a file, and returns its path."""
    sound = tmp_path / "sound.raw"
    monkeypatch.setenv("ALSA_CONFIG_PATH", str(record_audio(sound)))
    return sound
