"""Feature pyramids, computed a level at a time."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from .. import _archive, _checks
from .._rounding import RoundedCells, round_cells
from ..datasets.images import ImageLike, check_size, read_planes, resample, shrink
from .base import Extractor

if TYPE_CHECKING:
    from .cache import PyramidCache


@dataclass(frozen=True, eq=False)
class Level:
    """The features of an image at one scale. No padding is stored.

    Attributes
    ----------
    index : int
        0 for the finest level, and one more for each step down.
    stride : float
        Pixels of the original image on the side of a cell.
    finest : bool
        Whether parts see cells of half the size: in the finest octave, or all with `half_cells`.
    cells : ndarray of shape (rows, columns, n_channels)
    part_cells : ndarray of shape (about 2 * rows, about 2 * columns, n_channels) or None
    rounded : tuple or None
        `cells` as bytes, on which roots are scored. With None, roots and parts take floats.
    """

    index: int
    stride: float
    finest: bool
    cells: np.ndarray
    part_cells: np.ndarray | None = None
    rounded: RoundedCells | None = None


@dataclass(frozen=True)
class Pyramid:
    """How to cut an image into levels.

    Parameters
    ----------
    features : Extractor
    interval : int
        Levels in an octave.
    zoom : float
        The scale of the first level.
    parts : bool
        Give each level the cells of one octave finer too.
    extra_octave : bool
        Start with an octave of cells of half the size.
    exact : bool
        If False, use the features' `approximate` form, as detection does by default.
    half_cells : bool
        Take every level's part cells from its own image, at half the size, as the finest octave
        must. Otherwise they are the cells of the image twice as large.
    """

    features: Extractor
    interval: int = 10
    zoom: float = 1.0
    parts: bool = False
    extra_octave: bool = False
    exact: bool = True
    half_cells: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.features, Extractor):
            raise TypeError(f"features must be such as HSC() or HOG(), not {self.features!r}")
        _checks.integer("interval", self.interval, 1, 32)
        _checks.number("zoom", self.zoom, 2**-10, 16)
        if self.features.cell_size % (divisor := 2 ** (self.parts + self.extra_octave)):
            raise ValueError(
                f"parts use finer cells, so cell_size must be a multiple of {divisor}, "
                f"not {self.features.cell_size}"
            )

    @property
    def first_stride(self) -> float:
        """Pixels on the side of a cell of the finest level."""
        return self.features.cell_size / self.zoom / 2**self.extra_octave

    @property
    def shrink_factor(self) -> int:
        """Images are first shrunk by this whole number, and all levels are made from that copy."""
        return max(int(1 / self.zoom), 1)

    def __call__(self, image: ImageLike) -> list[Level]:
        """Compute all levels of an image, finest first, down to two cells on the shorter side."""
        levels = self.levels(read_planes(image, self.features.color), range(self.interval))
        return sorted(levels, key=lambda level: level.index)

    def levels(
        self,
        planes: np.ndarray,
        steps: Iterable[int],
        wanted: Callable[[float], bool] = lambda stride: True,
        cache: "PyramidCache | None" = None,
    ) -> Iterator[Level]:
        """Give the `octaves` of several steps, through `cache` if one is given."""
        factor = self.shrink_factor
        planes, near = shrink(planes, factor), replace(self, zoom=self.zoom * factor)
        octaves = partial(near.octaves, planes, wanted=lambda stride: wanted(stride * factor))
        if cache:
            key = _archive.fingerprint({"planes": planes})
            octaves = partial(cache.octaves, near, planes, key=key)
        levels = itertools.chain.from_iterable(map(octaves, steps))
        if factor == 1:
            return levels
        return map(lambda level: replace(level, stride=level.stride * factor), levels)  # noqa: C417

    def octaves(
        self, planes: np.ndarray, step: int, wanted: Callable[[float], bool] = lambda stride: True
    ) -> Iterator[Level]:
        """Yield level `step` and those whole octaves below it, each made by halving the last.

        Parameters
        ----------
        planes : ndarray of shape (1 or 3, height, width)
        step : int
        wanted : callable
            Takes a level's stride. Features that no wanted level needs are not computed.
        """
        cell = self.features.cell_size
        pitch = 2 ** (step / self.interval) / self.zoom
        height, width = (side / pitch for side in planes.shape[1:])
        check_size(height, width, f"the image, enlarged {self.zoom:.3g} times,")
        first = self.first_stride * 2 ** (step / self.interval)
        n_images = max(int(math.log2(min(height, width) / cell / 1.5) + 1), 0)
        n_levels = n_images + self.extra_octave if n_images else 0
        octaves = [octave for octave in range(n_levels) if wanted(first * 2**octave)]
        hands_down = self.parts and not self.half_cells
        grids: dict[int, np.ndarray] = {}  # grid g has cells of first * 2**g pixels
        for image_number in itertools.count():
            last = image_number + self.extra_octave
            if not octaves or last > octaves[-1]:
                return
            rows, columns = int(height / cell + 0.5), int(width / cell + 0.5)
            if pitch != 1 or planes.shape[1:] != (rows * cell, columns * cell):
                planes = resample(planes, (rows * cell, columns * cell), (pitch, pitch))
            pitch, height, width = 2, height / 2, width / 2
            hosted = [g for g in octaves if g == last or (g < last and image_number == 0)]
            needed = {*hosted, *(g - 1 for g in hosted if self.parts and g - 1 not in grids)}
            if hands_down and last + 1 in octaves:
                needed.add(last)
            if own := sorted(needed):
                sizes = [cell >> (last - g) for g in own]
                grids.update(zip(own, self._extract(planes, sizes), strict=True))
            for octave in hosted:  # popped, as a grid may be hundreds of megabytes
                shared = hands_down or (self.parts and octave < last)
                take = grids.__getitem__ if shared else grids.pop
                yield self.level(step, octave, take(octave), grids.pop(octave - 1, None))

    def level(self, step: int, octave: int, cells: np.ndarray, finer: np.ndarray | None) -> Level:
        """Make a level from its cells, and those of one octave finer."""
        stride = self.first_stride * 2 ** (step / self.interval) * 2**octave
        rounded = round_cells(cells) if self.features.fits_bytes and not self.exact else None
        index = step + octave * self.interval
        finest = octave == 0 or self.half_cells
        return Level(index, stride, finest, cells, finer if self.parts else None, rounded)

    def _extract(self, planes: np.ndarray, sizes: list[int]) -> list[np.ndarray]:
        grids = (self.features if self.exact else self.features.approximate()).extract(
            planes, sizes
        )
        for size, cells in zip(sizes, grids, strict=True):
            expected = (planes.shape[1] // size, planes.shape[2] // size, self.features.n_channels)
            if cells.shape != expected:
                raise ValueError(f"{self.features!r} gave cells of {cells.shape}, not {expected}")
        return [np.ascontiguousarray(cells, np.float32) for cells in grids]
