"""Furnishes rooms as people do: chairs at tables, cabinets in runs, and clutter on everything."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from mlcv_ros.geometry.pose import Pose
from training.simulator.furniture import cupboard
from training.simulator.materials import Stylist
from training.simulator.meshes import Model, bounds, box, lathe, moved
from training.simulator.room import Room, Thing
from training.simulator.stock import KINDS, make


def furnished_room(style: Stylist) -> Room:
    furnish, smallest, largest = style.pick(_PLANS)
    style.begin_room()
    room = Room(style, *style.between(smallest, largest))
    furnish(room)
    _decorate(room)
    return room


def _beside(
    room: Room, anchor: Thing, kind: str, offset: tuple[float, float], yaw: float = 0.0
) -> Thing | None:
    """`offset` is in the anchor's frame, in multiples of the distance at which the two touch."""
    if not (model := make(kind, room.style)):
        return None
    _, high = bounds(model)
    spot = np.multiply(offset, anchor.half + high[:2] + 0.06)
    if offset[1] == 0:
        spot[1] = anchor.half[1] - high[1]  # backs in line
    return room.put(model, KINDS[kind].label, anchor.pose @ Pose.from_yaw(yaw, (*spot, 0)))


def _on_top(room: Room, base: Thing, kind: str, facing: bool = False) -> None:
    style = room.style
    if not (model := make(kind, style)):
        return
    spot = style.between(-1, 1, 2) * np.maximum(base.half - bounds(model)[1][:2], 0)
    yaw = style.between(-0.3, 0.3) if facing else style.between(0, 2 * np.pi)
    pose = base.pose @ Pose.from_yaw(yaw, (*spot, base.high[2] - base.pose.translation[2]))
    room.put(model, KINDS[kind].label, pose)


def _seat(room: Room, chair: Model, pose: Pose, pushed_in: bool = False) -> None:
    """Chairs may be pushed under a table, so only their backs need free space."""
    style = room.style
    turn = style.rng.normal(0, 0.05 if pushed_in else style.pick([0.05, 0.2, 0.7]))
    pose = pose @ Pose.from_yaw(turn)
    back = pose.apply(np.array([0, 0.31, 0.4]))
    if room.is_free(back - 0.08, back + 0.08):
        room.put(chair, "chair", pose, force=True)
        if not pushed_in and style.chance(0.08):
            sitter = pose @ Pose.from_yaw(0, (0, -0.15, 0))
            room.put(make("seated person", style), "person", sitter, force=True)


def _dining_set(room: Room) -> None:
    style = room.style
    if not (table := room.anywhere("table", square=True)):
        return
    chair = make(style.pick(["chair"] * 8 + ["swivel chair", "stool"]), style)
    tidy = style.chance(0.5)
    for side in range(4):
        along, out = table.half[side % 2], table.half[1 - side % 2]
        places = max(1, int(2 * along / 0.6))
        for place in ((np.arange(places) + 0.5) / places * 2 - 1) * along:
            if style.chance(0.5 if side % 2 else 0.85):
                gap = style.between(-0.2, -0.05) if tidy else style.between(-0.12, 0.35)
                spot = Pose.from_yaw(0, (place, out + gap, 0))
                _seat(room, chair, table.pose @ Pose.from_yaw(side * np.pi / 2) @ spot, tidy)


def _workplace(room: Room) -> None:
    style = room.style
    desk = room.by_wall("desk") if style.chance(0.6) else room.anywhere("desk", square=True)
    if not desk:
        return
    spot = style.between(-0.3, 0.3), -desk.half[1] - style.between(-0.18, 0.55), 0
    _seat(
        room,
        make(style.pick(["chair", "swivel chair"]), style),
        desk.pose @ Pose.from_yaw(np.pi, spot),
    )
    if style.chance(0.3):
        x, y = desk.half
        screen = box((-x, y, 0), (x, y + 0.04, style.between(1.1, 1.6)), style.cloth())
        room.runner += moved([screen], desk.pose)
    for _ in range(style.count(0, 2)):
        _on_top(room, desk, "tv", facing=True)


