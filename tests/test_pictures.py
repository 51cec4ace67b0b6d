"""The real picture models, through the API, the command and the node."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from PIL import Image

from mlcv_ros import describe
from mlcv_ros.cli.main import main
from mlcv_ros.recognition.hub import CHECKER, DETECTOR
from mlcv_ros.recognition.sight import owlvit, phrases, siglip
from mlcv_ros.recognition.sight.appearance import Appearance
from mlcv_ros.recognition.sight.lexicon import Lexicon
from mlcv_ros.world.nouns import load_nouns
from tests.rig import Rig, cloud_message
from tests.worlds import demo_cloud, records, write_pcd
from training.simulator.signs import signed_wall

PHRASES = ["a sofa", "a child's wet-floor sign 2."]


@pytest.mark.slow
@torch.inference_mode()
def test_the_towers_agree_with_transformers(monkeypatch):
    import transformers

    monkeypatch.setattr(
        "mlcv_ros.recognition.sight.towers.fastest_precision", lambda _: torch.float32
    )
    image, cpu = Image.fromarray(demo_cloud().rgb), torch.device("cpu")

    def published(source, kind, side, mean, deviation, length):
        square = np.asarray(image.resize((side, side), Image.Resampling.BICUBIC)) / 255
        pixels = torch.tensor((square - mean) / deviation).float().permute(2, 0, 1)[None]
        tokenizer = transformers.AutoTokenizer.from_pretrained(
            source.name, revision=source.revision
        )
        text = tokenizer(PHRASES, padding="max_length", max_length=length, return_tensors="pt")
        return kind.from_pretrained(source.folder())(**text, pixel_values=pixels)

    theirs = published(
        DETECTOR, transformers.OwlViTForObjectDetection, 768, owlvit._MEAN, owlvit._DEVIATION, 16
    )
    ours = owlvit.Detector(cpu)(image).scores(owlvit.embed_for_detector(PHRASES))
    assert ours == pytest.approx(theirs.logits[0].sigmoid().numpy(), abs=5e-3)
    theirs = published(CHECKER, transformers.SiglipModel, 224, 0.5, 0.5, 64)
    ours = siglip.embed_for_checker(PHRASES) @ siglip.Checker(cpu)(image)
    assert ours == pytest.approx((theirs.text_embeds @ theirs.image_embeds[0]).numpy(), abs=1e-3)


def test_the_shipped_vectors_cover_the_shipped_nouns_and_others_are_cached(monkeypatch, tmp_path):
    assert DETECTOR.cached()  # The hub settles on its own cache here, before that is moved.
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    Lexicon(load_nouns(), book := phrases.PhraseBook())
    Appearance(book)
    assert not list(tmp_path.iterdir()), "run `python -m training phrases`"
    for vectors in (book.for_detector, book.for_checker):
        settee, sofa, toilet = vectors(["settee", "sofa", "toilet"])
        assert settee @ sofa > settee @ toilet
    monkeypatch.setattr(phrases, "embed_for_checker", None)
    assert phrases.PhraseBook().for_checker(["settee"])[0] == pytest.approx(settee)


def test_a_slanted_sign_is_read_and_placed_and_nothing_reports_usage():
    cloud = signed_wall("8.03", 2.2, 55, np.random.default_rng(1))
    [sign] = [thing for thing in describe(cloud.xyz, cloud.rgb).objects if thing.text]
    assert (sign.text, sign.distance_m) == ("8.03", pytest.approx(2.1, abs=0.2))
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"


def test_a_photo_turned_by_its_exif_gives_directions_and_says_that_it_has_no_depth(
    tmp_path, capsys
):
    image, tags = Image.fromarray(demo_cloud().rgb), Image.Exif()
    tags[0x0112] = 6
    image.rotate(90, expand=True).save(photo := tmp_path / "photo.JPG", exif=tags, quality=95)
    assert main(["describe", "--json", str(photo), "--picture", str(tmp_path / "out.png")]) == 0
    record = json.loads(capsys.readouterr().out)
    assert record["objects"] == record["hazards"] == []
    assert record["speech"][0] == "Photo only. No distances or hazard warnings."
    [sofa] = [thing for thing in record["distant"] if thing["label"] == "sofa"]
    assert sofa["bearing_deg"] > 10 and sofa["rectangle"][2] < 0.5


def test_a_file_that_is_no_photo_is_refused_by_its_cause(tmp_path, capsys):
    Image.new("I;16", (64, 64)).save(tmp_path / "depth.png")
    Image.new("RGB", (4000, 40)).save(tmp_path / "strip.png")
    Image.fromarray(demo_cloud().rgb).save(tmp_path / "whole.jpg")
    (tmp_path / "cut.jpg").write_bytes((tmp_path / "whole.jpg").read_bytes()[:900])
    causes = {
        "depth.png": "depth image",
        "strip.png": "narrow",
        "cut.jpg": "trunc",
        "whole.jpg": "switched off",
    }
    assert main(["describe", "--no-pictures", *(str(tmp_path / name) for name in causes)]) == 2
    for line, cause in zip(capsys.readouterr().err.splitlines(), causes.values(), strict=True):
        assert cause in line


def test_offline_and_without_the_models_a_cloud_is_still_described(tmp_path):
    frame, bare = write_pcd(tmp_path / "a.pcd", demo_cloud()), {DETECTOR.variable: str(tmp_path)}
    command = [sys.executable, "-m", "mlcv_ros.cli", "describe", frame]
    run = subprocess.run(command, env=os.environ | bare, capture_output=True, text=True, check=True)
    assert "sofa" in run.stdout and "going without the picture models" in run.stderr


def test_the_node_warns_and_captions_first_and_then_reads_a_sign():
    cloud = signed_wall("EXIT", 2.0, 10, np.random.default_rng(2))
    with Rig("pictures:=true", rate_hz=3) as rig:
        rig.show(cloud_message(records(cloud)))
        rig.until(lambda: "Ready." in rig.speech)
        assert rig.scene["hazards"] and not rig.scene["timing_ms"]["picture"]
        rig.until(lambda: 'It reads "EXIT".' in rig.captions, 240)
        rig.until(lambda: "nouns on" in rig.health["pictures"])
