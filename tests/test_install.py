"""The package as users get it: from a wheel and from colcon, run outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
from importlib.metadata import Distribution
from importlib.util import find_spec

import pytest

from tests.worlds import ROOT, demo_cloud, write_pcd


@pytest.fixture
def source(tmp_path):
    ignored = shutil.ignore_patterns(
        ".*", "__pycache__", "build", "install", "log", "data", "runs", "*.egg-info"
    )
    return shutil.copytree(ROOT, tmp_path / "src/mlcv_ros", symlinks=True, ignore=ignored)


def lend_kernels(package_root):
    """Numba would take half a minute to compile what the checkout has already cached."""
    for cached in ROOT.glob("mlcv_ros/*/__pycache__/*.nb[ci]"):
        folder = cached.parents[1].relative_to(ROOT)
        (package_root / folder / "__pycache__").mkdir(exist_ok=True)
        shutil.copy(cached, package_root / folder / "__pycache__")
        module = folder / f"{cached.name.partition('.')[0]}.py"
        shutil.copystat(ROOT / module, package_root / module)


def assert_describes(command, folder, package_root):
    """With training's libraries hidden, as they are from a user who did not ask for them."""
    hidden = folder / "hidden"
    hidden.mkdir()
    for name in ("embreex", "h5py", "lightning", "pycocoevalcap", "transformers", "trimesh"):
        (hidden / f"{name}.py").write_text("raise ImportError('for training only')")
    lend_kernels(package_root)
    environment = os.environ | {"PYTHONPATH": f"{package_root}:{hidden}"}
    frame = write_pcd(folder / "frame.pcd", demo_cloud())
    arguments = [*command, "describe", "--json", frame, "--picture", "out.png"]
    record = json.loads(subprocess.check_output(arguments, cwd=folder, env=environment))
    assert "sofa" in {thing["label"] for thing in record["objects"]}
    assert (folder / "out.png").stat().st_size > 10_000
    assert len(list((package_root / "mlcv_ros/demo_walk/depth").iterdir())) > 10
    assert (package_root / "mlcv_ros/models/guide.safetensors").exists()


def test_a_wheel_carries_the_weights_and_the_demo_and_asks_for_no_training_library(
    source, tmp_path
):
    site = tmp_path / "site"
    pip = [sys.executable, "-m", "pip", "install", "--no-deps", "--target", site, source]
    subprocess.run(pip, check=True)
    assert_describes([site / "bin/mlcv"], tmp_path, site)
    assert (site / "mlcv_ros/py.typed").exists()
    needs = Distribution.at(next(site.glob("*.dist-info"))).requires
    assert [need for need in needs if "lightning" in need] == ['lightning>=2.6; extra == "train"']


@pytest.mark.skipif(not find_spec("colcon_core"), reason="colcon is not installed")
@pytest.mark.parametrize("linked", [False, True], ids=["copied", "--symlink-install"])
def test_colcon_installs_the_node_and_its_launch_files(source, tmp_path, linked):
    colcon = [sys.executable, "-m", "colcon", "build", *["--symlink-install"] * linked]
    subprocess.run(colcon, cwd=tmp_path, check=True)
    prefix = tmp_path / "install/mlcv_ros"
    for folder in ("launch", "config"):
        shipped = {path.name for path in (ROOT / folder).glob("*.*")}
        assert {path.name for path in (prefix / "share/mlcv_ros" / folder).iterdir()} == shipped
    for program in ("captioner_node", "demo_camera"):
        assert os.access(prefix / "lib/mlcv_ros" / program, os.X_OK)
    [site] = [tmp_path / "build/mlcv_ros"] if linked else prefix.glob("**/*-packages")
    assert_describes([prefix / "lib/mlcv_ros/mlcv"], tmp_path, site)
