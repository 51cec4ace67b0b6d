"""Text becomes 16-bit mono samples, through pyttsx3 or Piper."""

from __future__ import annotations

import tempfile
import threading
import wave
from collections.abc import Callable
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path

from mlcv_ros.errors import InputError
from mlcv_ros.process import forbid_usage_reports
from mlcv_ros.settings import Speech

Synthesiser = Callable[[str], bytes]
_PIPER_WORDS_A_MINUTE = 170
_ATTEMPTS = 4


def open_synthesiser(speech: Speech) -> tuple[Synthesiser, int]:
    """A synthesiser and its sample rate. Use it only on the thread that opened it."""
    return _piper(speech) if speech.voice.endswith(".onnx") else _pyttsx3(speech)


def _pyttsx3(speech: Speech) -> tuple[Synthesiser, int]:
    import pyttsx3

    try:
        engine = pyttsx3.init()
    except (OSError, RuntimeError) as error:
        raise InputError("eSpeak is missing; install espeak-ng") from error
    failures: list[Exception] = []
    finished = threading.Event()
    engine.connect("finished-utterance", lambda **_: finished.set())
    engine.connect("error", lambda exception, **_: failures.append(exception))
    engine.setProperty("rate", round(speech.rate))
    engine.setProperty("volume", speech.volume)
    if speech.voice:
        engine.setProperty("voice", speech.voice)

    def render(text: str) -> tuple[bytes, int]:
        # runAndWait can return before the file is written, and the file can come out empty.
        for _ in range(_ATTEMPTS):
            # pyttsx3 prints as it works.
            with tempfile.TemporaryDirectory() as folder, redirect_stdout(StringIO()):
                path = Path(folder) / "speech.wav"
                finished.clear()
                engine.save_to_file(text, str(path))
                engine.runAndWait()
                if failures:
                    raise InputError(f"pyttsx3 failed: {failures[0]}")
                if finished.wait(0.5) and path.exists() and path.stat().st_size > 1000:
                    with wave.open(str(path)) as audio:
                        return audio.readframes(audio.getnframes()), audio.getframerate()
        raise InputError("pyttsx3 produced no sound")

    return lambda text: render(text)[0], render("Ready")[1]


def _piper(speech: Speech) -> tuple[Synthesiser, int]:
    forbid_usage_reports()
    try:
        from piper import PiperVoice, SynthesisConfig
    except ImportError as error:
        raise InputError("speech.voice names a Piper voice; install the extra `piper`") from error
    if not Path(speech.voice).is_file():
        raise InputError(f"speech.voice: no such file, {speech.voice}")
    voice = PiperVoice.load(speech.voice)
    manner = SynthesisConfig(length_scale=_PIPER_WORDS_A_MINUTE / speech.rate, volume=speech.volume)

    def render(text: str) -> bytes:
        return b"".join(chunk.audio_int16_bytes for chunk in voice.synthesize(text, manner))

    return render, voice.config.sample_rate
