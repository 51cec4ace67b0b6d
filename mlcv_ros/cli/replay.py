"""mlcv replay: a recording as a stream, timed by its stamps."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator

from mlcv_ros.cli.console import BAD_INPUT, warn
from mlcv_ros.cli.shell import SetupError, Shell
from mlcv_ros.cloud.sources import count_frames
from mlcv_ros.display.recording import recording
from mlcv_ros.errors import InputError
from mlcv_ros.guide.liveness import LOST_S
from mlcv_ros.guide.phrasing import caption_lines
from mlcv_ros.pipeline import Pipeline
from mlcv_ros.scene.records import Scene

_NOMINAL_PERIOD_S = 1 / 30  # between frames whose stamps do not advance
_MOST_BAD_AT_FIRST = 30
_Said = list[tuple[float, str]]  # each sentence, with the time at which it starts


def run(options: Namespace) -> int:
    captioned: set[int] = set()
    with Shell(options) as shell:
        replay, record = _Replay(shell), None
        for scene, said in replay.scenes():
            speech = [text for _, text in said]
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
            if options.record:
                record = record or shell.enter_context(recording(options.record, shell.settings))
                record.add(scene, speech)
            for time, text in said:
                shell.say([text], time)
        if replay.played:
            shell.end_audio(replay.now)
    return BAD_INPUT if replay.problems else 0


class _Replay:
    def __init__(self, shell: Shell) -> None:
        self._shell, self._pipeline = shell, Pipeline(shell.settings)
        self._stamp: float | None = None
        self.now, self.played = 0.0, 0
        self.problems: set[str] = set()

    def scenes(self) -> Iterator[tuple[Scene, _Said]]:
        """Each frame's scene, and what was said since the last. A damaged end loses only itself."""
        try:
            yield from self._scenes()
        except SetupError:
            raise
        except InputError as error:
            self._complain(error, "")

    def _scenes(self) -> Iterator[tuple[Scene, _Said]]:
        shell, options = self._shell, self._shell.options
        if not (total := count_frames(options.path, options.topic)):
            raise InputError("it holds no frames")
        said: _Said = []
        for number, decode in enumerate(shell.frames(options.path, self._pipeline), start=1):
            shell.progress.doing = f"frame {number} of {total}"
            try:
                cloud = shell.scaled(decode())
                said += self._wait_for(cloud.stamp)
                scene = self._pipeline.process(cloud, shell.recognise, self.now, options.map)
            except SetupError:
                raise
            except InputError as error:
                self._complain(error, f"frame {number}: ")
                if number > _MOST_BAD_AT_FIRST and not self.played:
                    return
                continue
            self.played += 1
            yield scene, said + self._poll(self.now)
            said = []

    def _wait_for(self, stamp: float) -> _Said:
        """Moves the clock on. A long gap is a lost camera."""
        last, before, self._stamp = self._stamp, self.now, stamp
        if last is not None:
            self.now += stamp - last if stamp > last else _NOMINAL_PERIOD_S
        if self.now <= (noticed := before + LOST_S + 0.1):
            return []
        self._pipeline.liveness.check(noticed)
        return self._poll(noticed)

    def _poll(self, time: float) -> _Said:
        text = self._pipeline.announcer.poll(time)
        return [(time, text)] if text else []

    def _complain(self, error: InputError, where: str) -> None:
        if str(error) not in self.problems:
            self.problems.add(str(error))
            warn(f"{self._shell.options.path}: {where}{error}")
