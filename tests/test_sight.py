"""What depth tells of a rectangle in the picture. No model is needed."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from mlcv_ros.recognition.sight.candidates import Candidate
from mlcv_ros.recognition.sight.canvas import canvas_of
from mlcv_ros.recognition.sight.doors import handle_side, survey_door
from mlcv_ros.recognition.sight.lifting import is_plausible, lift
from mlcv_ros.recognition.sight.memory import PictureMemory
from mlcv_ros.recognition.sight.reading import as_plain_text
from mlcv_ros.recognition.sight.sightings import Sighting, distinct
from mlcv_ros.recognition.sight.stairs import is_level, survey_stairs
from mlcv_ros.recognition.sight.states import seat_front, seat_state, settle_door
from mlcv_ros.world.nouns import load_nouns
from tests.worlds import FLOOR, LANDING, camera_at, flattened, look, watch

NOUNS = {noun.name: noun for noun in load_nouns()}
BACK_WALL = (6, -9, 0), (6.1, 9, 3)
few = settings(max_examples=12)


def canvas(solids, flat=False, settings=None, **place):
    cloud = look(solids, camera_at(shape=(240, 320), **place))
    noise = np.random.default_rng(0).integers(256, size=cloud.xyz.shape, dtype=np.uint8)
    cloud = replace(cloud, rgb=noise)
    return canvas_of(watch(flattened(cloud) if flat else cloud, **settings or {}).placed)


def rectangle_of(seen, low, high):
    corners = np.stack(np.meshgrid(*zip(low, high, strict=True)), -1).reshape(-1, 3)
    places = seen.places(corners.astype(float))
    return np.r_[places.min(0), places.max(0)].clip(0, 1)


def sighting(seen, name, solid, score=0.9):
    rectangle, noun = rectangle_of(seen, *solid), NOUNS[name]
    candidate = Candidate(rectangle, np.zeros(0), np.zeros(0))
    return Sighting(candidate, noun.label, score, {}, lift(seen, rectangle, noun))


@pytest.mark.parametrize(("flat", "roll"), [(False, 0), (True, 0), (False, 90), (False, 180)])
def test_the_picture_is_upright_and_its_rays_meet_its_points(flat, roll):
    axes = {0: "", 90: "z,-x", 180: "z,y"}[roll]
    seen = canvas([FLOOR, BACK_WALL], flat, {"axes": axes}, roll=roll)
    assert (seen.image.height > seen.image.width) == (roll == 90)
    assert abs(seen.places(seen.points) - seen.pixels).max() < 0.01
    assert seen.points[seen.pixels[:, 1] > 0.9, 2].max() < 0.05


@few
@given(st.floats(2, 4.5), st.floats(-1, 1), st.floats(0.3, 0.7), st.floats(0.1, 1.5))
def test_a_lifted_box_holds_neither_the_floor_nor_the_wall_behind(ahead, left, side, gap):
    bin_ = (ahead, left, 0), (ahead + side, left + side, 0.7)
    seen = canvas([FLOOR, bin_, ((ahead + side + gap, -9, 0), (9, 9, 3))])
    box = lift(seen, rectangle_of(seen, *bin_), NOUNS["bin"]).box
    assert np.linalg.norm(box.centre - np.mean(bin_, 0)) < 0.22
    assert (box.size < (side + 0.35, side + 0.3, 0.8)).all()


def test_a_thing_of_the_wrong_size_or_in_the_wrong_place_is_rejected():
    tall, hung = ((3, 0, 0), (3.5, 0.6, 1.6)), ((4, -1.5, 1.5), (4.4, -1, 2.1))
    seen = canvas([FLOOR, BACK_WALL, tall, hung], pitch=5)

    def passes(name, solid):
        one = sighting(seen, name, solid)
        return is_plausible(seen, one.rectangle, one.lifted.box, NOUNS[name])

    assert passes("refrigerator", tall) and passes("cabinet", hung)
    assert not passes("cup", tall) and not passes("chair", hung)


def test_what_has_no_depth_is_not_given_a_box():
    assert sighting(canvas([FLOOR]), "exit sign", ((15, 0, 2), (15, 0.5, 2.3))).lifted is None


def test_what_shows_in_a_mirror_is_not_in_the_room_but_what_stands_before_it_is():
    wall = [((4, -9, 0), (4.1, -0.6, 3)), ((4, 0.6, 0), (4.1, 9, 3)), ((4, -1, 0), (4.1, 1, 0.4))]
    wall.append(((4, -1, 2), (4.1, 1, 3)))
    image, real = ((5.5, 0, 0.3), (5.8, 0.5, 1.6)), ((3, -0.35, 0.9), (3.2, -0.15, 1.3))
    seen = canvas([FLOOR, BACK_WALL, image, real, *wall], pitch=8)
    things = ("mirror", ((4, -0.6, 0.4), (4, 0.6, 2))), ("person", image), ("lamp", real)
    kept = distinct(seen, [sighting(seen, *thing) for thing in things])
    assert [one.label for one in kept] == ["mirror", "lamp"]
    assert kept[0].lifted.box.centre[0] == pytest.approx(4, abs=0.15)


DOORWAY = (3.5, -0.45, 0), (3.5, 0.45, 2.05)
JAMBS = ((3.5, -9, 0), (3.62, -0.45, 3)), ((3.5, 0.45, 0), (3.62, 9, 3))
LEAF = (3.56, -0.45, 0), (3.6, 0.45, 3)


@pytest.mark.parametrize(("leaves", "filling"), [([LEAF], "shut"), ([], "through")])
def test_depth_tells_a_shut_door_from_a_doorway_and_places_both_at_the_wall(leaves, filling):
    seen = canvas([FLOOR, BACK_WALL, *JAMBS, *leaves], pitch=8)
    lifted, found = survey_door(seen, rectangle_of(seen, *DOORWAY))
    assert found == filling
    assert lifted.box.centre == pytest.approx((3.5, 0, 1), abs=0.15)


@pytest.mark.parametrize(
    ("filling", "names", "openness", "state", "name"),
    [
        ("shut", {"door": 0.3, "doorway": 0.7}, 0.5, "closed", "door"),
        ("through", {"door": 0.3, "doorway": 0.7}, 0.8, "open", "doorway"),
        ("through", {"glass door": 0.5, "doorway": 0.5}, 0.8, None, "glass door"),
        ("unknown", {"door": 1.0}, 0.9, None, "door"),
    ],
)
def test_a_door_is_open_only_where_depth_passes_and_no_glass_shows(
    filling, names, openness, state, name
):
    door = Sighting(None, "door", 0.9, {}, None, filling=filling, attributes={"name": names})
    settle_door(door, openness)
    assert list(door.attributes["state"]) == ([state] if state else [])
    assert max(door.attributes["name"], key=door.attributes["name"].get) == name


@pytest.mark.parametrize(
    ("left", "up", "side"), [(0.35, 1, "left"), (-0.35, 1, "right"), (0.35, 1.9, None)]
)
def test_a_handle_is_at_the_height_of_a_hand(left, up, side):
    seen = canvas([FLOOR, *JAMBS, LEAF], pitch=8)
    door = rectangle_of(seen, *DOORWAY)
    handle = rectangle_of(seen, (3.5, left - 0.05, up - 0.04), (3.5, left + 0.05, up + 0.04))
    lifted, _ = survey_door(seen, door)
    assert handle_side(seen, door, lifted, handle[None], np.array([0.3])) == side


@few
@given(st.floats(2.5, 5), st.floats(-1.5, 0.3), st.floats(0.15, 0.19))
def test_stairs_up_are_told_from_depth_and_begin_at_their_first_step(ahead, right, riser):
    steps = [((ahead + 0.28 * n, right, 0), (9, right + 1.2, riser * (n + 1))) for n in range(12)]
    seen = canvas([FLOOR, *steps], pitch=10)
    lifted, way = survey_stairs(
        seen, rectangle_of(seen, steps[0][0], (ahead + 3, right + 1.2, 1.6))
    )
    assert way == "up"
    assert lifted.box.gap_to(np.array([0, right + 0.6, 0])) == pytest.approx(ahead, abs=0.55)


def test_stairs_down_begin_at_their_edge_and_not_where_they_first_show():
    steps = [((2.5, -9, -9), (2.78 + 0.28 * n, 9, -0.17 * (n + 1))) for n in range(12)]
    seen = canvas(
        [LANDING, *steps, ((2.5, -9, -9), (7, 9, -2.2)), ((7, -9, -9), (8, 9, 3))], pitch=25
    )
    lifted, way = survey_stairs(seen, rectangle_of(seen, (2.2, -0.7, 0), (4, 0.7, 0)))
    assert way == "down"
    assert lifted.box.gap_to(np.zeros(3)) == pytest.approx(2.5, abs=0.25)


@pytest.mark.parametrize("solids", [[], [((3, -9, 0), (4, 9, 3))], [((3, -1, 0), (3.8, 1, 0.75))]])
def test_a_floor_a_wall_and_a_table_go_neither_up_nor_down(solids):
    seen = canvas([FLOOR, *solids])
    rectangle = rectangle_of(seen, (2.5, -1, 0), (3.5, 1, 0.8 * bool(solids)))
    assert survey_stairs(seen, rectangle)[1] is None
    assert is_level(seen, rectangle) == (not solids)


SEAT, BACK = ((2.5, 0, 0.38), (3, 0.5, 0.45)), ((2.95, 0, 0), (3, 0.5, 0.9))
CHAIR = (2.5, 0, 0), (3, 0.5, 0.9)


def test_a_seat_faces_away_from_its_back_and_a_box_faces_nowhere():
    for solids, front in (([SEAT, BACK], (-1, 0, 0)), ([CHAIR], None)):
        seen = canvas([FLOOR, *solids])
        found = seat_front(seen.points[sighting(seen, "chair", CHAIR).lifted.index])
        assert found is None if front is None else found @ front > 0.95


@pytest.mark.parametrize(
    ("bag", "score", "state"),
    [
        (((2.55, 0.1, 0.45), (2.85, 0.4, 0.75)), 0.9, {"occupied": 1}),
        (((2.55, 0.1, 0.45), (2.85, 0.4, 0.75)), 0.3, {}),
        (((2.5, -0.5, 0), (2.8, -0.2, 0.3)), 0.9, {"free": 1}),
    ],
)
def test_a_seat_is_free_only_if_nothing_may_be_on_it(bag, score, state):
    seen = canvas([FLOOR, SEAT, BACK, bag])
    assert seat_state(sighting(seen, "chair", CHAIR), [sighting(seen, "bag", bag, score)]) == state


def test_only_a_changed_picture_is_paid_for_again():
    memory, rng = PictureMemory(most=4, side=8, most_change=20), np.random.default_rng(0)
    pixels = np.kron(rng.integers(30, 220, (8, 8, 3)), np.ones((8, 8, 1)))
    memory.keep(Image.fromarray(pixels.astype(np.uint8)), "chair")
    grainy = (pixels + rng.normal(0, 6, pixels.shape)).astype(np.uint8)
    assert memory.recall(Image.fromarray(grainy)) == "chair"
    assert memory.recall(Image.fromarray(grainy).resize((128, 128))) is None
    grainy[:16, :16] = 255 - grainy[:16, :16]
    assert memory.recall(Image.fromarray(grainy)) is None


@given(st.text())
def test_what_is_read_holds_no_markup(text):
    plain = as_plain_text(f'<speak>[[h@loU]] "{text}" \x01$(x)</speak>')
    assert plain.isprintable() and not set(plain) & set('<>[]{}()"$\\`')
