"""The parts of the benchmarks that a wrong figure could come from."""

import random
import sys

import pytest
import yaml
from conftest import ROOT
from seqeval.metrics import f1_score

from benchmarks import accuracy, columns, measure
from benchmarks.peers.features import features


def test_f1_agrees_with_seqeval_on_any_tags():
    rng = random.Random(0)
    gold, predicted = (
        [rng.choices(["O", "B-X", "I-X", "B-Y", "I-Y"], k=6) for _ in range(500)] for _ in range(2)
    )
    pairs = [[([], tags) for tags in each] for each in (gold, predicted)]
    expected = 100 * f1_score(gold, predicted)
    assert columns.f1(*pairs) == pytest.approx(expected)
    assert columns.f1(pairs[0], columns.recoded(pairs[1], bioes=True)) == pytest.approx(expected)


def test_the_peers_get_the_25_baseline_features():
    rows = features(["In", "mid-2024", "McCoy", "left"])
    assert [len(set(row)) for row in rows] == [25] * 4
    assert {"h-1=x-d", "hhh=x-d|XxXx|x", "ll+=mccoy|left", "p4=McCo", "l2=</s>"} < set(rows[2])


def test_calibration_error_weighs_bins_by_their_size():
    claims = [(0.95, True)] * 3 + [(0.25, True)]
    assert accuracy.calibration_error(claims) == pytest.approx(0.75 * 0.05 + 0.25 * 0.75)


def test_the_ablation_covers_every_template_of_the_default_preset():
    text = (ROOT / "configs/crf.yaml").read_text(encoding="utf-8")
    grouped = [template for group in accuracy.feature_groups(text).values() for template in group]
    assert grouped == yaml.safe_load(text)["features"]


def test_peak_memory_is_the_commands_own():
    ballast = b"x" * 200_000_000
    small, large = (
        measure.once([sys.executable, "-c", f"b'x' * {size}"]) for size in (1, len(ballast) // 2)
    )
    assert small.megabytes < 50 and 100 < large.megabytes < 150


def test_a_feature_group_is_named_by_the_first_line_of_its_comment():
    text = (
        "features:\n  # Words.\n  - word  # as written\n  - bias\n\n"
        "  # Shapes,\n  # such as Xx.\n  - shape@-1..1\n# Training.\nparams:\n  epochs: 1\n"
    )
    assert accuracy.feature_groups(text) == {"Words": ["word", "bias"], "Shapes": ["shape@-1..1"]}
