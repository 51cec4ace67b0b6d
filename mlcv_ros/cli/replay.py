"""mlcv replay: a recording as a stream, timed by its stamps."""

from __future__ import annotations

from argparse import Namespace
from functools import cached_property

from mlcv_ros.cli.console import BAD_INPUT, NO_MEMORY, show, warn
from mlcv_ros.cli.runner import Runner
from mlcv_ros.display.recording import Recording, recording
from mlcv_ros.errors import InputError, SetupError, lacks_memory, writing
from mlcv_ros.language.english import caption_lines
from mlcv_ros.playback import Step, play
from mlcv_ros.report import report, report_without_scene
from mlcv_ros.sensors.sources import count_frames
from mlcv_ros.session import Said
from mlcv_ros.world.scene import Scene

_MOST_BAD_AT_FIRST = 60


def run(options: Namespace) -> int:
    with Runner(options) as runner:
        replay = _Replay(runner)
        try:
            replay.play()
        except SetupError:
            raise
        except InputError as error:  # A damaged end loses only itself.
            replay.complain(error, "")
        replay.finish()
    return BAD_INPUT if replay.problems else 0


class _Replay:
    def __init__(self, runner: Runner) -> None:
        self._runner, self._options, self._session = runner, runner.options, runner.session()
        self.problems: set[str] = set()
        self._unrecorded: list[Said] = []
        self._captioned: set[int] = set()
        self._last: Step | None = None

    def play(self) -> None:
        runner, options = self._runner, self._options
        if not (total := count_frames(options.path, options.topic)):
            raise InputError("it holds no frames")
        steps = play(self._session, runner.arrivals(options.path), options.map)
        runner.progress.doing = f"frame 1 of {total}"
        for number, step in enumerate(steps, start=1):
            runner.progress.doing = f"frame {min(number + 1, total)} of {total}"
            runner.warn_of_limits(self._session)
            self._last = step
            self._unrecorded += step.said
            if step.error:
                self.complain(step.error, f"frame {number}: ")
            if step.scene:
                self._record(step.scene)
            if not options.json:
                for said in step.said:
                    show(f"{said.time:.1f} s. Says: {said.text}")
            runner.say(step.said, timed=True)
            if number > _MOST_BAD_AT_FIRST and not self._session.world.placed:
                return

    def finish(self) -> None:
        if not (last := self._last):
            return
        if self._unrecorded and self._options.json:
            source = str(self._options.path)
            show(report_without_scene(source, last.arrival.stamp, self._unrecorded).to_json())
        if self._session.world.placed:
            self._runner.end_audio(last.time)

    def complain(self, error: Exception, where: str) -> None:
        cause = str(error) if isinstance(error, InputError) else repr(error)
        cause = NO_MEMORY if lacks_memory(error) else cause
        if cause not in self.problems:
            self.problems.add(cause)
            warn(f"{self._options.path}: {where}{cause}")

    def _record(self, scene: Scene) -> None:
        settings, said, self._unrecorded = self._runner.settings, self._unrecorded, []
        if self._options.json:
            fixed = self._session.tree.resolve(settings.fixed_frame, scene.placed.cloud.frame_id)
            show(report(scene, str(self._options.path), said, fixed).to_json())
        else:
            lines = zip(scene.things, caption_lines(scene, settings.speech), strict=True)
            for line in (line for thing, line in lines if thing.id not in self._captioned):
                show(f"{scene.placed.time:.1f} s. Sees: {line}")
            self._captioned = {thing.id for thing in scene.things}
        if self._options.record:
            with writing(self._options.record):
                self._recording.add(scene, [one.text for one in said])

    @cached_property
    def _recording(self) -> Recording:
        return self._runner.enter_context(recording(self._options.record, self._runner.settings))
