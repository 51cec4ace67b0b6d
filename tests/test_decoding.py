from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mlcv_ros.cloud.cloud import Cloud
from mlcv_ros.cloud.depth import Intrinsics
from mlcv_ros.cloud.messages import decode_cloud, decode_depth
from mlcv_ros.errors import InputError
from mlcv_ros.pipeline import Pipeline
from mlcv_ros.settings import Settings
from tests.worlds import plain_message, records

LAYOUTS = {
    "realsense": {"step": 20, "rgb_at": 16},
    "zed": {"step": 16, "rgb_at": 12, "spare": 255},
    "oak": {"step": 32, "rgb_at": 16},
    "gazebo": {"step": 24, "rgb_at": 16},
    "isaac": {"step": 12, "rgb_at": None},
    "livox": {"step": 26, "rgb_at": None},
    "unaligned colour": {"step": 19, "rgb_at": 13},
    "float64": {"step": 28, "rgb_at": 24, "kind": "<f8"},
    "big-endian": {"step": 16, "rgb_at": 12, "kind": ">f4"},
}


def random_cloud(seed=0, shape=(6, 8)):
    rng = np.random.default_rng(seed)
    xyz = rng.uniform(0.5, 4, (*shape, 3)).astype(np.float32)
    return Cloud(xyz, rng.integers(256, size=xyz.shape, dtype=np.uint8))


@given(st.sampled_from(list(LAYOUTS)), st.integers(0, 999), st.integers(1, 9), st.integers(1, 9))
def test_every_layout_gives_back_its_points(name, seed, rows, columns):
    cloud = random_cloud(seed, (rows, columns))
    decoded = decode_cloud(plain_message(records(cloud, **LAYOUTS[name])))
    assert np.array_equal(decoded.sample.xyz, cloud.xyz.reshape(-1, 3))
    assert np.array_equal(decoded.rgb, None if LAYOUTS[name]["rgb_at"] is None else cloud.rgb)
    assert (decoded.stamp_ns, decoded.frame) == (5_000_000_007, "camera")


def test_invalid_points_are_dropped_whatever_is_dense_says():
    cloud = random_cloud()
    cloud.xyz[0, :4] = [[np.nan, 1, 1], [1, np.inf, 1], [1, 1, -np.inf], [0, 0, 0]]
    assert decode_cloud(plain_message(records(cloud))).sample.index.tolist() == list(range(4, 48))


def test_padded_rows_stale_row_steps_and_shuffled_fields():
    cloud = random_cloud()
    array = records(cloud)
    padded = np.pad(array.view(np.uint8), ((0, 0), (0, 5))).tobytes()
    fields = plain_message(array).fields[::-1]
    for changes in ({"data": padded, "row_step": 133}, {"row_step": 768}, {"fields": fields}):
        assert np.array_equal(decode_cloud(plain_message(array, **changes)).xyz, cloud.xyz)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"data": bytes(100)}, "cut off"),
        ({"fields": []}, "no x or y or z"),
        ({"point_step": 8}, "past point_step"),
        ({"width": 2**31}, "over the limit"),
    ],
)
def test_a_malformed_cloud_is_refused_with_its_cause(changes, cause):
    with pytest.raises(InputError, match=cause):
        decode_cloud(plain_message(records(random_cloud()), **changes))


@pytest.mark.filterwarnings("error")
def test_mutated_messages_are_read_or_refused_and_nothing_else():
    rng, outcomes = np.random.default_rng(0), set()
    for _ in range(1500):
        message = plain_message(records(random_cloud(shape=(12, 12))))
        field = message.fields[rng.integers(4)]
        for _ in range(rng.integers(1, 3)):
            owner, name = [
                *((message, name) for name in ("height", "width", "point_step", "row_step")),
                (message, "is_bigendian"), (field, "offset"), (field, "datatype"),
            ][rng.integers(7)]  # fmt: skip
            setattr(owner, name, int(rng.integers(20)))
        try:
            outcomes.add(type(Pipeline(Settings()).watch(decode_cloud(message), 0)).__name__)
        except InputError:
            outcomes.add("refused")
    assert outcomes == {"Glance", "refused"}


def test_a_depth_image_with_colour():
    def image(array, encoding):
        header = SimpleNamespace(stamp=SimpleNamespace(sec=1, nanosec=0), frame_id="camera")
        return SimpleNamespace(
            header=header, height=2, width=2, encoding=encoding, is_bigendian=0,
            step=array.nbytes // 2, data=array.tobytes(),
        )  # fmt: skip

    depth = image(np.uint16([[0, 2000], [1000, 1000]]), "16UC1")
    cloud = decode_depth(
        depth, Intrinsics(2, 2, 0, 0), image(np.uint8([[[1, 2, 3]] * 2] * 2), "bgr8")
    )
    assert np.allclose(cloud.sample.xyz, [[1, 0, 2], [0, 0.5, 1], [0.5, 0.5, 1]])
    assert cloud.rgb[0, 0].tolist() == [3, 2, 1]
    with pytest.raises(InputError, match="not calibrated"):
        decode_depth(depth, Intrinsics(0, 0, 0, 0), None)
