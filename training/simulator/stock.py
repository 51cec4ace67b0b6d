"""Where each kind of thing comes from, and the class that it is labelled with."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from training.simulator import bathroom, beds, clutter, fittings, furniture, seats
from training.simulator.materials import Stylist
from training.simulator.meshes import Model, stretched


@dataclass(frozen=True)
class Kind:
    label: str | None  # None is background
    build: Callable[[Stylist], Model] | None = None
    catalog_share: float = 1.0
    finish: str = "hard"  # "soft", "clothes" or "own"


KINDS = {
    "chair": Kind("chair", seats.chair, 0.5, "soft"),
    "swivel chair": Kind("chair", seats.swivel_chair, 0),
    "armchair": Kind("chair", partial(seats.sofa, seats=1), 0.55, "soft"),
    "stool": Kind("chair", seats.stool, 0.5),
    "sofa": Kind("sofa", seats.sofa, 0.5, "soft"),
    "sectional": Kind("sofa", seats.sectional, 0),
    "bed": Kind("bed", beds.bed, 0.35, "soft"),
    "table": Kind("table", furniture.table, 0.5),
    "coffee table": Kind("table", partial(furniture.table, low=True), 0.4),
    "desk": Kind("table", furniture.desk, 0.4),
    "cabinet": Kind("cabinet", furniture.cabinet, 0.3),
    "nightstand": Kind("cabinet", furniture.nightstand, 0.15),
    "wall cabinet": Kind("cabinet", furniture.wall_cabinet, 0.2),
    "bookshelf": Kind("bookshelf", furniture.bookshelf, 0.3),
    "door": Kind("door"),
    "window": Kind("window", fittings.window, 0),
    "curtain": Kind("curtain", fittings.curtain, 0.1, "soft"),
    "picture": Kind("picture", fittings.picture, 0.05, "own"),
    "tv": Kind("tv", fittings.television, 0.4, "own"),
    "refrigerator": Kind("refrigerator", fittings.refrigerator, 0.4, "own"),
    "bin": Kind("bin", fittings.waste_bin, 0.4),
    "toilet": Kind("toilet", bathroom.toilet, 0.3, "own"),
    "sink": Kind("sink", bathroom.sink, 0.35, "own"),
    "bathtub": Kind("bathtub", bathroom.bathtub, 0.3, "own"),
    "person": Kind("person", finish="clothes"),
    "seated person": Kind("person", finish="clothes"),
    "lying person": Kind("person", finish="clothes"),
    "appliance": Kind("other", fittings.appliance, 0.5, "own"),
    "large thing": Kind("other", clutter.boxes, 0.6, "own"),
    "bench": Kind("other", seats.bench, 0),
    "plant": Kind("other", clutter.plant, 0),
    "coats": Kind("other", clutter.coats, 0),
    "fixture": Kind(None, clutter.board, 0.55, "own"),
    "small thing": Kind(None, clutter.trinket, 0.6, "own"),
    **{
        build.__name__: Kind(None, build, 0)
        for build in (
            clutter.bundle, clutter.dispenser, clutter.gadget, clutter.lamp, clutter.mirror,
            clutter.notices, clutter.overhead, clutter.panelling, clutter.railing, clutter.screen,
            clutter.stairs,
        )
    },
}  # fmt: skip


def make(kind: str, style: Stylist) -> Model:
    """A new model of this kind; empty if only a catalog has it and there is none."""
    recipe = KINDS[kind]
    if style.catalog is None or not style.chance(recipe.catalog_share):
        return recipe.build(style) if recipe.build else []
    model = style.catalog.model(kind, style.rng)
    if recipe.finish == "clothes":
        model = _redressed(model, style)
    elif recipe.finish != "own":
        model = style.refinish(model, soft=recipe.finish == "soft")
    mirror = style.pick([-1, 1]), 1, 1
    return stretched(model, style.between((0.87, 0.87, 0.92), (1.15, 1.12, 1.07)) * mirror)


def _redressed(model: Model, style: Stylist) -> Model:
    """Clothes take a new colour; the head, which is all above the shoulders, only a new tone."""
    neck, tone = 0.75 * max(part.vertices[:, 2].max() for part in model), style.between(0.5, 1.1)
    parts = []
    for part in model:
        if part.vertices[:, 2].min() < neck and style.chance(0.35):
            parts.append(replace(part, material=style.cloth(), uv=None))
        else:
            colour = np.multiply(part.material.colour, tone)
            parts.append(replace(part, material=replace(part.material, colour=colour)))
    return parts
