"""Each model's vector for a phrase. Those for the shipped nouns are shipped; others are cached."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from mlcv_ros.language.captions import with_article
from mlcv_ros.network.storage import shipped_model
from mlcv_ros.recognition.hub import PICTURE_MODELS
from mlcv_ros.recognition.sight.owlvit import embed_for_detector
from mlcv_ros.recognition.sight.siglip import embed_for_checker
from mlcv_ros.saving import replacing

SHIPPED = shipped_model().with_name("phrases.safetensors")
_Vectors = dict[str, np.ndarray]


class PhraseBook:
    def __init__(self) -> None:
        revisions = "-".join(source.revision[:8] for source in PICTURE_MODELS)
        folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "mlcv_ros")
        self._path = folder / f"phrases-{revisions}.safetensors"
        self._shipped, self._cached = _read(SHIPPED), _read(self._path)
        self._used: _Vectors = {}

    def for_detector(self, phrases: Sequence[str]) -> np.ndarray:
        return self._vectors("detector", phrases, _detector_vectors)

    def for_checker(self, phrases: Sequence[str]) -> np.ndarray:
        return self._vectors("checker", phrases, _checker_vectors)

    def save_used(self, path: Path) -> None:
        _write(self._used, path)

    def _vectors(
        self, model: str, phrases: Sequence[str], embed: Callable[[list[str]], np.ndarray]
    ) -> np.ndarray:
        keys, known = (
            {phrase: f"{model}: {phrase}" for phrase in phrases},
            self._cached | self._shipped,
        )
        if new := [phrase for phrase, key in keys.items() if key not in known]:
            self._cached |= zip(
                map(keys.__getitem__, new), embed(new).astype(np.float16), strict=True
            )
            known |= self._cached
            with suppress(OSError):  # Without a cache, the next start is only slower.
                self._path.parent.mkdir(parents=True, exist_ok=True)
                _write(self._cached, self._path)
        self._used |= {key: known[key] for key in keys.values()}
        return np.array([known[keys[phrase]] for phrase in phrases], np.float32)


def _detector_vectors(phrases: list[str]) -> np.ndarray:
    """The mean over a few wordings does better than any one."""
    forms = "{a}", "a photo of {a}", "a photo of {a}.", "{bare}"
    texts = [form.format(a=with_article(one), bare=one) for one in phrases for form in forms]
    sums = embed_for_detector(texts).reshape(len(phrases), len(forms), -1).sum(1)
    return sums / np.linalg.norm(sums, axis=1, keepdims=True)


def _checker_vectors(phrases: list[str]) -> np.ndarray:
    return embed_for_checker([f"a photo of {with_article(phrase)}." for phrase in phrases])


def _read(path: Path) -> _Vectors:
    try:
        return load_file(path)
    except (OSError, SafetensorError):
        return {}


def _write(vectors: _Vectors, path: Path) -> None:
    with replacing(path) as partial:
        partial.write_bytes(save(vectors))
