"""The two descriptors of the VNMF paper, on one grid of half-overlapping 16x16 blocks."""

from abc import ABC, abstractmethod

import numpy as np

from .. import _checks
from ..coding.vnmf import VNMF
from ..datasets.images import ImageLike, read_planes
from .fields import INPUTS, NOISE_FLOORS, gradients, rectified_maps

BLOCK_STEP = 8


def _pool(
    y: np.ndarray, x: np.ndarray, bins: np.ndarray, votes: np.ndarray | None, shape: tuple[int, ...]
) -> np.ndarray:
    """Sum votes at pixels into the blocks of an image; `shape` is (height, width, bins)."""
    rows, columns, n_bins = shape[0] // BLOCK_STEP, shape[1] // BLOCK_STEP, shape[2]
    row, column = y // BLOCK_STEP, x // BLOCK_STEP
    outside = (row < 0) | (row >= rows) | (column < 0) | (column >= columns)
    size = rows * columns * n_bins
    slots = np.where(outside, size, (row * columns + column) * n_bins + bins)
    cells = np.bincount(slots.ravel(), None if votes is None else votes.ravel(), size + 1)
    cells = cells[:size].reshape(rows, columns, n_bins).astype(np.float32)
    return cells[:-1, :-1] + cells[:-1, 1:] + cells[1:, :-1] + cells[1:, 1:]


class BlockDescriptor(ABC):
    """What `VNMFBlocks` and `BlockHistograms` share."""

    def __init__(self, kind: str) -> None:
        self.kind = _checks.choice("kind", kind, *INPUTS)

    def __call__(self, image: ImageLike) -> np.ndarray:
        """Describe the gradients of a still image.

        Parameters
        ----------
        image : path, PIL.Image.Image or ndarray of shape (height, width[, channels])

        Returns
        -------
        ndarray of shape (height // 8 - 1, width // 8 - 1, n)
            15x15 blocks for a window of 128x128.
        """
        if self.kind != "gradient":
            raise ValueError("a still image has no flow; pass flow fields to describe()")
        return self.describe(gradients(read_planes(image, color=False)))[0]

    def describe(self, fields: np.ndarray) -> np.ndarray:
        """Describe vector fields (n, height, width, 2) as blocks (n, rows, columns, bins)."""
        fields = _checks.finite_array("fields", fields, (None, None, None, 2))
        if min(fields.shape[1:3]) < 2 * BLOCK_STEP:
            raise ValueError(f"descriptors need at least {2 * BLOCK_STEP} pixels on each side")
        return np.stack(self._blocks(fields))

    @abstractmethod
    def _blocks(self, fields: np.ndarray) -> list[np.ndarray]: ...


class BlockHistograms(BlockDescriptor):
    """The paper's HOG (of gradients) and HOF (of flow): signed directions, unit norm per block.

    Parameters
    ----------
    n_bins : int
    kind : {"gradient", "flow"}
    """

    def __init__(self, n_bins: int = 8, kind: str = "gradient") -> None:
        super().__init__(kind)
        self.n_bins = _checks.integer("n_bins", n_bins, 1, 360)

    def _blocks(self, fields: np.ndarray) -> list[np.ndarray]:
        y, x = np.ogrid[: fields.shape[1], : fields.shape[2]]
        described = []
        for dx, dy in np.moveaxis(fields, -1, 1):
            bins = np.rint(np.arctan2(dy, dx) * (self.n_bins / (2 * np.pi))).astype(int)
            shape = (*dx.shape, self.n_bins)
            blocks = _pool(y, x, bins % self.n_bins, np.sqrt(dx * dx + dy * dy), shape)
            # The floor is one row of vectors as weak as noise.
            floor = 2 * BLOCK_STEP * NOISE_FLOORS[self.kind]
            described.append(blocks / np.maximum(np.linalg.norm(blocks, axis=-1)[..., None], floor))
        return described


class VNMFBlocks(BlockDescriptor):
    """The VNMF descriptor: how often each pattern is active in each block.

    Parameters
    ----------
    vnmf : VNMF
        Fitted to maps from `rectified_maps` of the same kind.
    kind : {"gradient", "flow"}
    threshold : float
        Activations above this count, each at its pattern's centre.
    """

    def __init__(self, vnmf: VNMF, kind: str = "gradient", threshold: float = 0.2) -> None:
        super().__init__(kind)
        self.vnmf, self.threshold = vnmf, _checks.number("threshold", threshold, 0)

    def _blocks(self, fields: np.ndarray) -> list[np.ndarray]:
        shape = (*fields.shape[1:3], self.vnmf.n_components)
        to_centre, described = (self.vnmf.pattern_size - 1) // 2, []
        for activations in self.vnmf.encode(rectified_maps(fields, self.kind)):
            patterns, y, x = activations.places[activations.values > self.threshold].T
            described.append(_pool(y - to_centre, x - to_centre, patterns, None, shape))
        return described
