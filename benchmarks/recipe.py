"""What each step from the paper's recipe to ours adds on VOC2007 val, and what it costs.

python benchmarks/recipe.py VOC_FOLDER RELEASE4_FOLDER [STEP ...]

Each step is added alone to the paper's recipe, and takes about 7 minutes on one core.
"""

import argparse
import sys
import time
from dataclasses import replace
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "examples"))

import numpy as np
import voc

import hscfeat as hf

CLASSES, N_WITH, N_WITHOUT = ["bicycle", "car", "cat", "motorbike", "person"], 100, 150
STEPS = {
    "paper": {},
    "box_prediction": {"box_prediction": True},
    "box_voting": {"box_voting": True},
    "overlap": {"overlap": 0.4},
    "stack": {"features": hf.Stacked([hf.HSC(), hf.HOG()], [1, 3])},
    "jitter": {"jitter": 1},
    "around": {"mine_around_boxes": True},
    "all": {"recipe": "tuned", "mine_around_boxes": True},
}


def sample(split):
    images = list(hf.datasets.load_voc(args.voc, split))
    kinds = [[image for image in images if label in image.labels][:N_WITH] for label in CLASSES]
    kinds.append([image for image in images if set(image.labels).isdisjoint(CLASSES)][:N_WITHOUT])
    return list({image.name: image for kind in kinds for image in kind}.values())


def measure(features=None, **options):
    began = time.process_time()
    options |= {"validate": False, "n_jobs": 1}
    detectors = voc.train(train, train, CLASSES, features, args.release, **options)
    trained = time.process_time()
    coarse = {label: replace(detector, interval=5) for label, detector in detectors.items()}
    curves = hf.evaluation.evaluate_detectors(coarse, val, max_candidates=1000, n_jobs=1)
    aps = [100 * curve.ap_area for curve in curves.values()]
    return (
        f"area AP {np.mean(aps):.1f} {np.round(aps, 1)}; training {trained - began:.0f} s; "
        f"detection {1000 * (time.process_time() - trained) / len(val):.0f} ms"
    )


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("voc")
parser.add_argument("release", type=Path, help="the folder of CLASS_final.mat files")
parser.add_argument("steps", nargs="*", default=STEPS, help=", ".join(STEPS))
args = parser.parse_args()

train, val = sample("train"), sample("val")
for step in args.steps:
    print(f"{step}: {measure(**STEPS[step])}", flush=True)
