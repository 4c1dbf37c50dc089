"""Histograms of sparse codes."""

import copy
import math
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .. import _archive, _checks, _kernels
from .._archive import State
from .._rounding import round_atoms, round_columns
from ..coding.omp import check_sparsity, gram_matrix, sparse_codes, unit_rows
from ..coding.patches import sample_patches
from ..datasets.images import ImageLike, read_planes, to_grey
from ..datasets.records import AnnotatedImage
from .base import MAX_CELL_SIZE, InPlaceExtractor, empty_votes
from .combine import as_basis, keeps_scale

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MAX_PATCH_SIZE = 31
_MAX_BYTE_PATCH = 11  # larger ones leave each tap too few digits


@cache
def _bundled(name: str) -> np.ndarray:
    with _archive.reading(Path(__file__).with_name(f"{name}.npz")) as state:
        return state[name]


def _as_dictionary(dictionary: ArrayLike) -> np.ndarray:
    given = np.asarray(dictionary)
    if given.ndim == 3 and given.shape[1] == given.shape[2]:
        given = given.reshape(len(given), given.shape[1] ** 2)
    atoms = _checks.frozen_array("dictionary", given, (None, None))
    side = math.isqrt(atoms.shape[1])
    if side**2 != atoms.shape[1] or side not in range(3, MAX_PATCH_SIZE + 1, 2):
        raise ValueError(
            f"the dictionary's rows must be square patches with an odd side from 3 to "
            f"{MAX_PATCH_SIZE}, but they have {atoms.shape[1]} values"
        )
    return atoms


