"""Runs the commands that reproduce the HSC paper, on a few images."""

import csv
import json
import subprocess
import sys
from pathlib import Path

import pytest

import hscfeat as hf

PAPER = Path(__file__).parents[1] / "benchmarks/paper.py"


@pytest.mark.slow
def test_a_table_is_measured_once_and_set_beside_the_paper(data, tmp_path):
    voc, source = tmp_path / "VOCdevkit", data / "voc2007-mini"
    (voc / "ImageSets/Main").mkdir(parents=True)
    for folder in ("Annotations", "JPEGImages"):
        (voc / folder).symlink_to((source / folder).resolve())
    images = hf.datasets.load_voc(source, "trainval")
    with_one = [image.name for image in images if "bicycle" in image.labels][:30]
    without = [image.name for image in images if "bicycle" not in image.labels][:10]
    for split, names in (("trainval", with_one), ("train", without), ("test", with_one[:10])):
        (voc / f"ImageSets/Main/{split}.txt").write_text("\n".join(names))
    command = [sys.executable, PAPER, "table2a", tmp_path, data / "dpm-models/release4"]
    command += ["--classes", "bicycle", "--features", "hog"]
    command += [f"--{name}={tmp_path / name}" for name in ("models", "results", "tables")]

    subprocess.run(command, check=True)
    path = tmp_path / "results/voc_roots/hog-bicycle.json"
    result = json.loads(path.read_text())
    assert result["ap"] > 50  # on images that it learned from
    path.write_text(json.dumps(result | {"ap": 12.3}))
    subprocess.run(command, check=True)
    table = list(csv.reader((tmp_path / "tables/table2a.csv").read_text().splitlines()))
    assert table[1] == ["bicycle", "12.3", "47.7", "", "49.2"]
