"""Which of the words on a sign or a door help to find the way."""

from __future__ import annotations

import re

_WAYFINDING = re.compile(
    r"""
    \b(?:(?:no|not\ an|emergency|fire)\ )?(?:exit|entry|entrance|way\ out)(?:\ only)?\b
    | \b(?:toilets?|restrooms?|wc|gents|ladies|lifts?|elevators?|stairs|reception)\b
    | \b(?:(?:sin\ |no\ hay\ )?salida|aseos?|baños?|ascensor)\b
    | 安全出口|出口|入口|卫生间|洗手间|电梯|楼梯
    """,
    re.IGNORECASE | re.VERBOSE,
)
# Such as 8.03, B12 or MC 1.J002.
_ROOM = re.compile(r"(?:room )?[a-z]{0,2}[ -]?\d(?:[.-]?[a-z]?\d){1,3}[a-z]?", re.IGNORECASE)
_MOST_WORDS = 3


def wayfinding(text: str | None) -> str | None:
    """The part that is worth saying unasked. Lines are parted by commas."""
    lines = (text or "").split(", ")
    # Whole lines, since "Lift out of order" must not become "Lift".
    short = (line for line in lines if len(line.split()) <= _MOST_WORDS)
    if len(" ".join(lines).split()) <= _MOST_WORDS and _WAYFINDING.search(text or ""):
        return " ".join(lines)
    return next((line for line in short if _ROOM.fullmatch(line)), None)
