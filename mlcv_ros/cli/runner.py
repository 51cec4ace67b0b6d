"""What the commands that process clouds share: options in, sessions, records and speech out."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import cached_property, partial
from pathlib import Path

from mlcv_ros.audio.soundtrack import Soundtrack, soundtrack
from mlcv_ros.audio.voice import Voice
from mlcv_ros.cli.console import warn
from mlcv_ros.cli.progress import Progress
from mlcv_ros.errors import writing
from mlcv_ros.geometry.lens import Intrinsics
from mlcv_ros.parameter_files import read_file, settings_from
from mlcv_ros.recognition.hub import download_progress
from mlcv_ros.recognition.runner import Inline, InlinePictures, Model, load_recognizer, load_sight
from mlcv_ros.sensors.arrival import Arrival
from mlcv_ros.sensors.sources import open_recording
from mlcv_ros.session import Said, Session
from mlcv_ros.settings import NodeSettings, Settings
from mlcv_ros.world.nouns import load_nouns


class Runner(ExitStack):
    def __init__(self, options: Namespace) -> None:
        super().__init__()
        self.options = options
        self.settings, own = _settings(options)
        model = options.model or own.model_path, options.device or own.device
        self._recognition = self._pictures = None
        if not (options.hazards_only or own.hazards_only):
            self._recognition = Inline(partial(load_recognizer, *model))
        if self._recognition and own.pictures and not options.no_pictures:
            nouns = options.nouns or own.nouns_path
            if nouns:
                load_nouns(nouns)  # A mistake in it is the user's to mend, so it stops the command.
            self._pictures = InlinePictures(partial(self._load_sight, *model, nouns))
        self._scale = own.input_scale
        self._warned: set[str] = set()
        self.progress = self.enter_context(Progress())
        self._voice = Voice(self.settings.speech) if options.speak else None
        if self._voice:
            self.callback(self._voice.close)

    def session(self) -> Session:
        """A new one, which shares the loaded model."""
        return Session(self.settings, self._recognition, pictures=self._pictures)

    def arrivals(self, path: Path) -> Iterator[Arrival]:
        options = self.options
        for arrival in open_recording(
            path,
            intrinsics=options.intrinsics and Intrinsics(*options.intrinsics),
            scale=options.scale or self._scale,
            sensor_frame=self.settings.sensor_frame,
            pictures=self._recognition is not None,
            fixed_frame=self.settings.fixed_frame,
            topic=options.topic,
            colour_topic=options.color_topic,
        ):
            for note in arrival.notes:
                self._warn_once(f"{path}: {note}")
            yield arrival

    def warn_of_limits(self, session: Session) -> None:
        if recognition := session.world.recognition:
            self._warn_once(recognition.limitation)
        if self._pictures and self._pictures.fault:
            self._warn_once(f"going without the picture models: {self._pictures.fault}")

    def say(self, said: Sequence[Said], timed: bool) -> None:
        """Unless `timed`, they follow one another in the sound file."""
        for one in said if self.options.audio else ():
            with writing(self.options.audio):
                self._soundtrack.say(one.text, one.time if timed else None)
        if voice := self._voice:
            for one in said:
                voice.poll()
                voice.say(one.text)
                voice.wait()
                self._warn_once(voice.fault and f"cannot speak: {voice.fault}")

    def end_audio(self, time: float) -> None:
        if self.options.audio:
            with writing(self.options.audio):
                self._soundtrack.finish_by(time)

    def _load_sight(self, model: Path | None, device: str, nouns: Path | None) -> Model:
        if progress := download_progress():
            warn(f"{progress}; --no-pictures goes without them")
            self.progress.detail = download_progress
        return load_sight(model, device, nouns)

    @cached_property
    def _soundtrack(self) -> Soundtrack:
        return self.enter_context(soundtrack(self.options.audio, self.settings.speech))

    def _warn_once(self, message: str | None) -> None:
        if message and message not in self._warned:
            self._warned.add(message)
            warn(message)


def _settings(options: Namespace) -> tuple[Settings, NodeSettings]:
    """Options override the parameter file."""
    values = read_file(options.params, "captioner") if options.params else {}
    given = {"sensor_height": options.sensor_height, "axes": options.axes or None}
    return settings_from(values | {name: one for name, one in given.items() if one is not None})
