"""mlcv import-scan2cap."""

from __future__ import annotations

from argparse import Namespace

from mlcv_ros.errors import InputError
from mlcv_ros.network.scan2cap import import_scan2cap
from mlcv_ros.network.storage import save_model


def run(options: Namespace) -> int:
    network = import_scan2cap(options.source)
    if options.out.exists() and options.out.samefile(options.source):
        raise InputError(f"{options.out}: that would overwrite the file being converted")
    try:
        save_model(network, options.out)
    except OSError as error:
        raise InputError(f"{options.out}: {error.strerror}") from error
    print(f"Wrote {options.out}. Scan2Cap's weights are for non-commercial use (CC BY-NC-SA 3.0).")
    return 0
