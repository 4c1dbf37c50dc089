"""Banks of filters of one shape, laid out for the scoring kernels."""

import numpy as np

from .. import _kernels

_TILE = 16


class FilterBank:
    """Scores filters (n, height, width, channels + 1) on a level and on the padding around it.

    The last channel is the weight of a cell that lies in the padding. With `fft`, the filter axis
    of the scores is padded to whole vectors.
    """

    def __init__(self, filters: np.ndarray, *, fft: bool = False) -> None:
        self.n_filters, self.height, self.width = filters.shape[:3]
        self.fft = fft
        self.constants = filters[..., -1].sum(axis=(1, 2))
        weights = np.concatenate([filters[..., :-1], -filters[..., -1:]], axis=-1)
        if fft:
            spectra = np.fft.rfft2(weights.transpose(1, 2, 3, 0), (_TILE, _TILE), axes=(1, 0))
            spectra = spectra.conj().reshape(-1, *spectra.shape[2:]) / _TILE**2
            real, imaginary = spectra.real, spectra.imag
            self.weights = _kernels.padded(np.stack([real, imaginary - real, real + imaginary], 1))
            self.constants = _kernels.padded(self.constants)
        else:
            columns = weights.transpose(2, 3, 1, 0).reshape(-1, self.height * self.n_filters)
            self.weights = _kernels.padded(columns)

    def score(
        self, cells: np.ndarray, corner: tuple[int, int], shape: tuple[int, int]
    ) -> np.ndarray:
        """Scores (*shape, filters) of the windows whose first cell is `corner` (y, x) or later."""
        out = np.empty((*shape, len(self.constants)), np.float32)
        if self.fft:
            sizes = self.n_filters, self.height, self.width
            _kernels.correlate_fft(cells, self.weights, self.constants, *sizes, *corner, out)
        else:
            _kernels.correlate(cells, self.weights, self.constants, self.height, *corner, out)
        return out