def _some(room: Room, **most: int) -> None:
    for name, count in most.items():
        for _ in range(room.style.count(0, count)):
            kind = name.replace("_", " ")
            if room.style.chance(0.85):
                room.by_wall(kind)
            else:
                room.anywhere(kind, square=True)


def _lounge(room: Room) -> None:
    style = room.style
    for _ in range(style.count(1, 2)):
        kind = style.pick(["sofa"] * 6 + ["sectional"])
        sofa = room.by_wall(kind) if style.chance(0.6) else room.anywhere(kind, square=True)
        if sofa:
            _beside(
                room, sofa, "coffee table", (style.between(-0.2, 0.2), -style.between(1.2, 1.6))
            )
            beside = style.pick(["coffee table", "coffee table", "nightstand", "armchair"])
            _beside(room, sofa, beside, (style.pick([-1, 1]), 0))
    for _ in range(style.count(0, 2)):
        room.anywhere("armchair")
    _some(room, cabinet=2, bookshelf=2, armchair=1, bench=1)
    if room.half.prod() > 7:
        _dining_set(room)


def _bedroom(room: Room) -> None:
    style = room.style
    for _ in range(1 + (room.half.prod() > 7)):
        if bed := room.by_wall("bed") if style.chance(0.85) else room.anywhere("bed", square=True):
            for side in (-1, 1):
                if style.chance(0.75):
                    _beside(room, bed, "nightstand", (side, 0))
            if style.chance(0.4):
                _beside(room, bed, "bench", (0, -1))
    room.by_wall("cabinet")
    _some(room, cabinet=3, bookshelf=1, armchair=1)
    if style.chance(0.3):
        _workplace(room)


def _office(room: Room) -> None:
    for _ in range(room.style.count(1, 4)):
        _workplace(room)
    if room.style.chance(0.4):
        _dining_set(room)
    _some(room, cabinet=3, bookshelf=2, chair=2, bin=2, sofa=1)


def _dining_room(room: Room) -> None:
    for _ in range(1 + int(room.half.prod() / 4)):
        _dining_set(room)
    _some(room, cabinet=2, bookshelf=1, chair=2, bin=1)


def _classroom(room: Room) -> None:
    style = room.style
    table, chair = make(style.pick(["desk", "table"]), style), make("chair", style)
    x, y, _ = bounds(table)[1]
    for row in np.arange(1.2 - room.half[1], room.half[1] - 1, 2 * y + style.between(0.9, 1.4)):
        for along in np.arange(x + 0.8 - room.half[0], room.half[0], 2 * x + style.between(0.3, 1)):
            if style.chance(0.8) and room.put(table, "table", Pose.from_yaw(0, (along, row, 0))):
                for place in (-x / 2, x / 2) if x > 0.6 else (0,):
                    spot = along + place, row - y - style.between(-0.2, 0.3), 0
                    _seat(room, chair, Pose.from_yaw(np.pi, spot))
    _some(room, cabinet=2, bookshelf=1, bin=1, screen=1)


def _kitchen(room: Room) -> None:
    style = room.style
    for _ in range(style.count(1, 3)):
        length = style.between(1.0, 3.0)
        if run := room.by_wall(
            "cabinet", model=cupboard(style, length, 0.6, 0.87, style.chance(0.2))
        ):
            above = run.pose @ Pose.from_yaw(0, (0, 0.13, style.between(1.35, 1.55)))
            if style.chance(0.8):
                room.put(
                    cupboard(style, length, 0.33, style.between(0.6, 0.85), False), "cabinet", above
                )
            _beside(room, run, style.pick(["appliance", "refrigerator"]), (style.pick([-1, 1]), 0))
            _on_top(room, run, "gadget", facing=True)
    _some(room, refrigerator=1, bin=2, stool=2, appliance=1)
    if style.chance(0.6):
        _dining_set(room)


def _bathroom(room: Room) -> None:
    for kind in ("bathtub", "toilet"):
        room.by_wall(kind)
    sink = make("sink", room.style)
    room.by_wall("sink", up=max(0.0, 0.92 - bounds(sink)[1][2]), model=sink)
    room.by_wall(room.style.pick(["wall cabinet", "mirror", "dispenser"]), up=1.3)
    _some(room, bin=1, nightstand=1, appliance=1)


