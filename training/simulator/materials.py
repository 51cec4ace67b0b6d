"""Random but plausible finishes."""

from __future__ import annotations

import colorsys
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import TypeVar

import numpy as np
from scipy import ndimage

from training.simulator.catalog import Catalog
from training.simulator.meshes import TEXTURE_SIZE, Material, Model

_Choice = TypeVar("_Choice")
_WOOD = r"wood|oak|beech\.|teak|teca|cherry|alder|mahagoni|mohogany|madera|^ash|bois|rojiza"
_CLOTH = r"fabric|cloth-|leather|denim|tecido|sheet|tela|stripes|checked|rug|wallpaper|pattern"
_STONE = r"marble|granite|stone|brick|rock|tiles"
_DOWN, _ACROSS = np.indices((TEXTURE_SIZE, TEXTURE_SIZE))


@cache
def _noise(seed: int, down: float, across: float) -> np.ndarray:
    """Seamless, with unit deviation; the other arguments are the size of its grain."""
    white = np.random.default_rng(seed).standard_normal(_DOWN.shape, np.float32)
    smooth = ndimage.gaussian_filter(white, (down, across), mode="wrap")
    return (smooth - smooth.mean()) / smooth.std()


def _shades(brightness: np.ndarray) -> np.ndarray:
    return np.repeat((brightness.clip(0, 1) * 255).astype(np.uint8)[..., None], 3, axis=2)


