"""A scene as a picture: the camera's view, a plan of the room, and the captions below."""

from __future__ import annotations

import textwrap

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from mlcv_ros.display import shapes
from mlcv_ros.display.panel import BACKGROUND, FINE, FONT, Panel
from mlcv_ros.geometry.axes import BODY
from mlcv_ros.geometry.pose import Pose
from mlcv_ros.ground.placed import PlacedFrame, PlacedMap, PlacedPhoto
from mlcv_ros.language.captions import noun
from mlcv_ros.language.english import caption_lines
from mlcv_ros.settings import Settings
from mlcv_ros.world.scene import Scene

_VIEW, _PLAN, _GAP, _HEADING = (720, 540), (540, 540), 8, 34
WIDTH = _VIEW[0] + _GAP + _PLAN[0]
_MOST_POINTS, _MOST_LINES, _LINE_HEIGHT, _LINE_LETTERS = 1_000_000, 30, 27, 135
_WIDEST_TANGENT = 1.2
_NEARBY_M = 20.0


def draw_scene(scene: Scene, settings: Settings, source: str, speech: list[str]) -> Image.Image:
    points, rgb = _points(scene)
    lines = _legend(scene, settings, source, speech)
    top = _HEADING + _VIEW[1] + 12
    image = Image.new(
        "RGB", (FINE * WIDTH, FINE * (top + _LINE_HEIGHT * len(lines) + 10)), BACKGROUND
    )
    pen = ImageDraw.Draw(image)
    panels = (0, _view), (_VIEW[0] + _GAP, _plan)
    for left, draw in [(0, _photo)] if isinstance(scene.placed, PlacedPhoto) else panels:
        panel, title = draw(scene, settings, points, rgb)
        image.paste(panel.image, (FINE * left, FINE * _HEADING))
        pen.text((FINE * (left + 12), FINE * 7), title, shapes.WHITE, FONT)
    for row, (text, colour) in enumerate(lines):
        pen.text((FINE * 12, FINE * (top + row * _LINE_HEIGHT)), text, colour, FONT)
    return image.reduce(FINE)


def stacked(pictures: list[Image.Image]) -> Image.Image:
    return Image.fromarray(np.vstack([np.asarray(picture) for picture in pictures]))


def _points(scene: Scene) -> tuple[np.ndarray, np.ndarray]:
    sample = scene.placed.cloud.spread(_MOST_POINTS)
    points, rgb = (
        scene.placed.user_from_cloud.apply(sample.xyz),
        scene.placed.cloud.colours(sample.index),
    )
    return points, shapes.shades(points[:, 2]) if rgb is None or not rgb.any() else rgb


def _view(
    scene: Scene, settings: Settings, points: np.ndarray, rgb: np.ndarray
) -> tuple[Panel, str]:
    placed = scene.placed
    if isinstance(placed, PlacedFrame):
        view = placed.view
        lens_from_user = Pose(view.lens.matrix) @ placed.user_from_cloud.inverse()
        title = (
            f"The {'lidar' if view.rings else 'camera'}'s view ahead. Black is where no depth came."
        )
    else:
        low = points[:, 2] < shapes.CEILING_M
        points, rgb, title = points[low], rgb[low], "The map, from above and behind."
        lens_from_user = _overlook(_bounds(scene, points))
    local = lens_from_user.apply(points[::16])
    ahead = local[local[:, 0] > 0.1]
    tangents = abs(ahead[:, 1:] / ahead[:, :1]) * (1, _VIEW[0] / _VIEW[1])
    half = min(np.percentile(tangents.max(1), 99.8), _WIDEST_TANGENT) if len(ahead) else 1.0
    span = -2 * max(half, 0.05) * np.array([1, _VIEW[1] / _VIEW[0]])

    def project(places: np.ndarray) -> np.ndarray:
        local = lens_from_user.apply(places)
        return np.c_[0.5 + local[:, 1:] / np.maximum(local[:, :1], 1e-6) / span, local[:, 0]]

    spacing = np.sqrt(np.prod(_VIEW) / max(len(points), 1))
    panel = Panel(_VIEW, project, points, rgb, np.clip(0.9 * spacing, 1.5, 3))
    _draw_corridor(panel, scene, settings)
    for thing in reversed(scene.objects):
        panel.outline(shapes.edges(thing.box), shapes.colour_of(thing.label))
    for hazard in scene.hazards:
        slab = shapes.hazard_box(hazard)
        panel.lines(shapes.edges(slab), shapes.HAZARD, 3)
        panel.tag(shapes.footprint(slab).mean(0), shapes.hazard_label(hazard), shapes.HAZARD, -0.3)
    for number, thing in enumerate(scene.things[:_MOST_LINES], start=1):
        text = f"{number} {noun(thing.name)}{'?' * thing.doubtful}"
        place = shapes.top_of(thing.box) if thing in scene.objects else thing.box.centre
        panel.tag(place, text, shapes.colour_of(thing.label))
    return panel, title


