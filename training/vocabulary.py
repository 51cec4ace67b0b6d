"""The captioner's words."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from mlcv_ros.network.captioner import END, PAD, SPECIAL_WORDS, START, UNKNOWN, Captioner
from mlcv_ros.network.config import Config

Vectors = dict[str, np.ndarray]


def with_vocabulary(config: Config, sentences: Iterable[list[str]], vectors: Vectors) -> Config:
    """Commonest first. With word vectors, only the words that have one."""
    counts = Counter(word for words in sentences for word in words[: config.max_words])
    usable = [word for word, _ in counts.most_common() if word in vectors or not vectors]
    vocabulary = tuple(dict.fromkeys([*SPECIAL_WORDS, *usable]))
    width = len(next(iter(vectors.values()))) if vectors else config.embedding_width
    return replace(config, vocabulary=vocabulary, embedding_width=width)


def set_embeddings(captioner: Captioner, vocabulary: Sequence[str], vectors: Vectors) -> None:
    with torch.no_grad():
        for row, word in enumerate(vocabulary):
            if word in vectors:
                captioner.embed.weight[row] = torch.from_numpy(vectors[word])


class Speller:
    def __init__(self, config: Config) -> None:
        self._ids = {word: index for index, word in enumerate(config.vocabulary)}
        self._most = config.max_words

    def __call__(self, sentences: Iterable[list[str]]) -> torch.Tensor:
        """(T, L) rows of START, the words, END and padding."""
        rows = [
            torch.tensor([START, *(self._ids.get(w, UNKNOWN) for w in words[: self._most]), END])
            for words in sentences
        ]
        return pad_sequence(rows, batch_first=True, padding_value=PAD)
