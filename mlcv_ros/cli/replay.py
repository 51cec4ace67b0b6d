"""mlcv replay: a recording as a stream, timed by its stamps."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator

from mlcv_ros.cli.main import BAD_INPUT, warn
from mlcv_ros.cli.shell import SetupError, Shell
from mlcv_ros.errors import InputError
from mlcv_ros.guide.liveness import LOST_S
from mlcv_ros.guide.phrasing import caption_lines
from mlcv_ros.pipeline import Pipeline
from mlcv_ros.scene.records import Scene

_NOMINAL_PERIOD_S = 1 / 30  # between frames whose stamps do not advance
_MOST_BAD_IN_A_ROW = 30


def run(options: Namespace) -> int:
    problems: list[str] = []
    captioned: set[int] = set()
    with Shell(options) as shell:
        for scene, speech in _scenes(shell, problems):
            if options.json:
                shell.print_json(scene, str(options.path), speech, fixed=True)
            else:
                captions = zip(
                    scene.objects, caption_lines(scene, shell.settings.speech), strict=True
                )
                lines = [f"Sees: {line}" for thing, line in captions if thing.id not in captioned]
                for line in [*lines, *(f"Says: {sentence}" for sentence in speech)]:
                    print(f"{scene.glance.time:.1f} s. {line}", flush=True)
                captioned = {thing.id for thing in scene.objects}
            shell.say(speech)
    return BAD_INPUT if problems else 0


def _scenes(shell: Shell, problems: list[str]) -> Iterator[tuple[Scene, list[str]]]:
    """Each frame's scene, and what was said since the frame before. Bad frames are passed over."""
    pipeline, path = Pipeline(shell.settings), shell.options.path
    now, stamp, number, last_good = 0.0, None, 0, 0
    try:
        for number, decode in enumerate(shell.frames(path, pipeline), start=1):
            try:
                cloud = shell.scaled(decode())
                said: list[str | None] = []
                if stamp is not None:
                    gap = cloud.stamp - stamp if cloud.stamp > stamp else _NOMINAL_PERIOD_S
                    if gap > (silence := LOST_S + 0.1):
                        pipeline.liveness.check(now + silence)
                        said.append(pipeline.announcer.poll(now + silence))
                    now += gap
                stamp = cloud.stamp
                scene = pipeline.process(cloud, shell.recognise, now, shell.options.map)
            except SetupError:
                raise
            except InputError as error:
                if str(error) not in problems:
                    problems.append(str(error))
                    warn(f"{path}: frame {number}: {error}")
                if number - last_good > _MOST_BAD_IN_A_ROW and not last_good:
                    return
                continue
            last_good = number
            yield scene, list(filter(None, [*said, pipeline.announcer.poll(now)]))
        if not number:
            raise InputError("it holds no frames")
    except SetupError:
        raise
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
