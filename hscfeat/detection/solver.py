"""A linear SVM over a bounded cache of examples. `_kernels/svm.pyx` states the problem."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import partial
from typing import Any, Self

import numpy as np

from .. import _kernels
from .._archive import Selection, State

ROW_ALIGNMENT = 64
_MAX_SWEEPS = 1000
_EASY_MARGIN = 1.2
_CROWDED = 0.85


@dataclass(eq=False)
class Examples:
    """Feature vectors, each multiplied by its label's sign, at a byte a value."""

    rows: np.ndarray  # (n, n_weights) int8
    scales: np.ndarray
    tails: np.ndarray  # (n, n_tail) float32: the few features that must be exact
    norms: np.ndarray  # squared
    positive: np.ndarray
    sources: np.ndarray  # the image that each came from
    windows: np.ndarray  # examples of one window share a slack
    variants: np.ndarray  # tells them apart

    @classmethod
    def empty(cls, n: int, n_weights: int, n_tail: int) -> Self:
        return cls(
            np.zeros((n, n_weights), np.int8),
            np.zeros(n, np.float32),
            np.zeros((n, n_tail), np.float32),
            np.zeros(n, np.float32),
            np.zeros(n, bool),
            *np.zeros((3, n), np.int64),
        )

    @classmethod
    def quantize(
        cls, values: np.ndarray, tails: np.ndarray, positive: bool, gain: float = 1.0
    ) -> Self:
        """Examples of `gain * values`, whose width is a multiple of ROW_ALIGNMENT."""
        examples = cls.empty(len(values), values.shape[1], tails.shape[1])
        _kernels.quantize(values, examples.rows, examples.scales, examples.norms)
        sign = 1 if positive else -1
        examples.scales *= sign * gain
        examples.tails[:] = sign * tails
        examples.norms[:] = examples.norms * gain**2 + np.square(tails).sum(axis=1)
        examples.positive[:] = positive
        return examples

    @classmethod
    def join(cls, pieces: Sequence[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*(p.columns() for p in pieces), strict=True)))

    def columns(self) -> list[np.ndarray]:
        return [getattr(self, each.name) for each in fields(self)]

    def __len__(self) -> int:
        return len(self.scales)

    def __getitem__(self, index: Any) -> Self:
        return type(self)(*(column[index] for column in self.columns()))


