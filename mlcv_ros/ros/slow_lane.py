"""Recognition in a process of its own, where it cannot hold up a warning and can be restarted."""

from __future__ import annotations

import multiprocessing
import os
import queue
import signal
import threading
import time
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from mlcv_ros.backoff import Backoff
from mlcv_ros.cloud.sighting import Recognition
from mlcv_ros.errors import InputError, reading
from mlcv_ros.process import keep_buffers, wait_passively
from mlcv_ros.scene.records import Glance

_LOAD_S = 600.0  # the first start may download the image encoder
_FIRST_ANSWER_S = 90.0  # and compiles kernels
_ANSWER_S, _MAP_ANSWER_S = 8.0, 600.0


class SlowLane:
    """Takes the newest cloud whenever it is free. Results appear in `results`."""

    def __init__(self, model: Path | None, device: str) -> None:
        self.results: queue.SimpleQueue[tuple[Glance, Recognition]] = queue.SimpleQueue()
        self.fault: str | None = None
        self._retry = Backoff(first_s=1, longest_s=30)
        self.classes: tuple[str, ...] = ()
        self.summary = "loading"
        self._arguments = model, device
        self._newest: Glance | None = None
        self._changed, self._closed = threading.Condition(), threading.Event()
        self._thread = threading.Thread(target=self._supervise, daemon=True)
        self._thread.start()

    def offer(self, glance: Glance) -> None:
        with self._changed:
            self._newest = glance
            self._changed.notify()

    def close(self) -> None:
        self._closed.set()
        self._thread.join(3)

    def _supervise(self) -> None:
        context = multiprocessing.get_context("spawn")
        while not self._closed.is_set():
            ours, theirs = context.Pipe()
            process = context.Process(target=_serve, args=(theirs, *self._arguments), daemon=True)
            process.start()
            theirs.close()
            try:
                self._converse(ours, process)
            except (InputError, EOFError, OSError) as error:
                self.fault = str(error) if isinstance(error, InputError) else "its process ended"
            process.kill()
            process.join()
            ours.close()
            self._closed.wait(self._retry.failed())

    def _converse(self, pipe: Connection, process: multiprocessing.process.BaseProcess) -> None:
        self.classes, self.summary = self._ask(pipe, process, None, _LOAD_S)
        patience = _FIRST_ANSWER_S
        while not self._closed.is_set():
            with self._changed:
                glance = self._changed.wait_for(lambda: self._newest, 0.2)
            if not process.is_alive():
                raise EOFError
            if not glance:
                continue
            request = glance.cloud, glance.ground_from_cloud, glance.axes
            allowed = _MAP_ANSWER_S if glance.map_origin else patience
            self.results.put((glance, self._ask(pipe, process, request, allowed)))
            self.fault, patience = None, _ANSWER_S
            self._retry.succeeded()
            # A cloud waits until it is answered, because a map may never be sent again.
            with self._changed:
                self._newest = None if self._newest is glance else self._newest

    def _ask(
        self,
        pipe: Connection,
        process: multiprocessing.process.BaseProcess,
        request: Any,
        patience: float,
    ) -> Any:
        # Sending blocks too if the process hangs, and only its end will unblock that.
        answered, deadline = threading.Event(), time.monotonic() + patience

        def guard() -> None:
            while not answered.wait(0.2):
                if self._closed.is_set() or time.monotonic() > deadline:
                    return process.kill()

        threading.Thread(target=guard, daemon=True).start()
        try:
            if request:
                pipe.send(request)
            answer = pipe.recv()
        except (EOFError, OSError):
            if time.monotonic() > deadline:
                raise InputError(f"no answer in {patience:.0f} s") from None
            raise
        finally:
            answered.set()
        if isinstance(answer, str):
            raise InputError(answer)
        return answer


def _serve(pipe: Connection, model: Path | None, device: str) -> None:
    """The child. It ends when the node's end of the pipe closes, however the node died."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.nice(5)
    wait_passively()
    keep_buffers()
    try:
        if model:
            with reading("model", model):
                model.stat()  # before torch, whose import would take seconds at every retry
        import torch

        from mlcv_ros.network.recognizer import Recognizer

        torch.set_num_threads(max(1, min(len(os.sched_getaffinity(0)) - 1, 4)))
        recognizer = Recognizer(model, device)
        recognizer.load_encoder()
        config = recognizer.config
        pipe.send((config.named_classes, f"{config.preset} on {recognizer.device}"))
        while True:
            pipe.send(recognizer(*pipe.recv()))
    except (EOFError, ConnectionError):
        pass
    except Exception as error:
        pipe.send(str(error) if isinstance(error, InputError) else repr(error))
