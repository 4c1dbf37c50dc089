"""What detecting in 8-bit arithmetic costs in AP, on VOC2007 val. Exits with 1 from 0.2 on.

python benchmarks/rounding.py VOC_FOLDER RELEASE4_FOLDER [--models release parts roots]

Models learn from train. Each class is scored on the val images that hold any of the classes.
"""

import argparse
import sys
from pathlib import Path

import numpy as np

import hscfeat as hf

FEW = ["bicycle", "bus", "horse", "motorbike"]
CLASSES = {"release": FEW, "parts": FEW, "roots": [*FEW, "car", "person", "train", "tvmonitor"]}
MOST_LOSS = 0.2

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("voc")
parser.add_argument("release", type=Path)
parser.add_argument("--models", nargs="+", choices=CLASSES, default=list(CLASSES))
args = parser.parse_args()

losses = []
for kind in args.models:
    classes = CLASSES[kind]
    train, val = (
        [image for image in hf.datasets.load_voc(args.voc, split) if {*image.labels} & {*classes}]
        for split in ("train", "val")
    )
    if kind == "release":
        detectors = {c: hf.load_dpm_release(args.release / f"{c}_final.mat") for c in classes}
    else:
        options = {"n_components": 1, "n_parts": 8 * (kind == "parts"), "validate": False}
        detectors = hf.train_detectors(train, classes, zoom=1, recipe="paper", **options)
    curves = (hf.evaluation.evaluate_detectors(detectors, val, exact=e) for e in (True, False))
    exact, quick = (100 * np.array([c.ap_area for c in each.values()]) for each in curves)
    print(f"{kind}: area AP {exact.mean():.2f} exact, {quick.mean():.2f} in bytes;", end=" ")
    print(f"by class, {np.round(quick - exact, 2)}", flush=True)
    losses.append(np.mean(exact - quick))
sys.exit(int(max(losses) >= MOST_LOSS))
