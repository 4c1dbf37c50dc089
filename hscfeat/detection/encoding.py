"""Between a component and the solver: windows become vectors, and weights become filters.

The solver sees cells less their mean and scaled to unit variance. That is the same linear model,
but it converges far sooner, and one `C` suits every feature.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from .. import _kernels
from ..features.pyramid import Level
from .component import Component, Windows
from .solver import ROW_ALIGNMENT, Examples

MIN_SPRING = 0.01
_BIAS_FEATURE = 10.0
_FINEST_FEATURE = 3.0
_SPRING_FEATURE = 0.3


@dataclass(frozen=True, eq=False)
class Encoding:
    mean: np.ndarray  # (n_channels,)
    gain: float

    @classmethod
    def fit(cls, grids: Sequence[np.ndarray]) -> Self:
        cells = np.concatenate([grid.reshape(-1, grid.shape[2]) for grid in grids])
        variance = cells.var(axis=0, dtype=np.float64).sum()
        mean = cells.mean(axis=0, dtype=np.float64).astype(np.float32)
        return cls(mean, float(variance**-0.5) if variance > 1e-12 else 1.0)

    def vectors(self, level: Level, windows: Windows) -> tuple[np.ndarray, np.ndarray]:
        """The cells under the filters (before the gain), and the tails."""
        component = windows.component
        values = np.empty((len(windows), count_weights(component)), np.float32)
        values[:, -ROW_ALIGNMENT:] = 0
        settings = self.mean, 1 / self.gain
        roots = windows.roots[:, None].copy()
        _kernels.gather_windows(level.cells, roots, *component.shape, *settings, 0, values)
        values[:, _context_truncations(component)] = 0
        if len(component.parts):
            assert level.part_cells is not None
            _, height, width, _ = component.parts.shape
            offset = component.root.size
            _kernels.gather_windows(
                level.part_cells, windows.parts, height, width, *settings, offset, values
            )
        dy, dx = np.moveaxis(windows.displacements(), -1, 0)
        moves = np.stack([dx * dx, dx, dy * dy, dy], axis=-1).reshape(len(windows), -1)
        finest = level.finest * _finest_feature(component)
        biases = np.tile([_BIAS_FEATURE, finest], (len(windows), 1))
        return values, np.hstack([biases, -_SPRING_FEATURE * moves])

    def examples(self, level: Level, windows: Windows, positive: bool) -> Examples:
        return Examples.quantize(*self.vectors(level, windows), positive, self.gain)

    def decode(self, layout: Component, weights: np.ndarray, tail: np.ndarray) -> Component:
        """The component that scores a window as these weights score its vector."""
        cells = weights[: layout.root.size + layout.parts.size].reshape(-1, layout.root.shape[2])
        filters = cells * np.append(np.full(len(self.mean), self.gain), 1)
        on_mean = np.einsum("ij,j", filters[:, :-1], self.mean)
        filters[:, -1] += on_mean  # a cell in the padding has no mean to take away
        root, parts = np.split(filters.ravel(), [layout.root.size])
        return replace(
            layout,
            root=root.reshape(layout.root.shape),
            parts=parts.reshape(layout.parts.shape),
            bias=tail[0] * _BIAS_FEATURE - on_mean.sum(),
            finest_bias=tail[1] * _finest_feature(layout),
            deformations=tail[2:].reshape(-1, 4) * _SPRING_FEATURE,
        )


def _finest_feature(layout: Component) -> float:
    """Only parts see anything different in the finest octave."""
    return _FINEST_FEATURE if len(layout.parts) else 0.0


def _context_truncations(layout: Component) -> np.ndarray:
    """The truncation entries of the root cells around the box, which stay at zero.

    Few positives, and no crop, have their context cut off, so the solver would learn to reject
    whole objects for standing near the border.
    """
    within = [
        np.abs(np.arange(side) + 0.5 - side / 2) < side / 2 - margin
        for side, margin in zip(layout.shape, layout.margin, strict=True)
    ]
    return (np.flatnonzero(~np.outer(*within)) + 1) * layout.root.shape[2] - 1


def count_weights(layout: Component) -> int:
    return _kernels.round_up(layout.root.size + layout.parts.size, ROW_ALIGNMENT)


def tail_floors(layout: Component) -> np.ndarray:
    return np.array([-np.inf] * 2 + [MIN_SPRING / _SPRING_FEATURE, -np.inf] * 2 * len(layout.parts))
