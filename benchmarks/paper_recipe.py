"""Our recipe on the HSC paper's test sets. These runs make the bundled models."""

import time
from dataclasses import replace
from functools import partial

import inria
import numpy as np
import paper_inria
import paper_voc
from ledger import figure, with_seconds

import hscfeat as hf
from hscfeat.datasets import box_iou

# The mean of what release 4 predicts on the crops. Its predictor learned from their true boxes.
CROP_BOX = (31.5, 29.5, 64.5, 126.5)
INRIA_OPTIONS = {"recipe": "tuned", "n_parts": 8, "sharpening": 3}


def in_half_precision(detector):
    """Filters rounded so compress to about half, and still hold more than the bytes that scan."""
    components = [
        replace(each, root=each.root.astype(np.float16), parts=each.parts.astype(np.float16))
        for each in detector.components
    ]
    return replace(detector, components=components)


class Voc(paper_voc.Table2b):
    classes = ("bicycle", "bus", "car", "cat", "diningtable", "motorbike", "person")
    stored = staticmethod(in_half_precision)

    def options(self, label):
        cache_bytes = 6 * 2**30 if label == "person" else 2**31
        return {"recipe": "tuned", "mine_around_boxes": True, "cache_bytes": cache_bytes}

    def rounds(self):
        """One pass then scores all classes on shared pyramids, with every core."""
        wanted = [label for label in self.classes if label in self.args.classes]
        if left := [label for label in wanted if f"recipe-{label}" not in self.ledger]:
            yield [partial(self.trained, "recipe", None, labels) for labels in self.groups(left)]
            yield [partial(self.measure, "recipe", None, left, self.args.jobs)]

    def tables(self):
        rows = {
            label: [self.ap("recipe", label), self.ap("hsc", label), paper_voc.PAPER[label][3]]
            for label in self.classes
        }
        rows["Mean"] = np.mean(list(rows.values()), axis=0)
        head = ["Class", "Our recipe", "The paper's, run here", "As published"]
        return {"recipe_voc": [head, *([label, *map(figure, row)] for label, row in rows.items())]}


def placement(teacher, image):
    """The teacher's best window on a crop, which is enlarged for its root to fit."""
    if image.complete:
        return hf.Detections()
    found = teacher.detect(image, -2, min_size=28, overlap=1, max_candidates=50, n_jobs=1)
    return found[np.flatnonzero(box_iou(found.boxes, image.boxes)[:, 0] >= 0.7)[:1]]


class Inria(paper_inria.Experiment):
    def release(self, box_prediction):
        path = self.args.release / "inriaperson_final.mat"
        return hf.load_dpm_release(path, box_prediction=box_prediction)

    def pedestrian(self):
        if not (path := self.models / "recipe.npz").exists():
            began, teacher = time.process_time(), self.release(box_prediction=False)
            images = [i if i.complete else replace(i, boxes=CROP_BOX) for i in self.images("train")]
            told = [placement(teacher, image) for image in images]
            detector = inria.train(images, None, latent_from=told, n_jobs=1, **INRIA_OPTIONS)
            # Crops score higher than people in photographs, so their own threshold is too high.
            detector = in_half_precision(detector).with_threshold(0)
            with_seconds(detector, time.process_time() - began).save(path)
        return hf.load(path)

    def rounds(self):
        runs = {
            "recipe": (self.pedestrian, inria.SETTINGS | INRIA_OPTIONS),
            "release4-boxes": (partial(self.release, True), {"box_prediction": True}),
            "release4": (partial(self.release, False), {"box_prediction": False}),
        }
        yield [partial(self.measure, n, *run) for n, run in runs.items() if n not in self.ledger]

    def tables(self):
        rows = {
            "Our recipe, with parts": "recipe",
            "Release 4": "release4-boxes",
            "Release 4, no box prediction": "release4",
        }
        table = [[title, self.ap(name), self.ap(name, "area_ap")] for title, name in rows.items()]
        return {"recipe_inria": [["Model", "AP", "Area AP"], *table]}
