"""The package as users get it, from a wheel and by the ROS install, run outside the checkout."""

import json
import os
import re
import shutil
import subprocess
import sys
from importlib.metadata import Distribution
from pathlib import Path

import pytest

from tests import ubuntu
from tests.worlds import ROOT, demo_cloud, write_pcd

pytestmark = pytest.mark.skipif(not ubuntu.WHEELS.is_dir(), reason="`make wheels` has not been run")


@pytest.fixture
def source(tmp_path):
    ignored = shutil.ignore_patterns(
        ".*", "__pycache__", "build", "install", "log", "data", "runs", "*.egg-info"
    )
    return shutil.copytree(ROOT, tmp_path / "src/mlcv_ros", symlinks=True, ignore=ignored)


def lend_kernels(package_root):
    """Numba would take half a minute to compile what the checkout has already cached."""
    for module in ROOT.glob("mlcv_ros/**/*.py"):
        installed = package_root / module.relative_to(ROOT)
        for cached in module.parent.glob(f"__pycache__/{module.stem}.*.nb[ci]"):
            (installed.parent / "__pycache__").mkdir(exist_ok=True)
            shutil.copy(cached, installed.parent / "__pycache__")
            shutil.copystat(module, installed)


def assert_describes(command, folder, package_root):
    """With training's libraries hidden, as they are from a user who did not ask for them."""
    hidden = folder / "hidden"
    hidden.mkdir()
    for name in ("embreex", "h5py", "lightning", "pycocoevalcap", "transformers", "trimesh"):
        (hidden / f"{name}.py").write_text("raise ImportError('for training only')")
    lend_kernels(package_root)
    environment = os.environ | {"PYTHONPATH": f"{package_root}:{hidden}"}
    frame = write_pcd(folder / "frame.pcd", demo_cloud())
    arguments = [*command, "describe", "--json", "--no-pictures", frame, "--picture", "out.png"]
    record = json.loads(subprocess.check_output(arguments, cwd=folder, env=environment))
    assert "sofa" in {thing["label"] for thing in record["objects"]}
    assert (folder / "out.png").stat().st_size > 10_000
    assert len(list((package_root / "mlcv_ros/demo_walk/depth").iterdir())) > 10
    for name in ("models/guide.safetensors", "models/phrases.safetensors", "world/nouns.yaml"):
        assert (package_root / "mlcv_ros" / name).exists()


def test_a_wheel_carries_the_weights_and_the_demo_and_asks_for_no_training_library(
    source, tmp_path
):
    site = tmp_path / "site"
    pip = [sys.executable, "-m", "pip", "install", "--no-deps", "--target", site, source]
    subprocess.run(pip, env=ubuntu.offline_environment(), check=True)
    assert_describes([site / "bin/mlcv"], tmp_path, site)
    assert (site / "mlcv_ros/py.typed").exists()
    needs = Distribution.at(next(site.glob("*.dist-info"))).requires
    assert [need for need in needs if "lightning" in need] == ['lightning>=2.6; extra == "train"']


def manual_ros_install():
    manual = (ROOT / "docs/install.md").read_text()
    return re.search(r"## For ROS 2\n.*?```sh\n(.*?)```", manual, re.S)[1]


@pytest.mark.parametrize(("release", "linked"), [("22.04", False), ("24.04", True)])
def test_the_manuals_ros_install_works_on_ubuntu(release, linked, source, tmp_path):
    if release == "22.04" and not list(ubuntu.LENDER.glob("lib/python3.1[01]")):
        pytest.skip("Ubuntu 22.04's pip and setuptools do not run on this machine's Python")
    python = ubuntu.system_python(release, tmp_path / ".usr")
    # What rosdep would install is already here, and the tests must not run apt.
    (python.parent / "rosdep").symlink_to(shutil.which("true"))
    steps = manual_ros_install()
    if linked:
        steps = steps.replace("install_ros.sh", "install_ros.sh --symlink-install")
    # The workspace is the home folder, as in many containers, so it holds the environment too.
    user = {"HOME": str(tmp_path), "PATH": f"{python.parent}:{os.defpath}"}
    then = 'echo "$PYTHONPATH" > python_path'
    environment = ubuntu.offline_environment() | user
    subprocess.run(["bash", "-ec", steps + then], cwd=tmp_path, env=environment, check=True)

    prefix = tmp_path / "install/mlcv_ros"
    for folder in ("launch", "config"):
        installed = (prefix / "share/mlcv_ros" / folder).iterdir()
        shipped = (ROOT / folder).glob("*.*")
        assert {p.name: p.is_symlink() for p in installed} == {p.name: linked for p in shipped}
    for program in ("captioner_node", "demo_camera"):
        assert os.access(prefix / "lib/mlcv_ros" / program, os.X_OK)
    site = Path((tmp_path / "python_path").read_text().strip().split(":")[0])
    assert (site / "mlcv_ros").resolve().is_relative_to(source if linked else prefix)
    assert list(tmp_path.glob("mlcv/lib/*/site-packages/numpy-1.*"))
    assert_describes([prefix / "lib/mlcv_ros/mlcv"], tmp_path, site)


def test_the_ros_install_refuses_to_build_inside_the_package(source, tmp_path):
    environment = ubuntu.offline_environment() | {"HOME": str(tmp_path)}
    run = subprocess.run(["./install_ros.sh"], cwd=source, env=environment, capture_output=True)
    assert run.returncode == 1
    assert b"workspace's root" in run.stderr
    assert not (tmp_path / "mlcv").exists()
