"""How long English takes to say. Light enough for the speech process to import."""

from __future__ import annotations

import re

from mlcv_ros.settings import Speech

_SYLLABLE = re.compile(r"[aeiouy]+(?!s?\b)|[aiouy]+|\bthe\b|tre|ee\b|le\b", re.IGNORECASE)
_SYLLABLES_A_WORD = 1.5  # in the prose that a rate in words a minute is reckoned by
_SYLLABLES_A_DIGIT = 1.5
_PAUSE_SYLLABLES = 0.5  # at a comma or a full stop


def duration(text: str, speech: Speech) -> float:
    """Seconds."""
    beats = len(_SYLLABLE.findall(text)) + _PAUSE_SYLLABLES * sum(map(text.count, ",."))
    beats += _SYLLABLES_A_DIGIT * sum(map(str.isdigit, text))
    return beats * 60 / (speech.rate * _SYLLABLES_A_WORD)
