"""The whole loop, free of ROS. The node, replay and the Python API feed it and publish the results.

A frame goes into the world model, which finds its hazards at once. Recognition answers when it
can. The guide picks what to say from the world, and only then are words chosen.
"""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import islice

from mlcv_ros.audio.voice import Voice
from mlcv_ros.geometry.transforms import Transform, TransformTree
from mlcv_ros.ground.placed import Placed, PlacedMap, PlacedPhoto
from mlcv_ros.guide.announcer import FRESH_S, Announcer
from mlcv_ros.guide.intents import Intent, Stop
from mlcv_ros.guide.utterances import Kind, Notice, Utterance
from mlcv_ros.language.english import sentence
from mlcv_ros.language.requests import understand
from mlcv_ros.language.timing import duration
from mlcv_ros.recognition.runner import ModelRunner
from mlcv_ros.sensors.frame import Frame, Map
from mlcv_ros.sensors.imu import ImuSample
from mlcv_ros.sensors.sources import DEMO_WALK, open_recording
from mlcv_ros.settings import Settings, Speech
from mlcv_ros.world.observations import Glance, Observation
from mlcv_ros.world.scene import Scene
from mlcv_ros.world.world import World

_MAP_PERIOD_S = 0.5


@dataclass(frozen=True)
class Said:
    text: str
    kind: Kind
    time: float  # when it starts


@dataclass(frozen=True)
class Update:
    """What one call to the session gives its caller to publish."""

    scene: Scene | None = None  # if it has changed
    recognised: bool = False  # whether recognition has just answered
    said: Said | None = None
    reply: str = ""  # the whole answer to a request
    error: Exception | None = None  # why a frame was dropped


def compile_hazard_kernels() -> None:
    """So that no live frame waits for the compiler. Odometry needs two frames, and no poses."""
    world = World(Settings(), TransformTree())
    for number, arrival in enumerate(islice(open_recording(DEMO_WALK), 2)):
        world.see(arrival.decode(), number / 10)


