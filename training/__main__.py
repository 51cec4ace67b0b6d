"""python -m training: simulate or prepare data, train the stages, and score the results."""

from __future__ import annotations

import sys

from mlcv_ros.errors import InputError


def main(arguments: list[str] | None = None) -> int:
    try:
        from training.options import parser

        options = parser().parse_args(arguments)
        options.run(options)
    except ModuleNotFoundError as error:
        print(f"training: {error.name} is missing; pip install '.[train]'", file=sys.stderr)
        return 2
    except (InputError, OSError) as error:
        print(f"training: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
