"""Average precision of detections and of detectors."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .. import _checks
from ..datasets.matching import PrecisionRecall
from ..datasets.records import AnnotatedImage, Detections, count_labels, require_label
from ..detection import Detector, detect_many


def evaluate_detections(
    found_per_image: Iterable[Detections],
    images: Sequence[AnnotatedImage],
    label: str,
    *,
    min_iou: float = 0.5,
) -> PrecisionRecall:
    """Score detections by the rules of PASCAL VOC.

    A detection is true if it is the best-scoring one whose nearest box it overlaps enough. Those on
    difficult boxes or in crowds count neither way.

    Parameters
    ----------
    found_per_image : iterable of Detections
    images : sequence of AnnotatedImage
        One for each entry of `found_per_image`.
    label : str
        It must occur in `images`, unless they have no boxes at all.
    min_iou : float

    Returns
    -------
    PrecisionRecall
    """
    _check_label(images, label)
    min_iou = _checks.number("min_iou", min_iou, 1e-6, 1)
    return PrecisionRecall.from_detections(found_per_image, images, label, min_iou)


def evaluate_detector(
    detector: Detector, images: Sequence[AnnotatedImage], label: str | None = None, **options: Any
) -> PrecisionRecall:
    """Scan images with no threshold, so that AP is not understated, and score the detections.

    Parameters
    ----------
    detector : Detector
    images : sequence of AnnotatedImage
    label : str, optional
        By default, the detector's.
    **options
        Arguments of `detect_many`.

    Returns
    -------
    PrecisionRecall
    """
    labelled = detector if label is None else replace(detector, label=label)
    return evaluate_detectors({"": labelled}, images, **options)[""]


def evaluate_detectors(
    detectors: Mapping[str, Detector], images: Sequence[AnnotatedImage], **options: Any
) -> dict[str, PrecisionRecall]:
    """Evaluate several detectors, each on its own label, in one pass over the images.

    Parameters
    ----------
    detectors : mapping from name to Detector
    images : sequence of AnnotatedImage
    **options
        Arguments of `detect_many`.

    Returns
    -------
    dict from name to PrecisionRecall
    """
    for detector in detectors.values():
        _check_label(images, detector.label)
    found: dict[str, list[Detections]] = {name: [] for name in detectors}
    options = {"threshold": -np.inf, "part_boxes": False, **options}
    for results in detect_many(detectors, images, **options):
        for name, kept in found.items():
            kept.append(results[name])
    return {
        name: evaluate_detections(found[name], images, detector.label)
        for name, detector in detectors.items()
    }


def _check_label(images: Sequence[AnnotatedImage], label: str) -> None:
    if count_labels(images):
        require_label(images, label)