class HSC(InPlaceExtractor):
    """Histograms of sparse codes: code the patch at each pixel, then pool the codes into cells.

    Parameters
    ----------
    dictionary : array-like of shape (n_atoms, side * side) or (n_atoms, side, side), optional
        Atoms with an odd side; they are used at unit norm. By default, 100 bundled atoms of 5x5.
    n_nonzero_coefs : int
        Atoms for each pixel.
    cell_size : int
    power : float
        Each cell is scaled to unit norm, then raised to this power.
    signed : bool
        Give ``3 * n_atoms`` channels (absolute, positive, negative), or only the absolute ones.
    projection : array-like of shape (n_components, n_channels) or "bundled", optional
        Multiply each cell by this basis, such as one from `model_projection`. The bundled one
        gives 100 channels, and is for the default settings.
    soft_binning : bool
        Share each pixel bilinearly among four cells, or give it all to its own.

    References
    ----------
    X. Ren and D. Ramanan, "Histograms of Sparse Codes for Object Detection", CVPR, 2013.
    """

    def __init__(
        self,
        dictionary: ArrayLike | None = None,
        n_nonzero_coefs: int = 1,
        cell_size: int = 8,
        power: float = 0.25,
        signed: bool = True,
        projection: ArrayLike | None = None,
        *,
        soft_binning: bool = True,
    ) -> None:
        self.dictionary = _as_dictionary(
            _bundled("dictionary") if dictionary is None else dictionary
        )
        self.n_atoms, self.patch_size = len(self.dictionary), math.isqrt(self.dictionary.shape[1])
        self.n_nonzero_coefs = check_sparsity(n_nonzero_coefs, *self.dictionary.shape)
        self.cell_size = _checks.integer("cell_size", cell_size, 1, MAX_CELL_SIZE)
        self.power = _checks.number("power", power, 0.01, 4)
        self.signed, self.soft_binning = bool(signed), bool(soft_binning)
        self.n_channels = self.n_atoms * (3 if self.signed else 1)
        self.projection = self._basis = None
        if isinstance(projection, str):
            _checks.choice("projection", projection, "bundled")
            if not (self.signed and np.array_equal(self.dictionary, _bundled("dictionary"))):
                raise ValueError(
                    "the bundled projection is for the bundled dictionary with signed=True; "
                    "learn one for yours with model_projection"
                )
            projection = _bundled("projection")
        self.fits_bytes, self._in_bytes = 0.1 <= self.power <= 1, False
        if projection is not None:
            self.projection = as_basis(projection, self.n_channels)
            self._basis = _kernels.padded(self.projection.T)
            self._byte_basis = round_columns(self.projection.T)[:2]
            self.n_channels = len(self.projection)
            self.fits_bytes &= keeps_scale(self.projection)

        atoms = unit_rows(self.dictionary)[0]
        # A centred atom meets a patch as the atom meets the centred patch.
        centred = atoms - atoms.mean(axis=1, keepdims=True)
        self._columns = _kernels.padded(centred.T)
        self._byte_atoms = round_atoms(centred) if self.patch_size <= _MAX_BYTE_PATCH else None
        self._gram = gram_matrix(atoms, self.n_nonzero_coefs)

    @classmethod
    def learn(
        cls,
        images: Iterable[AnnotatedImage | ImageLike],
        n_atoms: int = 100,
        patch_size: int = 5,
        *,
        n_nonzero_coefs: int = 1,
        n_patches: int = 100_000,
        method: str = "ksvd",
        random_state: int | None = None,
        n_jobs: int | None = None,
        **settings: Any,
    ) -> Self:
        """Learn a dictionary from unlabelled images.

        Parameters
        ----------
        images : iterable of AnnotatedImage, paths or arrays
        n_atoms : int
        patch_size : int
            Odd.
        n_nonzero_coefs : int
        n_patches : int
            Patches to learn from.
        method : {"ksvd", "kmeans"}
        random_state : int, optional
        n_jobs : int, optional
        **settings
            Further arguments of `HSC`.

        Returns
        -------
        HSC
        """
        from ..coding.ksvd import KSVD, kmeans_dictionary

        _checks.choice("method", method, "ksvd", "kmeans")
        shape = _checks.integer("n_atoms", n_atoms), _checks.integer("patch_size", patch_size) ** 2
        cls(np.zeros(shape), n_nonzero_coefs, **settings)  # refuse bad settings before the work
        patches = sample_patches(
            images, patch_size, n_patches, random_state=random_state, n_jobs=n_jobs
        )
        if method == "kmeans":
            atoms = kmeans_dictionary(patches, n_atoms, random_state=random_state)
        else:
            learner = KSVD(n_atoms, n_nonzero_coefs, tol=5e-4, random_state=random_state)
            atoms = learner.fit(patches).components_
        return cls(atoms, n_nonzero_coefs, **settings)

    def _votes(self, planes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        votes = empty_votes(self.n_nonzero_coefs, planes.shape[1:])
        grey, sizes = to_grey(planes), (self.n_atoms, self.patch_size)
        if self._in_bytes and self._byte_atoms and self.n_nonzero_coefs == 1:
            _kernels.code_pixels_in_bytes(grey, *self._byte_atoms, *sizes, *votes)
        else:
            _kernels.code_pixels(grey, self._columns, self._gram, *sizes, *votes)
        return votes

    def codes(self, image: ImageLike) -> "csr_array":
        """Compute the sparse code of each pixel.

        Parameters
        ----------
        image : path, PIL.Image.Image or ndarray of shape (height, width[, channels])

        Returns
        -------
        scipy.sparse.csr_array of shape (height * width, n_atoms)
            Row ``y * width + x`` codes the patch around that pixel, on the scale 0..1.
        """
        votes = self._votes(read_planes(image, color=False))
        bins, sizes = (vote.reshape(self.n_nonzero_coefs, -1).T for vote in votes)
        coefficients = np.where(bins < self.n_atoms, sizes, -sizes) / np.float32(255)
        return sparse_codes(bins % self.n_atoms, coefficients, self.n_atoms)

    def _fill(
        self, planes: np.ndarray, cell_sizes: Sequence[int], grids: Sequence[np.ndarray]
    ) -> None:
        bins, sizes = self._votes(planes)
        rounded = self._in_bytes and self.projection is not None
        basis, steps = self._byte_basis if rounded else (self._basis, None)
        settings = self.soft_binning, self.signed, self.power, basis, steps
        for size, cells in zip(cell_sizes, grids, strict=True):
            _kernels.hsc_cells(bins, sizes, self.n_atoms, size, *settings, cells)

    def approximate(self) -> Self:
        """Give a copy that finds single atoms, and projects, in 8-bit arithmetic."""
        quick = copy.copy(self)
        quick._in_bytes = self.fits_bytes
        return quick

    def with_projection(self, projection: ArrayLike | None) -> Self:
        """Make a copy with another `projection`, or with none."""
        settings: State = self.get_state() | {"projection": projection}
        del settings["kind"]
        return type(self)(**settings)

    def get_state(self) -> State:
        return {
            "kind": "HSC",
            "dictionary": self.dictionary,
            "n_nonzero_coefs": self.n_nonzero_coefs,
            "cell_size": self.cell_size,
            "power": self.power,
            "signed": self.signed,
            "projection": self.projection,
            "soft_binning": self.soft_binning,
        }
