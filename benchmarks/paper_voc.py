"""The HSC paper on VOC2007: tables 2a and 2b, and half of figure 5."""

import time
from functools import partial

import numpy as np
import voc
from ledger import Ledger, figure, scores, with_seconds

import hscfeat as hf

# The paper's AP of HOG and HSC: with roots alone, then with parts.
PAPER = {
    "aeroplane": (20.5, 25.3, 30.3, 32.2),
    "bicycle": (47.7, 49.2, 56.4, 58.3),
    "bird": (9.2, 6.2, 9.7, 11.5),
    "boat": (11.3, 15.4, 15.6, 16.3),
    "bottle": (18.3, 24.0, 23.2, 30.6),
    "bus": (35.4, 44.3, 49.1, 49.9),
    "car": (40.8, 45.6, 51.1, 54.8),
    "cat": (4.0, 12.0, 14.9, 23.5),
    "chair": (12.2, 15.6, 19.6, 21.5),
    "cow": (23.4, 27.7, 21.6, 27.7),
    "diningtable": (11.2, 16.1, 19.6, 34.0),
    "dog": (2.6, 10.8, 10.7, 13.7),
    "horse": (41.0, 43.3, 56.0, 58.1),
    "motorbike": (30.3, 42.7, 47.3, 51.6),
    "person": (21.0, 28.5, 40.0, 39.9),
    "pottedplant": (6.6, 10.8, 12.8, 12.4),
    "sheep": (11.8, 20.9, 16.7, 23.5),
    "sofa": (16.0, 25.1, 27.9, 34.4),
    "train": (31.5, 34.4, 41.0, 47.4),
    "tvmonitor": (32.5, 39.8, 39.5, 45.2),
}
CLASSES = list(PAPER)
SCORED_TOGETHER, TRAINED_TOGETHER = 10, 5


class Experiment:
    """Trains classes under the supervision of release 4, and scores them on the whole test set."""

    n_parts = 0

    def __init__(self, args):
        self.args, self.folder = args, "voc_parts" if self.n_parts else "voc_roots"
        self.ledger = Ledger(args.results / self.folder)
        self.models = args.models / self.folder
        self.models.mkdir(parents=True, exist_ok=True)

    def images(self, split):
        return hf.datasets.load_voc(self.args.data / "VOCdevkit", split)

    def jobs(self, name, features, classes, n_workers):
        """The classes of a job share their pyramids."""
        left = [label for label in classes if f"{name}-{label}" not in self.ledger]
        n_jobs = min(n_workers * -(-len(left) // (n_workers * SCORED_TOGETHER)), len(left))
        return [partial(self.measure, name, features, left[i::n_jobs]) for i in range(n_jobs)]

    def options(self, label):
        """Only a model for users needs a threshold, and validation leaves the weights alone."""
        cache_bytes = 2**32 if label == "person" else 2**30  # room for its support vectors
        return {"n_parts": self.n_parts, "cache_bytes": cache_bytes, "validate": False}

    def groups(self, labels):
        """Classes with equal options, few enough for their caches to fit in memory together."""
        for alike in ([c for c in labels if (c == "person") == own] for own in (False, True)):
            n_groups = -(-len(alike) // TRAINED_TOGETHER)
            yield from (alike[first::n_groups] for first in range(n_groups))

    def stored(self, detector):
        return detector

    def trained(self, name, features, classes):
        paths = {label: self.models / f"{name}-{label}.npz" for label in classes}
        left = [label for label, path in paths.items() if not path.exists()]
        for labels in self.groups(left):
            checkpoint = self.models / f"{name}-{'-'.join(labels)}.checkpoint"
            options = self.options(labels[0]) | {"checkpoint": checkpoint, "n_jobs": 1}
            splits, began = map(self.images, voc.SPLITS[:2]), time.process_time()
            detectors = voc.train(*splits, labels, features, self.args.release, **options)
            seconds = time.process_time() - began
            for label, detector in detectors.items():
                with_seconds(self.stored(detector), seconds).save(paths[label])
            checkpoint.unlink()
        return {label: hf.load(path) for label, path in paths.items()}

    def measure(self, name, features, classes, n_jobs=1):
        detectors, began = self.trained(name, features, classes), time.process_time()
        curves = hf.evaluation.evaluate_detectors(detectors, self.images("test"), n_jobs=n_jobs)
        test_seconds = round(time.process_time() - began)
        for label, detector in detectors.items():
            self.ledger[f"{name}-{label}"] = scores(curves[label]) | {
                "settings": voc.SETTINGS | self.options(label) | {"latent_from": "release 4"},
                "features": repr(detector.features),
                "n_boxes": detector.report.n_boxes,
                "cpu_seconds": {"train": round(detector.report.seconds), "test": test_seconds},
                "shared_by": " ".join(classes),
            }

    def ap(self, name, label):
        return self.ledger.ap(f"{name}-{label}")


class Table2a(Experiment):
    name, paper_columns = "table2a", (0, 1)

    def rounds(self):
        kinds = {"hsc": hf.HSC(), "hog": hf.HOG()}
        classes, n_workers = self.args.classes, self.args.jobs
        yield [j for k in self.args.features for j in self.jobs(k, kinds[k], classes, n_workers)]

    def tables(self):
        hog, hsc = self.paper_columns
        aps = {c: [self.ap("hog", c), p[hog], self.ap("hsc", c), p[hsc]] for c, p in PAPER.items()}
        rows = {label: row for label, row in aps.items() if not np.isnan(row[::2]).all()}
        if rows:
            rows[f"Mean of {len(rows)}"] = np.mean(list(rows.values()), axis=0)
        head = ["Class", "HOG", "Paper", "HSC", "Paper"]
        return {self.name: [head, *([label, *map(figure, row)] for label, row in rows.items())]}


class Table2b(Table2a):
    name, paper_columns = "table2b", (2, 3)
    n_parts = 8


class Figure5(Experiment):
    """Roots on HSC shortened by the SVD of these classes' own roots, or of the training images."""

    classes, sizes = ("bus", "cat", "diningtable", "motorbike"), (20, 50, 100)

    def rounds(self):
        hsc = hf.HSC()
        yield self.jobs("hsc", hsc, self.classes, self.args.jobs)
        names = [f"{kind}{size}" for kind in ("model", "data") for size in self.sizes]
        if all(f"{name}-{label}" in self.ledger for name in names for label in self.classes):
            return
        bases = {
            "model": hf.model_projection(self.trained("hsc", hsc, self.classes), max(self.sizes)),
            "data": hf.data_projection(hsc, self.images("train")[:500], max(self.sizes)),
        }
        yield [
            job
            for size in self.sizes[::-1]
            for kind, basis in bases.items()
            for job in self.jobs(
                f"{kind}{size}", hsc.with_projection(basis[:size]), self.classes, 1
            )
        ]

    def tables(self):
        table = [["Channels", "SVD of", *self.classes, "Mean"]]
        rows = [(size, kind, f"{kind}{size}") for size in self.sizes for kind in ("model", "data")]
        for size, kind, name in [*rows, (300, "none", "hsc")]:
            aps = [self.ap(name, label) for label in self.classes]
            table.append([size, kind, *map(figure, [*aps, np.mean(aps)])])
        return {"figure5_voc": table}
