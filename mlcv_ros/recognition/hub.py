"""The pretrained models, which come from Hugging Face once and then work offline."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path

from mlcv_ros.errors import InputError

WEIGHTS = "model.safetensors"
_STEP_MB = 100  # Each change of a diagnostic is logged.
_LONGEST_WAIT_S = 2_000_000  # a timeout that is set to mean "for ever" overflows poll()


@dataclass(frozen=True)
class Pretrained:
    name: str
    revision: str
    variable: str  # names a folder that holds it, in place of the hub's cache
    megabytes: int
    files: tuple[str, ...] = ("config.json", WEIGHTS)

    def cached(self) -> Path | None:
        """The user's folder, else the cached copy."""
        if chosen := os.environ.get(self.variable):
            if not self._is_complete(Path(chosen)):
                wanted = " and ".join(self.files)
                raise InputError(f"{self.variable}={chosen} does not hold {wanted}")
            return Path(chosen)
        folder = self._cache / "snapshots" / self.revision
        return folder if self._is_complete(folder) else None

    def folder(self) -> Path:
        """Downloads it if need be."""
        if folder := self.cached():
            return folder
        from huggingface_hub import constants, snapshot_download

        constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _LONGEST_WAIT_S)
        constants.HF_HUB_DISABLE_TELEMETRY = True
        try:
            folder = Path(
                snapshot_download(self.name, revision=self.revision, allow_patterns=[*self.files])
            )
            cause = "some of its files are missing"
        except Exception as error:  # The hub's errors share no base class across its versions.
            cause = type(error).__name__
        if folder and self._is_complete(folder):
            return folder
        raise InputError(f"{self.name} is not cached and could not be downloaded ({cause})")

    def megabytes_fetched(self) -> int:
        if self.cached():
            return self.megabytes
        sizes = 0
        for part in (self._cache / "blobs").glob("*"):
            try:
                sizes += part.stat().st_size
            except FileNotFoundError:  # It was renamed, as each is when it is whole.
                continue
        return min(sizes // 10**6, self.megabytes)

    @property
    def _cache(self) -> Path:
        from huggingface_hub import constants

        return Path(constants.HF_HUB_CACHE, f"models--{self.name.replace('/', '--')}")

    def _is_complete(self, folder: Path) -> bool:
        return all((folder / name).is_file() for name in self.files)


ENCODER = Pretrained(
    "facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056", "MLCV_ENCODER", 88
)
DETECTOR = Pretrained(
    "google/owlvit-base-patch32",
    "cbc355fb364588351c5d51c7f74465e8e7ec6f72",
    "MLCV_DETECTOR",
    615,
    ("config.json", WEIGHTS, "vocab.json", "merges.txt"),
)
CHECKER = Pretrained(
    "google/siglip2-base-patch16-224",
    "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    "MLCV_CHECKER",
    1535,
    ("config.json", WEIGHTS, "tokenizer.json"),
)
PICTURE_MODELS = DETECTOR, CHECKER


def download_progress() -> str | None:
    """Of the picture models, unless they are all here."""
    try:
        folders = [source.cached() for source in PICTURE_MODELS]
        if all(folders):
            return None
    except InputError:  # A folder was chosen for one, so it will not be downloaded.
        return None
    done = sum(source.megabytes_fetched() for source in PICTURE_MODELS)
    total = sum(source.megabytes for source in PICTURE_MODELS)
    return f"downloading the picture models: {done // _STEP_MB * _STEP_MB:,} of {total:,} MB"
