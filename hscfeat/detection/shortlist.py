"""Keeping the best windows of an image, as its levels go by."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .component import Component, Windows


class Shortlist:
    """A rising floor, under which a score can no longer be among the `size` best."""

    def __init__(self, threshold: float, size: int | None) -> None:
        self.floor, self.size = threshold, size
        self._best: list[np.ndarray] = []
        self._count = 0

    def above_floor(self, scores: np.ndarray) -> np.ndarray:
        return (scores.ravel() > self.floor).nonzero()[0]

    def admit(self, scores: np.ndarray) -> np.ndarray | slice:
        """An index of those scores that may be among the best so far."""
        if self.size is None:
            return slice(None)
        self._best.append(scores)
        self._count += len(scores)
        if self._count < 1.25 * self.size:  # raising the floor for each map would cost more
            return slice(None)
        best = np.partition(np.concatenate(self._best), -self.size)[-self.size :]
        self._best, self._count, self.floor = [best], self.size, float(best[0])
        kept = (scores >= self.floor).nonzero()[0]
        return kept if len(kept) <= self.size else best_first(scores, self.size)


def best_first(scores: np.ndarray, n: int | None) -> np.ndarray:
    return np.argsort(-scores, kind="stable")[:n]


class Hits(NamedTuple):
    """Windows of one component on one level, by their flat position in its map."""

    component: int
    level: int
    stride: float
    map_width: int
    positions: np.ndarray
    scores: np.ndarray
    parts: np.ndarray | None


def join_hits(component: Component, hits: Sequence[Hits]) -> Windows:
    _, _, strides, widths, positions, scores, parts = zip(*hits, strict=True)
    counts = list(map(len, positions))
    roots = component.roots_at(np.concatenate(positions), np.repeat(widths, counts))
    placed = np.empty((len(roots), 0, 2), np.int32) if parts[0] is None else np.concatenate(parts)
    return Windows(component, np.concatenate(scores), np.repeat(strides, counts), roots, placed)
