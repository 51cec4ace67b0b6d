"""CIDEr, BLEU-4, METEOR and ROUGE-L, as Scan2Cap computes them: on its tokens, untouched."""

from __future__ import annotations

import json
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.meteor import meteor
from pycocoevalcap.rouge.rouge import Rouge

from mlcv_ros.errors import InputError

Captions = dict[str, list[str]]
Scores = dict[str, float | str]
MISS = "sos eos"  # what an object that was not found is taken to have said
_METEOR_TIMEOUT_S = 600


def read_captions(path: Path) -> Captions:
    try:
        captions = json.loads(path.read_bytes())
    except ValueError as error:
        raise InputError(f"{path}: not valid JSON ({error})") from error
    if not isinstance(captions, dict):
        raise InputError(f"{path}: must map each key to a list of sentences")
    for key, sentences in captions.items():
        listed = isinstance(sentences, list) and all(isinstance(one, str) for one in sentences)
        if not listed or not sentences:
            raise InputError(f"{path}: {key!r} must have a list of sentences")
    return {key: [" ".join(one.split()) for one in each] for key, each in captions.items()}


def check_files_match(references: Captions, candidates: Captions) -> None:
    if not references.keys() & candidates.keys():
        raise InputError("the references and the candidates have no key in common")
    for key in references.keys() & candidates.keys():
        if len(candidates[key]) > 1:
            raise InputError(f"{key!r} has several candidates; are the two files swapped?")


def cider(references: Captions, candidates: Captions) -> float:
    if not references:
        raise InputError("there are no descriptions to score against")
    return 100 * float(Cider().compute_score(references, _completed(references, candidates))[0])


def score_captions(references: Captions, attempts: Sequence[Captions]) -> list[Scores]:
    """Each times 100. METEOR takes long to start, so several attempts are scored together."""
    completed = [_completed(references, candidates) for candidates in attempts]
    return [
        {
            "cider": cider(references, said),
            "bleu4": 100 * Bleu(4).compute_score(references, said, verbose=0)[0][3],
            "meteor": figure,
            "rouge_l": 100 * float(Rouge().compute_score(references, said)[0]),
        }
        for said, figure in zip(completed, _meteor(references, completed), strict=True)
    ]


def _completed(references: Captions, candidates: Captions) -> Captions:
    return {key: candidates.get(key, [MISS]) for key in references}


def _meteor(references: Captions, attempts: list[Captions]) -> Sequence[float | str]:
    """pycocoevalcap's own wrapper has no timeout, and fails where Java writes decimal commas."""
    requests = [
        " ||| ".join(["SCORE", *(one.replace("|||", "") for one in sentences + said[key])])
        for said in attempts
        for key, sentences in references.items()
    ]
    count = len(references)
    try:
        statistics = _ask_meteor(requests, len(attempts))
        pools = [statistics[start : start + count] for start in range(0, len(requests), count)]
        # For each pool it prints every sentence's score, and then the pool's.
        lines = _ask_meteor([" ||| ".join(["EVAL", *pool]) for pool in pools], len(attempts))
        return [100 * float(lines[pool * (count + 1) + count]) for pool in range(len(attempts))]
    except (OSError, subprocess.SubprocessError, IndexError, ValueError) as error:
        cause = "Java is not installed" if isinstance(error, FileNotFoundError) else error
        print(f"METEOR is unavailable: {getattr(error, 'stderr', '') or cause}", file=sys.stderr)
        return ["unavailable"] * len(attempts)


def _ask_meteor(lines: list[str], attempts: int) -> list[str]:
    java = "java -Xmx2G -Duser.language=en -Duser.country=US -Dfile.encoding=UTF-8 -jar"
    return subprocess.run(
        [*java.split(), meteor.METEOR_JAR, "-", "-", "-stdio", "-l", "en", "-norm"],
        input="\n".join(lines) + "\n",
        cwd=Path(meteor.__file__).parent,
        capture_output=True,
        encoding="utf-8",
        timeout=attempts * _METEOR_TIMEOUT_S,
        check=True,
    ).stdout.splitlines()
