"""What belongs in a description of a scene."""

from __future__ import annotations

import math

from mlcv_ros.ground.placed import PlacedMap, PlacedPhoto
from mlcv_ros.guide.utterances import Notice, Things, UnseenFloor, Utterance, sector
from mlcv_ros.settings import Corridor, Settings, Speech
from mlcv_ros.world.health import view_fault
from mlcv_ros.world.scene import Scene, SceneObject
from mlcv_ros.world.seats import SEATS
from mlcv_ros.world.signs import wayfinding

_UNDERFOOT_M, _AT_TABLE_M, _SMALL_M, _OUT_OF_THE_WAY_M, _NEAR_M = 0.6, 0.6, 0.45, 0.9, 6.0
_MOST_READ, _UNSAID = 3, 4
_WAYMARKS = {
    "door", "stairs", "lift", "escalator", "revolving door", "turnstile", "glass wall",
    "exit sign", "toilet sign", "wet-floor sign",
}  # fmt: skip
_GROUPS_BY_DETAIL = {"brief": 2, "normal": 4, "full": 8}


def grouped(scene: Scene, speech: Speech, most: int | None = None) -> list[list[SceneObject]]:
    """The things most worth a mention, nearest first, and together as a person would put them."""
    warned = {number for one in scene.hazards if not one.screened for number in one.covers}
    things = [
        thing
        for thing in scene.things
        if thing.id not in warned and (_worth(thing) < _UNSAID or speech.detail == "full")
    ]
    tables = [t for t in things if t.label == "table" and not t.doubtful and t.distance < math.inf]
    groups: dict[object, list[SceneObject]] = {table.id: [table] for table in tables}
    for thing in things:
        if thing not in tables:
            alone = (
                thing.doubtful or wayfinding(thing.text) or thing.label == "stairs"
            ) and thing.id
            name = thing.label if thing.label in (*SEATS, "door") else thing.name
            like = name, sector(thing.bearing_deg, speech), thing.distance < math.inf, alone
            groups.setdefault(_table_of(thing, tables) or like, []).append(thing)
    ranked = sorted(groups.values(), key=lambda group: (_worth(group[0]), group[0].distance))
    chosen = ranked[: most or _GROUPS_BY_DETAIL[speech.detail]]
    return sorted(chosen, key=lambda group: group[0].distance)


def _worth(thing: SceneObject) -> int:
    """0 for what matters most."""
    if is_a_waymark(thing):
        return 0 if thing.distance < _NEAR_M or thing.label != "door" else 2
    if thing.label in ("other", "writing"):
        return _UNSAID
    small = thing.distance == math.inf or thing.box.size.max() < _SMALL_M
    raised = thing.box.bottom > _OUT_OF_THE_WAY_M
    return 3 if small or raised else 1 + thing.doubtful


def is_a_waymark(thing: SceneObject) -> bool:
    if thing.doubtful:
        return False
    named = thing.label in _WAYMARKS or thing.name in _WAYMARKS
    return named or (thing.label == "sign" and bool(wayfinding(thing.text)))


def _table_of(thing: SceneObject, tables: list[SceneObject]) -> int | None:
    """The id of the table that a chair stands at."""
    if thing.label != "chair" or thing.doubtful or not tables:
        return None
    table = min(tables, key=lambda table: table.box.gap_to(thing.box.centre))
    return table.id if table.box.gap_to(thing.box.centre) < _AT_TABLE_M else None


def readable(scene: Scene) -> list[SceneObject]:
    """Those in view that have text, the most nearly ahead first."""
    things = [thing for thing in scene.things if thing.text and thing.in_view]
    return sorted(things, key=lambda thing: abs(thing.bearing_deg))[:_MOST_READ]


def description(scene: Scene, settings: Settings) -> list[Utterance]:
    """Of one cloud on its own: hazards first, then the nearest objects."""
    things = [Utterance("answer", Things(group)) for group in grouped(scene, settings.speech)]
    if isinstance(scene.placed, PlacedPhoto):
        nothing = [Utterance("answer", Notice.NOTHING_IN_PHOTO)]
        return [Utterance("state", Notice.PHOTO), *(things or nothing)]
    parts = [Utterance("hazard", hazard) for hazard in scene.hazards if not hazard.screened]
    if fault := view_fault(scene.placed, scene.hazards):
        parts.append(Utterance("fault", fault))
    return parts + things or nothing_found(scene, settings.corridor)


def nothing_found(scene: Scene, corridor: Corridor) -> list[Utterance]:
    """Unseen is not free: whatever part of the path has not been seen is said first."""
    if isinstance(scene.placed, PlacedMap):  # where hazards are not looked for
        return [Utterance("answer", Notice.NOTHING_ON_MAP)]
    seen, unseen = scene.coverage(), []
    if seen.start > _UNDERFOOT_M:
        unseen.append(Utterance("answer", UnseenFloor(seen.start, beyond=False)))
    if seen.stop < corridor.length - _UNDERFOOT_M:
        unseen.append(Utterance("answer", UnseenFloor(seen.stop, beyond=True)))
    return [*unseen, Utterance("answer", Notice.NOTHING_ELSE if unseen else Notice.NOTHING_AHEAD)]
