"""The captioner's own relations, judged from rendered pixels and not by `world.relations`."""

from itertools import islice

import numpy as np
from scipy.spatial import KDTree

from mlcv_ros.session import Session
from mlcv_ros.settings import Settings
from tests.worlds import see
from training.simulator.layouts import furnished_room
from training.simulator.materials import Stylist
from training.simulator.views import Photographer


def holds(kind, one, other):
    """Each is (N, 4): the points that show, on level axes, and their columns in the picture."""
    plan_gap = KDTree(other[:, :2]).query(one[:, :2])[0].min()
    (range_, height, column), (other_range, other_height, other_column) = (
        np.median([np.hypot(*points.T[:2]), points[:, 2], points[:, 3]], axis=1)
        for points in (one, other)
    )
    return {
        "next to": plan_gap < 0.9,
        "left of": column < other_column and plan_gap < 2.5,
        "right of": column > other_column and plan_gap < 2.5,
        "behind": range_ > other_range and plan_gap < 2.5,
        "in front of": range_ < other_range and plan_gap < 2.5,
        "above": height > other_height and plan_gap < 0.6,
        "below": height < other_height and plan_gap < 0.6,
        "on": height > other_height and KDTree(other[:, :3]).query(one[:, :3])[0].min() < 0.25,
    }[kind]


def verdicts(recognizer, seed):
    room = furnished_room(Stylist(np.random.default_rng((77, seed)), None))
    for view in Photographer(room).random_views(2):
        height = float(view.room_from_cloud.translation[2])
        placed = see(Session(Settings(sensor_height=height)), view.cloud).placed
        index = view.cloud.sample.index
        level, owner = (
            placed.ground_from_cloud.apply(view.cloud.sample.xyz),
            view.thing.ravel()[index],
        )
        points = np.c_[level, index % view.thing.shape[1]]
        for seen in recognizer(placed).observations:
            if seen.score < recognizer.config.report_threshold:
                continue
            own = np.bincount(owner[seen.box.holds(level, 0.02)] + 1, minlength=2)[1:].argmax()
            for kind, label in seen.claims:
                others = [n for n in set(owner) - {own, -1} if room.things[n].label == label]
                subject = points[owner == own]
                yield any(len(subject) and holds(kind, subject, points[owner == n]) for n in others)


def test_nine_in_ten_of_its_claims_are_true_before_they_are_checked(recognizer):
    judged = list(islice((one for seed in range(60) for one in verdicts(recognizer, seed)), 60))
    assert len(judged) == 60
    assert np.mean(judged) >= 0.9
