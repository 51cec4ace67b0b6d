"""Procedural furniture, for far more shapes than any catalog holds."""

from __future__ import annotations

from itertools import pairwise, product

import numpy as np
from scipy import ndimage

from mlcv_ros.cloud.pose import Pose
from training.simulator.materials import Stylist
from training.simulator.meshes import Material, Model, box, cushion, lathe, moved, sheet

_SHADOW = Material((0.03, 0.03, 0.03))


def legs(style: Stylist, x: float, y: float, height: float, finish: Material) -> Model:
    """Four legs, just inside the corners (±x, ±y)."""
    half = style.between(0.012, 0.04)
    corners = [np.array(signs) * (x - half, y - half) for signs in product((-1, 1), repeat=2)]
    if style.chance(0.5):
        return [box((*(c - half), 0), (*(c + half), height), finish) for c in corners]
    radii = half * (style.between(0.5, 1.3, 7) if style.chance(0.4) else np.linspace(0.6, 1, 7))
    return [lathe(corner, np.linspace(0, height, 7), radii, finish) for corner in corners]


def raised_frame(
    left: float, right: float, low: float, high: float, y: float, width: float, finish: Material
) -> Model:
    """A rectangular moulding that stands 12 mm out from the upright plane at y."""
    bars = (
        (left, left + width, low, high),
        (right - width, right, low, high),
        (left, right, low, low + width),
        (left, right, high - width, high),
    )
    return [box((x0, y - 0.012, z0), (x1, y, z1), finish) for x0, x1, z0, z1 in bars]


def cupboard(style: Stylist, width: float, depth: float, height: float, drawers: bool) -> Model:
    """A carcass fronted by doors, drawers or both."""
    body, metal = style.panel(), style.metal()
    front = body if style.chance(0.75) else style.panel()
    x, y, base, gap = width / 2, depth / 2, style.between(0.02, 0.14), style.between(0.002, 0.008)
    parts = [box((-x, -y, base), (x, y, height), body)]
    lip = style.pick([0, 0.02, 0.03])
    top = body if style.chance(0.7) else style.pick([style.stone, style.panel])()
    parts.append(box((-x - lip, -y - lip - 0.02, height), (x + lip, y, height + 0.03), top))
    if style.chance(0.35):
        parts += legs(style, x, y, base, body)
    else:
        parts.append(box((-x, -y + style.pick([0, 0.05]), 0), (x, y, base), body))
    if style.chance(0.04):
        return parts
    parts.append(box((-x + 0.015, -y - 0.002, base + 0.01), (x - 0.015, -y, height), _SHADOW))
    framed, grip = style.chance(0.5), style.pick([0.015, 0.02, 0.05, 0.08, 0.12])
    bays = max(1, round(width / style.between(0.4, 0.9 if drawers else 0.6)))
    split = height - 0.2 if height < 1.2 else base + style.between(0.25, 0.6)
    levels = [base, split, height] if style.chance(0.5) and height > 0.6 else [base, height]
    if drawers:
        levels = list(np.linspace(base, height, max(3, round(height / style.between(0.15, 0.3)))))
    for bay, (left, right) in enumerate(pairwise(np.linspace(-x, x, bays + 1))):
        for low, high in pairwise(levels):
            face = -y - 0.018
            parts.append(box((left + gap, face, low + gap), (right - gap, -y, high - gap), front))
            if framed:
                edges = left + gap, right - gap, low + gap, high - gap
                parts += raised_frame(*edges, face, min(0.06, (high - low) / 6), front)
            if high - low < 0.4:
                centre, half = ((left + right) / 2, face, (low + high) / 2), (grip, 0.03, 0.012)
            else:
                edge = left + 0.05 if bay % 2 else right - 0.05
                centre, half = (edge, face, np.clip(1, low + 0.15, high - 0.15)), (0.01, 0.03, grip)
            parts.append(box(np.subtract(centre, half), np.add(centre, half), metal))
    return parts


def cabinet(style: Stylist) -> Model:
    width, depth, height, drawers = style.pick(
        [
            ((0.7, 2.2), (0.5, 0.65), (1.7, 2.3), 0.0),  # wardrobe
            ((0.6, 1.2), (0.35, 0.55), (1.4, 2.0), 0.15),  # office cupboard
            ((0.6, 1.1), (0.4, 0.55), (1.0, 1.5), 0.9),  # tall chest
            ((0.9, 1.9), (0.4, 0.55), (0.7, 1.05), 0.6),  # dresser or sideboard
            ((0.4, 0.8), (0.45, 0.65), (0.55, 1.35), 0.7),  # filing cabinet
            ((1.0, 1.8), (0.35, 0.5), (0.4, 0.6), 0.4),  # television stand
        ]
    )
    size = [style.between(*span) for span in (width, depth, height)]
    return cupboard(style, size[0], size[1], size[2], style.chance(drawers))


def nightstand(style: Stylist) -> Model:
    width, depth, height = style.between((0.4, 0.35, 0.45), (0.75, 0.48, 0.75))
    return cupboard(style, width, depth, height, style.chance(0.8))


