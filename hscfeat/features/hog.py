"""Histograms of oriented gradients."""

from collections.abc import Sequence

import numpy as np

from .. import _checks, _kernels
from .._archive import State
from .base import MAX_CELL_SIZE, InPlaceExtractor, empty_votes


class HOG(InPlaceExtractor):
    """The 31-channel HOG of the deformable part models.

    The channels are 18 signed directions, 9 unsigned ones and 4 measures of texture.

    Parameters
    ----------
    cell_size : int

    Notes
    -----
    Unlike the authors' releases, this keeps the outer ring of cells, so that its grid is that of
    `HSC`. Pixels and cell energies are repeated past the border.

    References
    ----------
    P. Felzenszwalb, R. Girshick, D. McAllester and D. Ramanan, "Object Detection with
    Discriminatively Trained Part Based Models", IEEE TPAMI, 2010.
    """

    n_channels = 31
    color = True
    fits_bytes = True
    mirror_permutation = np.r_[(9 - np.arange(18)) % 18, 18 + -np.arange(9) % 9, 29, 30, 27, 28]

    def __init__(self, cell_size: int = 8) -> None:
        self.cell_size = _checks.integer("cell_size", cell_size, 1, MAX_CELL_SIZE)

    def _fill(
        self, planes: np.ndarray, cell_sizes: Sequence[int], grids: Sequence[np.ndarray]
    ) -> None:
        votes = empty_votes(1, planes.shape[1:])
        _kernels.gradient_votes(planes, *votes)
        for size, cells in zip(cell_sizes, grids, strict=True):
            _kernels.hog_cells(*votes, size, cells)

    def get_state(self) -> State:
        return {"kind": "HOG", "cell_size": self.cell_size}
