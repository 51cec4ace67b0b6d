"""Procedural doors, windows, appliances and the clutter that is easily taken for furniture."""

from __future__ import annotations

from dataclasses import replace
from itertools import pairwise

import numpy as np

from mlcv_ros.cloud.pose import Pose
from training.simulator.furniture import legs, raised_frame
from training.simulator.materials import Stylist
from training.simulator.meshes import Material, Model, box, cushion, lathe, moved, sheet


def door_leaf(style: Stylist, width: float, height: float, finish: Material) -> Model:
    """Hinged at x = 0, with a handle on both faces."""
    metal = style.metal()
    face = []
    if style.chance(0.45):
        levels = np.linspace(0.1, height - 0.05, style.count(2, 4))
        for left, right in pairwise(np.linspace(0.06, width - 0.06, style.count(2, 3))):
            for low, high in pairwise(levels):
                edges = left + 0.05, right - 0.05, low + 0.06, high - 0.06
                face += raised_frame(*edges, -0.02, 0.025, finish)
    elif style.chance(0.3):
        left, pane = style.between(0.15, width / 2), replace(style.paint(), gloss=1)
        face.append(box((left, -0.024, style.between(0.9, 1.4)), (width - 0.15, 0, 1.85), pane))
    if style.chance(0.15):
        face.append(box((0.02, -0.023, 0.02), (width - 0.02, 0, 0.25), metal))
    grip, plate = style.between(0.93, 1.1), style.pick([0.03, 0.1])
    face.append(box((width - 0.1, -0.03, grip - plate), (width - 0.05, 0, grip + 0.03), metal))
    reach = style.pick([0.11, 0.2, 0.2])
    face.append(
        cushion((width - reach, -0.08, grip - 0.015), (width - 0.05, -0.05, grip + 0.015), metal)
    )
    back = moved(face, Pose(np.diag([1.0, -1, 1])))
    return [box((0.005, -0.02, 0.012), (width - 0.005, 0.02, height - 0.005), finish), *face, *back]


def window(style: Stylist) -> Model:
    x, height = style.between((0.35, 0.8), (1.1, 1.5))
    frame = style.pick([style.pale, style.pale, style.panel])()
    outside = style.artwork() if style.chance(0.5) else Material((0.85, 0.92, 1))
    view = replace(outside, glow=style.between(0.6, 3), glass=True)
    parts = [box((-x, 0, 0), (x, 0.005, height), view, fit_texture=True)]
    parts.append(box((-x - 0.04, -0.08, 0), (x + 0.04, 0, 0.03), frame))
    levels = np.linspace(0, height, style.count(2, 4))
    for left, right in pairwise(np.linspace(-x, x, style.count(2, 4))):
        for low, high in pairwise(levels):
            parts += raised_frame(left, right, low, high, -0.01, 0.035, frame)
    if style.chance(0.3):
        for level in np.arange(height * style.between(0, 0.6), height, 0.05):
            parts.append(box((-x, -0.04, level), (x, -0.03, level + 0.035), frame))
    return parts


def curtain(style: Stylist) -> Model:
    x, height = style.between((0.25, 1.6), (1.1, 2.3))
    across, up = np.meshgrid(np.linspace(-x, x, 90), np.linspace(0, height, 4))
    pleats = np.sin(across * style.between(25, 50) + 2 * np.sin(across * 7 + up)) * 0.04
    return [sheet(np.dstack([across, pleats, up]), style.cloth())]


def picture(style: Stylist) -> Model:
    x, height = style.between((0.15, 0.3), (0.55, 0.9))
    mount = style.pick([0.02, 0.08])
    art = box((mount - x, -0.004, mount), (x - mount, 0, height - mount), style.artwork(), True)
    frame = raised_frame(-x, x, 0, height, 0, style.between(0.012, 0.05), style.panel())
    return [box((-x, 0, 0), (x, 0.015, height), style.pale()), art, *frame]


def board(style: Stylist) -> Model:
    """A whiteboard, notice board, mirror or fuse box."""
    x, height = style.between((0.2, 0.4), (1.0, 1.2))
    depth = style.between(0.08, 0.2) if x < 0.3 else 0.02
    parts = [box((-x, 0, 0), (x, depth, height), style.pick([style.pale, style.paint])())]
    for _ in range(style.pick([0, 0, 5])):
        left, low = style.between((-x, 0), (x - 0.2, height - 0.3))
        parts.append(box((left, -0.003, low), (left + 0.2, 0, low + 0.28), style.artwork(), True))
    return parts + raised_frame(-x, x, 0, height, 0, 0.02, style.metal())


