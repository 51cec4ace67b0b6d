"""Ways to choose a caption's words. Each gives (T, L) words, with PAD after each one's END."""

from __future__ import annotations

from collections.abc import Callable

import torch

from mlcv_ros.network.captioner import END, PAD, START, Captioner, Context, State


def greedy_words(captioner: Captioner, context: Context) -> torch.Tensor:
    return _unroll(captioner, context, lambda logits: logits.argmax(1))


def sample_words(captioner: Captioner, context: Context) -> torch.Tensor:
    return _unroll(captioner, context, lambda logits: logits.softmax(1).multinomial(1)[:, 0])


def beam_words(captioner: Captioner, context: Context, beams: int) -> torch.Tensor:
    """Of the beams' finished captions, the one whose words are likeliest on average."""
    count, size = len(context.members), captioner.choose.out_features
    context = context.repeated(beams)
    state, keys = captioner.begin(context)
    words = torch.full((count * beams, 1), START, device=context.members.device)
    firsts = torch.arange(count, device=words.device)[:, None] * beams
    # The beams start alike, so only one of them may grow at first.
    totals = torch.where(torch.arange(beams, device=words.device) > 0, -torch.inf, 0).tile(count)
    only_padding = torch.where(torch.arange(size, device=words.device) == PAD, 0, -torch.inf)
    for _ in range(captioner.max_words):
        ended = (words == END).any(1, keepdim=True)
        if ended.all():
            break
        state = captioner.step(state, words[:, -1], keys, context)
        scores = only_padding.where(ended, _logits(captioner, state).log_softmax(1))
        best = (totals[:, None] + scores).view(count, -1).topk(beams)
        totals, parents = best.values.flatten(), (firsts + best.indices // size).flatten()
        words = torch.cat([words[parents], best.indices.view(-1, 1) % size], 1)
        state = State(*(values[parents] for values in state))
    means = totals / (words[:, 1:] != PAD).sum(1).clamp(min=1)
    return words[firsts[:, 0] + means.view(count, beams).argmax(1), 1:]


def _unroll(
    captioner: Captioner, context: Context, choose: Callable[[torch.Tensor], torch.Tensor]
) -> torch.Tensor:
    state, keys = captioner.begin(context)
    word = torch.full((len(context.members),), START, device=context.members.device)
    ended, words = torch.zeros_like(word, dtype=torch.bool), []
    for _ in range(captioner.max_words):
        state = captioner.step(state, word, keys, context)
        word = choose(_logits(captioner, state)).masked_fill(ended, PAD)
        words.append(word)
        ended |= word == END
        if not (word.is_cuda and torch.cuda.is_current_stream_capturing()) and ended.all():
            break
    return torch.stack(words, 1)


def _logits(captioner: Captioner, state: State) -> torch.Tensor:
    logits = captioner.choose(state.language).float()
    logits[:, PAD] = logits[:, START] = -torch.inf
    return logits