def _photo(
    scene: Scene, settings: Settings, points: np.ndarray, rgb: np.ndarray
) -> tuple[Panel, str]:
    photo = scene.placed.cloud.image if isinstance(scene.placed, PlacedPhoto) else None
    assert photo
    image = ImageOps.contain(Image.fromarray(photo.rgb), _VIEW)
    panel = Panel(image.size, lambda places: places, points, rgb, 0)
    panel.image.paste(image.resize(panel.image.size))
    for number, thing in enumerate(scene.distant[:_MOST_LINES], start=1):
        assert thing.rectangle is not None
        corners = np.c_[thing.rectangle[[0, 1, 2, 1, 2, 3, 0, 3]].reshape(4, 2), np.ones(4)]
        panel.outline(np.stack([corners, np.roll(corners, 1, 0)], 1), shapes.colour_of(thing.label))
        panel.tag(
            corners[:2].mean(0), f"{number} {noun(thing.name)}", shapes.colour_of(thing.label)
        )
    return panel, "The photo."


def _overlook(bounds: np.ndarray) -> Pose:
    low, high = bounds
    eye = Pose.from_quaternion((0, 0.45, 0, 1), (*(low + high) / 2, 0))
    return (eye @ Pose.from_yaw(0, -1.2 * (high - low).max() * BODY.forward)).inverse()


def _bounds(scene: Scene, points: np.ndarray) -> np.ndarray:
    """The least and the most x and y of all but stray points, the objects and a user nearby."""
    most = np.percentile(points[::16], (1, 99), 0) if len(points) else np.zeros((1, 3))
    corners = np.vstack([most, *(shapes.footprint(thing.box) for thing in scene.objects)])
    if np.linalg.norm(np.clip(0, corners.min(0), corners.max(0))) < _NEARBY_M:
        corners = np.vstack([corners, np.zeros(3)])
    return np.array([corners.min(0) - 0.4, corners.max(0) + 0.4])[:, :2]


def _plan(
    scene: Scene, settings: Settings, points: np.ndarray, rgb: np.ndarray
) -> tuple[Panel, str]:
    shown = points[:, 2] < shapes.CEILING_M
    if isinstance(scene.placed, PlacedFrame):
        shown &= np.hypot(*points.T[:2]) < 2 * settings.corridor.length
    points = points[shown]
    rgb = (rgb[shown] * np.where(points[:, 2:] < 0.1, 0.45, 1.0)).astype(np.uint8)
    low, high = _bounds(scene, points)
    if isinstance(scene.placed, PlacedFrame):
        high[0] = max(high[0], settings.corridor.length + 0.3)
    middle, side = (low + high) / 2, (high - low).max()

    def project(places: np.ndarray) -> np.ndarray:
        return np.c_[0.5 - ((places[:, :2] - middle) / side)[:, ::-1], 10 - places[:, 2]]

    panel = Panel(_PLAN, project, points, rgb, 1.0)
    square = 10 ** int(np.log10(max(side / 3, 1)))
    for axis in (0, 1):
        marks = square * (round(middle[axis] / square) + np.arange(-16, 17))
        grid = np.tile([(*middle - side, 0), (*middle + side, 0)], (len(marks), 1, 1))
        grid[..., axis] = marks[:, None]
        panel.lines(grid, shapes.WHITE, 1, 30)
    _draw_corridor(panel, scene, settings)
    for thing in scene.objects:
        panel.fill(shapes.footprint(thing.box), shapes.colour_of(thing.label), 70)
        panel.lines(shapes.edges(thing.box), shapes.colour_of(thing.label))
    for hazard in scene.hazards:
        panel.lines(shapes.edges(shapes.hazard_box(hazard)), shapes.HAZARD, 4)
    panel.fill(side / 50 * np.array([(1, 0, 0), (-1, 0.8, 0), (-1, -0.8, 0)]), shapes.WHITE, 255)
    for number, thing in enumerate(scene.objects[:_MOST_LINES], start=1):
        panel.tag(thing.box.centre, str(number), shapes.colour_of(thing.label), 0.5)
    unplaced = isinstance(scene.placed, PlacedMap) and not scene.placed.has_user
    who = "the origin" if unplaced else "the user"
    where = f"the arrow is {who}" if abs(middle).max() < side / 2 else f"{who} is far off"
    return panel, f"Plan. Squares are {square} m, and {where}."


def _draw_corridor(panel: Panel, scene: Scene, settings: Settings) -> None:
    if scene.placed.floor and isinstance(scene.placed, PlacedFrame):
        # It ends at the first thing in the way, so that it is not drawn over that thing.
        solid = (hazard.distance for hazard in scene.hazards if hazard.kind != "overhead")
        length = min(solid, default=settings.corridor.length)
        panel.outline(shapes.corridor_floor(settings.corridor, length), shapes.WHITE)


def _legend(
    scene: Scene, settings: Settings, source: str, speech: list[str]
) -> list[tuple[str, shapes.Colour]]:
    captions = zip(scene.things, caption_lines(scene, settings.speech), strict=True)
    entries = [
        (f"{number}  {caption}", shapes.colour_of(thing.label))
        for number, (thing, caption) in enumerate(captions, start=1)
    ]
    if (more := len(entries) - _MOST_LINES) > 0:
        entries[_MOST_LINES:] = [(f"And {more} farther objects.", shapes.WHITE)]
    entries.append((f"{source}. Says: {' '.join(speech)}", shapes.WHITE))
    return [
        (line, colour) for text, colour in entries for line in textwrap.wrap(text, _LINE_LETTERS)
    ]
