"""Judging a new detector without a test set: refit it without some images, then scan those."""

import warnings
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from .._parallel import parallel_map
from ..datasets import boxes as box_ops
from ..datasets.matching import PrecisionRecall
from ..datasets.records import AnnotatedImage, Detections
from ..features.cache import PyramidCache
from .fitting import Fit
from .mining import is_background
from .model import Detector
from .report import Remark, TrainingReport
from .student import Student

_N_FOLDS = 5
_MAX_IMAGES = 100  # with the object, and as many without
_MAX_SUSPECTS = 20


def group_sources(images: Sequence[AnnotatedImage]) -> list[list[int]]:
    """Images that must be held out together: those of one group, or of one file."""
    groups = defaultdict(list)
    for source, image in enumerate(images):
        groups[image.identity if image.group is None else image.group].append(source)
    return list(groups.values())


def _folds(fit: Fit, student: Student) -> list[tuple[list[int], list[int]]]:
    """For each fold, the images to leave out and those of them to scan."""
    images, random = fit.corpus.images, np.random.default_rng(fit.settings.random_state)
    groups = group_sources(images)
    groups = [groups[g] for g in random.permutation(len(groups))]
    holders = {source for source, _ in student.placed}
    with_object = [group for group in groups if not holders.isdisjoint(group)]
    without = [group for group in groups if holders.isdisjoint(group)]
    n_folds = min(_N_FOLDS, len(with_object))
    if n_folds < 2:
        return []
    share = min(sum(map(len, with_object)) / n_folds, _MAX_IMAGES)
    n_used = min(n_folds, int(_MAX_IMAGES / share))
    folds = []
    for fold in range(n_used):
        left_out, scanned = [], []
        for kind in (with_object, without):
            taken: list[int] = []
            for group in kind[fold::n_folds] if len(kind) > 1 else ():
                if len(taken) < _MAX_IMAGES // n_used:
                    taken += group
            left_out += taken
            scanned += taken[: 2 * _MAX_IMAGES // n_used]
        folds.append((left_out, scanned))
    return folds


def _scan_held_out(fit: Fit, student: Student) -> dict[int, Detections]:
    found: dict[int, Detections] = {}
    folds = _folds(fit, student)
    detectors = fit.refit_without(student, [np.array(left_out) for left_out, _ in folds])
    for detector, (_, scanned) in zip(detectors, folds, strict=True):
        scan = partial(
            scan_for_curve, student.finished(detector, fit.settings.box_prediction), fit.cache
        )
        results = parallel_map(
            scan, [fit.corpus.images[s] for s in scanned], fit.n_jobs, "Checking"
        )
        found.update(zip(scanned, results, strict=True))
    return found


def scan_for_curve(
    detector: Detector, cache: PyramidCache | None, image: AnnotatedImage
) -> Detections:
    min_size = None
    if not image.complete and len(image.boxes):  # a crop's size says nothing about the scenes'
        smallest = max(box_ops.sizes(image.boxes).min(), detector.min_size * detector.zoom / 8)
        min_size = min(smallest, detector.min_size)
    return detector.detect(image, -np.inf, min_size, cache=cache, n_jobs=1)


def _training_curve(student: Student) -> PrecisionRecall:
    positive = np.concatenate([s.cache.positive[s.live] for s in student.solvers])
    margins = np.concatenate([s.margins[s.live] for s in student.solvers])
    scores = np.where(positive, margins, -margins)
    order = np.argsort(-scores, kind="stable")
    return PrecisionRecall(scores[order], positive[order], int(positive.sum()))


def _suspects(fit: Fit, label: str, found: dict[int, Detections], floor: float) -> list[Remark]:
    alarms = []
    for source, detections in found.items():
        image = fit.corpus.images[source]
        boxes = image.boxes[image.has_label(label)]
        far = is_background(detections.boxes, boxes, np.ones(len(boxes), bool)) & image.complete
        strong = detections[far & (detections.scores > floor)]
        alarms += [
            (score, source, box) for score, box in zip(strong.scores, strong.boxes, strict=True)
        ]
    alarms.sort(key=lambda alarm: -alarm[0])
    return [
        fit.corpus.remark(source, box, f"scores {score:.2f}")
        for score, source, box in alarms[:_MAX_SUSPECTS]
    ]


def conclude(fit: Fit, student: Student) -> Detector:
    """The finished detector, with its threshold and report. The report's time is left at 0."""
    corpus = fit.corpus
    if any(solver.is_crowded for solver in student.solvers):
        warnings.warn(
            f"the examples that matter for {student.label!r} do not all fit in "
            f"cache_bytes={fit.settings.cache_bytes}; with more, it would learn from all of them",
            RuntimeWarning,
            stacklevel=2,
        )
    found = _scan_held_out(fit, student) if fit.settings.validate else {}
    images = [corpus.images[source] for source in found]
    curve = PrecisionRecall.from_detections(found.values(), images, student.label)
    threshold = (curve if curve.correct.any() else _training_curve(student)).threshold_for()
    unplaced = [box for box in student.boxes if (box.source, box.index) not in student.placed]
    skipped = [
        corpus.remark(box.source, corpus.images[box.source].boxes[box.index], reason)
        for boxes, reason in (
            (student.unusable, "too small, or outside the image"),
            (unplaced, "no window of the model fits its size and shape"),
        )
        for box in boxes
    ]
    report = TrainingReport(
        n_boxes=len(student.placed),
        skipped=skipped,
        held_out=curve if found else None,
        n_held_out=len(found),
        threshold=threshold,
        suspects=_suspects(fit, student.label, found, threshold),
        duality_gap=max(solver.gap for solver in student.solvers),
        seconds=0.0,
    )
    detector = student.finished(student.detector, fit.settings.box_prediction)
    return replace(detector, threshold=threshold, report=report)
