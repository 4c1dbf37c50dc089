"""A multi-class RBF SVM that scikit-learn fits, and that is kept as plain arrays."""

import itertools
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.svm import SVC

from .. import _checks

# Best first where they tie. Gamma is relative to the mean squared distance between samples.
_GRID = list(itertools.product([10.0, 100.0, 1.0], [0.5, 0.125, 2.0]))
_INNER_FOLDS = 5


@dataclass(frozen=True, eq=False)
class RbfSvm:
    """One-against-one machines; `coefficients` has a row for each pair of classes, in order."""

    n_classes: int
    gamma: float
    vectors: np.ndarray
    coefficients: np.ndarray
    intercepts: np.ndarray

    def __post_init__(self) -> None:
        n_pairs = self.n_classes * (_checks.integer("n_classes", self.n_classes, 2) - 1) // 2
        _checks.number("gamma", self.gamma, 0, 1e300)
        _checks.finite_array("vectors", self.vectors, (None, None), float)
        _checks.finite_array("coefficients", self.coefficients, (n_pairs, len(self.vectors)), float)
        _checks.finite_array("intercepts", self.intercepts, (n_pairs,), float)

    @classmethod
    def fit(cls, samples: np.ndarray, classes: np.ndarray, C: float | None = None) -> Self:
        """`classes` are 0, 1, ...; gamma, and C unless it is given, are cross-validated."""
        distances = cdist(samples, samples, "sqeuclidean")
        spread = distances.mean() or 1.0
        grid = list(dict.fromkeys((C or cost, gamma / spread) for cost, gamma in _GRID))
        cost, gamma = max(
            grid, key=lambda pair: _hits(np.exp(-pair[1] * distances), classes, pair[0])
        )
        svc = SVC(C=cost, gamma=gamma).fit(samples, classes)
        n_classes, owners = len(svc.classes_), classes[svc.support_]
        coefficients = [
            np.where(owners == a, svc.dual_coef_[b - 1], 0)
            + np.where(owners == b, svc.dual_coef_[a], 0)
            for a, b in itertools.combinations(range(n_classes), 2)
        ]
        sign = -1 if n_classes == 2 else 1  # scikit-learn flips the binary case
        return cls(
            n_classes,
            gamma,
            svc.support_vectors_,
            sign * np.array(coefficients),
            sign * svc.intercept_,
        )

    def predict(self, samples: np.ndarray) -> np.ndarray:
        kernel = np.exp(-self.gamma * cdist(samples, self.vectors, "sqeuclidean"))
        first, second = np.triu_indices(self.n_classes, 1)
        winners = np.where(kernel @ self.coefficients.T + self.intercepts > 0, first, second)
        return np.array([np.bincount(votes).argmax() for votes in winners], int)


def _hits(kernel: np.ndarray, classes: np.ndarray, cost: float) -> int:
    folds = np.empty(len(classes), int)
    folds[np.argsort(classes, kind="stable")] = np.arange(len(classes)) % _INNER_FOLDS
    hits = 0
    for fold in np.unique(folds):
        train, test = folds != fold, folds == fold
        if len(set(classes[train])) > 1:
            svc = SVC(C=cost, kernel="precomputed").fit(kernel[train][:, train], classes[train])
            hits += int((svc.predict(kernel[test][:, train]) == classes[test]).sum())
    return hits
