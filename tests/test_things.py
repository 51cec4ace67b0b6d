"""What the picture models report, as it is tracked, warned of and said."""

from dataclasses import replace

import numpy as np
import pytest

from mlcv_ros.errors import InputError
from mlcv_ros.guide.description import description
from mlcv_ros.language.captions import caption, plural
from mlcv_ros.language.english import sentence
from mlcv_ros.session import Session
from mlcv_ros.settings import Settings
from mlcv_ros.world.nouns import load_nouns
from mlcv_ros.world.observations import Glance, Recognition, Source
from mlcv_ros.world.signs import wayfinding
from tests.worlds import FLOOR, LANDING, box_at, camera_at, look, observation

NETWORK = Source("network", frozenset({"chair", "table", "person", "other"}), 0.5)
NAMES = frozenset(word for noun in load_nouns() for word in (noun.name, noun.label))
PICTURE = Source("picture", NAMES, 0.5, 0.12, certain=0.75, current_s=15, reviews=True)
DOOR = box_at(3.5, 1.5, 1, (0.1, 0.9, 2))
TABLE = box_at(3, 1.6, 0.38, (1.2, 1, 0.76))


def pictured(label, place, score=0.9, reviewed=None, **attributes):
    certain = {name: {value: 1.0} for name, value in attributes.items()}
    seen = replace(observation(label, place, score), classes={label: 1.0})
    return replace(seen, attributes=certain, reviewed=reviewed, rectangle=np.zeros(4))


class Visit:
    """With poses. Observations are given as from where the camera then is."""

    def __init__(self, world=(FLOOR,)):
        self.session, self.world, self.time, self.said = Session(Settings()), world, 0.0, []

    def step(self, *found, x=0.0, after=0.1):
        self.time += after
        camera, stamp = camera_at(x), 100 + self.time
        self.session.tree.add("odom", "camera", camera.pose, stamp)
        update = self.session.see(lambda: look(self.world, camera, stamp), self.time)
        self.said += [update.said.text] if update.said else []
        self.session.world.absorb(update.scene.placed, Recognition(NETWORK, list(found)))
        return Glance(update.scene.placed, found)

    def look(self, *seen, at=None):
        self.session.world.review(at or self.step(), Recognition(PICTURE, list(seen)))
        return self.things

    @property
    def things(self):
        return self.session.world.scene().things

    def described(self):
        settings = self.session.settings
        parts = description(self.session.world.scene(), settings)
        return [sentence(part, settings.speech) for part in parts]


def test_the_pictures_word_stands_and_its_late_answer_moves_nothing_back():
    visit = Visit()
    unnamed, false = observation("other", box_at(3, 1)), observation("table", box_at(3, -2))
    glance = visit.step(unnamed, false)
    for _ in range(25):
        visit.step(observation("other", box_at(3.2, 1)), false)
    verdicts = pictured("plant", unnamed.box, reviewed=0), pictured("table", false.box, 0.1, 1)
    [plant] = visit.look(*verdicts, at=glance)
    assert (plant.id, plant.label, plant.box.centre[0]) == (
        1,
        "plant",
        pytest.approx(3.2, abs=0.02),
    )
    for _ in range(4):  # Looks that had no time for it take nothing away.
        things = visit.look(at=visit.step(observation("other", box_at(3.2, 1))))
    assert [(one.id, one.label) for one in things] == [(1, "plant")]


def test_another_side_of_a_table_is_the_same_table():
    visit = Visit()
    visit.look(pictured("table", TABLE, name="desk"))
    parts = box_at(2.7, 1.6, 0.38, (0.6, 1, 0.76)), box_at(3.4, 1.6, 0.7, (0.4, 1, 0.1))
    for part in parts * 2:
        visit.step(observation("table", part))
    assert [(one.id, one.name) for one in visit.things] == [(1, "desk")]


def test_a_door_is_said_with_its_number_and_state_and_captioned_with_its_handle():
    visit = Visit()
    details = {"state": "closed", "text": "8.03", "material": "wooden", "handle": "left"}
    _, door = visit.look(
        pictured("door", DOOR, **details), pictured("table", box_at(3, 0.2), name="desk")
    )
    assert caption(door) == (
        "This is a closed wooden door. It is to the left of the desk. Its handle is on the left. "
        'It reads "8.03".'
    )
    visit.step()
    assert visit.said == ["Door, 8.03, closed, ahead left, three metres."]


def test_readings_must_agree_and_an_old_state_is_not_claimed():
    visit = Visit()

    def after(text):
        return visit.look(pictured("door", DOOR, text=text, state="open"))[0].text

    assert [after(text) for text in ("8.03", "8.08", "8.03", "8.03")] == [
        "8.03",
        None,
        None,
        "8.03",
    ]
    visit.step(after=20)
    assert (visit.things[0].text, visit.things[0].state) == ("8.03", None)


def test_other_text_is_read_only_on_request():
    visit = Visit()
    assert visit.session.ask("read", 0).reply == "No text read."
    visit.look(pictured("sign", box_at(3, 0.3, 1.6, (0.05, 0.4, 0.3)), text="Lift out of order"))
    visit.step()
    assert visit.said == []
    reply = visit.session.ask("read", visit.time).reply
    assert reply == "Sign, ahead, two and a half metres. It reads: Lift out of order."


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("EXIT", "EXIT"), ("NO, EXIT", "NO EXIT"), ("Dr Smith, Optics, 8.03", "8.03"),
        ("MC 1.J002", "MC 1.J002"), ("Lift out of order", None), ("Exit, closed for repairs", None),
        ("Sale", None), ("020 7946 0000", None),
    ],
)  # fmt: skip
def test_no_word_is_lifted_out_of_its_sentence(text, said):
    assert wayfinding(text) == said


