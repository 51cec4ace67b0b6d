"""What the commands that process clouds share: options in, records and speech out."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from mlcv_ros.cli.console import warn
from mlcv_ros.cli.progress import Progress
from mlcv_ros.cloud.axes import Axes
from mlcv_ros.cloud.cloud import Cloud
from mlcv_ros.cloud.depth import Intrinsics
from mlcv_ros.cloud.pose import Pose
from mlcv_ros.cloud.sighting import Recognition
from mlcv_ros.cloud.sources import open_frames
from mlcv_ros.errors import InputError
from mlcv_ros.guide.soundtrack import Soundtrack, soundtrack
from mlcv_ros.guide.voice import Voice
from mlcv_ros.pipeline import Pipeline, Recognise
from mlcv_ros.scene.records import Scene
from mlcv_ros.scene.report import report
from mlcv_ros.settings import Settings


class SetupError(InputError):
    """Not the fault of one file, so the next would fail too."""


class Shell(ExitStack):
    def __init__(self, options: Namespace) -> None:
        super().__init__()
        self.options = options
        self.settings = Settings(sensor_height=options.sensor_height, axes=options.axes)
        self._warned: set[str] = set()
        self.progress = self.enter_context(Progress())
        self._voice = Voice(self.settings.speech) if options.speak else None
        if self._voice:
            self.callback(self._voice.close)

    def frames(self, path: Path, pipeline: Pipeline) -> Iterator[Callable[[], Cloud]]:
        options = self.options
        intrinsics = options.intrinsics and Intrinsics(*options.intrinsics)
        return open_frames(
            path, pipeline.tree, self.settings.fixed_frame, options.topic, intrinsics
        )

    def scaled(self, cloud: Cloud) -> Cloud:
        scale = self.options.scale
        return cloud if scale == 1 else replace(cloud, xyz=cloud.xyz * scale)

    def recognise(self, cloud: Cloud, ground_from_cloud: Pose, axes: Axes | None) -> Recognition:
        recognition = self._recognizer(cloud, ground_from_cloud, axes)
        self._warn_once(recognition.limitation)
        return recognition

    def print_json(self, scene: Scene, source: str, speech: list[str], fixed: bool) -> None:
        print(report(scene, source, speech, fixed).to_json(), flush=True)

    def say(self, sentences: list[str], time: float | None = None) -> None:
        """`time` places them in the sound file."""
        if self.options.audio:
            for sentence in sentences:
                self._soundtrack.say(sentence, time)
        if self._voice:
            for sentence in sentences:
                self._voice.poll()
                self._voice.say(sentence)
                self._voice.wait()
                self._warn_once(self._voice.fault and f"cannot speak: {self._voice.fault}")

    def end_audio(self, time: float) -> None:
        if self.options.audio:
            self._soundtrack.finish_by(time)

    @cached_property
    def _soundtrack(self) -> Soundtrack:
        return self.enter_context(soundtrack(self.options.audio, self.settings.speech))

    @cached_property
    def _recognizer(self) -> Recognise:
        # torch takes seconds to import, and a bad file should be refused before that.
        from mlcv_ros.network.recognizer import Recognizer

        try:
            return Recognizer(self.options.model, self.options.device)
        except InputError as error:
            raise SetupError(str(error)) from error

    def _warn_once(self, message: str | None) -> None:
        if message and message not in self._warned:
            self._warned.add(message)
            warn(message)
