"""Non-negative sparse coding."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from .. import _checks
from .omp import unit_rows

_CODING_SWEEPS = 20


class NonNegativeSparseCoding(TransformerMixin, BaseEstimator):
    """Minimise ``|X - H W|^2 / 2 + alpha * sum(H)`` over non-negative H, and W with unit rows.

    Parameters
    ----------
    n_components : int
    alpha : float
        The default suits rows of `X` of about unit norm.
    max_iter : int
        Rounds of exact updates of each column of H and each row of W.
    random_state : int or RandomState, optional

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
    n_iter_ : int
    """

    def __init__(
        self,
        n_components: int = 100,
        alpha: float = 0.01,
        *,
        max_iter: int = 20,
        random_state: Any = None,
    ) -> None:
        self.n_components = n_components
        self.alpha = alpha
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: None = None) -> Self:
        """Learn the components from `X` of shape (n_samples, n_features)."""
        samples = validate_data(self, X, dtype=np.float32, ensure_non_negative=True)
        n = _checks.integer("n_components", self.n_components)
        random = check_random_state(self.random_state)
        seeds = samples[np.resize(random.permutation(len(samples)), n)]
        noise = random.uniform(0, 0.1 * (samples.mean() or 1), seeds.shape)
        atoms = unit_rows(seeds + noise)[0].astype(np.float32)
        codes = np.zeros((n, len(samples)), np.float32)
        self.n_iter_ = _checks.integer("max_iter", self.max_iter)
        for _ in range(self.n_iter_):
            self._improve_codes(codes, samples, atoms, 2)
            gram, targets = codes @ codes.T, codes @ samples
            for j in np.flatnonzero(gram.diagonal()):
                atom = np.maximum(targets[j] - gram[j] @ atoms + gram[j, j] * atoms[j], 0)
                if norm := np.linalg.norm(atom):
                    atoms[j] = atom / norm
        self.components_ = atoms
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Code `X` of shape (n_samples, n_features) as (n_samples, n_components)."""
        check_is_fitted(self)
        samples = validate_data(self, X, dtype=np.float32, ensure_non_negative=True, reset=False)
        codes = np.zeros((len(self.components_), len(samples)), np.float32)
        self._improve_codes(codes, samples, self.components_, _CODING_SWEEPS)
        return codes.T

    def _improve_codes(
        self, codes: np.ndarray, samples: np.ndarray, atoms: np.ndarray, n_sweeps: int
    ) -> None:
        gram = atoms @ atoms.T
        targets = atoms @ samples.T - np.float32(_checks.number("alpha", self.alpha, 0))
        for j in np.tile(np.arange(len(atoms)), n_sweeps):
            np.maximum(codes[j] + targets[j] - gram[j] @ codes, 0, out=codes[j])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags
