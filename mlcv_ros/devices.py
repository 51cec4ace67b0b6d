"""Where recognition may run. Apart from the settings, so that the command starts without numpy."""

from typing import Literal, get_args

Device = Literal["auto", "cpu", "cuda"]
DEVICES: tuple[str, ...] = get_args(Device)
