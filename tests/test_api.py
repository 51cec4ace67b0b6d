import re

import numpy as np
import pytest

import mlcv_ros
from mlcv_ros import InputError, describe
from tests.worlds import DEMO_PLACES, ROOT, demo_cloud, flattened


def test_the_manuals_example_runs(tmp_path, monkeypatch, capsys):
    cloud = demo_cloud()
    np.save(tmp_path / "cloud.npy", np.dstack([cloud.xyz, cloud.rgb]))
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.S)[1], {})
    assert "This is a free green sofa." in capsys.readouterr().out


def test_points_and_colours_may_be_lists_and_are_left_as_they_were():
    cloud = flattened(demo_cloud())
    points = cloud.xyz[0].astype(float)
    found = describe(
        points, (cloud.rgb[0] / 255).tolist(), sensor_height=np.float32(1.25), pictures=False
    )
    assert {thing.label for thing in found.objects} == DEMO_PLACES.keys()
    assert (found.hazards[0].kind, found.speech[0]) == ("obstacle", "Chair, ahead, three metres.")
    assert isinstance(found, mlcv_ros.Report)
    assert np.array_equal(points, cloud.xyz[0])


def test_without_colour_it_warns():
    with pytest.warns(UserWarning, match="geometry alone"):
        assert not describe(demo_cloud().xyz).image_features


@pytest.mark.parametrize(
    ("arguments", "options", "cause"),
    [
        ([np.ones((3, 100))], {}, "not rows of x y z"),
        ([[["a", "b", "c"]]], {}, "not numbers"),
        ([[[1, 2, 3], [1, 2]]], {}, "not a valid array"),
        ([np.ones((9, 3)), np.ones((8, 3))], {}, "the colours are"),
        ([np.zeros((9, 3))], {}, "no valid points"),
        ([np.ones((9, 3))], {"axes": "up"}, "FORWARD,UP"),
        ([np.ones((9, 3))], {"device": "gpu"}, "device must be"),
    ],
)
def test_bad_input_is_refused_with_its_cause(arguments, options, cause):
    with pytest.raises(InputError, match=cause):
        describe(*arguments, **options)
