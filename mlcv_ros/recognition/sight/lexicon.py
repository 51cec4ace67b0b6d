"""The nouns as the two models score them, gathered by label."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from mlcv_ros.recognition.sight.phrases import PhraseBook
from mlcv_ros.recognition.sight.siglip import SHARPNESS
from mlcv_ros.world.nouns import Noun

_BACKGROUNDS = (
    "wall", "blank wall", "wall panel", "floor", "tiled floor", "carpet", "ceiling", "corridor",
    "room", "road", "sky", "shadow", "blurry texture", "reflection on the floor",
)  # fmt: skip
_SOFTENING = 0.7  # On small and blurred crops, the checker is too sure of itself.


class Lexicon:
    def __init__(self, nouns: Sequence[Noun], book: PhraseBook) -> None:
        self.nouns = sorted(nouns, key=lambda noun: noun.label)
        self.labels, self._label_starts = np.unique(
            [n.label for n in self.nouns], return_index=True
        )
        self._noun_starts = np.cumsum([0, *(len(noun.phrases) for noun in self.nouns[:-1])])
        phrases = [phrase for noun in self.nouns for phrase in noun.phrases]
        self.detector_vectors = book.for_detector(phrases)
        self._checker_vectors = SHARPNESS * book.for_checker(phrases)
        self._backgrounds = SHARPNESS * book.for_checker(_BACKGROUNDS)

    def by_noun(self, scores: np.ndarray) -> np.ndarray:
        """The best of each noun's phrases, along the last axis."""
        return np.maximum.reduceat(scores, self._noun_starts, -1)

    def by_label(self, scores: np.ndarray) -> np.ndarray:
        """The best of each label's nouns. A sum would favour labels with many."""
        return np.maximum.reduceat(scores, self._label_starts, -1)

    def checked(self, crop: np.ndarray) -> np.ndarray:
        """The checker's probability for each label, against the others and the backgrounds."""
        logits = self.by_label(self.by_noun(self._checker_vectors @ crop))
        return softmax(_SOFTENING * np.append(logits, (self._backgrounds @ crop).max()))[:-1]

    def names(self, label: str, detected: np.ndarray, crop: np.ndarray | None) -> dict[Noun, float]:
        """The probability of each of a label's nouns. `detected` has a score for every noun."""
        own = [number for number, noun in enumerate(self.nouns) if noun.label == label]
        logits = np.log(detected[own] + 0.02)
        if crop is not None:
            logits += _SOFTENING * self.by_noun(self._checker_vectors @ crop)[own]
        return {self.nouns[n]: float(share) for n, share in zip(own, softmax(logits), strict=True)}