def wall_cabinet(style: Stylist) -> Model:
    return cupboard(style, style.between(0.6, 2.2), 0.33, style.between(0.55, 0.85), False)


def bookshelf(style: Stylist) -> Model:
    x, y, height = style.between((0.2, 0.13, 0.7), (0.9, 0.2, 2.2))
    finish, fullness = style.panel(), style.pick([0, 0.4, 0.8, 0.95])
    uprights = np.linspace(-x, x, 2 + int(x / style.between(0.25, 0.7)))
    parts = [box((side - 0.012, -y, 0), (side + 0.012, y, height), finish) for side in uprights]
    if style.chance(0.75):
        parts.append(box((-x, y - 0.01, 0), (x, y, height), finish))
    levels = np.linspace(0.05, height, round(height / style.between(0.28, 0.42)) + 1)
    parts += [box((-x, -y, level - 0.025), (x, y, level), finish) for level in levels]
    for low, high in pairwise(levels):
        left = -x + 0.02
        while left < x - 0.1:
            filled = style.chance(fullness)
            thickness = style.between(0.025, 0.07) if filled else 0.15
            if filled:
                top = low + (high - low) * style.between(0.5, 0.85)
                corner = left, -y + style.between(0.01, 0.06), low
                parts.append(box(corner, (left + thickness, y, top), Material(style.colour())))
            left += thickness + 0.003
    return parts


def table(style: Stylist, low: bool = False) -> Model:
    x, y, height = style.between((0.35, 0.35, 0.7), (1.2, 0.6, 0.8))
    if low:
        x, y, height = style.between((0.22, 0.22, 0.35), (0.65, 0.38, 0.6))
    top = style.panel()
    frame = top if style.chance(0.6) else style.metal()
    under = height - style.between(0.02, 0.06)
    if style.chance(0.2):
        parts = [lathe((0, 0), (under, height), y * 1.15, top)]
        if style.chance(0.4):
            return parts + legs(style, 0.7 * y, 0.7 * y, under, frame)
        return [*parts, lathe((0, 0), (0, 0.02, 0.06, under), (y / 2, y / 2, 0.04, 0.04), frame)]
    inset = style.between(0, 0.08)
    parts = [box((-x, -y, under), (x, y, height), top)]
    x, y = x - inset, y - inset
    if style.chance(0.5):
        parts.append(box((-x, -y, under - style.between(0.04, 0.1)), (x, y, under), frame))
    if low and style.chance(0.4):
        parts.append(box((-x, -y, 0.12), (x, y, 0.14), top))
    return parts + legs(style, x, y, under, frame)


def desk(style: Stylist) -> Model:
    x, y, height = style.between((0.5, 0.3, 0.71), (1.0, 0.45, 0.77))
    top, frame = style.panel(), style.pick([style.metal, style.panel])()
    parts = [box((-x, -y, height - 0.03), (x, y, height), top)]
    under, panelled = height - 0.03, style.chance(0.5)
    for side in (-x + 0.04, x - 0.04):
        reach = y if panelled else 0.04
        parts.append(box((side - 0.02, -reach, 0), (side + 0.02, reach, under), frame))
        parts.append(box((side - 0.025, -y, 0), (side + 0.025, y, 0.04), frame))
    if style.chance(0.4):
        parts.append(box((-x, y - 0.06, 0.3), (x, y - 0.04, under), frame))
    if style.chance(0.35):
        pedestal = cupboard(style, 0.4, 1.7 * y, under - 0.04, True)
        parts += moved(pedestal, Pose.from_yaw(0, (style.pick([-1, 1]) * (x - 0.26), 0, 0)))
    return parts


def chair(style: Stylist) -> Model:
    x, y, seat, height = style.between((0.2, 0.2, 0.42, 0.78), (0.28, 0.26, 0.5, 1.1))
    frame = style.pick([style.wood, style.wood, style.metal, style.paint])()
    pad = style.cloth() if style.chance(0.7) else frame
    parts = [cushion((-x, -y, seat - style.between(0.03, 0.09)), (x, y, seat), pad, 0.03)]
    parts += legs(style, x, y, seat - 0.03, frame)
    rise = height - seat
    back = [box((s * x, -0.015, 0), (s * (x - 0.03), 0.015, rise), frame) for s in (-1, 1)]
    if style.chance(0.5):
        back.append(cushion((-x, -0.035, style.between(0, 0.6) * rise), (x, 0.03, rise), pad))
    elif style.chance(0.5):
        for level in np.linspace(rise, 0.15, style.count(2, 4)):
            back.append(box((-x, -0.012, level - 0.06), (x, 0.012, level), frame))
    else:
        back.append(box((-x, -0.015, rise - 0.08), (x, 0.015, rise), frame))
        for slat in np.linspace(-x, x, style.count(3, 7))[1:-1]:
            back.append(box((slat - 0.018, -0.01, 0), (slat + 0.018, 0.01, rise), frame))
    lean = style.between(0, 0.12)
    parts += moved(back, Pose.from_quaternion((-lean, 0, 0, 1), (0, y - 0.02, seat - 0.02)))
    if style.chance(0.35):
        for side in (-x, x):
            parts.append(box((side - 0.02, -y, seat + 0.18), (side + 0.02, y, seat + 0.21), frame))
            parts.append(box((side - 0.02, -y, seat), (side + 0.02, 0.03 - y, seat + 0.2), frame))
    return parts


