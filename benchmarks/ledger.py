"""Result files, one for each piece of a long run, so that a stopped run resumes."""

import csv
import json
import math
import os
import platform
from dataclasses import replace
from pathlib import Path

import hscfeat as hf

ROOT = Path(__file__).parents[1]
RESULTS = ROOT / "benchmarks/results"


def hardware():
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    cpu = names[0] if names else platform.processor()
    return {"cpu": cpu, "cores": os.cpu_count(), "tier": hf.simd_tier()}


def scores(curve):
    return {"ap": round(100 * curve.ap_voc2007, 2), "area_ap": round(100 * curve.ap_area, 2)}


def with_seconds(detector, seconds):
    """A stored model carries its training time to the run that scores it."""
    return replace(detector, report=replace(detector.report, seconds=seconds))


def figure(value):
    return "" if math.isnan(value) else f"{value:.1f}"


def write_table(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)


class Ledger:
    """A mapping from names to JSON files in a folder. Delete a file to measure it again."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)

    def __contains__(self, name):
        return (self.folder / f"{name}.json").exists()

    def __getitem__(self, name):
        return json.loads((self.folder / f"{name}.json").read_text())

    def ap(self, name, kind="ap"):
        """NaN if it is not measured yet."""
        return self[name][kind] if name in self else math.nan

    def __setitem__(self, name, result):
        partial = self.folder / f"{name}.partial"
        partial.write_text(json.dumps(result | {"hardware": hardware()}, indent=1) + "\n")
        partial.replace(self.folder / f"{name}.json")