class Stylist:
    """The source of every random choice in a room. Without a catalog, all is procedural."""

    def __init__(self, rng: np.random.Generator, catalog: Catalog | None) -> None:
        self.rng, self.catalog = rng, catalog
        self.between = rng.uniform
        self._suite: Material | None = None

    def begin_room(self) -> None:
        """Many rooms are furnished as a suite, whose pieces only their shapes tell apart."""
        self._suite = None
        if self.chance(0.45):
            ebony = Material(np.array([1.2, 1, 0.95]) * self.between(0.06, 0.2), gloss=0.6)
            self._suite = self.pick([ebony, self.wood(), self.wood(), self.pale()])

    def chance(self, probability: float) -> bool:
        return bool(self.rng.random() < probability)

    def count(self, least: int, most: int) -> int:
        return int(self.rng.integers(least, most + 1))

    def pick(self, choices: Sequence[_Choice]) -> _Choice:
        return choices[int(self.rng.integers(len(choices)))]

    def colour(self) -> np.ndarray:
        hue, saturation, value = self.pick(
            [
                (self.between(0, 1), self.between(0, 0.08), self.between(0.8, 0.97)),
                (self.between(0, 1), self.between(0, 0.12), self.between(0.25, 0.75)),
                (self.between(0, 1), self.between(0, 0.3), self.between(0.05, 0.2)),
                (self.between(0.03, 0.12), self.between(0.2, 0.7), self.between(0.2, 0.85)),
                (self.between(0, 1), self.between(0.3, 0.9), self.between(0.2, 0.9)),
            ]
        )
        return np.array(colorsys.hsv_to_rgb(hue, saturation, value))

    def paint(self) -> Material:
        return self._mottled(self.colour(), 0.015, gloss=self.between(0, 0.6))

    def pale(self) -> Material:
        hue = self.between(0.05, 0.2) if self.chance(0.7) else self.between(0, 1)
        colour = colorsys.hsv_to_rgb(hue, 0.35 * self.rng.random() ** 2, self.between(0.7, 0.97))
        return self._mottled(np.array(colour), 0.012, gloss=self.between(0, 0.3))

    def metal(self) -> Material:
        return Material(np.full(3, self.pick([0.06, 0.12, 0.5, 0.75])), gloss=0.9)

    def wood(self) -> Material:
        gloss, value = self.between(0.1, 0.8), self.between(0.12, 0.95)
        if self.chance(0.6) and (texture := self._borrow(_WOOD)) is not None:
            return Material(np.full(3, min(1, 1.4 * value)), texture, self.between(0.5, 1.5), gloss)
        tone = colorsys.hsv_to_rgb(0.02 + 0.09 * value, self.between(0.3, 0.7), value)
        grain = _noise(self.count(0, 7), 25, 1)
        texture = _shades(0.85 + self.between(0.03, 0.1) * (grain.T if self.chance(0.5) else grain))
        return Material(tone, texture, self.between(0.6, 1.6), gloss)

    def panel(self) -> Material:
        if self._suite and self.chance(0.75):
            return self._suite
        return self.pick([self.wood, self.wood, self.wood, self.paint, self.pale])()

    def cloth(self) -> Material:
        if self.chance(0.12):  # as most office chairs are
            return self._mottled(np.full(3, self.between(0.03, 0.14)), 0.05, gloss=0.3)
        if self.chance(0.25) and (texture := self._borrow(_CLOTH)) is not None:
            return Material(np.full(3, self.between(0.5, 1)), texture, self.between(0.3, 1.2), 0)
        if self.chance(0.2):
            return self.pattern()
        return self._mottled(self.colour(), 0.05, gloss=self.pick([0, 0, 0.6]))

    def pattern(self) -> Material:
        period = self.pick([16, 32, 64])
        across, down = _ACROSS % period / period, _DOWN % period / period
        mask = self.pick(
            [
                across < self.between(0.1, 0.6),
                (across < 0.5) ^ (down < 0.5),
                np.hypot(across - 0.5, down - 0.5) < 0.3,
                _noise(self.count(0, 7), 4, 4) > 0.5,
            ]
        )
        first = self.colour()
        second = first + (self.colour() - first) * self.between(0.2, 1)
        texture = (np.stack([first, second]) * 255).astype(np.uint8)[mask.astype(np.intp)]
        return Material(texture=texture, tile_m=self.between(0.5, 1.8), gloss=0)

    def tiles(self, base: Material, rows: int, columns: int) -> Material:
        """Tiles, planks or bricks; oblong ones are staggered."""
        height, width = TEXTURE_SIZE // rows, TEXTURE_SIZE // columns
        across = (_ACROSS + (rows != columns) * (_DOWN // height) * width // 2) % TEXTURE_SIZE
        tones = 1 - self.between(0, 0.25) * self.rng.random((rows, columns))
        joints = (_DOWN % height < 1) | (across % width < 1)
        shade = np.where(joints, self.between(0.3, 0.9), tones[_DOWN // height, across // width])
        surface = np.full((1, 1, 3), 255) if base.texture is None else base.texture
        texture = (surface * shade[..., None]).astype(np.uint8)
        return Material(base.colour, texture, self.between(1, 2.4), self.between(0.1, 0.9))

    def artwork(self) -> Material:
        if self.chance(0.75) and (texture := self._borrow(".")) is not None:
            return Material(texture=texture, gloss=0.4)
        blobs = _noise(self.count(0, 7), 14, 14) + 0.3 * _noise(self.count(0, 7), 2, 2)
        palette = (np.stack([self.colour() for _ in range(5)]) * 255).astype(np.uint8)
        return Material(texture=palette[(blobs + 2.5).clip(0, 4).astype(np.intp)])

    def print(self) -> Material:
        """Lines of text, as they look from across a room."""
        line = self.pick([12, 20, 64])
        margin = np.minimum(_DOWN, _ACROSS).clip(max=TEXTURE_SIZE - np.maximum(_DOWN, _ACROSS)) < 24
        ink = (_DOWN % line < line / 2) & (_noise(self.count(0, 7), 3, line / 12) > -0.2) & ~margin
        paper = self.pick([np.full(3, 0.93), self.colour()])
        colours = np.stack([paper, np.full(3, 0.9 if paper.mean() < 0.4 else 0.15)])
        return Material(texture=(colours * 255).astype(np.uint8)[ink.astype(np.intp)])

    def floor(self) -> Material:
        squares = self.pick([2, 4, 4, 8])
        return self.pick(
            [
                lambda: self.tiles(self.wood(), 16, 2),
                lambda: self.tiles(self.pick([self.pale, self.stone])(), squares, squares),
                lambda: replace(self.cloth(), gloss=0),
                lambda: self._mottled(self.colour() / 2 + 0.25, 0.05, self.between(0, 0.9)),
            ]
        )()

    def stone(self) -> Material:
        if (texture := self._borrow(_STONE)) is not None:
            return Material(texture=texture, gloss=0.5)
        return self._mottled(self.colour(), 0.12, 0.5)

    def wall(self) -> Material:
        if self.chance(0.7):
            return self.pale()
        return self.pick(
            [
                self.paint,
                self.paint,
                self.pattern,
                lambda: self.tiles(self.wood(), 8, 1),
                lambda: self.tiles(self.pale(), 8, self.pick([4, 8])),
                lambda: self.tiles(self.paint(), 16, 8),
            ]
        )()

    def refinish(self, model: Model, soft: bool) -> Model:
        """The same shape in other finishes. Depth cameras mostly see through glass."""
        finishes = [self.cloth() if soft else self.panel(), self.panel(), self.paint()]
        change, glass_shows = self.pick([0, 0.6, 1, 1]), self.chance(0.35)
        main = self.pick([0, 0, 0, 1]) if not soft else 0
        parts = []
        for part in model:
            if part.material.glass and not glass_shows:
                continue
            if self.chance(change):
                finish = finishes[main] if self.chance(0.7) else self.pick(finishes)
                parts.append(replace(part, material=finish, uv=None))
            else:
                material = replace(part.material, gloss=self.between(0, 0.5))
                parts.append(replace(part, material=material))
        return parts or model

    def _mottled(self, colour: np.ndarray, strength: float, gloss: float) -> Material:
        grain = self.pick([0.7, 2, 12])
        shade = 0.93 + strength * self.between(0.3, 1.5) * _noise(self.count(0, 7), grain, grain)
        return Material(colour, _shades(shade), self.between(0.8, 2.5), gloss)

    def _borrow(self, pattern: str) -> np.ndarray | None:
        return self.catalog.texture(pattern, self.rng) if self.catalog else None
