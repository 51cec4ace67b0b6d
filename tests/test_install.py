"""The package as users get it: from a wheel and from colcon, run outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
from importlib.util import find_spec

import pytest

from tests.worlds import ROOT, demo_cloud, write_pcd


@pytest.fixture
def source(tmp_path):
    ignored = shutil.ignore_patterns(".*", "build", "install", "log", "data", "runs", "*.egg-info")
    return shutil.copytree(ROOT, tmp_path / "src/mlcv_ros", symlinks=True, ignore=ignored)


def assert_describes(command, folder, package_root, **environment):
    frame = write_pcd(folder / "frame.pcd", demo_cloud())
    options = {"cwd": folder, "env": os.environ | environment, "text": True}
    record = json.loads(subprocess.check_output([*command, "describe", "--json", frame], **options))
    assert "sofa" in {thing["label"] for thing in record["objects"]}
    assert len(list((package_root / "mlcv_ros/demo_walk/depth").iterdir())) > 10
    assert (package_root / "mlcv_ros/models/guide.safetensors").exists()


def test_a_wheel_carries_the_weights_and_the_demo(source, tmp_path):
    site = tmp_path / "site"
    pip = [sys.executable, "-m", "pip", "install", "--no-deps", "--target", site, source]
    subprocess.run(pip, check=True)
    assert_describes([site / "bin/mlcv"], tmp_path, site, PYTHONPATH=str(site))


@pytest.mark.skipif(not find_spec("colcon_core"), reason="colcon is not installed")
def test_colcon_installs_the_node_and_its_launch_file(source, tmp_path):
    subprocess.run([sys.executable, "-m", "colcon", "build"], cwd=tmp_path, check=True)
    prefix = tmp_path / "install/mlcv_ros"
    assert (prefix / "share/mlcv_ros/launch/captioner.launch.py").exists()
    assert (prefix / "share/mlcv_ros/config/cameras.yaml").exists()
    assert os.access(prefix / "lib/mlcv_ros/captioner_node", os.X_OK)
    [site] = prefix.glob("**/*-packages")
    assert_describes([prefix / "lib/mlcv_ros/mlcv"], tmp_path, site, PYTHONPATH=str(site))
