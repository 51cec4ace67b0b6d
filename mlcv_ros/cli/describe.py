"""mlcv describe: each cloud on its own."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path

from mlcv_ros.cli.console import BAD_INPUT, warn
from mlcv_ros.cli.shell import SetupError, Shell
from mlcv_ros.display.picture import draw_scene, stacked
from mlcv_ros.errors import InputError
from mlcv_ros.guide.phrasing import caption_lines, description
from mlcv_ros.pipeline import Pipeline
from mlcv_ros.saving import replacing
from mlcv_ros.scene.records import Scene

_MOST_PICTURED = 50


def run(options: Namespace) -> int:
    if options.picture and len(options.files) > _MOST_PICTURED:
        raise InputError(f"one picture holds at most {_MOST_PICTURED} clouds")
    status, pictures = 0, []
    with Shell(options) as shell:
        for number, path in enumerate(options.files, start=1):
            shell.progress.doing = f"describing file {number} of {len(options.files)}"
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
            if options.picture:
                pictures.append(draw_scene(scene, shell.settings, path.name, speech))
            shell.say(speech)
    if pictures:
        with replacing(options.picture) as partial:
            stacked(pictures).save(partial, "PNG")
    return status


def _first_scene(path: Path, shell: Shell) -> Scene:
    pipeline = Pipeline(shell.settings)
    if not (decode := next(shell.frames(path, pipeline), None)):
        raise InputError("it holds no cloud")
    return pipeline.process_alone(shell.scaled(decode()), shell.recognise, shell.options.map)


def _floor_line(scene: Scene) -> str:
    if origin := scene.glance.map_origin:
        start = "its origin" if origin == "origin" else "the user"
        return f"A map: distances are from {start}, and hazards are not looked for."
    if scene.glance.floor is None:
        return "No floor is in view; --sensor-height would place it."
    return f"The floor is {scene.glance.floor.height:.2f} metres below the sensor."