class Session:
    """Each `now` is in seconds on one clock, which never runs backwards."""

    def __init__(
        self,
        settings: Settings,
        recognition: ModelRunner | None = None,
        voice: Voice | None = None,
        stamp_clock: Callable[[], float] | None = None,
        pictures: ModelRunner | None = None,
    ) -> None:
        """`stamp_clock` is the clock that live frames are stamped by."""
        self.settings, self.voice = settings, voice
        self.recognition, self.pictures = recognition, pictures
        self.tree = TransformTree(lambda: self._now)
        self.world = World(settings, self.tree)
        self._announcer = Announcer(settings, self.world.health)
        self._stamp_clock = stamp_clock
        self._now = self._quiet_from = -math.inf
        self._hazards_ms = 0.0
        self._starting = False
        self.one_cloud = False  # whether the next is the only one that it will see

    def start(self) -> None:
        """For a listener who is waiting: says that it is starting, and then that it is ready."""
        self._starting = True
        self._announcer.notify(Notice.STARTING)

    def add_transforms(self, transforms: Iterable[Transform], now: float) -> None:
        self._now = now
        for transform in transforms:
            self.tree.add(*transform)

    def add_imu(self, samples: Iterable[ImuSample]) -> None:
        for sample in samples:
            self.world.add_imu(sample)

    def see(self, decode: Callable[[], Frame | Map], now: float) -> Update:
        self._now, started = now, time.perf_counter()
        try:
            cloud = decode()
            if self.settings.sensor_frame:
                cloud = replace(cloud, frame_id=self.settings.sensor_frame)
            age = self._stamp_clock() - cloud.stamp if self._stamp_clock else 0.0
            placed = self.world.see(cloud, now, age)
        except Exception as error:  # No cloud, however strange, may end the warnings.
            self.world.health.reject(str(error), now)
            return replace(self._step(changed=False), error=error)
        self._hazards_ms = 1000 * (time.perf_counter() - started)
        if self.world.began == now:
            self._announcer.forget()
        if isinstance(placed, PlacedPhoto):
            self._offer_picture(placed, [])
        elif self.recognition:
            self.recognition.offer(placed)
        return self._step(changed=True)

    def tick(self, now: float) -> Update:
        """Call it many times a second: faults, recognition and speech go on between frames."""
        self._now, placed = now, self.world.placed
        # A map comes seldom, but the user keeps moving through it.
        if isinstance(placed, PlacedMap) and now - placed.time > _MAP_PERIOD_S:
            stamp = self._stamp_clock() if self._stamp_clock else placed.cloud.stamp
            self.world.see(replace(placed.cloud, stamp_ns=round(stamp * 1e9)), now)
        return self._step(changed=self.world.placed is not placed)

    def ask(self, request: Intent | str, now: float) -> Update:
        self._now = now
        intent = understand(request, self.names) if isinstance(request, str) else request
        answer = self._announcer.ask(intent, now)
        if isinstance(intent, Stop):
            answer = [Utterance("state", Notice.STOPPED)]
            if self.voice and not self._announcer.speaking:
                self.voice.say("")
        reply = " ".join(sentence(utterance, self.settings.speech) for utterance in answer)
        return replace(self._step(changed=False), reply=reply)

    def retune(self, speech: Speech, now: float) -> None:
        self.settings, self._announcer.speech = replace(self.settings, speech=speech), speech
        if self.voice and self.voice.retune(speech):
            self._announcer.say_again(now)

    def close(self) -> None:
        if self.voice:
            self.voice.take_leave()
        for runner in self._runners:
            runner.close()

    @property
    def farewell(self) -> str:
        """What the voice says when the session ends, for whatever reason."""
        return sentence(Utterance("fault", Notice.FAREWELL), self.settings.speech)

    @property
    def objects_are_current(self) -> bool:
        placed, down = self.world.placed, self.recognition and self.recognition.fault
        fresh = placed and self._now - placed.time <= FRESH_S
        return bool(fresh and not down and not self.world.health.liveness.frozen)

    @property
    def names(self) -> frozenset[str]:
        """What can be recognised."""
        return frozenset(name for runner in self._runners for name in runner.names)

    @property
    def _runners(self) -> list[ModelRunner]:
        return [runner for runner in (self.recognition, self.pictures) if runner]

    def _offer_picture(self, placed: Placed, found: list[Observation]) -> None:
        if self.pictures:
            self.pictures.offer(Glance(placed, found, self.one_cloud))

    def _step(self, changed: bool) -> Update:
        answers = self.recognition.collect() if self.recognition else []
        for placed, recognition in answers:
            self.world.absorb(placed, recognition)
            if recognition.has_picture:
                self._offer_picture(placed, recognition.observations)
        reviews = self.pictures.collect() if self.pictures else []
        for glance, recognition in reviews:
            self.world.review(glance, recognition)
        if scene := self.world.scene() if changed or answers or reviews else None:
            scene = replace(scene, hazards_ms=self._hazards_ms)
            self._announcer.observe(scene)
            if self._starting and (answers or not self.recognition):
                self._starting = False
                self._announcer.notify(Notice.READY)
        self._check_health()
        return Update(scene, bool(answers), self._speak())

    def _check_health(self) -> None:
        voice, latest = self.voice, self.world.recognition
        if voice:
            had_failed = bool(voice.fault)
            voice.poll()
            if had_failed and not voice.fault:
                self._announcer.say_again(self._now)
        self.world.health.check(
            self._now,
            recognition_down=bool(self.recognition and self.recognition.fault),
            limited=bool(
                (latest and latest.lacks_encoder) or (self.pictures and self.pictures.fault)
            ),
            speech_down=bool(voice and voice.fault),
        )

    def _speak(self) -> Said | None:
        now, voice = self._now, self.voice if self.voice and not self.voice.fault else None
        sounding = voice.sounding if voice else now < self._quiet_from
        if not (utterance := self._announcer.next(now, sounding)):
            return None
        text = sentence(utterance, self.settings.speech)
        self._quiet_from = now + duration(text, self.settings.speech)
        if voice:
            voice.say(text)
        return Said(text, utterance.kind, now)
