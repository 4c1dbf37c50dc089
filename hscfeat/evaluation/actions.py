"""Accuracy of action recognition, leaving out one actor or one clip at a time."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from sklearn.base import clone
from sklearn.metrics import confusion_matrix
from threadpoolctl import threadpool_limits

from .. import _checks
from .._parallel import parallel_map
from ..actions.classifier import ActionClassifier, as_clips, labels_of
from ..actions.svm import RbfSvm
from ..datasets.clips import Clip


@dataclass(frozen=True, eq=False)
class ActionReport:
    """Each clip's label, and what a classifier that had not seen its fold took it for.

    Attributes
    ----------
    labels, predictions : ndarray of shape (n_clips,)
    """

    labels: np.ndarray
    predictions: np.ndarray

    @property
    def classes(self) -> np.ndarray:
        """The sorted labels, of shape (n_classes,)."""
        return np.unique(self.labels)

    @property
    def accuracy(self) -> float:
        """The share of clips that were named rightly."""
        return float(np.mean(self.labels == self.predictions))

    @property
    def confusion(self) -> np.ndarray:
        """Counts (n_classes, n_classes), with the true class in the rows."""
        return confusion_matrix(self.labels, self.predictions, labels=self.classes)

    def __repr__(self) -> str:
        return f"<ActionReport of {len(self.labels)} clips: accuracy {self.accuracy:.3f}>"


def evaluate_actions(
    classifier: ActionClassifier,
    clips: Iterable[Clip],
    leave_out: str = "actor",
    *,
    patterns_per_fold: bool = False,
) -> ActionReport:
    """Cross-validate a classifier's settings. The classifier itself is not changed.

    The reduction and the SVM, with its settings, are fitted inside each fold.

    Parameters
    ----------
    classifier : ActionClassifier
    clips : iterable of Clip
    leave_out : {"actor", "clip"}
    patterns_per_fold : bool
        By default the patterns are learned once, without labels, from 400 frames spread over *all*
        clips, and each clip is described once. True repeats both in each fold, without its clips.

    Returns
    -------
    ActionReport
    """
    return compare_actions(
        classifier, clips, {"": {}}, leave_out, patterns_per_fold=patterns_per_fold
    )[""]


def compare_actions(
    classifier: ActionClassifier,
    clips: Iterable[Clip],
    variants: Mapping[str, Mapping[str, object]],
    leave_out: str = "actor",
    *,
    patterns_per_fold: bool = False,
) -> dict[str, ActionReport]:
    """Cross-validate variants of a classifier that can share their descriptors.

    Parameters
    ----------
    classifier : ActionClassifier
    clips : iterable of Clip
    variants : mapping from name to settings
        Each may change ``n_dimensions`` and ``C``, and take fewer ``inputs``.
    leave_out, patterns_per_fold
        As for `evaluate_actions`.

    Returns
    -------
    dict from name to ActionReport
    """
    clips = as_clips(clips)
    labels, folds = labels_of(clips), _folds(clips, leave_out)
    settings = {}
    for name, changes in variants.items():
        for key in changes:
            _checks.choice("a variant's setting", key, "inputs", "n_dimensions", "C")
        settings[name] = clone(classifier).set_params(**changes)
        for kind in settings[name].checked_inputs():
            _checks.choice("a variant's input", kind, *classifier.checked_inputs())

    predictions = {name: labels.copy() for name in variants}
    for shared in [[fold] for fold in folds] if patterns_per_fold else [folds]:
        seen = [
            c for c, out in zip(clips, shared[0], strict=True) if not (out and patterns_per_fold)
        ]
        described = clone(classifier).fit_descriptors(seen).describe(clips)
        predict = partial(_predict_fold, settings, described, labels)
        with threadpool_limits(1):
            results = list(parallel_map(predict, shared, classifier.n_jobs, "Folds"))
        for held_out, result in zip(shared, results, strict=True):
            for name in variants:
                predictions[name][held_out] = result[name]
    return {name: ActionReport(labels, predictions[name]) for name in variants}


def _folds(clips: Sequence[Clip], leave_out: str) -> list[np.ndarray]:
    owners = np.arange(len(clips))
    if _checks.choice("leave_out", leave_out, "actor", "clip") == "actor":
        if bare := [clip.name for clip in clips if clip.actor is None]:
            raise ValueError(
                f"{len(bare)} clips have no actor, such as {bare[0]!r}; "
                f"name the actors, or use leave_out='clip'"
            )
        owners = np.array([clip.actor for clip in clips])
    folds = [owners == owner for owner in np.unique(owners)]
    if any(len(set(labels_of(clips)[~fold])) < 2 for fold in folds):
        raise ValueError(f"leaving out one {leave_out} must leave clips of two classes to train on")
    return folds


def _predict_fold(
    settings: Mapping[str, ActionClassifier],
    described: Mapping[str, list[np.ndarray]],
    labels: np.ndarray,
    held_out: np.ndarray,
) -> dict[str, np.ndarray]:
    names, classes = np.unique(labels[~held_out], return_inverse=True)
    pooled, predictions = {}, {}
    for name, variant in settings.items():
        keys = [(kind, variant.n_dimensions) for kind in variant.checked_inputs()]
        for key in keys:
            if key not in pooled:
                training = [described[key[0]][i] for i in np.flatnonzero(~held_out)]
                pooled[key] = variant.fit_pooling(training)(described[key[0]])
        samples = np.hstack([pooled[key] for key in keys])
        svm = RbfSvm.fit(samples[~held_out], classes, variant.C)
        predictions[name] = names[svm.predict(samples[held_out])]
    return predictions
