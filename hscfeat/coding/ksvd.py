"""Dictionary learning: K-SVD, and the K-means that the HSC paper compares it with."""

import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg.lapack import ssyevr
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data
from threadpoolctl import threadpool_limits

from .. import _checks
from .._parallel import progress
from .omp import batch_omp, check_sparsity, pursue, sparse_codes, unit_rows

_DUPLICATE = 0.99  # atoms that correlate more than this are one atom


class KSVD(TransformerMixin, BaseEstimator):
    """Learn a dictionary in which each signal is a sum of a few atoms.

    Parameters
    ----------
    n_components : int
        The number of atoms.
    n_nonzero_coefs : int
        Atoms for each signal.
    max_iter : int
        The most rounds of coding and updating.
    tol : float
        Stop when a round lowers the squared error by less than this share.
    random_state : int or RandomState, optional

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        Atoms of unit norm. If the data hold too few distinct signals, the rest are zero and a
        `ConvergenceWarning` says so.
    errors_ : ndarray of shape (``n_iter_``,)
        The share of the data's energy left after each round.
    n_iter_ : int

    References
    ----------
    M. Aharon, M. Elad and A. Bruckstein, "K-SVD: An Algorithm for Designing Overcomplete
    Dictionaries for Sparse Representation", IEEE Transactions on Signal Processing, 2006.
    """

    def __init__(
        self,
        n_components: int = 100,
        n_nonzero_coefs: int = 1,
        *,
        max_iter: int = 50,
        tol: float = 1e-4,
        random_state: Any = None,
    ) -> None:
        self.n_components = n_components
        self.n_nonzero_coefs = n_nonzero_coefs
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: None = None) -> Self:
        """Learn the atoms from signals `X` of shape (n_signals, n_features)."""
        signals = validate_data(self, X, dtype=np.float32, order="C")
        sparsity = check_sparsity(self.n_nonzero_coefs, self.n_components, signals.shape[1])
        signals = signals / (np.abs(signals).max() or 1)  # squares must stay within float32
        random = check_random_state(self.random_state)
        atoms = np.zeros((self.n_components, signals.shape[1]), np.float32)
        _reseed(atoms, np.ones(len(atoms), bool), signals[random.permutation(len(signals))])
        energy = float(np.einsum("ij,ij->", signals, signals, dtype=np.float64)) or 1.0
        errors: list[float] = []
        n_rounds = _checks.integer("max_iter", self.max_iter)
        with threadpool_limits(1):  # the products are too small to share
            for round_ in progress(range(n_rounds), "K-SVD"):
                residuals, explained = _update_atoms(signals, atoms, sparsity)
                misfits = np.einsum("ij,ij->i", residuals, residuals)
                errors.append(float(misfits.sum(dtype=np.float64)) / energy)
                repeated = (np.abs(np.tril(atoms @ atoms.T, -1)) > _DUPLICATE).any(axis=1)
                # An atom that explains less than it would of one misfit signal is better moved.
                spare, reseeded = repeated | (explained <= misfits.max()), False
                if spare.any() and round_ < n_rounds - 1:
                    reseeded = _reseed(atoms, spare, signals[np.argsort(-misfits)])
                if (
                    not reseeded
                    and round_
                    and abs(errors[-2] - errors[-1]) <= self.tol * errors[-1]
                ):
                    break
        if (found := int(atoms.any(axis=1).sum())) < len(atoms):
            warnings.warn(
                f"the data hold only {found} distinct signals for {len(atoms)} atoms; "
                f"the other atoms are zero",
                ConvergenceWarning,
                stacklevel=2,
            )
        self.components_, self.errors_, self.n_iter_ = atoms, np.array(errors), len(errors)
        return self

    def transform(self, X: ArrayLike) -> csr_array:
        """Code signals (n_signals, n_features) as a sparse array (n_signals, n_components)."""
        check_is_fitted(self)
        signals = validate_data(self, X, dtype=np.float32, reset=False)
        return batch_omp(signals, self.components_, self.n_nonzero_coefs)

    def inverse_transform(self, X: Any) -> np.ndarray:
        """Rebuild signals (n_signals, n_features) from codes (n_signals, n_components)."""
        check_is_fitted(self)
        return np.asarray(X @ self.components_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


def _update_atoms(
    signals: np.ndarray, atoms: np.ndarray, sparsity: int
) -> tuple[np.ndarray, np.ndarray]:
    """One round, in place. Returns the residuals, and the energy that each atom explains."""
    codes = sparse_codes(*pursue(signals, atoms, sparsity), len(atoms))
    residuals = signals - codes @ atoms
    by_atom, n_features = codes.tocsc(), atoms.shape[1]
    explained = np.zeros(len(atoms))
    for j in np.flatnonzero(np.diff(by_atom.indptr)):
        entries = slice(by_atom.indptr[j], by_atom.indptr[j + 1])
        users = by_atom.indices[entries]
        target = residuals.take(users, axis=0) + by_atom.data[entries, None] * atoms[j]
        # The first right singular vector of the target is the top eigenvector of its scatter.
        values, vectors, *_ = ssyevr(target.T @ target, range="I", il=n_features, iu=n_features)
        explained[j], atoms[j] = values[0], vectors[:, 0]
        residuals[users] = target - (target @ atoms[j])[:, None] * atoms[j]
    return residuals, explained


def _reseed(atoms: np.ndarray, spare: np.ndarray, candidates: np.ndarray) -> bool:
    """Replace spare atoms by the first candidates that are like no atom. Tells if any was."""
    atoms[spare] = 0
    free = list(np.flatnonzero(spare))
    for first in range(0, len(candidates), 1024):
        block = unit_rows(candidates[first : first + 1024])[0].astype(np.float32)
        fresh = block.any(axis=1) & (np.abs(block @ atoms.T).max(axis=1) <= _DUPLICATE)
        while free and fresh.any():
            atom = atoms[free.pop(0)] = block[fresh.argmax()]
            fresh &= np.abs(block @ atom) <= _DUPLICATE
        if not free:
            break
    return len(free) < spare.sum()


def kmeans_dictionary(patches: ArrayLike, n_atoms: int, *, random_state: Any = None) -> np.ndarray:
    """Learn atoms as the K-means centres of patches scaled to unit norm.

    Parameters
    ----------
    patches : array-like of shape (n_patches, n_features)
    n_atoms : int
    random_state : int or RandomState, optional

    Returns
    -------
    ndarray of shape (n_atoms, n_features)
        Atoms of unit norm.
    """
    patches = _checks.finite_array("patches", patches, (None, None))
    directions = unit_rows(patches[patches.any(axis=1)])[0].astype(np.float32)
    with threadpool_limits(1):  # threads would sum in a varying order
        means = KMeans(n_atoms, max_iter=50, random_state=random_state).fit(directions)
    return unit_rows(means.cluster_centers_)[0].astype(np.float32)