def sofa(style: Stylist, seats: int = 0) -> Model:
    seats = seats or style.count(2, 3)
    y, seat, height, arm = style.between((0.36, 0.4, 0.72, 0.06), (0.5, 0.48, 1.0, 0.25))
    x, base = seats * style.between(0.25, 0.35), style.between(0.03, 0.2)
    cover, radius = style.cloth(), style.between(0.03, 0.12)
    parts = legs(style, x + arm, y - 0.03, base + 0.03, style.pick([style.wood, style.metal])())
    parts.append(cushion((-x, -y + 0.02, base), (x, y, seat - 0.12), cover, 0.03))
    parts.append(cushion((-x - arm, y - 0.18, base), (x + arm, y, height - 0.05), cover, radius))
    rest = seat + style.between(0.1, 0.28)
    parts += [cushion((s * x, -y, base), (s * (x + arm), y, rest), cover, radius) for s in (-1, 1)]
    for left, right in pairwise(np.linspace(-x, x, style.pick([1, seats, seats]) + 1)):
        parts.append(cushion((left, -y, seat - 0.14), (right, y - 0.2, seat), cover, radius))
        parts.append(cushion((left, y - 0.34, seat), (right, y - 0.1, height), cover, radius))
    for _ in range(style.count(0, seats)):
        parts += _pillow(style, (style.between(0.2 - x, x - 0.2), y - 0.42, seat + 0.16), 0.2)
    return parts


def bed(style: Stylist) -> Model:
    x, y, top = style.between((0.45, 0.95, 0.42), (1.0, 1.08, 0.75))
    frame = style.pick([style.wood, style.wood, style.panel, style.cloth])()
    linen = style.pale() if style.chance(0.5) else style.cloth()
    parts = legs(style, x, y, 0.2, frame)
    parts.append(box((-x - 0.03, -y, style.between(0, 0.2)), (x + 0.03, y, top - 0.2), frame))
    parts.append(cushion((-x, -y, top - 0.25), (x, y, top), linen))
    if style.chance(0.9):
        parts += _bed_end(style, x + 0.05, y + 0.07, top + style.between(0.3, 0.95), frame)
    if style.chance(0.5):
        parts += _bed_end(style, x + 0.05, -y, top + style.between(-0.15, 0.25), frame)
    if style.chance(0.8):
        parts += _duvet(style, x, y, top)
    for left in [0.0] if x < 0.6 else [-x / 2, x / 2]:
        for layer in range(style.count(1, 2)):
            parts += _pillow(style, (left, y - 0.2 - 0.2 * layer, top + 0.13), 0.32 - 0.08 * layer)
    return parts


def _bed_end(style: Stylist, x: float, y: float, height: float, finish: Material) -> Model:
    parts = [box((s * x, y - 0.08, 0), (s * (x - 0.08), y, height + 0.03), finish) for s in (-1, 1)]
    arch, slatted = style.pick([0, 0, style.between(0.1, 0.3)]), style.chance(0.2)
    for left, right in pairwise(np.linspace(-x, x, 21)):
        crest = height - arch * (((left + right) / 2 / x) ** 2 - 0.4)
        parts.append(box((left, y - 0.05, 0.15), (right - 0.04 * slatted, y, crest), finish))
        parts.append(box((left, y - 0.07, crest - 0.07), (right, y + 0.015, crest), finish))
    inlay = finish if style.chance(0.6) else style.cloth()
    if not slatted and height > 0.8:
        parts.append(cushion((0.12 - x, y - 0.08, 0.4), (x - 0.12, y, height - arch - 0.1), inlay))
    return parts


def _duvet(style: Stylist, x: float, y: float, top: float) -> Model:
    hang = style.between(0.1, top - 0.1)
    across, along = np.meshgrid(
        np.linspace(-x - hang, x + hang, 40), np.linspace(-y, y - style.between(0.4, 1.2), 30)
    )
    folds = ndimage.gaussian_filter(style.rng.standard_normal(across.shape), 1.3)
    folds *= style.between(0.02, 0.16)
    over = np.maximum(abs(across) - x, 0)
    outward = np.sign(across) * np.minimum(over, 0.06 + folds)
    points = np.dstack([across.clip(-x, x) + outward, along, top + 0.04 + folds - over])
    return [sheet(points, style.cloth())]


def _pillow(style: Stylist, centre: tuple[float, float, float], half_width: float) -> Model:
    half = np.array([half_width, 0.19, 0.07])
    turn = style.between(0.15, 0.65), style.between(-0.08, 0.08), style.between(-0.1, 0.1), 1
    finish = style.pick([style.pale, style.cloth])()
    return moved([cushion(-half, half, finish, 0.12)], Pose.from_quaternion(turn, centre))
