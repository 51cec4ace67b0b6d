"""How the session runs a model: at once, or in a worker."""

from __future__ import annotations

import math
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

from mlcv_ros.errors import InputError, SetupError, reading
from mlcv_ros.ground.placed import Placed
from mlcv_ros.recognition.hub import PICTURE_MODELS
from mlcv_ros.world.nouns import load_nouns
from mlcv_ros.world.observations import Glance, Recognition

Job = Placed | Glance
Answer = tuple[Any, Recognition]  # the job, and what was seen in it
LOOK_PERIOD_S = 3.0


class Model(Protocol):
    names: frozenset[str]  # what it can recognise
    summary: str

    def __call__(self, job: Any, /) -> Recognition: ...


class ModelRunner(Protocol):
    names: frozenset[str]  # empty until the model has loaded
    summary: str
    fault: str | None

    def offer(self, job: Job) -> None: ...

    def collect(self) -> list[Answer]: ...

    def close(self) -> None: ...


class Inline:
    """Answers every cloud before it returns, so that a replay is the same on every run."""

    def __init__(self, load: Callable[[], Model]) -> None:
        self.names: frozenset[str] = frozenset()
        self.summary = ""
        self.fault: str | None = None
        self._load = load
        self._model: Model | None = None
        self._answers: list[Answer] = []

    def offer(self, job: Job) -> None:
        # Not before a cloud has been read: a bad file should not wait seconds for torch.
        if not self._model:
            try:
                self._model = self._load()
            except InputError as error:
                raise SetupError(str(error)) from error
            self.names, self.summary = self._model.names, self._model.summary
        self._answers.append((job, self._model(job)))

    def collect(self) -> list[Answer]:
        answers, self._answers = self._answers, []
        return answers

    def close(self) -> None:
        self._model = None


class InlinePictures(Inline):
    """Looks only now and then, as a worker does. If it cannot load, all else goes on."""

    def __init__(self, load: Callable[[], Model]) -> None:
        super().__init__(load)
        self._looked_at = -math.inf

    def offer(self, job: Job) -> None:
        assert isinstance(job, Glance)
        now = job.placed.time
        if not self.fault and (job.alone or now - self._looked_at >= LOOK_PERIOD_S):
            self._looked_at = now
            try:
                super().offer(job)
            except SetupError as error:
                self.fault = str(error)


def load_recognizer(model: Path | None, device: str, in_worker: bool = False) -> Model:
    """The paper's network. Only here and below is torch imported."""
    if model and in_worker:
        with reading("model", model):
            model.stat()  # before torch, whose import would take seconds at every retry

    from mlcv_ros.recognition.recognizer import Recognizer

    recognizer = Recognizer(model, device)
    if in_worker:
        _leave_a_core()
        recognizer.load_encoder()
    return recognizer


def load_sight(
    model: Path | None, device: str, nouns: Path | None, in_worker: bool = False
) -> Model:
    """The picture models. `model` is the paper's network, whose captioner they use."""
    vocabulary = load_nouns(nouns)
    for source in PICTURE_MODELS:
        source.folder()  # before torch, whose import would take seconds at every retry
    from mlcv_ros.recognition.sight.looker import Looker

    if in_worker:
        _leave_a_core()
    return Looker(vocabulary, model, device, live=in_worker)


def _leave_a_core() -> None:
    import torch

    torch.set_num_threads(max(1, min(len(os.sched_getaffinity(0)) - 1, 4)))
