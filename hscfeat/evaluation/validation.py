"""Cross-validation of detector training."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from .. import _checks
from .._parallel import parallel_map
from ..datasets.matching import PrecisionRecall
from ..datasets.records import AnnotatedImage, Detections, as_annotated, require_label
from ..detection import train_detector
from ..detection.holdout import group_sources, scan_for_curve


@dataclass(frozen=True, eq=False)
class CrossValidation:
    """What detectors trained without an image found in it.

    Attributes
    ----------
    found : list of Detections
        For each image, with no threshold.
    folds : ndarray of shape (n_images,)
        The fold of each image.
    curve : PrecisionRecall
        Over all images together.
    fold_curves : list of PrecisionRecall
        Their spread tells how far to trust `curve`.
    """

    found: list[Detections] = field(repr=False)
    folds: np.ndarray = field(repr=False)
    curve: PrecisionRecall
    fold_curves: list[PrecisionRecall] = field(repr=False)


def cross_validate(
    images: Iterable[AnnotatedImage],
    label: str,
    n_folds: int = 5,
    *,
    groups: Sequence[Hashable] | None = None,
    n_jobs: int | None = None,
    **options: Any,
) -> CrossValidation:
    """Train from scratch without each fold, and detect in it.

    Parameters
    ----------
    images : iterable of AnnotatedImage
    label : str
    n_folds : int
    groups : sequence of shape (n_images,), optional
        Images of one group, such as one scene or one day, stay in one fold. By default, the images'
        own ``group``.
    n_jobs : int, optional
        Folds at a time; by default, one for each usable core.
    **options
        Arguments of `train_detector`.

    Returns
    -------
    CrossValidation
    """
    images = list(images)
    require_label(images, label)
    if "checkpoint" in options:
        raise ValueError("folds cannot share a checkpoint")
    if options.get("negatives") is not None:
        options["negatives"] = list(options["negatives"])
    if groups is not None:
        if len(groups) != len(images):
            raise ValueError(f"there are {len(groups)} groups for {len(images)} images")
        images = [replace(i, group=str(group)) for i, group in zip(images, groups, strict=True)]
    members = group_sources(images)
    objects = np.array([(image.has_label(label) & ~image.difficult).sum() for image in images])
    holds = np.array([objects[group].any() for group in members])
    if _checks.integer("n_folds", n_folds, 2) > holds.sum():
        raise ValueError(f"n_folds is {n_folds}, but only {holds.sum()} groups hold a {label!r}")

    # Dealt in turn, those with the object first, so that every fold gets its share.
    order = np.random.default_rng(options.get("random_state", 0)).permutation(len(members))
    folds = np.empty(len(images), int)
    for turn, g in enumerate(order[np.argsort(~holds[order], kind="stable")]):
        folds[members[g]] = turn % n_folds
    held_out = [np.flatnonzero(folds == fold) for fold in range(n_folds)]
    run = partial(_run_fold, images, label, options | {"validate": False, "n_jobs": 1})
    found, fold_curves = [Detections()] * len(images), []
    for sources, results in zip(
        held_out, parallel_map(run, held_out, n_jobs, "Folds"), strict=True
    ):
        fold_curves.append(
            PrecisionRecall.from_detections(results, [images[s] for s in sources], label)
        )
        for source, result in zip(sources, results, strict=True):
            found[source] = result
    curve = PrecisionRecall.from_detections(found, images, label)
    return CrossValidation(found, folds, curve, fold_curves)


def _run_fold(
    images: list[AnnotatedImage], label: str, options: dict[str, Any], held_out: np.ndarray
) -> list[Detections]:
    kept = np.setdiff1d(np.arange(len(images)), held_out)
    options = dict(options)
    if isinstance(given := options.get("latent_from"), Sequence):
        options["latent_from"] = [given[source] for source in kept]
    if options.get("negatives") is not None:
        unseen = {images[source].identity for source in held_out}
        options["negatives"] = [
            n for n in options["negatives"] if as_annotated(n).identity not in unseen
        ]
    detector = train_detector([images[source] for source in kept], label, **options)
    return [scan_for_curve(detector, options.get("cache"), images[source]) for source in held_out]
