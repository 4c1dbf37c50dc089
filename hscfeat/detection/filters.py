"""Banks of filters (n, height, width, channels + 1), laid out for the scoring kernels.

The last channel is the weight of a cell that lies in the padding. `score` gives the scores
(*shape, filters) of the windows whose first cell is `corner` (y, x) or later.
"""

import copy

import numpy as np

from .. import _kernels
from .._rounding import RoundedCells, round_columns

_TILE = 16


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
        spectra = np.fft.rfft2(weights.transpose(1, 2, 3, 0), (_TILE, _TILE), axes=(1, 0))
        spectra = spectra.conj().reshape(-1, *spectra.shape[2:]) / _TILE**2
        real, imaginary = spectra.real, spectra.imag
        self.spectra = _kernels.padded(np.stack([real, imaginary - real, real + imaginary], 1))

    @staticmethod
    def join(banks: "tuple[FourierBank, ...]") -> "FourierBank":
        """One bank of all filters, which must have one shape."""
        joined = copy.copy(banks[0])
        joined.n_filters = sum(bank.n_filters for bank in banks)
        for name in ("constants", "spectra"):
            pieces = [getattr(bank, name)[..., : bank.n_filters] for bank in banks]
            setattr(joined, name, _kernels.padded(np.concatenate(pieces, axis=-1)))
        return joined

    def score(
        self, cells: np.ndarray, corner: tuple[int, int], shape: tuple[int, int]
    ) -> np.ndarray:
        out = np.empty((*shape, len(self.constants)), np.float32)
        sizes = self.n_filters, self.height, self.width
        _kernels.correlate_fft(cells, self.spectra, self.constants, *sizes, *corner, out)
        return out
