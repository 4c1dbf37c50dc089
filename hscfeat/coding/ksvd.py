"""Dictionary learning: K-SVD, and the K-means that the HSC paper compares it with."""

import itertools
import warnings
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data
from threadpoolctl import ThreadpoolController

from .. import _checks, _kernels
from .._parallel import progress
from .omp import batch_omp, check_sparsity, pursue, unit_rows

_DUPLICATE = 0.99  # atoms that correlate more than this are one atom
_FIRST_SAMPLE, _GROWTH = 5, 1.05  # signals for each atom, and their growth in a round
_BLAS = ThreadpoolController()


class KSVD(TransformerMixin, BaseEstimator):
    """Learn a dictionary in which each signal is a sum of a few atoms.

    Parameters
    ----------
    n_components : int
        The number of atoms.
    n_nonzero_coefs : int
        Atoms for each signal.
    max_iter : int
        The most rounds of coding and updating. Early rounds take a sample of the signals: five for
        each atom, and 5% more in each round, until that would be half of them.
    tol : float
        Stop when a round on all signals lowers the squared error by less than this share.
    random_state : int or RandomState, optional

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        Atoms of unit norm. If the data hold too few distinct signals, the rest are zero and a
        `ConvergenceWarning` says so.
    errors_ : ndarray of shape (``n_iter_``,)
        The share of energy left of each round's signals.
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
        max_iter: int = 100,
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
        rounds = _round_samples(signals, self.n_components, check_random_state(self.random_state))
        atoms = np.zeros((self.n_components, signals.shape[1]), np.float32)
        errors: list[float] = []
        n_rounds, previous = _checks.integer("max_iter", self.max_iter), None
        with _BLAS.limit(limits=1):  # the products are too small to share
            for round_, sample in zip(progress(range(n_rounds), "K-SVD"), rounds, strict=False):
                if not round_:
                    _reseed(atoms, np.ones(len(atoms), bool), sample, np.arange(len(sample)))
                explained, misfits = _update_atoms(sample, atoms, sparsity)
                energy = float(np.einsum("ij,ij->", sample, sample)) or 1.0
                errors.append(float(misfits.sum(dtype=np.float64)) / energy)
                repeated = np.tril(np.abs(atoms @ atoms.T) > _DUPLICATE, -1).any(axis=1)
                # An atom that explains less than it would of one misfit signal is better moved.
                spare, reseeded = repeated | (explained <= misfits.max()), False
                if spare.any() and round_ < n_rounds - 1:
                    reseeded = _reseed(atoms, spare, sample, np.argsort(-misfits))
                comparable, previous = sample is previous and not reseeded, sample
                if comparable and abs(errors[-2] - errors[-1]) <= self.tol * errors[-1]:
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


def _round_samples(
    signals: np.ndarray, n_atoms: int, random: np.random.RandomState
) -> Iterator[np.ndarray]:
    """The signals of each round, in random order: growing samples, and then all.

    Pursuit does not care for a signal's scale. So signals drawn in proportion to their energy, and
    scaled to unit norm, pose the same problem with far less noise than uniform draws.
    """
    largest = max(signals.max(), -signals.min())
    if not 1e-6 < largest < 1e6:  # squares must stay well within float32
        signals = signals / (largest or 1)
    energies = np.einsum("ij,ij->i", signals, signals)
    totals, size = np.cumsum(energies, dtype=np.float64), float(_FIRST_SAMPLE * n_atoms)
    while size < len(signals) / 2 and largest:
        marks = (np.arange(int(size)) + random.random_sample(int(size))) * totals[-1] / int(size)
        drawn = random.permutation(np.searchsorted(totals[:-1], marks, side="right"))
        yield signals.take(drawn, axis=0) / np.sqrt(energies[drawn, None] + 1e-37)
        size *= _GROWTH
    yield from itertools.repeat(
        signals[random.permutation(len(signals))] / (energies.max() ** 0.5 or 1)
    )


def _update_atoms(
    signals: np.ndarray, atoms: np.ndarray, sparsity: int
) -> tuple[np.ndarray, np.ndarray]:
    """One round, in place. Returns the energy explained by each atom, and left of each signal."""
    explained, misfits = np.empty(len(atoms)), np.empty(len(signals), np.float32)
    rows = _kernels.padded(atoms)
    _kernels.update_atoms(signals, *pursue(signals, atoms, sparsity), rows, explained, misfits)
    atoms[:] = rows[:, : atoms.shape[1]]
    return explained, misfits


def _reseed(atoms: np.ndarray, spare: np.ndarray, signals: np.ndarray, order: np.ndarray) -> bool:
    """Replace spare atoms by the first signals in `order` that are like no atom; tell if any is."""
    atoms[spare] = 0
    free = list(np.flatnonzero(spare))
    for first in range(0, len(order), 128):
        block = unit_rows(signals[order[first : first + 128]])[0].astype(np.float32)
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
    with _BLAS.limit(limits=1):  # threads would sum in a varying order
        means = KMeans(n_atoms, max_iter=50, random_state=random_state).fit(directions)
    return unit_rows(means.cluster_centers_)[0].astype(np.float32)
