"""Features made of other features."""

import copy
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from .. import _checks, _kernels
from .._archive import State
from .base import Extractor, InPlaceExtractor

_MAX_BYTE_RATIO = 4  # between weights; beyond it, rounding would blur the lighter feature


def as_basis(projection: ArrayLike, n_channels: int) -> np.ndarray:
    basis = _checks.frozen_array("projection", projection, (None, n_channels))
    _checks.integer("the number of rows of the projection", len(basis), 1, n_channels)
    _checks.number("the largest entry of the projection", np.abs(basis).max(), 0, 1e6)
    return basis


def keeps_scale(basis: np.ndarray) -> bool:
    return bool(np.allclose(np.linalg.norm(basis, axis=1), 1, atol=0.5))


class Stacked(InPlaceExtractor):
    """The channels of several features, side by side.

    Parameters
    ----------
    extractors : sequence of Extractor
        All with one cell size.
    weights : sequence of float, optional
        A positive factor for each. Training leans on a feature more, the larger its values are.
    """

    def __init__(self, extractors: Sequence[Extractor], weights: ArrayLike | None = None) -> None:
        self.extractors = tuple(extractors)
        sizes = {extractor.cell_size for extractor in self.extractors}
        if len(sizes) != 1:
            raise ValueError(f"stacked features need one cell size, but have {sorted(sizes)}")
        self.cell_size = sizes.pop()
        n = len(self.extractors)
        given = _checks.frozen_array("weights", [1] * n if weights is None else weights, (n,))
        self.weights = tuple(_checks.number("each weight", each, 1e-3, 1e3) for each in given)
        self.color = any(extractor.color for extractor in self.extractors)
        self.fits_bytes = all(extractor.fits_bytes for extractor in self.extractors)
        self.fits_bytes &= max(self.weights) <= _MAX_BYTE_RATIO * min(self.weights)
        self.n_channels, permutations = 0, []
        for extractor in self.extractors:
            if extractor.mirror_permutation is not None:
                permutations.append(self.n_channels + extractor.mirror_permutation)
            self.n_channels += extractor.n_channels
        if len(permutations) == len(self.extractors):
            self.mirror_permutation = np.concatenate(permutations)

    def _fill(
        self, planes: np.ndarray, cell_sizes: Sequence[int], grids: Sequence[np.ndarray]
    ) -> None:
        end = 0
        for extractor, weight in zip(self.extractors, self.weights, strict=True):
            start, end = end, end + extractor.n_channels
            own = [cells[..., start:end] for cells in grids]
            extractor._fill(planes, cell_sizes, own)
            for cells in own if weight != 1 else ():
                cells *= weight

    def approximate(self) -> Extractor:
        quick = copy.copy(self)
        quick.extractors = tuple(extractor.approximate() for extractor in self.extractors)
        return quick

    def get_state(self) -> State:
        states = [extractor.get_state() for extractor in self.extractors]
        return {"kind": "Stacked", "extractors": states, "weights": self.weights}


class Projected(Extractor):
    """Any feature, with each cell multiplied by a basis. `HSC` has this built in, and faster.

    Parameters
    ----------
    extractor : Extractor
    projection : array-like of shape (n_components, extractor.n_channels)
    """

    def __init__(self, extractor: Extractor, projection: ArrayLike) -> None:
        self.extractor, self.projection = extractor, as_basis(projection, extractor.n_channels)
        self.cell_size, self.color = extractor.cell_size, extractor.color
        self.n_channels = len(self.projection)
        self.fits_bytes = extractor.fits_bytes and keeps_scale(self.projection)
        self._basis = _kernels.padded(self.projection.T)

    def extract(self, planes: np.ndarray, cell_sizes: Sequence[int]) -> list[np.ndarray]:
        grids = [self._empty_cells(planes, size) for size in cell_sizes]
        for cells, out in zip(self.extractor.extract(planes, cell_sizes), grids, strict=True):
            _kernels.project(cells, self._basis, out)
        return grids

    def approximate(self) -> Extractor:
        quick = copy.copy(self)
        quick.extractor = self.extractor.approximate()
        return quick

    def get_state(self) -> State:
        return {
            "kind": "Projected",
            "extractor": self.extractor.get_state(),
            "projection": self.projection,
        }
