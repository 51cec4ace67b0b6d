"""Real depth-camera frames, through the command, by the reference data's own scorer."""

import json
import subprocess
import sys

import pytest


def scored(shared, form, options="", *more):
    command = f"sh -c '{sys.executable} -m mlcv_ros.cli \"$@\" {options}' mlcv"
    scorer = [sys.executable, shared / "field/score.py", "--command", command, "--form", form]
    return json.loads(subprocess.check_output([*scorer, *more], text=True).splitlines()[-1])


# F1 moves by 0.03 either way with the points that are drawn, and so with the CPU's rounding.
@pytest.mark.parametrize(
    ("form", "least_f1"), [("organized", 0.72), ("flat", 0.72), ("uncoloured", 0.62)]
)
def test_real_frames_with_the_network_alone(shared, form, least_f1):
    figures = scored(shared, form, "--no-pictures")
    assert figures["f1"] >= least_f1
    assert figures["hazards_right"] == figures["frames"] == 36
    assert figures["floors_right"] >= 35


def test_the_picture_models_add_what_the_network_has_no_name_for(shared):
    figures = scored(shared, "organized", "", "--only", "^(door|holo_sofa)$")
    assert figures["all_f1"] >= 0.9
    assert figures["states"]["right"] >= 2 and not figures["states"]["wrong"]


@pytest.mark.slow
def test_real_frames_with_the_picture_models(shared):
    figures = scored(shared, "organized")
    assert figures["f1"] >= 0.88 and figures["all_f1"] >= 0.81 and figures["all_precision"] >= 0.9
