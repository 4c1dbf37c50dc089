"""Sampling of training patches."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .. import _checks
from .._parallel import parallel_map
from ..datasets.images import ImageLike, read_planes, resample
from ..datasets.records import AnnotatedImage, as_annotated

_MAX_IMAGES = 500


def sample_patches(
    images: Iterable[AnnotatedImage | ImageLike],
    patch_size: int = 5,
    n_patches: int = 100_000,
    *,
    random_state: Any = None,
    n_jobs: int | None = None,
) -> np.ndarray:
    """Draw grey patches at random places, from each image at full and at half size.

    Parameters
    ----------
    images : iterable of AnnotatedImage, paths or arrays
        At most 500 of them, drawn at random, are read.
    patch_size : int
    n_patches : int
    random_state : int or Generator, optional
    n_jobs : int, optional

    Returns
    -------
    ndarray of shape (n_patches, patch_size * patch_size)
        Float32 patches on the scale 0..1, each less its mean.
    """
    side = _checks.integer("patch_size", patch_size, 2)
    sources = [as_annotated(image) for image in images]
    if not sources:
        raise ValueError("there are no images to sample patches from")
    random = np.random.default_rng(random_state)
    sources = [sources[i] for i in random.permutation(len(sources))[:_MAX_IMAGES]]
    each = -(-_checks.integer("n_patches", n_patches) // (2 * len(sources)))

    def draw(job: tuple[AnnotatedImage, int]) -> np.ndarray:
        source, generator = job[0], np.random.default_rng(job[1])
        grey = read_planes(source.read(), color=False)
        height, width = grey.shape[1:]
        if min(height, width) < side:
            raise ValueError(f"image {source.name!r} is smaller than a patch of {side}x{side}")
        halved = resample(grey, (max(height // 2, side), max(width // 2, side)), (2, 2))
        views = (sliding_window_view(planes[0], (side, side)) for planes in (grey, halved))
        return np.concatenate(
            [view[tuple(generator.integers(0, view.shape[:2], (each, 2)).T)] for view in views]
        )

    jobs = list(zip(sources, random.integers(2**63, size=len(sources)), strict=True))
    patches = np.concatenate(list(parallel_map(draw, jobs, n_jobs))).reshape(-1, side * side)
    patches = patches.take(random.permutation(len(patches))[:n_patches], axis=0)
    patches -= patches[:, :1].copy()  # so that a flat patch becomes exactly zero
    patches -= patches.mean(axis=1, keepdims=True)
    patches /= np.float32(255)
    return patches
