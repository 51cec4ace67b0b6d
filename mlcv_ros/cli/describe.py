"""mlcv describe: each cloud on its own."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path

from mlcv_ros.cli.main import BAD_INPUT, warn
from mlcv_ros.cli.shell import SetupError, Shell
from mlcv_ros.errors import InputError
from mlcv_ros.guide.phrasing import caption_lines, description
from mlcv_ros.pipeline import Pipeline
from mlcv_ros.scene.footing import is_plainly_a_map
from mlcv_ros.scene.records import Scene


def run(options: Namespace) -> int:
    status = 0
    with Shell(options) as shell:
        for path in options.files:
            try:
                scene = _first_scene(path, shell)
            except SetupError:
                raise
            except InputError as error:
                warn(f"{path}: {error}")
                status = BAD_INPUT
                continue
            speech = description(scene, shell.settings.speech)
            if options.json:
                shell.print_json(scene, str(path), speech, fixed=False)
            else:
                lines = [_floor_line(scene), *caption_lines(scene, shell.settings.speech)]
                print(path, *lines, f"Says: {' '.join(speech)}", sep="\n  ", flush=True)
            shell.say(speech)
    return status


def _first_scene(path: Path, shell: Shell) -> Scene:
    pipeline, options = Pipeline(shell.settings), shell.options
    if not (decode := next(shell.frames(path, pipeline), None)):
        raise InputError("it holds no cloud")
    cloud = shell.scaled(decode())
    if not len(cloud.sample.xyz):
        raise InputError("it holds no valid points")
    from_a_sensor = options.axes or options.sensor_height or cloud.frame not in ("", "map")
    as_map = options.map or (not from_a_sensor and is_plainly_a_map(cloud))
    return pipeline.process(cloud, shell.recognise, as_map=as_map)


def _floor_line(scene: Scene) -> str:
    if scene.glance.view is None:
        return "A map: distances are from its origin, and hazards are not looked for."
    if scene.glance.floor is None:
        return "No floor is in view; --sensor-height would place it."
    return f"The floor is {scene.glance.floor.height:.2f} metres below the sensor."
