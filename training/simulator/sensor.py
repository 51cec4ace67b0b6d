"""What a real depth camera does to a perfect view."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageFilter
from scipy import ndimage

from training.simulator.render import Surfaces


@dataclass(frozen=True)
class DepthFaults:
    noise: float = 0.003  # metres of deviation at 1 m; it grows with the square of range
    holes: float = 0.03  # roughly the share of ordinary pixels that return nothing
    nearest_m: float = 0.3
    farthest_m: float = 8.0
    flying_share: float = 0.3  # of the pixels on a depth edge
    step: float = 0.0  # metres between the depths that it can report at 1 m; it grows likewise
    filled: bool = False  # the driver fills holes from their surroundings
    black: float = 0.0  # surfaces darker than this, from 0 to 1, mostly return nothing

    @classmethod
    def random(cls, rng: np.random.Generator) -> DepthFaults:
        return cls(
            noise=rng.uniform(0.0005, 0.005),
            holes=0.15 * rng.random() ** 2,
            nearest_m=rng.uniform(0.2, 0.6),
            farthest_m=rng.uniform(4, 10),
            flying_share=float(rng.choice([0, 0.2, 0.6])),
        )


def measure_depth(
    seen: Surfaces, faults: DepthFaults, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Depth with 0 for no return, and which pixels fly between two surfaces."""
    shape, true = seen.depth.shape, seen.depth
    blurred = ndimage.uniform_filter(true, 3)
    edge = abs(blurred - true) > 0.02 * true
    between_two = edge & (ndimage.minimum_filter(true, 3) > 0)
    flying = between_two & (rng.random(shape, np.float32) < faults.flying_share)
    ripple = 0.8 * blotches(shape, 36, rng) + 0.6 * blotches(shape, 150, rng)
    depth = np.where(flying, blurred, true) + faults.noise * true**2 * ripple
    facing = abs(np.einsum("...i,...i", seen.normals, seen.rays))
    dark = seen.albedo[..., 1] < 0.1
    risk = faults.holes * (1 + 3 * dark + seen.gloss + 4 * (facing < 0.15) + 6 * edge)
    # The logistic curve turns normal blotches into nearly uniform ones.
    luck = 1 / (1 + np.exp(-1.7 * (0.8 * blotches(shape, 24, rng) + 0.6 * ripple)))
    lost = (luck < 0.6 * risk) | (true < faults.nearest_m) | (depth > faults.farthest_m)
    lost |= (seen.albedo.max(-1) < faults.black) & (luck < 0.95 - 0.4 * facing**4)
    if rng.random() < 0.6:
        lost |= seen.glass
    if faults.step:
        disparity = 1 / (faults.step * np.maximum(depth, 0.1))
        depth = 1 / (faults.step * np.maximum(disparity.round(), 1))
    if faults.filled:
        kept = ndimage.uniform_filter(np.float32(~lost), 15)
        guess = ndimage.uniform_filter(depth * ~lost, 15) / np.maximum(kept, 0.05)
        flying |= lost & (abs(guess - true) > 0.05)
        depth, lost = np.where(lost, guess, depth), lost & (kept < 0.05)
    return np.where(lost, 0, depth).astype(np.float32), flying


def photograph(radiance: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Exposure, white balance, blur, noise and a slip against the depth image. uint8."""
    brightness = rng.uniform(0.08, 0.6) / (radiance[::8, ::8].mean() + 0.03)
    warmth = rng.normal(0.02, 0.08)
    gain = brightness * np.exp([warmth, rng.normal(0, 0.03), -warmth])
    gamma = np.float32(rng.uniform(0.42, 0.75))
    display = np.minimum(radiance * gain.astype(np.float32), 1) ** gamma
    image = Image.fromarray((display * 255).astype(np.uint8))
    image = image.filter(ImageFilter.BoxBlur(tuple(0.3 + 2.5 * rng.random(2) ** 6)))
    if rng.random() < 0.4:
        image = image.filter(ImageFilter.UnsharpMask(3, int(rng.integers(40, 140))))
    grain = rng.integers(-128, 128, display.shape, np.int8) // int(rng.integers(16, 128))
    noisy = (np.asarray(image).astype(np.int16) + grain).clip(0, 255).astype(np.uint8)
    return np.roll(noisy, rng.normal(0, 2, 2).round().astype(int), axis=(0, 1))


def blotches(shape: tuple[int, ...], across: int, rng: np.random.Generator) -> np.ndarray:
    """Smooth noise of about unit deviation, with this many blotches across the image."""
    coarse = Image.fromarray(1.45 * rng.standard_normal((across * 3 // 4, across), np.float32))
    return np.asarray(coarse.resize((shape[1], shape[0]), Image.Resampling.BILINEAR))
