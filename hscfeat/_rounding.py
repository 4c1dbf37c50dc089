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


def round_atoms(atoms: np.ndarray) -> tuple[np.ndarray, float]:
    """Blocks (atoms / 5, pairs of taps + 2, 5) and their step, for zero-sum atoms of norm up to 1.

    The two last words of an atom undo the patches' offset of 128, and give its number.
    """
    taps = np.delete(atoms, atoms.shape[1] // 2, axis=1)
    taps = np.pad(taps, ((0, -len(atoms) % _ATOM_BLOCK), (0, 0)))
    pairs = taps.reshape(len(taps), -1, 2)
    step = max(np.abs(pairs).sum(axis=2).max() / 127, 1 / 200)
    rounded = np.rint(pairs / step).astype(np.int8)
    extras = np.stack([-128 * rounded.sum(axis=(1, 2)), np.arange(len(taps))], axis=1)
    shorts = np.hstack([rounded.view(np.int16)[..., 0], extras.astype(np.int16)])
    blocks = shorts.reshape(-1, _ATOM_BLOCK, shorts.shape[1]).swapaxes(1, 2)
    return np.ascontiguousarray(blocks.repeat(2, axis=2)).view(np.int32), float(step)
