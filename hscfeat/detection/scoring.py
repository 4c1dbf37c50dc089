"""Inference on one level: the best score of each component at each root position."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from .. import _kernels
from ..features.pyramid import Level
from .component import Component, Windows
from .filters import DirectBank, FourierBank

MAX_DISPLACEMENT = 48
_FEW_PARTS, _MOST_IN_POOL = 16, 10


class Scorer:
    """The components of a mixture, laid out for the kernels."""

    def __init__(self, components: Sequence[Component], max_displacement: int | None) -> None:
        self.components = components
        self.bound = -1 if max_displacement is None else max_displacement
        self.root_banks = []
        for shape in dict.fromkeys(component.shape for component in components):
            members = [c for c, component in enumerate(components) if component.shape == shape]
            bank = DirectBank(np.stack([components[c].root for c in members]))
            self.root_banks.append((members, bank))
        self.n_parts = len(components[0].parts)
        if self.n_parts:
            self.part_bank = FourierBank(np.concatenate([c.parts for c in components]))
            springs = np.concatenate([component.deformations for component in components])
            self.springs = _kernels.padded(springs.T)
            # All parts share one map, with the padding of the largest root.
            self.padding = np.max([component.padding for component in components], axis=0)
            self.anchors = [
                (c.anchors + 2 * (self.padding - c.padding)).astype(np.int32) for c in components
            ]

    def fits(self, rows: float, columns: float) -> bool:
        """Whether a level of this size holds half the height and half the width of some root."""
        return any(_holds_half(rows, columns, bank) for _, bank in self.root_banks)

    def score(self, level: Level, pool: "PartPool | None" = None) -> "LevelScores":
        rows, columns = level.cells.shape[:2]
        maps = {}
        for members, bank in self.root_banks:
            if _holds_half(rows, columns, bank):
                top, left = self.components[members[0]].padding
                shape = rows + 2 * top - bank.height + 1, columns + 2 * left - bank.width + 1
                scores = bank.score(level.rounded or level.cells, (-top, -left), shape)
                for f, c in enumerate(members):
                    bias = self.components[c].bias + level.finest * self.components[c].finest_bias
                    maps[c] = scores[..., f] + np.float32(bias)
        if not (self.n_parts and maps):
            return LevelScores(self, level, maps)

        parts = self.part_bank
        responses = pool.responses(self, level) if pool else _respond(parts, self.padding, level)
        transformed = np.empty_like(responses)
        _kernels.distance_transform(
            responses, self.springs, parts.n_filters, self.bound, transformed
        )
        for c, scores in maps.items():
            _kernels.add_parts(transformed, self.anchors[c], c * self.n_parts, scores)
        return LevelScores(self, level, maps, (responses, transformed))


def _respond(bank: FourierBank, padding: np.ndarray, level: Level) -> np.ndarray:
    assert level.part_cells is not None
    (rows, columns), (top, left) = level.cells.shape[:2], 2 * padding
    shape = 2 * (rows + top) - bank.height + 1, 2 * (columns + left) - bank.width + 1
    return bank.score(level.part_cells, (-top, -left), shape)


class PartPool:
    """The parts of several small models as one bank, so that a level is transformed only once.

    It remembers its last level, so it serves one thread.
    """

    def __init__(self, scorers: Sequence[Scorer]) -> None:
        self.bank = _joined_bank(tuple(scorer.part_bank for scorer in scorers))
        self.padding = np.max([scorer.padding for scorer in scorers], axis=0)
        ends = np.cumsum([scorer.part_bank.n_filters for scorer in scorers])
        self.ends = dict(zip(scorers, ends, strict=True))
        self.last: tuple[int, np.ndarray] | None = None

    def responses(self, scorer: Scorer, level: Level) -> np.ndarray:
        if self.last is None or self.last[0] != level.index:
            self.last = level.index, _respond(self.bank, self.padding, level)
        (top, left), end = 2 * (self.padding - scorer.padding), self.ends[scorer]
        own = self.last[1][top : -top or None, left : -left or None]
        return _kernels.padded(own[..., end - scorer.part_bank.n_filters : end])


_joined_bank = lru_cache(8)(FourierBank.join)


def pool_parts(scorers: Sequence[Scorer]) -> dict[Scorer, PartPool]:
    """Pools for the models with so few parts that the transform is most of their work."""
    by_shape = defaultdict(list)
    for scorer in dict.fromkeys(scorers):
        # With less padding, a model alone would lay its tiles otherwise, and round otherwise.
        if scorer.n_parts and scorer.part_bank.n_filters <= _FEW_PARTS:
            shape = scorer.part_bank.height, scorer.part_bank.width
            if (2 * scorer.padding + 1 >= shape).all():
                by_shape[shape].append(scorer)
    pools: dict[Scorer, PartPool] = {}
    for alike in by_shape.values():
        for first in range(0, len(alike) - 1, _MOST_IN_POOL):
            members = alike[first : first + _MOST_IN_POOL]
            pools |= dict.fromkeys(members, PartPool(members))
    return pools


def _holds_half(rows: float, columns: float, bank: DirectBank) -> bool:
    return 2 * rows >= bank.height and 2 * columns >= bank.width


@dataclass(frozen=True, eq=False)
class LevelScores:
    """Score maps by component. Windows are named by their flat position in a map."""

    scorer: Scorer
    level: Level
    maps: dict[int, np.ndarray]
    part_maps: tuple[np.ndarray, np.ndarray] | None = None

    def roots(self, c: int, positions: np.ndarray) -> np.ndarray:
        places = np.empty((len(positions), 2), np.int32)
        places[:, 0], places[:, 1] = np.divmod(positions, self.maps[c].shape[1])
        places -= self.scorer.components[c].padding
        return places

    def windows(self, c: int, positions: np.ndarray, trace: bool = True) -> Windows:
        """These windows, with their parts if they are to be traced back."""
        scorer, roots = self.scorer, self.roots(c, positions)
        component, parts = scorer.components[c], np.empty((len(roots), 0, 2), np.int32)
        if trace and self.part_maps is not None:
            parts = 2 * roots[:, None] + component.anchors
            parts += 2 * scorer.padding
            first_filter = c * scorer.n_parts
            _kernels.place_parts(*self.part_maps, scorer.springs, first_filter, scorer.bound, parts)
            parts -= 2 * scorer.padding
        strides = np.full(len(roots), self.level.stride)
        return Windows(component, self.maps[c].ravel()[positions], strides, roots, parts)


class Shortlist:
    """A rising floor, under which a score can no longer be among the `size` best."""

    def __init__(self, threshold: float, size: int | None) -> None:
        self.floor, self.size = threshold, size
        self._best = np.empty(0, np.float32)

    def above_floor(self, scores: np.ndarray) -> np.ndarray:
        return (scores.ravel() > self.floor).nonzero()[0]

    def admit(self, scores: np.ndarray) -> np.ndarray:
        """The indices of those scores that are among the best so far."""
        if self.size is None or not len(scores):
            return np.arange(len(scores))
        self._best = np.concatenate([self._best, scores])
        if len(self._best) >= self.size:
            self._best = np.partition(self._best, -self.size)[-self.size :]
            self.floor = float(self._best[0])
        kept = np.flatnonzero(scores >= self.floor)
        return kept if len(kept) <= self.size else best_first(scores, self.size)


def best_first(scores: np.ndarray, n: int | None) -> np.ndarray:
    return np.argsort(-scores, kind="stable")[:n]
