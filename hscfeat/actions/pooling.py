"""Stages 3 and 4 of one input: frames are reduced, then pooled over time into one vector."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from .. import _checks
from .._archive import State
from ..coding.nnsc import NonNegativeSparseCoding
from ..coding.omp import unit_rows

_MAX_FRAMES = 2000  # that the reduction learns from


@dataclass(frozen=True, eq=False)
class Pooling:
    reduction: NonNegativeSparseCoding | None

    @classmethod
    def fit(cls, clips: Sequence[np.ndarray], n_dimensions: int | None, seed: int) -> Self:
        """`clips` are descriptors (frames, features)."""
        if n_dimensions is None:
            return cls(None)
        random, each = np.random.default_rng(seed), max(_MAX_FRAMES // len(clips), 1)
        frames = np.concatenate([clip[random.permutation(len(clip))[:each]] for clip in clips])
        return cls(NonNegativeSparseCoding(n_dimensions, random_state=seed).fit(_unit(frames)))

    def __call__(self, clips: Sequence[np.ndarray]) -> np.ndarray:
        """Vectors of unit norm, so that each input weighs the same."""
        coded = clips
        if self.reduction is not None:
            coded = []
            for first in range(0, len(clips), 32):  # one call for many short clips
                batch = clips[first : first + 32]
                codes = self.reduction.transform(_unit(np.concatenate(batch)))
                coded += np.split(codes, np.cumsum([len(clip) for clip in batch])[:-1])
        return unit_rows(np.sqrt([clip.mean(axis=0, dtype=np.float64) for clip in coded]))[0]

    def get_state(self) -> State | None:
        if self.reduction is None:
            return None
        return {"alpha": self.reduction.alpha, "components": self.reduction.components_}

    @classmethod
    def from_state(cls, state: State | None) -> Self:
        if state is None:
            return cls(None)
        components = _checks.finite_array("components", state["components"], (None, None))
        reduction = NonNegativeSparseCoding(len(components), state["alpha"])
        reduction.components_, reduction.n_features_in_ = components, components.shape[1]
        return cls(reduction)


def _unit(frames: np.ndarray) -> np.ndarray:
    frames = frames.astype(np.float32, copy=False)
    return frames / np.maximum(np.sqrt(np.einsum("ij,ij->i", frames, frames)), 1e-6)[:, None]
