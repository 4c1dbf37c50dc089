"""Batch orthogonal matching pursuit."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from .. import _checks, _kernels
from .._parallel import count_workers, thread_map

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MAX_ATOMS = 16384
_WORK_PER_THREAD = 5e7  # multiply-adds that repay starting a pool


def unit_rows(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rows scaled to unit norm, and their norms. Zero rows stay zero, with a norm of 1."""
    norms = np.linalg.norm(rows.astype(np.float64), axis=1)
    norms[norms == 0] = 1
    return rows / norms[:, None], norms


def check_sparsity(n_nonzero_coefs: int, n_atoms: int, n_features: int) -> int:
    _checks.integer("the number of atoms", n_atoms, 1, MAX_ATOMS)
    for limit, what in ((n_atoms, "atoms"), (n_features, "dimensions")):
        if _checks.integer("n_nonzero_coefs", n_nonzero_coefs) > limit:
            raise ValueError(f"n_nonzero_coefs is {n_nonzero_coefs}, but there are {limit} {what}")
    return int(n_nonzero_coefs)


def gram_matrix(atoms: np.ndarray, sparsity: int) -> np.ndarray:
    """Padded for the kernels; empty where a single step has no use for it."""
    return _kernels.padded(atoms[: len(atoms) if sparsity > 1 else 0] @ atoms.T)


def pursue(
    signals: np.ndarray, atoms: np.ndarray, sparsity: int, n_jobs: int | None = 1
) -> tuple[np.ndarray, np.ndarray]:
    """Chosen atoms and coefficients (n, sparsity) of float32 signals, for unit or zero atoms."""
    columns, gram = _kernels.padded(atoms.T), gram_matrix(atoms, sparsity)
    chosen = np.empty((len(signals), sparsity), np.int32)
    coefficients = np.empty(chosen.shape, np.float32)

    def code(rows: slice) -> None:
        results = chosen[rows], coefficients[rows]
        if not _kernels.omp(signals[rows], columns, gram, len(atoms), *results):
            raise ValueError("signals holds NaN, infinity or values too large for float32")

    work = len(signals) * (atoms.size + len(atoms) * sparsity**2)
    n_threads = count_workers(n_jobs) if work > _WORK_PER_THREAD else 1
    step = max(-(-len(signals) // n_threads), 1)
    blocks = [slice(first, first + step) for first in range(0, len(signals), step)]
    thread_map(code, blocks, n_threads)
    return chosen, coefficients


def sparse_codes(chosen: np.ndarray, coefficients: np.ndarray, n_atoms: int) -> "csr_array":
    from scipy.sparse import csr_array

    index_type = np.int32 if chosen.size < 2**31 else np.int64
    starts = np.arange(0, chosen.size + 1, chosen.shape[1], dtype=index_type)
    codes = csr_array((coefficients.ravel(), chosen.ravel(), starts), (len(chosen), n_atoms))
    if not coefficients.all():
        codes.eliminate_zeros()
    return codes


def batch_omp(
    signals: ArrayLike,
    dictionary: ArrayLike,
    n_nonzero_coefs: int = 1,
    *,
    n_jobs: int | None = None,
) -> "csr_array":
    """Code each signal with a few atoms, by orthogonal matching pursuit.

    Parameters
    ----------
    signals : array-like of shape (n_signals, n_features)
    dictionary : array-like of shape (n_atoms, n_features)
        Atoms compete at unit norm, whatever norm they have. They may repeat, or be zero.
    n_nonzero_coefs : int
        The most atoms for a signal. It gets fewer once it is fitted exactly.
    n_jobs : int, optional
        Threads for large inputs; by default, every usable core.

    Returns
    -------
    scipy.sparse.csr_array of shape (n_signals, n_atoms)
        Float32 codes, such that ``codes @ dictionary`` approximates `signals`.

    References
    ----------
    R. Rubinstein, M. Zibulevsky and M. Elad, "Efficient Implementation of the K-SVD Algorithm
    using Batch Orthogonal Matching Pursuit", Technion, 2008.
    """
    atoms, norms = unit_rows(_checks.finite_array("dictionary", dictionary, (None, None)))
    sparsity = check_sparsity(n_nonzero_coefs, *atoms.shape)
    signals = _checks.real_array("signals", signals, (None, atoms.shape[1]))
    chosen, coefficients = pursue(signals, atoms, sparsity, n_jobs)
    if np.abs(norms - 1).max() > 1e-6:
        coefficients /= norms[chosen]
    return sparse_codes(chosen, coefficients, len(atoms))
