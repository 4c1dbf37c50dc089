"""Bases that shorten a feature: from learned filters, or from the data."""

from collections.abc import Iterable

import numpy as np

from .. import _checks
from .._parallel import parallel_map
from ..datasets.images import ImageLike
from ..datasets.records import AnnotatedImage, as_annotated
from ..features import Extractor
from .model import Detector


def _leading_directions(scatter: np.ndarray, n_components: int) -> np.ndarray:
    _checks.integer("n_components", n_components, 1, len(scatter))
    basis = np.linalg.eigh(scatter)[1].T[::-1][:n_components]
    signs = np.sign(basis[np.arange(len(basis)), np.abs(basis).argmax(axis=1)])
    return (basis * signs[:, None]).astype(np.float32)


def _scatter(cells: np.ndarray) -> np.ndarray:
    rows = cells.reshape(-1, cells.shape[-1]).astype(np.float64)
    return rows.T @ rows


def model_projection(detectors: Iterable[Detector], n_components: int = 100) -> np.ndarray:
    """Find the channel directions that learned root filters use most, by SVD of their cells.

    Parameters
    ----------
    detectors : iterable of Detector
        With equal features; several classes give a more general basis.
    n_components : int

    Returns
    -------
    ndarray of shape (n_components, n_channels)
        Orthonormal rows, for ``HSC(projection=...)`` or `Projected`.
    """
    detectors = list(detectors.values() if isinstance(detectors, dict) else detectors)
    if len({detector.features for detector in detectors}) != 1:
        raise ValueError("model_projection needs one or more detectors, all with equal features")
    roots = [c.root[..., :-1] for detector in detectors for c in detector.components]
    return _leading_directions(np.sum([_scatter(root) for root in roots], axis=0), n_components)


def data_projection(
    features: Extractor,
    images: Iterable[AnnotatedImage | ImageLike],
    n_components: int = 100,
    *,
    n_jobs: int | None = None,
) -> np.ndarray:
    """Find the directions that hold most of the features' energy: the unsupervised baseline.

    Parameters
    ----------
    features : Extractor
    images : iterable of AnnotatedImage, paths or arrays
    n_components : int
    n_jobs : int, optional

    Returns
    -------
    ndarray of shape (n_components, n_channels)
    """
    scatter = np.zeros((features.n_channels,) * 2)
    for cells in parallel_map(lambda image: features(as_annotated(image).read()), images, n_jobs):
        scatter += _scatter(cells)
    if not scatter.any():
        raise ValueError("data_projection needs images that are not flat")
    return _leading_directions(scatter, n_components)