def _corridor(room: Room) -> None:
    style = room.style
    if style.chance(0.25):
        length, height = style.between((1.8, 1.8), (4.5, 2.3))
        room.by_wall("cabinet", model=cupboard(style, length, 0.35, height, False))
    _some(room, chair=2, bin=2, cabinet=1, person=1, stairs=1, bench=1, panelling=1)


def _store(room: Room) -> None:
    _some(room, cabinet=4, bookshelf=3, large_thing=9, appliance=2, table=1, chair=2, bin=2)
    _some(room, refrigerator=1, coats=1, screen=2, panelling=2, stairs=1)


def _decorate(room: Room) -> None:
    style = room.style
    mess = style.pick([1, 2, 4])
    for base in list(room.things):
        if base.label in ("table", "cabinet", "bookshelf") and base.high[2] < 2.1:
            if base.label == "cabinet" and base.high[2] < 1.1 and style.chance(0.4):
                _on_top(room, base, style.pick(["tv", "lamp", "lamp"]), facing=True)
            if base.label == "cabinet" and 0.7 < base.high[2] < 1.2 and style.chance(0.3):
                behind = Pose.from_yaw(0, (0, base.half[1] - 0.04, base.high[2]))
                room.put(make("mirror", style), None, base.pose @ behind, force=True)
            for _ in range(style.count(0, 3 * mess)):
                _on_top(room, base, style.pick(["small thing"] * 6 + ["gadget", "bundle", "lamp"]))
        elif base.label in ("bed", "sofa", "chair") and style.chance(0.06 * mess):
            spot = *(style.between(-0.5, 0.3, 2) * base.half), 0.55 if base.label == "bed" else 0.45
            room.put(make("bundle", style), None, base.pose @ Pose.from_yaw(0, spot), force=True)
    for kind in ("panelling", "screen", "plant", "railing", "coats", "stairs"):
        if style.chance(0.25):
            _some(room, **{kind: 1})
    if style.chance(0.2):
        spot = *style.between(-room.half, room.half) * 0.6, style.between(1.6, 2.2)
        room.put(make("overhead", style), None, Pose.from_yaw(style.count(0, 1) * np.pi / 2, spot))
    for kind, most, heights in (
        ("window", 2, (0.8, 1.1)),
        ("curtain", 1, (0.05, 0.4)),
        ("picture", 4, (1.1, 1.7)),
        ("fixture", 4, (0.3, 1.5)),
        ("notices", 2, (1.0, 1.6)),
        ("dispenser", 1, (0.9, 1.8)),
    ):
        for _ in range(style.count(0, most)):
            room.by_wall(kind, up=style.between(*heights))
    _some(room, large_thing=mess, small_thing=2 * mess, bundle=mess)
    for _ in range(style.pick([0, 0, 0, 0, 1, 1, 2, 4])):
        if person := room.anywhere(style.pick(["person"] * 19 + ["lying person"])):
            while style.chance(0.4) and (friend := _beside(room, person, "person", (1.1, 0))):
                person = friend
    if style.chance(0.3):
        x, y = np.minimum(style.between(0.5, 1.5, 2), room.half)
        rug = box((-x, -y, 0), (x, y, 0.01), style.cloth())
        room.runner.append(rug if style.chance(0.8) else lathe((0, 0), (0, 0.01), y, style.cloth()))


_Plan = tuple[Callable[[Room], None], tuple[float, float], tuple[float, float]]
_PLANS: list[_Plan] = [
    *4 * [(_lounge, (3.5, 3.5), (7.5, 6.5))],
    *4 * [(_bedroom, (3.2, 3.5), (6.5, 6.5))],
    *4 * [(_office, (3.0, 3.5), (8.0, 7.0))],
    *3 * [(_dining_room, (3.5, 3.8), (9.0, 7.0))],
    *2 * [(_kitchen, (2.8, 3.2), (6.0, 5.5))],
    (_classroom, (4.5, 4.5), (8.0, 8.0)),
    *2 * [(_bathroom, (2.2, 2.6), (3.5, 4.0))],
    *2 * [(_corridor, (1.4, 6.0), (3.0, 14.0))],
    (_store, (3.0, 4.0), (7.0, 7.0)),
]