class LinearSvm:
    """Dual coordinate ascent, warm-started as examples come and go.

    `floors` bounds the weights of the tail from below. The cache holds `capacity` examples, and
    takes memory only as it fills.
    """

    def __init__(
        self, n_weights: int, floors: np.ndarray, capacity: int, costs: tuple[float, float]
    ) -> None:
        self.cache = Examples.empty(capacity, n_weights, len(floors))
        self.floors, self.costs = floors, costs  # of a negative's and a positive's slack
        self.live = np.zeros(capacity, bool)
        self.alphas, self.margins = np.zeros((2, capacity))
        self.weights = np.zeros(n_weights, np.float32)
        self.tail_sums = np.zeros(len(floors))
        self.objective, self.gap = np.inf, 1.0

    @property
    def tail_weights(self) -> np.ndarray:
        return np.maximum(self.tail_sums, self.floors)

    @property
    def is_crowded(self) -> bool:
        """Whether support vectors so fill the cache that new examples push some of them out."""
        return bool(np.count_nonzero(self.alphas) > _CROWDED * len(self.alphas))

    def add(self, examples: Examples) -> None:
        """Cache those that are new, if need be in place of the least useful negatives."""
        cached = np.flatnonzero(self.live)
        cached = cached[np.isin(self.cache.windows[cached], examples.windows)]
        known = set(zip(self.cache.windows[cached], self.cache.variants[cached], strict=True))
        keys = zip(examples.windows, examples.variants, strict=True)
        new = np.flatnonzero([key not in known for key in keys])
        if (excess := len(new) - np.count_nonzero(~self.live)) > 0:
            negatives = np.flatnonzero(self.live & ~self.cache.positive)
            order = np.lexsort((-self.margins[negatives], self.alphas[negatives]))
            self.remove(negatives[order[: min(excess, (len(negatives) + 1) // 2)]])
        slots = np.flatnonzero(~self.live)[: len(new)]
        for column, values in zip(self.cache.columns(), examples.columns(), strict=True):
            column[slots] = values[new[: len(slots)]]
        self.live[slots], self.margins[slots] = True, 0

    def remove(self, slots: np.ndarray) -> None:
        for slot in slots[self.alphas[slots] > 0]:
            self.weights -= (
                np.float32(self.alphas[slot] * self.cache.scales[slot]) * (self.cache.rows[slot])
            )
        self.tail_sums -= self.alphas[slots] @ self.cache.tails[slots]
        self.alphas[slots], self.live[slots] = 0, False

    def prune(self) -> None:
        """Forget the negatives that lie well beyond the margin."""
        idle = self.live & ~self.cache.positive & (self.alphas == 0)
        self.live[idle & (self.margins > _EASY_MARGIN)] = False

    def without(self, sources: np.ndarray) -> Self:
        """A solver that shares this cache, and leaves out the examples of these images."""
        other = copy.copy(self)
        for name in ("live", "alphas", "margins", "weights", "tail_sums"):
            setattr(other, name, getattr(self, name).copy())
        other.remove(np.flatnonzero(self.live & np.isin(self.cache.sources, sources)))
        return other

    def optimize(self, tolerance: float, seed: Sequence[int], *, exact: bool = True) -> None:
        """Run until the relative duality gap is below `tolerance`.

        Unless `exact`, the gap is judged from the margins seen during a sweep, which is free.
        """
        random, live = np.random.default_rng(seed), np.flatnonzero(self.live)
        costs, windows = self._slack_costs(), self._by_window()
        sweep = partial(self._sweep, costs, self._siblings(*windows))
        gap = partial(self._measure_gap, costs, *windows)
        for _ in range(_MAX_SWEEPS if len(live) else 0):
            sweep(random.permutation(live), update=True)
            if exact and gap() <= 2 * tolerance:
                sweep(live, update=False)
            if gap() <= tolerance:
                return
            for _ in range(3):  # most variables sit at a bound, and need no visit for a while
                alphas, margins = self.alphas[live], self.margins[live]
                settled = (alphas == 0) & (margins > 1.02)
                settled |= (alphas >= costs[live]) & (margins < 0.98)
                sweep(random.permutation(live[~settled]), update=True)

    def _measure_gap(self, costs: np.ndarray, order: np.ndarray, starts: np.ndarray) -> float:
        """Between the primal and dual objectives, from the margins last seen."""
        squared = float(np.einsum("i,i", self.weights, self.weights, dtype=np.float64))
        tail = self.tail_weights
        half_norm = (squared + tail @ tail) / 2
        dual = self.alphas[order].sum() + half_norm - squared - tail @ self.tail_sums
        losses = costs[order] * np.maximum(1 - self.margins[order], 0)
        self.objective = half_norm + float(np.maximum.reduceat(losses, starts).sum())
        self.gap = max(1 - dual / self.objective, 0.0) if self.objective > 0 else 0.0
        return self.gap

    def _slack_costs(self) -> np.ndarray:
        return np.where(self.cache.positive, self.costs[1], self.costs[0])

    def _by_window(self) -> tuple[np.ndarray, np.ndarray]:
        """The live slots sorted by window, and where each window starts."""
        live = np.flatnonzero(self.live)
        order = live[np.argsort(self.cache.windows[live], kind="stable")]
        return order, np.unique(self.cache.windows[order], return_index=True)[1]

    def _siblings(self, order: np.ndarray, starts: np.ndarray) -> np.ndarray:
        siblings = np.empty(len(self.live), np.intp)  # only live slots are visited
        siblings[order] = np.roll(order, -1)
        siblings[order[np.roll(starts, -1) - 1]] = order[starts]
        return siblings

    def _sweep(
        self, costs: np.ndarray, siblings: np.ndarray, order: np.ndarray, update: bool
    ) -> None:
        cache = self.cache
        _kernels.svm_sweep(
            *(cache.rows, cache.scales, cache.tails, cache.norms, costs),
            *(siblings, order, self.floors, update),
            *(self.alphas, self.weights, self.tail_sums, self.margins),
        )

    def get_state(self) -> State:
        slots = np.flatnonzero(self.live)
        return {
            "settings": [len(self.weights), self.floors, len(self.live), self.costs],
            "slots": slots,
            "examples": [Selection(column, slots) for column in self.cache.columns()],
            "variables": [self.alphas, self.margins, self.weights, self.tail_sums],
            "gap": self.gap,
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        svm = cls(*state["settings"])
        svm.live[state["slots"]], svm.gap = True, state["gap"]
        for column, values in zip(svm.cache.columns(), state["examples"], strict=True):
            column[state["slots"]] = values
        svm.alphas[:], svm.margins[:], svm.weights[:], svm.tail_sums[:] = state["variables"]
        return svm
