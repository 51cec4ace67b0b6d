"""How the command complains."""

import sys

BAD_INPUT = 2


def warn(message: str) -> None:
    print(f"mlcv: {message}", file=sys.stderr)
