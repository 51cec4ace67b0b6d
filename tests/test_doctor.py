"""`mlcv doctor` on the version clashes that Ubuntu's packages cause, and on each middleware."""

import os
import re
import subprocess
import sys

import pytest

from mlcv_ros.cli import transport
from mlcv_ros.cli.environment import version_clashes
from mlcv_ros.errors import InputError
from tests import ubuntu
from tests.worlds import ROOT


def pretend_installed(folder, versions):
    for library, version in versions.items():
        record = folder / f"{library}-{version}.dist-info"
        record.mkdir()
        (record / "METADATA").write_text(f"Name: {library}\nVersion: {version}\n")


@pytest.mark.skipif(not ubuntu.WHEELS.is_dir(), reason="`make wheels` has not been run")
@pytest.mark.parametrize("release", ubuntu.RELEASES)
def test_doctor_names_each_clash_and_its_fix(release, tmp_path):
    """With Ubuntu's real coverage and packaging, and the setuptools that pip picks if let."""
    for wheel in (ubuntu.WHEELS / release / "system").glob("*.whl"):
        if wheel.name.startswith(("coverage", "packaging")):
            ubuntu.unpack(wheel, tmp_path)
    pretend_installed(tmp_path, {"setuptools": "80.0.0"})
    environment = os.environ | {"PYTHONPATH": f"{tmp_path}:{ROOT}"}
    command = [sys.executable, "-m", "mlcv_ros.cli", "doctor", "--no-pictures"]
    run = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (1, "")
    fixes = dict(re.findall(r"^Versions: problem\. (\w+) .* pip install '(.*)'", run.stdout, re.M))
    assert fixes == {"coverage": "coverage>=7.6.1", "setuptools": "setuptools>=77,<80"} | (
        {"packaging": "packaging>=24.2"} if release == "22.04" else {}
    )
    assert all(f'"{fix}"' in (ROOT / "setup.py").read_text() for fix in fixes.values())


@pytest.mark.parametrize(
    "versions",
    [
        {"setuptools": "59.6.0", "packaging": "21.3"},
        {"setuptools": "79.0.1", "packaging": "24.0"},
        {"coverage": "6.2"},  # only the record is old, so numba still imports
    ],
    ids=str,
)
def test_old_versions_that_do_no_harm_are_not_blamed(versions, tmp_path, monkeypatch):
    pretend_installed(tmp_path, versions)
    monkeypatch.syspath_prepend(tmp_path)
    assert version_clashes() == []


def test_a_new_setuptools_is_a_problem_only_beside_colcon(tmp_path, monkeypatch):
    pretend_installed(tmp_path, {"setuptools": "80.0.0"})
    with monkeypatch.context() as patch:
        patch.setattr(sys, "path", [str(tmp_path)])
        without_colcon = version_clashes()
    (tmp_path / "ros").mkdir()
    pretend_installed(tmp_path / "ros", {"colcon_core": "0.21.3"})
    with monkeypatch.context() as patch:
        patch.setattr(sys, "path", [str(tmp_path), str(tmp_path / "ros")])
        with_colcon = version_clashes()
    assert without_colcon == []
    assert ["--symlink-install" in clash for clash in with_colcon] == [True]


@pytest.mark.parametrize(
    ("limit", "setting", "steps"),
    [
        (2**24, f"file://{ROOT}/config/cyclonedds.xml", []),
        (2**24, "<Internal><MinimumSocketReceiveBufferSize>16 MiB</>", []),
        (2**24, "", ["CYCLONEDDS_URI"]),
        (2**24, '<Internal><SocketReceiveBufferSize min="512kB"/></Internal>', ["CYCLONEDDS_URI"]),
        (2**24, '<!-- <SocketReceiveBufferSize min="10MB"/> -->', ["CYCLONEDDS_URI"]),
        (2**18, f"{ROOT}/config/cyclonedds.xml,<General/>", ["rmem_max"]),
        (2**18, "", ["rmem_max", "CYCLONEDDS_URI"]),
    ],
)
def test_cyclone_must_both_ask_for_a_buffer_and_be_allowed_it(
    limit, setting, steps, tmp_path, monkeypatch
):
    (tmp_path / "limit").write_text(f"{limit}\n")
    monkeypatch.setattr(transport, "SOCKET_LIMIT", tmp_path / "limit")
    monkeypatch.setenv("RMW_IMPLEMENTATION", "rmw_cyclonedds_cpp")
    monkeypatch.setenv("CYCLONEDDS_URI", setting)
    if not steps:
        assert "can hold a cloud" in transport.check_transport()
        return
    with pytest.raises(InputError) as refusal:
        transport.check_transport()
    assert re.findall("rmem_max|CYCLONEDDS_URI", str(refusal.value)) == steps


def test_zenoh_gets_its_own_advice(monkeypatch):
    monkeypatch.setenv("RMW_IMPLEMENTATION", "rmw_zenoh_cpp")
    advice = transport.check_transport()
    assert ("rmw_zenohd" in advice, "Fast" in advice) == (True, False)