def test_a_table_is_said_with_its_chairs_and_before_what_is_on_it():
    visit = Visit()
    chairs = [pictured("chair", box_at(x, y), state="free") for x in (2.6, 3.4) for y in (0.9, 2.3)]
    cups = [
        pictured(name, box_at(2.6, 1.4 + y / 8, 0.81, (0.08, 0.08, 0.1)), colour="white")
        for y, name in enumerate(("cup", "bottle", "jar", "can"))
    ]
    things = visit.look(pictured("table", TABLE), *chairs, *cups)
    assert "This is a white cup. It is on the table." in map(caption, things)
    assert visit.described()[0] == "Table with four free chairs, ahead left, two metres."


def test_a_seat_is_taken_as_soon_as_the_network_sees_someone_on_it():
    visit, chair = Visit(), box_at(3, 1)
    assert visit.look(pictured("chair", chair, state="free"))[0].state == "free"
    visit.step(observation("person", box_at(2.9, 1, 0.65, (0.8, 0.55, 1.3))), after=0.1)
    visit.step(
        observation("chair", chair), observation("person", box_at(2.9, 1, 0.65, (0.8, 0.55, 1.3)))
    )
    assert [one.state for one in visit.things if one.label == "chair"] == ["occupied"]


def test_no_caption_says_an_object_or_places_one_person_by_another():
    visit = Visit()
    visit.step(
        *(observation(name, box_at(3, y)) for y, name in enumerate(("person", "person", "other")))
    )
    assert [caption(one) for one in visit.things] == [
        *["This is a person."] * 2,
        "This is something about waist high.",
    ]


def test_a_thing_in_the_way_is_not_also_said_as_an_object():
    visit = Visit([FLOOR, ((2.25, -0.25, 0), (2.75, 0.25, 0.9))])
    visit.look(pictured("chair", box_at(2.5, 0), 0.55))
    assert visit.described() == ["Obstacle, ahead, two metres."]


@pytest.mark.parametrize(
    ("left", "state", "warned"), [(0, "closed", True), (0, "open", False), (1.3, "closed", False)]
)
def test_glass_that_depth_passes_through_is_warned_of(left, state, warned):
    visit = Visit([FLOOR, ((10, -9, 0), (11, 9, 3))])
    glance = visit.step()
    visit.look(
        pictured("door", box_at(6, left, 1, (0.1, 1, 2)), name="glass door", state=state), at=glance
    )
    for x in np.arange(0.1, 5.2, 0.1):
        visit.step(x=x)
    hazards = visit.session.world.scene().hazards
    assert [round(one.distance, 1) for one in hazards] == ([0.9] if warned else [])
    assert ("Glass door, ahead, three metres." in visit.said) == warned, visit.said


@pytest.mark.parametrize(("state", "kind"), [("down", "stairs_down"), (None, "drop")])
def test_the_picture_names_a_fall_but_never_guesses_its_way(state, kind):
    visit = Visit([LANDING, ((2.5, -20, -9), (20, 20, -1))])
    visit.look(
        pictured("stairs", box_at(3.5, 0, -0.5, (2, 1.2, 1)), **{"state": state} if state else {})
    )
    assert [one.kind for one in visit.session.world.scene().hazards] == [kind]


def test_far_stairs_and_an_exit_sign_without_depth_are_landmarks():
    visit = Visit()
    sign = pictured("sign", DOOR, name="exit sign")
    sign = replace(sign, box=None, surface=None, direction=np.array([0.9, -0.4, 0.1]))
    for _ in range(2):
        visit.look(pictured("stairs", box_at(8, 3, 1, (2, 1, 2)), state="up"), sign)
        for _ in range(25):
            visit.step(after=0.25)
    assert [text for text in visit.said if "floor" not in text] == [
        "Stairs up, ahead left, seven metres.",
        "Exit sign, ahead right.",
    ]


def test_every_shipped_noun_has_a_plural():
    assert [plural(name) for name in ("box", "shelf", "chest of drawers", "lorry", "stairs")] == [
        "boxes", "shelves", "chests of drawers", "lorries", "stairs",
    ]  # fmt: skip
    assert len({plural(noun.name) for noun in load_nouns()}) > 300


def test_a_users_nouns_add_to_the_shipped_ones(tmp_path):
    (path := tmp_path / "mine.yaml").write_text(
        "- harp\r\n- {label: door, names: ['hatch, trapdoor'], size: [0.4, 2]}\r\n", "utf-8-sig"
    )
    *shipped, harp, hatch = load_nouns(path)
    assert (len(shipped), harp.label) == (len(load_nouns()), "harp")
    assert (hatch.label, hatch.phrases) == ("door", ("hatch", "trapdoor"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("harp", "a dash before each"), ("- {name: [harp]}", "'name' is no field"),
        ("- {names: [harp], size: [2, 1]}", "size must be"), ("- <b>harp</b>", "a name must be"),
        ("- {names: [harp], place: up}", "place must be"), ("- [", "not a valid list"),
        ("".join(f"- a{n}\n" for n in range(2000)), "limit of 2,000"),
    ],
    ids=range(7),
)  # fmt: skip
def test_a_mistake_in_a_list_of_nouns_is_named(tmp_path, text, cause):
    (path := tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(InputError, match=cause):
        load_nouns(path)
