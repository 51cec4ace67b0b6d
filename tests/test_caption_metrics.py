import json
import shutil

import pytest

from training.__main__ import main

REFERENCES = {
    "a": [
        "this is a brown chair . it is next to the table .",
        "a wooden chair sits by the table .",
    ],
    "b": ["the white door is closed . it is left of the sink .", "this is a white door ."],
    "c": ["there is a black tv on the stand .", "the tv is above a low cabinet ."],
}
CANDIDATES = {
    "b": ["this is a white door . it is left of the bed ."],
    "a": ["this is a brown chair . it is at the table ."],
}
# From pycocoevalcap 1.2's own scorers, with "sos eos" for c.
EXPECTED = {"cider": 259.9345, "bleu4": 56.9835, "meteor": 38.7020, "rouge_l": 68.6290}


@pytest.fixture
def files(tmp_path):
    paths = tmp_path / "references.json", tmp_path / "candidates.json"
    for path, captions in zip(paths, (REFERENCES, CANDIDATES), strict=True):
        path.write_text(json.dumps({k: [f"sos {s} eos" for s in v] for k, v in captions.items()}))
    return [str(path) for path in paths]


@pytest.mark.skipif(not shutil.which("java"), reason="METEOR needs Java")
def test_the_known_scores_come_out_under_a_german_locale(files, capsys, monkeypatch):
    monkeypatch.setenv("JAVA_TOOL_OPTIONS", "-Duser.language=de -Duser.country=DE")
    assert main(["score", *files]) == 0
    assert json.loads(capsys.readouterr().out) == pytest.approx(EXPECTED, abs=1e-3)


def test_without_java_meteor_is_unavailable_and_not_zero(files, capsys, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert main(["score", *files]) == 0
    out, errors = capsys.readouterr()
    assert json.loads(out) == pytest.approx(EXPECTED | {"meteor": "unavailable"}, abs=1e-3)
    assert "Java is not installed" in errors


def test_swapped_files_are_noticed(files, capsys):
    assert main(["score", *reversed(files)]) == 2
    assert "swapped" in capsys.readouterr().err
