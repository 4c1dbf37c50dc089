"""Inference on one level: the best score of each component at each root position."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from .. import _kernels
from ..features.pyramid import Level
from .component import Component, Windows
from .filters import DirectBank, FourierBank

if TYPE_CHECKING:
    from .._kernels import Tiles

MAX_DISPLACEMENT = 48


class Scorer:
    """The components of a mixture, laid out for the kernels."""

    def __init__(self, components: Sequence[Component], max_displacement: int | None) -> None:
        self.components = components
        self.bound = -1 if max_displacement is None else max_displacement
        self.root_banks = []
        for shape in dict.fromkeys(component.shape for component in components):
            members = [c for c, component in enumerate(components) if component.shape == shape]
            bank = DirectBank(np.stack([components[c].root for c in members]))
            self.root_banks.append((members, bank, components[members[0]].padding))
        self.n_parts = len(components[0].parts)
        if self.n_parts:
            self.part_bank = FourierBank(np.concatenate([c.parts for c in components]))
            springs = np.concatenate([component.deformations for component in components])
            odd = np.concatenate([component.anchors[:, ::-1] % 2 for component in components])
            self.springs = _kernels.padded(np.hstack([springs, odd]).T)
            # All parts share one map, with the padding of the largest root.
            padding = np.max([component.padding for component in components], axis=0)
            self.part_corner: tuple[int, int] = tuple((-2 * padding).tolist())
            self.anchors = [
                (c.anchors + 2 * (padding - c.padding)).astype(np.int32) for c in components
            ]

    def fits(self, rows: float, columns: float) -> bool:
        """Whether a level of this size holds half the height and half the width of some root."""
        return any(_holds_half(rows, columns, bank) for _, bank, _ in self.root_banks)

    def score(self, level: Level, shared: "SharedTiles | None" = None) -> "LevelScores":
        rows, columns = level.cells.shape[:2]
        maps = {}
        for members, bank, (top, left) in self.root_banks:
            if _holds_half(rows, columns, bank):
                shape = rows + 2 * top - bank.height + 1, columns + 2 * left - bank.width + 1
                scores = bank.score(level.rounded or level.cells, (-top, -left), shape)
                for f, c in enumerate(members):
                    bias = self.components[c].bias + level.finest * self.components[c].finest_bias
                    maps[c] = scores[..., f] + float(bias)
        if not (self.n_parts and maps):
            return LevelScores(self, level, maps)

        responses = self._respond(level, shared)
        transformed = np.empty(responses[::2, ::2].shape, np.float32)
        _kernels.distance_transform(
            responses, self.springs, self.part_bank.n_filters, self.bound, transformed
        )
        for c, scores in maps.items():
            _kernels.add_parts(transformed, self.anchors[c], c * self.n_parts, scores)
        return LevelScores(self, level, maps, (responses, transformed))

    def _respond(self, level: Level, shared: "SharedTiles | None") -> np.ndarray:
        bank, cells, in_bytes = self.part_bank, level.part_cells, level.rounded is not None
        assert cells is not None
        (rows, columns), (top, left) = level.cells.shape[:2], self.part_corner
        shape = 2 * (rows - top) - bank.height + 1, 2 * (columns - left) - bank.width + 1
        # Tiles in floats are not kept, as they take four times the memory of their cells.
        tiles = shared.get(bank, cells) if shared and in_bytes else bank.transform(cells, in_bytes)
        return bank.score(tiles, self.part_corner, shape)


class SharedTiles:
    """The transform of one level's part cells, made once for all the models that score it."""

    def __init__(self) -> None:
        self._by_shape: dict[tuple[int, int], list[Tiles]] = {}

    def get(self, bank: FourierBank, cells: np.ndarray) -> list["Tiles"]:
        if (shape := (bank.height, bank.width)) not in self._by_shape:
            self._by_shape[shape] = list(bank.transform(cells, in_bytes=True))
        return self._by_shape[shape]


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
        return self.scorer.components[c].roots_at(positions, self.maps[c].shape[1])

    def windows(self, c: int, positions: np.ndarray) -> Windows:
        scorer, roots = self.scorer, self.roots(c, positions)
        component, parts = scorer.components[c], np.empty((len(roots), 0, 2), np.int32)
        if self.part_maps is not None:
            parts = 2 * roots[:, None] + component.anchors
            parts -= scorer.part_corner
            first_filter = c * scorer.n_parts
            _kernels.place_parts(*self.part_maps, scorer.springs, first_filter, scorer.bound, parts)
            parts += scorer.part_corner
        strides = np.full(len(roots), self.level.stride)
        return Windows(component, self.maps[c].ravel()[positions], strides, roots, parts)
