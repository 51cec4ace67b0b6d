"""Reads small and slanted signs on simulated walls, beside plain RapidOCR on the whole picture."""

from __future__ import annotations

import argparse
from collections import Counter

import numpy as np

from mlcv_ros import describe
from mlcv_ros.process import forbid_usage_reports
from training.simulator.signs import random_words, signed_wall


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--signs", type=int, default=40)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    forbid_usage_reports()
    from rapidocr import RapidOCR

    peer, counts = RapidOCR(params={"Global.log_level": "critical"}), Counter[tuple[str, str]]()
    rng = np.random.default_rng(options.seed)
    for _ in range(options.signs):
        words, metres, slant = random_words(rng), rng.uniform(1.5, 5), rng.uniform(0, 72)
        cloud = signed_wall(words, metres, slant, rng)
        assert cloud.rgb is not None
        found = describe(cloud.xyz, cloud.rgb)
        readings = {
            "mlcv_ros": set(
                filter(
                    None, [one.text for one in found.objects] + [one.text for one in found.distant]
                )
            ),
            "RapidOCR": set(getattr(peer(cloud.rgb[..., ::-1]), "txts", None) or ()),
        }
        for reader, texts in readings.items():
            plain = {text.replace(" ", "").upper() for text in texts}
            counts[reader, "right"] += (wanted := words.replace(" ", "").upper()) in plain
            counts[reader, "wrong"] += bool(plain - {wanted})
        print(f"{words} at {metres:.1f} m and {slant:.0f} degrees: {readings}", flush=True)
    for reader in readings:
        right, wrong = counts[reader, "right"], counts[reader, "wrong"]
        print(f"{reader}: {right} of {options.signs} read, and false text on {wrong}")


if __name__ == "__main__":
    main()
