import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from mlcv_ros.geometry.axes import OPTICAL
from mlcv_ros.geometry.lens import Intrinsics, unproject
from mlcv_ros.geometry.pose import Pose
from mlcv_ros.network.boxes import contains, iou
from mlcv_ros.network.colourist import certainty_by_rule, colour_evidence
from mlcv_ros.recognition.picture import take_picture
from mlcv_ros.recognition.walls import wall_yaw
from mlcv_ros.sensors.colours import sure_colour
from mlcv_ros.sensors.frame import Frame
from mlcv_ros.sensors.sources import DEMO_WALK, open_recording
from mlcv_ros.world.relations import relations
from tests.worlds import box_at, demo_cloud, flattened

seeds = st.integers(0, 9999)
OPPOSITES = {
    "left of": "right of", "right of": "left of", "behind": "in front of", "in front of": "behind",
    "above": "below", "below": "above", "next to": "next to",
}  # fmt: skip


@given(seeds)
def test_iou_agrees_with_counting_points(seed):
    random = torch.Generator().manual_seed(seed)
    boxes = torch.rand(2, 6, generator=random) + torch.tensor([0, 0, 0, 1, 1, 1])
    first, second = contains(boxes, torch.rand(40_000, 3, generator=random) * 3 - 1)
    assert float(iou(*boxes)) == pytest.approx(
        float((first & second).sum() / (first | second).sum()), abs=0.03
    )


@given(st.floats(-0.75, 0.75), seeds)
def test_the_walls_direction_is_found(yaw, seed):
    points = np.random.default_rng(seed).uniform(-2, 2, (900, 3))
    points[:300, 0], points[300:500, 1] = 2, -2
    assert wall_yaw(Pose.from_yaw(yaw).apply(points)) == pytest.approx(yaw, abs=0.03)


@given(seeds)
def test_relations_have_their_opposites_and_a_margin_only_removes_some(seed):
    rng = np.random.default_rng(seed)
    first, second = (
        box_at(*rng.uniform((2, -1, 0), (4, 1, 2)), rng.uniform(0.2, 1, 3)) for _ in "ab"
    )
    found = relations(first, second, "lamp")  # on which nothing rests
    assert {OPPOSITES[name] for name in found} == set(relations(second, first, "lamp"))
    assert set(relations(first, second, "lamp", 0.08)) <= set(found)


def test_left_is_the_viewers_and_only_what_rests_on_a_table_is_on_it():
    table = box_at(3, 0, 0.4, (1, 1, 0.8))
    assert relations(box_at(3, 1), table, "table") == ["next to", "left of"]
    assert relations(box_at(3, 0, 1.0, (0.2, 0.5, 0.4)), table, "table")[0] == "on"
    assert "on" not in relations(box_at(3, 0, 1.7, (0.2, 0.5, 0.4)), table, "table")


@pytest.mark.parametrize(
    ("rgb", "name"),
    [
        ((15, 15, 18), "black"),
        ((240, 240, 235), "white"),
        ((110, 70, 40), "brown"),
        ((30, 60, 170), "blue"),
        ((160, 160, 160), None),
    ],
)
def test_a_colour_is_named_only_if_lighting_could_not_explain_it(rgb, name):
    beside_a_white_wall = np.repeat(np.array([rgb, (255, 255, 255)], np.uint8), 20, 0)
    evidence = colour_evidence(torch.arange(40)[None] < 20, beside_a_white_wall)
    assert sure_colour(certainty_by_rule(evidence)[0].numpy()) == name


@pytest.mark.parametrize("layout", ["flat", "on its side", "upside down"])
def test_every_layout_gives_the_same_upright_picture(layout):
    cloud = demo_cloud()
    turns = {"on its side": 1, "upside down": 2}.get(layout)
    other = (
        Frame(np.rot90(cloud.xyz, turns), np.rot90(cloud.rgb, turns)) if turns else flattened(cloud)
    )
    difference = take_picture(other, OPTICAL).image - take_picture(cloud, OPTICAL).image
    assert difference.abs().mean() < (0.001 if turns else 0.05)


@given(st.tuples(*[st.sampled_from([-1, -0.3, 0, 1e-9, 0.7, 1])] * 4).filter(any))
def test_a_quaternion_survives_being_a_pose(xyzw):
    unit = np.array(xyzw) / np.linalg.norm(xyzw)
    assert abs(Pose.from_quaternion(xyzw, (0, 0, 0)).quaternion @ unit) == pytest.approx(1)


@given(seeds, st.integers(0, 3), st.booleans())
def test_a_lens_is_fitted_to_an_organized_cloud_however_it_is_turned(seed, turns, mirrored):
    rng = np.random.default_rng(seed)
    intrinsics = Intrinsics(*rng.uniform(20, 60, 2), *rng.uniform(15, 25, 2))
    xyz = np.rot90(unproject(rng.uniform(1, 5, (30, 40)), intrinsics), turns)[:: 1 - 2 * mirrored]
    frame = Frame(Pose.from_quaternion(rng.normal(size=4), (0, 0, 0)).apply(xyz))
    pixels = np.stack(np.divmod(frame.sample.index, xyz.shape[1])[::-1], 1)
    assert np.allclose(frame.lens.project(frame.sample.xyz), pixels, atol=0.01)
    assert Frame(rng.permutation(xyz.reshape(-1, 3)).reshape(xyz.shape)).lens is None


def test_a_colour_image_gives_the_picture_that_its_coloured_cloud_gives():
    frame = next(open_recording(DEMO_WALK)).decode()
    own, rebuilt = (take_picture(f, OPTICAL) for f in (frame, Frame(frame.xyz, frame.rgb)))
    assert (own.image - rebuilt.image).abs().mean() < 0.001
    assert np.allclose(own.pixels, rebuilt.pixels, atol=1e-3)
