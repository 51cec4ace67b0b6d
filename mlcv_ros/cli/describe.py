"""mlcv describe: each cloud on its own."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path

from mlcv_ros.cli.console import BAD_INPUT, show, warn
from mlcv_ros.cli.runner import Runner
from mlcv_ros.display.picture import draw_scene, stacked
from mlcv_ros.errors import InputError, SetupError
from mlcv_ros.ground.placed import PlacedFrame, PlacedMap, PlacedPhoto
from mlcv_ros.language.english import caption_lines
from mlcv_ros.report import report
from mlcv_ros.saving import replacing
from mlcv_ros.session import Said
from mlcv_ros.snapshot import snapshot
from mlcv_ros.world.scene import Scene

_MOST_PICTURED = 50


def run(options: Namespace) -> int:
    if options.picture and len(options.files) > _MOST_PICTURED:
        raise InputError(f"one picture holds at most {_MOST_PICTURED} clouds")
    status, pictures = 0, []
    with Runner(options) as runner:
        for number, path in enumerate(options.files, start=1):
            runner.progress.doing = f"describing file {number} of {len(options.files)}"
            try:
                scene, said = _first_scene(path, runner)
            except SetupError:
                raise
            except InputError as error:
                warn(f"{path}: {error}")
                status = BAD_INPUT
                continue
            speech = [one.text for one in said]
            if options.json:
                show(report(scene, str(path), said).to_json())
            else:
                lines = [_floor_line(scene), *caption_lines(scene, runner.settings.speech)]
                show("\n  ".join([str(path), *lines, f"Says: {' '.join(speech)}"]))
            if options.picture:
                pictures.append(draw_scene(scene, runner.settings, path.name, speech))
            runner.say(said, timed=False)
    if pictures:
        with replacing(options.picture) as partial:
            stacked(pictures).save(partial, "PNG")
    return status


def _first_scene(path: Path, runner: Runner) -> tuple[Scene, list[Said]]:
    if not (arrival := next(runner.arrivals(path), None)):
        raise InputError("it holds no cloud")
    session = runner.session()
    session.add_transforms(arrival.transforms, 0.0)
    session.add_imu(arrival.imu)
    described = snapshot(session, arrival.decode(), runner.options.map)
    runner.warn_of_limits(session)
    return described


def _floor_line(scene: Scene) -> str:
    if isinstance(scene.placed, PlacedPhoto):
        return "A photo: it has no depth, so there are no distances and hazards are not looked for."
    if isinstance(scene.placed, PlacedMap):
        start = "the user" if scene.placed.has_user else "its origin"
        return f"A map: distances are from {start}, and hazards are not looked for."
    if isinstance(scene.placed, PlacedFrame) and scene.placed.may_be_turned:
        return "No floor is in view, unless the camera is on its side or upside down; see --axes."
    if scene.placed.floor is None:
        return "No floor is in view; --sensor-height would place it."
    return f"The floor is {scene.placed.floor.height:.2f} metres below the sensor."
