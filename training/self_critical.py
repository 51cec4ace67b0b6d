"""Self-critical training (Rennie et al. 2017): captions are rewarded for their CIDEr."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import torch
from torch.nn import functional

from mlcv_ros.network.captioner import PAD, START, Context
from mlcv_ros.network.decoding import sample_words
from mlcv_ros.network.model import Describer
from training.data.scanrefer import Description
from training.losses import cross_entropy, masked_mean

_SAMPLES = 5
_LONGEST_GRAM = 4
_LENGTH_DEVIATION = 6.0
_Gram = tuple[str, ...]


class _Weights(NamedTuple):
    grams: dict[_Gram, float]
    norms: list[float]  # for each length of gram
    length: int


class CiderReward:
    """CIDEr-D with the training set's document frequencies.

    pycocoevalcap counts them afresh from whatever it is given, which a batch is too small for.
    """

    def __init__(self, clouds: Iterable[list[Description]], max_words: int) -> None:
        self._max_words = max_words
        seen: Counter[_Gram] = Counter()
        objects = 0
        for descriptions in clouds:
            grams: dict[str, set[_Gram]] = defaultdict(set)
            for key, _, words in descriptions:
                grams[key].update(self._grams(words))
            objects += len(grams)
            seen.update(gram for own in grams.values() for gram in own)
        self._rarest = math.log(objects)
        self._rarity = {gram: self._rarest - math.log(count) for gram, count in seen.items()}

    def __call__(
        self, candidates: Sequence[list[str]], references: Sequence[list[str]]
    ) -> list[float]:
        """Of several captions for one object."""
        truths = list(map(self._weigh, references))
        return [
            10 * sum(_similarity(said, truth) for truth in truths) / len(truths)
            for said in map(self._weigh, candidates)
        ]

    def _grams(self, words: list[str]) -> Counter[_Gram]:
        marked = ("sos", *words[: self._max_words], "eos")
        return Counter(
            marked[start : start + size]
            for size in range(1, _LONGEST_GRAM + 1)
            for start in range(len(marked) - size + 1)
        )

    def _weigh(self, words: list[str]) -> _Weights:
        grams, squares = {}, [0.0] * _LONGEST_GRAM
        for gram, count in self._grams(words).items():
            grams[gram] = weight = count * self._rarity.get(gram, self._rarest)
            squares[len(gram) - 1] += weight**2
        return _Weights(grams, list(map(math.sqrt, squares)), min(len(words), self._max_words))


def _similarity(said: _Weights, truth: _Weights) -> float:
    cosines = 0.0
    for gram, weight in truth.grams.items():
        if shared := min(said.grams.get(gram, 0), weight):
            cosines += shared * weight / (said.norms[len(gram) - 1] * truth.norms[len(gram) - 1])
    penalty = math.exp(-((said.length - truth.length) ** 2) / (2 * _LENGTH_DEVIATION**2))
    return penalty * cosines / _LONGEST_GRAM


def self_critical_loss(
    describer: Describer, context: Context, references: list[list[list[str]]], reward: CiderReward
) -> torch.Tensor:
    """Each sampled caption is judged against the mean of its object's other samples (Luo 2020)."""
    context = context.repeated(_SAMPLES)
    with torch.no_grad():
        words = sample_words(describer.captioner, context)
    said = describer.spell_out(words)
    rewards = context.members.new_tensor(
        [
            reward(said[_SAMPLES * index : _SAMPLES * (index + 1)], truths)
            for index, truths in enumerate(references)
        ],
        dtype=torch.float32,
    )
    advantage = (rewards - rewards.mean(1, keepdim=True)) * _SAMPLES / (_SAMPLES - 1)
    logits = describer.captioner(context, functional.pad(words[:, :-1], (1, 0), value=START))
    return masked_mean(cross_entropy(logits, words) * advantage.view(-1, 1), words != PAD)
