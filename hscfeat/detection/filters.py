"""Banks of filters (n, height, width, channels + 1), laid out for the scoring kernels.

The last channel is the weight of a cell that lies in the padding. `score` gives the scores
(*shape, filters) of the windows whose first cell is `corner` (y, x) or later.
"""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from .. import _kernels
from .._rounding import RoundedCells, round_columns

if TYPE_CHECKING:
    from .._kernels import Tiles

_TILE, _FREQUENCIES, _BYTE_ZERO = 16, 144, 64  # as in the kernels


class DirectBank:
    """For roots, which are few and large. It takes exact cells, or rounded ones."""

    def __init__(self, filters: np.ndarray) -> None:
        n, self.height, self.width, channels = filters.shape
        self.constants = filters[..., -1].sum(axis=(1, 2))
        columns = filters[:, ::-1].transpose(2, 3, 1, 0).reshape(self.width, channels, -1)
        ones = _kernels.padded(-columns[:, -1])
        self.weights = _kernels.padded(columns[:, :-1].reshape(-1, self.height * n))
        self.terms = np.vstack([np.ones_like(ones[0]), np.zeros_like(ones[0]), ones])
        whole_words = np.pad(columns[:, :-1], ((0, 0), (0, (1 - channels) % 4), (0, 0)))
        self.words, steps, sums = round_columns(whole_words.reshape(-1, self.height * n))
        self.word_terms = np.vstack([steps, sums, ones])

    def score(
        self, cells: np.ndarray | RoundedCells, corner: tuple[int, int], shape: tuple[int, int]
    ) -> np.ndarray:
        out = np.empty((*shape, len(self.constants)), np.float32)
        common = self.constants, self.height, *corner, out
        if isinstance(cells, RoundedCells):
            terms = self.word_terms.copy()
            terms[:2] *= cells.step
            _kernels.correlate(cells.words, True, cells.zero, self.words, terms, *common)
        else:
            _kernels.correlate(cells, False, 0, self.weights, self.terms, *common)
        return out


class FourierBank:
    """For parts, which are many and small. The filter axis of its scores is padded."""

    def __init__(self, filters: np.ndarray) -> None:
        self.n_filters, self.height, self.width = filters.shape[:3]
        self.constants = _kernels.padded(filters[..., -1].sum(axis=(1, 2)))
        weights = np.concatenate([filters[..., :-1], -filters[..., -1:]], axis=-1)
        self._weights = _kernels.padded(weights.transpose(1, 2, 3, 0))
        self._operands: dict[int, tuple[np.ndarray, np.ndarray, np.ndarray]] = {}

    def transform(self, cells: np.ndarray, in_bytes: bool = False) -> Iterator["Tiles"]:
        """The tiles of a level, which serve every bank of this height and width."""
        # The mean, at frequency 0, is large, and its rounding would shift a whole tile's scores.
        n_exact = 1 if in_bytes else _FREQUENCIES
        return _kernels.transform_tiles(cells, self.height, self.width, n_exact)

    def score(
        self, tiles: Iterable["Tiles"], corner: tuple[int, int], shape: tuple[int, int]
    ) -> np.ndarray:
        out = np.empty((*shape, len(self.constants)), np.float32)
        _kernels.fill_scores(self.constants, out)
        for batch in tiles:
            if batch.n_exact not in self._operands:
                self._operands[batch.n_exact] = _spectra(self._weights, batch.n_exact)
            operands = self._operands[batch.n_exact]
            _kernels.correlate_fft(batch, *operands, self.constants, self.n_filters, *corner, out)
        return out


def _spectra(weights: np.ndarray, n_exact: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The floats, words and terms of `correlate_fft`, for weights (height, width, channels, n)."""
    channels, n = weights.shape[2:]
    n_words = -(-channels // 4)
    spectra = np.fft.rfft2(weights / _TILE**2, (_TILE, _TILE), axes=(1, 0)).reshape(-1, channels, n)
    real, imaginary = spectra.real, -spectra.imag
    spectra = np.stack([real, imaginary - real, real + imaginary], 1)
    words = np.empty((_FREQUENCIES - n_exact, 3, n_words, n), np.float32)
    terms = np.zeros((_FREQUENCIES, 3, 2, n), np.float32)
    terms[:, :, 0] = 1
    quarters = np.zeros((4 * n_words, 3, n), np.float32)
    for frequency in range(n_exact, _FREQUENCIES):
        quarters[:channels] = spectra[frequency].swapaxes(0, 1)
        in_order = quarters.reshape(4, n_words, -1).swapaxes(0, 1).reshape(-1, 3 * n)
        rounded, steps, sums = round_columns(in_order)
        words[frequency - n_exact] = rounded.reshape(-1, 3, n).swapaxes(0, 1)
        terms[frequency] = np.stack([steps, -_BYTE_ZERO * sums]).reshape(2, 3, n).swapaxes(0, 1)
    return _kernels.padded(spectra[:n_exact]), _kernels.padded(words), _kernels.padded(terms)
