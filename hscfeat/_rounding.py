"""Operands for the 8-bit kernels, scaled so that no 16-bit sum can overflow."""

from typing import NamedTuple

import numpy as np

from . import _kernels

_TOP, _RUN, _ATOM_BLOCK = 127, 16, 5  # as in the kernels


class RoundedCells(NamedTuple):
    words: np.ndarray  # (rows, columns, channels / 4) float32, of which each is four bytes
    zero: int
    step: float


def round_cells(cells: np.ndarray) -> RoundedCells:
    out = np.empty((*cells.shape[:2], _kernels.round_up(cells.shape[2], 4)), np.uint8)
    return RoundedCells(out.view(np.float32), *_kernels.round_cells(cells, out))


def round_columns(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The padded words of a matrix (depth, n), and each column's step and rounded sum."""
    depth, n = len(matrix), _kernels.round_up(matrix.shape[1])
    whole = np.zeros((_kernels.round_up(depth, 4 * _RUN), n))
    whole[:depth, : matrix.shape[1]] = matrix
    # A short sums two bytes of each word in a run. Rounding adds at most a half to each.
    runs = whole.reshape(-1, _RUN, 2, 2, n)
    heaviest = np.maximum(*(np.maximum(side, 0).sum(axis=(1, 3)) for side in (runs, -runs)))
    steps = heaviest.max(axis=(0, 1)) / (32767 // _TOP - _RUN)
    steps = np.maximum(np.maximum(steps, np.abs(whole).max(axis=0) / 127), 1e-30)
    levels = np.rint(whole / steps)
    steps = (whole * levels).sum(axis=0) / np.maximum(np.square(levels).sum(axis=0), 1)  # best fit
    rounded = levels.astype(np.int8)[: _kernels.round_up(depth, 4)]
    words = np.ascontiguousarray(rounded.reshape(-1, 4, n).swapaxes(1, 2)).view(np.float32)
    sums = rounded.sum(axis=0) * steps
    return _kernels.padded(words[..., 0]), steps.astype(np.float32), sums.astype(np.float32)


def _round_faithfully(atoms: np.ndarray) -> np.ndarray:
    """Whole numbers that still sum to zero, and that weigh each atom's own patches as it does."""
    units = atoms / np.maximum(np.linalg.norm(atoms, axis=1, keepdims=True), 1e-9)
    best, least = np.zeros_like(atoms), np.full(len(atoms), np.inf)
    for stretch in np.linspace(0.994, 1.006, 13):
        floors, fractions = np.divmod(atoms * stretch, 1)
        ranks = np.argsort(np.argsort(-fractions, axis=1), axis=1)
        rounded = floors + (ranks < -floors.sum(axis=1, keepdims=True))
        errors = rounded - atoms
        costs = np.square(errors).sum(axis=1) + 50 * np.square((errors * units).sum(axis=1))
        best[costs < least], least = rounded[costs < least], np.minimum(costs, least)
    return best


def round_atoms(atoms: np.ndarray) -> tuple[np.ndarray, float]:
    """Blocks (atoms / 5, pairs of taps + 2, 5) and their step, for zero-sum atoms of norm up to 1.

    The two last words of an atom undo the patches' offset of 128, and give its number.
    """

    def in_pairs(taps: np.ndarray) -> np.ndarray:
        return np.delete(taps, taps.shape[1] // 2, axis=1).reshape(len(taps), -1, 2)

    atoms = np.pad(atoms, ((0, -len(atoms) % _ATOM_BLOCK), (0, 0)))
    # Two taps of a patch are 128 each, plus a vector of at most 127 in length.
    pairs = in_pairs(atoms)
    step = max((np.abs(pairs.sum(axis=2)) + np.linalg.norm(pairs, axis=2)).max() / 248, 1 / 200)
    step = max(step, np.abs(pairs).max() / 125)
    rounded = in_pairs(_round_faithfully(atoms / step)).astype(np.int8)
    extras = np.stack([-128 * rounded.sum(axis=(1, 2)), np.arange(len(atoms))], axis=1)
    shorts = np.hstack([rounded.view(np.int16)[..., 0], extras.astype(np.int16)])
    blocks = shorts.reshape(-1, _ATOM_BLOCK, shorts.shape[1]).swapaxes(1, 2)
    return np.ascontiguousarray(blocks.repeat(2, axis=2)).view(np.int32), float(step)