def television(style: Stylist) -> Model:
    x, stand = style.between((0.22, 0.04), (0.65, 0.16))
    case, top = Material(np.full(3, style.pick([0.05, 0.08, 0.6])), gloss=0.5), stand + 1.15 * x
    screen = Material((0.04, 0.04, 0.05), gloss=1)
    if style.chance(0.25):
        screen = replace(style.artwork(), glow=0.8)
    return [
        box((-x, -0.02, stand), (x, 0.03, top), case),
        box((0.015 - x, -0.023, stand + 0.02), (x - 0.015, 0, top - 0.015), screen, True),
        box((-0.04, 0, 0), (0.04, 0.04, stand + 0.1), case),
        cushion((-x / 2, -0.1, 0), (x / 2, 0.1, 0.02), case),
    ]


def refrigerator(style: Stylist) -> Model:
    x, y, height = style.between((0.28, 0.3, 1.35), (0.45, 0.36, 1.95))
    finish = Material(np.full(3, style.pick([0.92, 0.88, 0.6, 0.5, 0.1])), gloss=0.8)
    split, side, metal = height * style.pick([0.35, 0.68]), style.pick([-1, 1]), style.metal()
    parts = [box((-x, -y + 0.06, 0), (x, y, height), finish)]
    for low, high, grip in ((0.07, split, split - 0.36), (split + 0.015, height, split + 0.06)):
        parts.append(cushion((-x, -y, low), (x, -y + 0.055, high), finish, 0.02))
        parts.append(
            box((side * (x - 0.07), -y - 0.04, grip), (side * (x - 0.04), -y, grip + 0.3), metal)
        )
    for _ in range(style.pick([0, 4])):
        left, low = style.between((-x, 0.9), (x - 0.12, height - 0.2))
        note = box((left, -y - 0.003, low), (left + 0.1, -y, low + 0.14), style.artwork(), True)
        parts.append(note)
    return parts


def waste_bin(style: Stylist) -> Model:
    radius, height = style.between((0.12, 0.28), (0.22, 0.75))
    finish, liner = style.pick([style.paint, style.metal])(), style.paint()
    radii = np.array([style.between(0.7, 1), 1, 0.95, 0.7]) * radius
    body = lathe((0, 0), (0, height, height, 0.05), radii, finish)
    rim = lathe((0, 0), (height - 0.05, height, 0.1), np.array([1.05, 1.04, 0.6]) * radius, liner)
    return [body, rim] if style.chance(0.5) else [body]


def boxes(style: Stylist) -> Model:
    """A pile of cartons, crates or bags."""
    parts: Model = []
    level, carton = 0.0, Material(np.array([0.72, 0.56, 0.38]) * style.between(0.6, 1.1))
    for _ in range(style.count(1, 3)):
        x, y, height = style.between((0.12, 0.12, 0.15), (0.33, 0.28, 0.45))
        finish = style.pick([carton, carton, style.paint(), style.artwork()])
        solid = [cushion((-x, -y, 0), (x, y, height), finish, style.pick([0.005, 0.03, 0.15]))]
        solid.append(
            box((-x / 3, -y - 0.002, height / 3), (x / 4, 0, height / 1.5), style.artwork(), True)
        )
        parts += moved(solid, Pose.from_yaw(style.between(-0.3, 0.3), (0, 0, level)))
        level += height
    return parts


def trinket(style: Stylist) -> Model:
    """A bottle, vase, book or sheet of paper."""
    if style.chance(0.5):
        heights = np.linspace(0, style.between(0.08, 0.35), 5)
        return [lathe((0, 0), heights, style.between(0.015, 0.06, 5), style.paint())]
    x, y, height = style.between((0.05, 0.05, 0.003), (0.16, 0.12, 0.1))
    return [box((-x, -y, 0), (x, y, height), style.pick([style.artwork, style.pale])(), True)]


def lamp(style: Stylist) -> Model:
    height, radius = style.between((0.35, 0.1), (0.7, 0.2))
    shade = replace(style.pale(), glow=style.pick([0, 1]))
    return [
        lathe(
            (0, 0), np.linspace(0, 0.6 * height, 5), style.between(0.015, 0.08, 5), style.paint()
        ),
        lathe((0, 0), (0.6 * height, height), (radius, radius * style.between(0.5, 1)), shade),
    ]


def ottoman(style: Stylist) -> Model:
    x, y = style.between((0.2, 0.2), (0.65, 0.28))
    seat = cushion((-x, -y, style.between(0.05, 0.32)), (x, y, 0.45), style.cloth())
    return [seat, *legs(style, x - 0.02, y - 0.02, 0.35, style.wood())]
