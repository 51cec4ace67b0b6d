"""Any model in a process of its own, where it cannot hold up a warning and can be restarted."""

from __future__ import annotations

import math
import multiprocessing
import os
import queue
import signal
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any

from mlcv_ros.backoff import Backoff
from mlcv_ros.errors import InputError, gist
from mlcv_ros.ground.placed import PlacedMap
from mlcv_ros.process import keep_buffers, release_buffers, wait_passively
from mlcv_ros.recognition.runner import Answer, Job, Model
from mlcv_ros.world.observations import Glance


@dataclass(frozen=True)
class Patience:
    """Seconds until the model counts as hung."""

    load: float = 600.0  # the first start may download weights
    first_answer: float = 90.0  # and compiles kernels
    answer: float = 8.0
    map_answer: float = 600.0


# They download 2 GB at the first start, and then share a core with the network.
PICTURE_PATIENCE = Patience(load=4 * 3600, first_answer=300, answer=120)


class Worker:
    """Takes the newest cloud whenever it is free.

    A thread talks to the process, because pipes block. The caller's own thread supervises both,
    in `collect`, so that nothing can fail without a fault being seen.
    """

    def __init__(
        self, load: Callable[[], Model], patience: Patience | None = None, lazy: bool = False
    ) -> None:
        """`load` is called in the new process, so it must be picklable.

        A `lazy` one starts at its first job, which a lidar never gives to the picture models.
        """
        self.names: frozenset[str] = frozenset()
        self.summary = "waiting for a picture" if lazy else "loading"
        self._lazy = lazy
        self.fault: str | None = None
        self._load, self._patience = load, patience or Patience()
        self._answers: queue.SimpleQueue[Answer] = queue.SimpleQueue()
        self._newest: Job | None = None
        self._offered = threading.Condition()
        self._process: BaseProcess | None = None
        self._thread: threading.Thread | None = None
        self._retry, self._restart_at = Backoff(first_s=1, longest_s=30), -math.inf
        self._deadline, self._allowed_s, self._cause = math.inf, 0.0, ""
        self._supervise()

    def offer(self, job: Job) -> None:
        with self._offered:
            self._newest = job
            self._offered.notify()

    def collect(self) -> list[Answer]:
        self._supervise()
        return [self._answers.get() for _ in range(self._answers.qsize())]

    def close(self) -> None:
        if self._process:
            self._process.kill()
        if self._thread:
            self._thread.join(3)
        self._process = self._thread = None

    def _supervise(self) -> None:
        now = time.monotonic()
        if self._thread and self._process and self._thread.is_alive():
            if now > self._deadline:
                self._cause = f"no answer in {self._allowed_s:.0f} s"
                self._process.kill()  # which unblocks the thread
        elif self._thread:
            self._fail(self._cause or "its supervisor ended")
        elif now >= self._restart_at and (self._newest or not self._lazy):
            try:
                self._start()
            except Exception as error:  # such as no memory for a process or a thread
                self._fail(f"it cannot be started ({gist(error)})")

    def _fail(self, cause: str) -> None:
        self.close()
        self.fault, self._restart_at = cause, time.monotonic() + self._retry.failed()

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe()
        self._deadline, self._cause, self.summary = math.inf, "", "loading"
        with theirs:
            process = context.Process(target=_serve, args=(theirs, self._load), daemon=True)
            process.start()
        self._process = process
        thread = threading.Thread(target=self._converse, args=(ours, process), daemon=True)
        thread.start()
        self._thread = thread

    def _converse(self, pipe: Connection, process: BaseProcess) -> None:
        try:
            with pipe:
                self.names, self.summary = self._ask(pipe, None, self._patience.load)
                self._feed(pipe, process)
        except (EOFError, OSError):
            self._cause = self._cause or "its process ended"
        except Exception as error:
            self._cause = _cause_of(error)

    def _feed(self, pipe: Connection, process: BaseProcess) -> None:
        patience = self._patience.first_answer
        while process.is_alive():
            with self._offered:
                job = self._offered.wait_for(lambda: self._newest, 0.2)
            if not job:
                continue
            allowed = self._patience.map_answer if isinstance(job, PlacedMap) else patience
            self._answers.put((job, self._ask(pipe, job, allowed)))
            self.fault, patience = None, self._patience.answer
            self._retry.succeeded()
            # A cloud waits until it is answered, because a map may never be sent again.
            with self._offered:
                self._newest = None if self._newest is job else self._newest
        raise EOFError

    def _ask(self, pipe: Connection, job: Job | None, allowed_s: float) -> Any:
        self._allowed_s, self._deadline = allowed_s, time.monotonic() + allowed_s
        if job:
            pipe.send(job)
        answer, self._deadline = pipe.recv(), math.inf
        if isinstance(answer, str):
            raise InputError(answer)
        return answer


def _serve(pipe: Connection, load: Callable[[], Model]) -> None:
    """The child. It ends when the other end of the pipe closes, however its parent died."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.nice(10)
    wait_passively()
    keep_buffers()
    try:
        model = load()
        pipe.send((model.names, model.summary))
        while True:
            pipe.send(model(job := pipe.recv()))
            if isinstance(job, Glance):  # A look takes seconds, and its buffers are large.
                release_buffers()
    except (EOFError, ConnectionError):
        pass
    except Exception as error:
        pipe.send(_cause_of(error))


def _cause_of(error: Exception) -> str:
    return str(error) if isinstance(error, InputError) else repr(error)
