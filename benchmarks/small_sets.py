"""Our defaults beside dlib's detector, both trained on the same few VOC2007 images.

python benchmarks/small_sets.py VOC_FOLDER [--methods dlib hog paper default]

Images are drawn from train. dlib's C is chosen on the first 1,000 val images. All are
scored on the first 1,000 test images. A stopped run resumes. Exits with 1 if a target is missed.
"""

import argparse
import itertools
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import dlib_peer
import numpy as np
from joblib import Parallel, cpu_count, delayed
from ledger import RESULTS, Ledger, scores

import hscfeat as hf

CLASSES, N_DRAWS, N_SCORED, N_TIMED = ["bicycle", "car", "tvmonitor"], 3, 1000, 20
LEAD_BY_SIZE = {10: 5, 30: 10, 100: 10}  # in area AP
SECONDS_FOR_30 = 60
OURS = {
    "hog": {"features": hf.HOG(), "recipe": "paper"},
    "paper": {"recipe": "paper"},
    "default": {},
}
DLIB_COSTS = [1, 10, 100]
DLIB_WINDOW_AREA = 80 * 80  # its default; 64 * 64 did worse on val, with 10 images


def draw(label, size, number):
    holders = [image for image in train if (image.has_label(label) & ~image.difficult).any()]
    return [holders[i] for i in np.random.default_rng(number).permutation(len(holders))[:size]]


class Ours:
    def __init__(self, images, label, options):
        began = time.perf_counter()
        self.detector = hf.train_detector(images, label, **options)
        self.facts = {"train_seconds": round(time.perf_counter() - began, 1)}
        self.facts |= {"n_boxes": self.detector.report.n_boxes, "zoom": self.detector.zoom}
        self.label, self.threshold = label, self.detector.threshold

    def detect(self, image):
        return self.detector.detect(image, n_jobs=1)

    @staticmethod
    def curves(models, images):
        detectors = {str(number): model.detector for number, model in enumerate(models)}
        return list(hf.evaluation.evaluate_detectors(detectors, images).values())


class Dlib:
    threshold = 0.0

    def __init__(self, images, label, cost):
        # It trains and scans at the enlargement that our defaults choose, and never below 1.
        quick = hf.train_detector(
            images, label, hf.HOG(), relabel=False, validate=False, passes=0.1
        )
        self.label, self.zoom, self.path = label, max(quick.zoom, 1), next(dlib_files)
        seconds, n_boxes = dlib_peer.train(
            images, label, cost, self.zoom, DLIB_WINDOW_AREA, self.path, args.dlib_threads
        )
        self.facts = {"train_seconds": round(seconds, 1), "n_boxes": n_boxes}
        self.facts |= {"zoom": self.zoom, "C": cost}
        self.detector = dlib_peer.load(self.path)

    def detect(self, image):
        return dlib_peer.detect([self.detector], image, self.zoom, self.threshold)

    @staticmethod
    def curves(models, images):
        found = defaultdict(list)
        for zoom in {model.zoom for model in models}:
            paths = [model.path for model in models if model.zoom == zoom]
            shares = np.array_split(np.array(images, object), args.dlib_threads)
            scans = (delayed(dlib_peer.detect_all)(paths, share, zoom) for share in shares)
            for results in itertools.chain(*Parallel(args.dlib_threads)(scans)):
                for path, result in zip(paths, results, strict=True):
                    found[path].append(result)
        return [hf.evaluation.evaluate_detections(found[m.path], images, m.label) for m in models]


def dlib_cost(size, label):
    """The best C on the first draw."""
    if (name := f"dlib-{size}-validation-{label}") not in ledger:
        models = [Dlib(draw(label, size, 0), label, cost) for cost in DLIB_COSTS]
        curves = Dlib.curves(models, hf.datasets.load_voc(args.voc, "val")[:N_SCORED])
        trials = zip(DLIB_COSTS, map(scores, curves), strict=True)
        ledger[name] = {"trials": [{"C": c, "area_ap": each["area_ap"]} for c, each in trials]}
    return max(ledger[name]["trials"], key=lambda trial: trial["area_ap"])["C"]


def measure(method, size):
    draws = [(draw(label, size, n), label) for label in CLASSES for n in range(N_DRAWS)]
    if method == "dlib":
        models = [Dlib(images, label, dlib_cost(size, label)) for images, label in draws]
    else:
        models = [Ours(*each, OURS[method]) for each in draws]
    runs, timed = [], [hf.AnnotatedImage(image.read()) for image in test[:N_TIMED]]
    for model, curve in zip(models, models[0].curves(models, test), strict=True):
        began = time.perf_counter()
        for image in timed:
            model.detect(image)
        detect_ms = 1000 * (time.perf_counter() - began) / N_TIMED
        measured = {"f1": round(curve.at(model.threshold)[2], 3), "detect_ms": round(detect_ms, 1)}
        runs.append({"label": model.label, **scores(curve), **measured, **model.facts})
    return {"runs": runs}


def mean(method, size, key):
    return np.mean([run[key] for run in ledger[f"{method}-{size}"]["runs"]])


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("voc")
parser.add_argument("--methods", nargs="*", default=["dlib", *OURS])
parser.add_argument("--results", type=Path, default=RESULTS / "small_sets")
parser.add_argument("--dlib-threads", type=int, default=cpu_count())
args = parser.parse_args()

ledger, missed = Ledger(args.results), False
train = list(hf.datasets.load_voc(args.voc, "train"))
test = list(hf.datasets.load_voc(args.voc, "test")[:N_SCORED])
with tempfile.TemporaryDirectory() as folder:
    dlib_files = (Path(folder, f"{number}.svm") for number in itertools.count())
    for size, label in itertools.product(LEAD_BY_SIZE, CLASSES):
        dlib_cost(size, label)
    for size, method in itertools.product(LEAD_BY_SIZE, args.methods):
        if f"{method}-{size}" not in ledger:
            ledger[f"{method}-{size}"] = measure(method, size)
        keys = "area_ap", "ap", "f1", "train_seconds", "detect_ms"
        print(size, method, *(f"{key} {mean(method, size, key):.2f};" for key in keys), flush=True)

if {"dlib", "default"} <= set(args.methods):
    for size, wanted in LEAD_BY_SIZE.items():
        lead = mean("default", size, "area_ap") - mean("dlib", size, "area_ap")
        print(f"{size} images: we lead by {lead:.1f} area AP (target {wanted})")
        missed |= lead < wanted
    slowest = max(run["train_seconds"] for run in ledger["default-30"]["runs"])
    print(f"30 images train in at most {slowest:.0f} s (target {SECONDS_FOR_30})")
    missed |= slowest >= SECONDS_FOR_30
sys.exit(int(missed))
