"""The VNMF energy for fixed patterns, and the two solvers that minimise it over the activations.

    E = |V - R|^2 / 2 + lambda_p (|R|^2 - sum_j |W_j|^2 |H_j|^2) / 2 + lambda_h sum(H)

V is zero outside the frame, R is taken on its full support, and each pattern W_j has unit norm.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from .. import _kernels

_NEGLIGIBLE = 1e-4


@dataclass(frozen=True, eq=False)
class Activations:
    """The non-zero entries of H. Place (j, y, x) puts pattern j's last pixel on (y, x)."""

    places: np.ndarray  # (n, 3) int32
    values: np.ndarray  # (n,) float32

    @classmethod
    def from_dense(cls, dense: np.ndarray, above: float = 0) -> Self:
        alive = dense > above
        return cls(np.ascontiguousarray(np.argwhere(alive), np.int32), dense[alive])

    def fill(self, dense: np.ndarray) -> None:
        dense[tuple(self.places.T)] = self.values


class Patterns:
    """Patterns (n, channels, side, side) of unit norm, laid out for the kernels."""

    def __init__(self, weights: np.ndarray, lambda_p: float, lambda_h: float) -> None:
        self.weights, self.lambda_p, self.lambda_h = weights, lambda_p, lambda_h
        self.rows, self.border = _kernels.padded(weights), weights.shape[-1] - 1

    def same_as(self, other: Self) -> bool:
        penalties = (self.lambda_p, self.lambda_h) == (other.lambda_p, other.lambda_h)
        return penalties and np.array_equal(self.weights, other.weights)

    @cached_property
    def coupling(self) -> np.ndarray:
        n, span = len(self.weights), 2 * self.border + 1
        overlaps = np.stack([self.correlate(pattern) for pattern in self.weights])
        coupling = (1 + self.lambda_p) * overlaps.transpose(0, 2, 3, 1)
        coupling[np.arange(n), self.border, self.border, np.arange(n)] = 1
        return _kernels.padded(coupling.reshape(n, span, span * n))

    def canvas(self, shape: tuple[int, ...]) -> np.ndarray:
        """Zeros for a map of `shape`, with its border and room for whole vectors."""
        channels, height, width = shape
        spare = _kernels.WIDEST
        return np.zeros(
            (channels, height + 2 * self.border, width + 2 * self.border + spare), np.float32
        )

    def frame_of(self, canvas: np.ndarray) -> np.ndarray:
        border = self.border
        return canvas[:, border : canvas.shape[1] - border, border : -border - _kernels.WIDEST]

    def padded(self, frame: np.ndarray) -> np.ndarray:
        canvas = self.canvas(frame.shape)
        self.frame_of(canvas)[...] = frame
        return canvas

    def correlate(self, frame: np.ndarray) -> np.ndarray:
        shape = len(self.weights), frame.shape[1] + self.border, frame.shape[2] + self.border
        out = np.empty(shape, np.float32)
        _kernels.correlate_patterns(self.padded(frame), self.rows, out)
        return out

    def reconstruct(self, activations: Activations, shape: tuple[int, ...]) -> np.ndarray:
        """R on a canvas, for a frame of `shape`."""
        canvas = self.canvas(shape)
        _kernels.reconstruct(self.rows, activations.places, activations.values, canvas)
        return canvas

    def sum_patches(self, canvas: np.ndarray, activations: Activations) -> np.ndarray:
        """corr(canvas, H_j) for each pattern j."""
        sums = np.zeros_like(self.rows)
        _kernels.sum_patches(canvas, activations.places, activations.values, sums)
        return sums[..., : self.border + 1]

    def energy(self, frame: np.ndarray, activations: Activations) -> float:
        rebuilt = self.reconstruct(activations, frame.shape).astype(np.float64)
        values = activations.values.astype(np.float64)
        misfit = np.square(self.padded(frame) - rebuilt).sum()
        overlap = np.square(rebuilt).sum() - np.square(values).sum()
        return float(misfit + self.lambda_p * overlap) / 2 + self.lambda_h * float(values.sum())

    def pattern_gradient(
        self, frame: np.ndarray, activations: Activations
    ) -> tuple[np.ndarray, np.ndarray]:
        """The negative and the positive part of dE/dW."""
        rebuilt = self.reconstruct(activations, frame.shape)
        own = np.bincount(activations.places[:, 0], activations.values**2, len(self.weights))
        positive = (1 + self.lambda_p) * self.sum_patches(rebuilt, activations)
        positive -= self.lambda_p * own[:, None, None, None] * self.weights
        return self.sum_patches(self.padded(frame), activations), positive

    def descend(self, frame: np.ndarray, tolerance: float, max_steps: int) -> Activations:
        settings = self.lambda_h, tolerance, max_steps
        return Activations(
            *_kernels.coordinate_descent(self.correlate(frame), self.coupling, *settings)
        )

    def multiply(self, frame: np.ndarray, tolerance: float, max_steps: int) -> Activations:
        # Where corr(V, W_j) <= lambda_h, the activation is zero at every minimum.
        start = Activations.from_dense(self.correlate(frame), above=self.lambda_h)
        places, values = start.places, start.values.copy()
        n = _kernels.multiplicative_steps(
            *(self.rows, self.lambda_p, self.lambda_h, max_steps, tolerance, _NEGLIGIBLE),
            *(places, values, start.values, self.canvas(frame.shape)),
        )
        return Activations(places[:n].copy(), values[:n].copy())
