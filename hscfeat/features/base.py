"""What detection needs from a feature."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from .. import _archive
from .._archive import PathLike, State
from ..datasets.images import ImageLike, read_planes

MAX_CELL_SIZE = 256


class Extractor(ABC):
    """Turns an image into a grid of cells. Subclass it to detect with a feature of your own.

    Extractors do not change once made. Two are equal if their states are.

    Attributes
    ----------
    cell_size : int
        Pixels on the side of a cell.
    n_channels : int
    color : bool
        Whether `extract` wants colour, where the image has it.
    mirror_permutation : ndarray of shape (n_channels,) or None
        The order of channels that, with the columns reversed, describes the mirrored image.
    fits_bytes : bool
        Whether all channels have about one range, so that detection may round cells to bytes.
    """

    cell_size: int
    n_channels: int
    color: bool = False
    mirror_permutation: np.ndarray | None = None
    fits_bytes: bool = False

    @abstractmethod
    def extract(self, planes: np.ndarray, cell_sizes: Sequence[int]) -> list[np.ndarray]:
        """Compute the cells of one image at several cell sizes.

        Parameters
        ----------
        planes : ndarray of shape (1 or 3, height, width)
            Contiguous float32 pixels in 0..255, at least a cell high and wide.
        cell_sizes : sequence of int

        Returns
        -------
        list of ndarray of shape (height // size, width // size, n_channels)
            Contiguous and float32.
        """

    @abstractmethod
    def get_state(self) -> State:
        """Give all settings as a dict of JSON values and arrays, with a ``"kind"`` entry."""

    def approximate(self) -> "Extractor":
        """Give a faster extractor of nearly the same cells, for detection; by default, this one."""
        return self

    def __call__(self, image: ImageLike) -> np.ndarray:
        """Compute the cells of an image.

        Parameters
        ----------
        image : path, PIL.Image.Image or ndarray of shape (height, width[, channels])

        Returns
        -------
        ndarray of shape (height // cell_size, width // cell_size, n_channels)
        """
        planes = read_planes(image, self.color)
        if min(planes.shape[1:]) < self.cell_size:
            raise ValueError(
                f"the image is {planes.shape[2]}x{planes.shape[1]} pixels, but features need at "
                f"least {self.cell_size}x{self.cell_size}"
            )
        return self.extract(planes, [self.cell_size])[0]

    def save(self, path: PathLike) -> None:
        """Write a file that `hscfeat.load` reads."""
        _archive.write(path, self.get_state())

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the state."""
        return _archive.fingerprint(self.get_state())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Extractor) and self.fingerprint == other.fingerprint

    def __hash__(self) -> int:
        return hash(self.fingerprint)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.n_channels} channels, {self.cell_size}-pixel cells>"

    def _fill(
        self, planes: np.ndarray, cell_sizes: Sequence[int], grids: Sequence[np.ndarray]
    ) -> None:
        """Write the cells into `grids`, which may be some of the channels of longer cells."""
        for cells, out in zip(self.extract(planes, cell_sizes), grids, strict=True):
            out[:] = cells

    def _empty_cells(self, planes: np.ndarray, cell_size: int) -> np.ndarray:
        height, width = planes.shape[1:]
        return np.empty((height // cell_size, width // cell_size, self.n_channels), np.float32)


class InPlaceExtractor(Extractor):
    """A feature that writes its cells where they are wanted, so that a stack copies nothing."""

    @abstractmethod
    def _fill(
        self, planes: np.ndarray, cell_sizes: Sequence[int], grids: Sequence[np.ndarray]
    ) -> None: ...

    def extract(self, planes: np.ndarray, cell_sizes: Sequence[int]) -> list[np.ndarray]:
        grids = [self._empty_cells(planes, size) for size in cell_sizes]
        self._fill(planes, cell_sizes, grids)
        return grids


def empty_votes(n_per_pixel: int, shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    return np.empty((n_per_pixel, *shape), np.int32), np.empty((n_per_pixel, *shape), np.float32)
