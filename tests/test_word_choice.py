"""Greedy decoding, sampling and beam search."""

from dataclasses import replace
from itertools import product

import pytest
import torch

from mlcv_ros.network.captioner import END, PAD, SPECIAL_WORDS, START, UNKNOWN, Captioner, Context
from mlcv_ros.network.config import PRESETS
from mlcv_ros.network.decoding import beam_words, greedy_words, sample_words
from mlcv_ros.network.model import Describer
from training.data.scanrefer import Description
from training.self_critical import CiderReward, self_critical_loss


def captioner_and_context(seed, count, max_words):
    torch.manual_seed(seed)
    words = (*SPECIAL_WORDS, "a", "b")
    config = replace(
        PRESETS["paper"], vocabulary=words, hidden_width=16, embedding_width=8, max_words=max_words
    )
    captioner = Captioner(config).requires_grad_(False)
    for weight in captioner.parameters():
        weight.mul_(4)
    return captioner, Context(torch.randn(count, 5, 128), torch.ones(count, 5, dtype=torch.bool))


def said(row):
    return [word for word in row.tolist() if word != PAD]


@pytest.mark.parametrize("decode", [greedy_words, lambda *both: beam_words(*both, 3)])
def test_batched_decoding_matches_one_at_a_time(decode):
    captioner, context = captioner_and_context(0, 6, 12)
    together = decode(captioner, context)
    for row in range(6):
        alone = decode(captioner, Context(*(values[row : row + 1] for values in context)))[0]
        assert said(together[row]) == said(alone)


@pytest.mark.parametrize("seed", range(4))
def test_one_beam_is_greedy(seed):
    both = captioner_and_context(seed, 6, 12)
    assert torch.equal(beam_words(*both, 1), greedy_words(*both))


def test_enough_beams_find_the_likeliest_caption_which_greed_may_miss():
    letters, misses = (UNKNOWN, 4, 5), 0
    every = [[*body, END][:3] for length in range(4) for body in product(letters, repeat=length)]
    for seed in range(24):
        captioner, context = captioner_and_context(seed, 1, 3)

        def likelihood(words, captioner=captioner, context=context):
            logits = captioner(context, torch.tensor([[START, *words[:-1]]]))[0]
            logits[:, [PAD, START]] = -torch.inf
            return logits.log_softmax(1)[range(len(words)), words].mean()

        best = max(every, key=likelihood)
        assert said(beam_words(captioner, context, len(every))[0]) == best
        misses += said(greedy_words(captioner, context)[0]) != best
    assert misses


def test_samples_follow_the_models_odds_and_stop_at_their_end():
    captioner, context = captioner_and_context(1, 1, 6)
    words = sample_words(captioner, context.repeated(4000))
    odds = captioner(context, torch.tensor([[START]]))[0, 0].exp()
    odds[[PAD, START]] = 0
    assert torch.allclose(words[:, 0].bincount(minlength=6) / 4000, odds / odds.sum(), atol=0.03)
    assert torch.equal(words[:, 1:] == PAD, (words[:, :-1] == END).cumsum(1) > 0)


def test_self_critical_training_finds_each_objects_own_caption():
    torch.manual_seed(0)
    words = (*SPECIAL_WORDS, "a", "b")
    describer = Describer(
        replace(
            PRESETS["paper"], vocabulary=words, hidden_width=16, embedding_width=16, max_words=3
        )
    )
    context = Context(3 * torch.randn(2, 1, 128), torch.ones(2, 1, dtype=torch.bool))
    wanted = [["a"], ["b"]]
    reward = CiderReward([[Description(str(key), key, own) for key, own in enumerate(wanted)]], 3)
    optimizer = torch.optim.Adam(describer.parameters(), 3e-3)
    for _ in range(120):
        optimizer.zero_grad()
        references = [[own] for own in wanted for _ in range(8)]
        self_critical_loss(describer, context.repeated(8), references, reward).backward()
        optimizer.step()
    assert describer.spell_out(greedy_words(describer.captioner, context)) == wanted
