"""Everyday names for colours."""

from __future__ import annotations

import numpy as np

COLOURS = (
    "black", "white", "gray", "brown", "beige", "red", "orange", "yellow", "green", "blue",
    "purple", "pink",
)  # fmt: skip
MAJORITY = 0.55
SURE = 0.97  # the certainty from which a colour is claimed


def well_exposed(rgb: np.ndarray) -> np.ndarray:
    """Brightens a dim view of (N, 3) colours, in which white would otherwise pass for gray."""
    gain = np.clip(235 / max(np.percentile(rgb.max(1), 97), 1), 1, 1.8)
    return brightened(rgb, gain).astype(np.uint8)


def is_mono(image: np.ndarray) -> bool:
    some = image[::8, ::8]
    return bool((some == some[..., :1]).all())


def brightened(rgb: np.ndarray, gain: float) -> np.ndarray:
    return np.minimum(rgb * np.float32(gain), 255)


def colour_shares(rgb: np.ndarray) -> np.ndarray:
    """The share of (N, 3) uint8 colours that goes by each name in COLOURS."""
    return np.bincount(colour_names(rgb), minlength=len(COLOURS)) / max(len(rgb), 1)


def colour_names(rgb: np.ndarray) -> np.ndarray:
    """Indices into COLOURS, for (..., 3) colours from 0 to 255."""
    red, green, blue = np.ascontiguousarray(np.moveaxis(rgb, -1, 0), np.float32) / 255
    value = np.maximum(np.maximum(red, green), blue)
    saturation = 1 - np.minimum(np.minimum(red, green), blue) / np.maximum(value, 1e-6)
    hue = np.degrees(np.arctan2(np.sqrt(3) * (green - blue), 2 * red - green - blue)) % 360
    # Dark pixels need more saturation to count as coloured: lamps and sensor noise tint them.
    neutral = (saturation < 0.2) | (saturation * value < 0.09)
    warm, reddish = (hue >= 12) & (hue < 50), (hue < 12) | (hue >= 335)
    rules = (
        ("black", (value < 0.13) | (neutral & (value < 0.25))),
        ("white", neutral & (value > 0.72)),
        ("gray", neutral),
        ("beige", (hue >= 12) & (hue < 65) & (saturation < 0.45) & (value > 0.6)),
        ("orange", warm & (hue < 40) & (saturation > 0.75) & (value > 0.75)),
        ("yellow", (hue >= 40) & (hue < 68) & (value > 0.55)),
        ("brown", warm | (reddish & (value < 0.45) & (saturation < 0.65))),
        ("pink", (reddish | (hue >= 300)) & (saturation < 0.5) & (value > 0.6)),
        ("red", reddish),
        ("green", hue < 175),
        ("blue", hue < 255),
    )
    return np.select(
        [holds for _, holds in rules],
        [COLOURS.index(name) for name, _ in rules],
        COLOURS.index("purple"),
    )


def main_colour(shares: np.ndarray) -> str | None:
    """The colour of most of a thing, if it has one."""
    return COLOURS[int(shares.argmax())] if shares.max() >= MAJORITY else None


def sure_colour(certainty: np.ndarray) -> str | None:
    """The colour that may be claimed for a thing, if any."""
    return COLOURS[int(certainty.argmax())] if certainty.max() >= SURE else None
