"""Procedural toilets, sinks and bathtubs."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from training.simulator.materials import Stylist
from training.simulator.meshes import Material, Model, Part, box, cushion, sheet


def toilet(style: Stylist) -> Model:
    x, y, seat, tank = style.between((0.17, 0.22, 0.38, 0.7), (0.2, 0.27, 0.44, 0.85))
    china, foot = _china(style), style.between(0.5, 0.9)
    profile = [(foot, 0), (foot, 0.15), (0.95, seat - 0.1), (1, seat), (0.7, seat), (0, 0.2)]
    parts = [_bowl((x, y), -0.1, profile, style.between(2, 3), china)]
    parts.append(cushion((-0.11, 0, 0), (0.11, y + 0.08, seat), china, 0.04))
    if style.chance(0.85):
        parts.append(cushion((-0.2, y - 0.08, seat), (0.2, y + 0.1, tank), china, 0.03))
        parts.append(cushion((-0.21, y - 0.09, tank), (0.21, y + 0.1, tank + 0.03), china))
    if style.chance(0.55):
        lid = [(1, seat), (1, seat + 0.03), (0, seat + 0.04)]
        return [*parts, _bowl((x, y), -0.1, lid, 2.3, china)]
    return [*parts, cushion((-x, y - 0.12, seat), (x, y - 0.1, seat + 0.42), china, 0.17)]


def sink(style: Stylist) -> Model:
    x, y, rim = style.between((0.22, 0.19, 0.8), (0.36, 0.26, 0.88))
    china, under = _china(style), rim - style.between(0.12, 0.2)
    profile = [(0, under), (style.between(0.5, 1), under), (1, rim), (0.82, rim), (0.5, rim - 0.1)]
    parts = [_bowl((x, y), 0, [*profile, (0, rim - 0.11)], style.between(2, 8), china)]
    if style.chance(0.6):
        parts.append(cushion((-0.09, 0, 0), (0.09, 0.17, under + 0.02), china))
    else:
        parts.append(box((-0.02, 0.05, 0.45), (0.02, 0.09, under), style.metal()))
    return parts + _tap(style, y, rim)


def bathtub(style: Stylist) -> Model:
    x, y, rim = style.between((0.72, 0.34, 0.4), (0.92, 0.42, 0.6))
    built_in = style.chance(0.7)
    outside = [(1 if built_in else 0.75, 0), (1, rim - 0.03), (1, rim)]
    inside = [(0.86, rim), (0.72, 0.14), (0, 0.1)]
    tub = _bowl((x, y), 0, outside + inside, 16 if built_in else 3, _china(style))
    return [tub, *_tap(style, y, rim)]


def _china(style: Stylist) -> Material:
    return Material(
        style.between(0.85, 0.97) * (1 - style.between(0, 0.04) * np.arange(3)), gloss=1
    )


def _tap(style: Stylist, back: float, rim: float) -> Model:
    chrome, top = style.metal(), rim + style.between(0.08, 0.2)
    return [
        box((-0.02, back - 0.06, rim), (0.02, back - 0.02, top), chrome),
        box((-0.015, back - 0.17, top - 0.025), (0.015, back - 0.02, top), chrome),
    ]


def _bowl(
    half: tuple[float, float],
    y: float,
    profile: Sequence[tuple[float, float]],
    squareness: float,
    finish: Material,
) -> Part:
    """Rings at (share of `half`, height). A squareness of 2 is an ellipse."""
    angles = np.linspace(0, 2 * np.pi, 33)
    circle = np.stack([np.cos(angles), np.sin(angles)], 1)
    ring = circle / np.linalg.norm(circle, squareness, axis=1, keepdims=True) * half
    shares, heights = np.array(profile).T
    plan = shares[:, None, None] * ring + (0, y)
    return sheet(np.dstack([plan, np.broadcast_to(heights[:, None], plan.shape[:2])]), finish)
