"""Pictures of dictionaries and of cells."""

import numpy as np
from matplotlib.axes import Axes

from ..datasets.images import ImageLike
from ..features import HOG, HSC, Extractor, Projected, Stacked
from .canvas import contact_sheet, mosaic, show_array

_BAR_PIXELS = 15


def _atom_tiles(hsc: HSC) -> np.ndarray:
    """Atoms (n, side, side), each scaled to -1..1."""
    peaks = np.maximum(np.abs(hsc.dictionary).max(axis=1, keepdims=True), 1e-30)
    return (hsc.dictionary / peaks).reshape(-1, hsc.patch_size, hsc.patch_size)


def _edge_bars() -> np.ndarray:
    """A line across each of the 9 gradient directions."""
    y, x = np.indices((_BAR_PIXELS,) * 2) - _BAR_PIXELS // 2
    angles = np.arange(9)[:, None, None] * np.pi / 9
    bars = np.maximum(1 - np.abs(x * np.cos(angles) + y * np.sin(angles)), 0)
    return bars * (np.hypot(x, y) < _BAR_PIXELS / 2)


def render_cells(features: Extractor, grid: np.ndarray) -> np.ndarray:
    """A picture in 0..1 of cells or of weights, with square tiles. Negative values are left out."""
    if isinstance(features, Stacked):
        first = features.extractors[0]
        return render_cells(first, grid[..., : first.n_channels])
    if isinstance(features, Projected):
        return render_cells(features.extractor, grid @ features.projection)
    if isinstance(features, HSC) and features.projection is not None:
        grid = grid @ features.projection
    grid = np.maximum(grid, 0)
    if isinstance(features, HSC):
        atoms = _atom_tiles(features)
        if features.signed:
            atoms = np.concatenate([atoms, atoms, -atoms])
        waves = slice(features.n_atoms * features.signed, None)
        strength = grid[..., waves].max(axis=-1) ** min(1 / features.power, 2)
        tiles = atoms[waves][grid[..., waves].argmax(axis=-1)] * strength[..., None, None]
        return mosaic(0.5 + 0.5 * tiles / (strength.max() or 1))
    if isinstance(features, HOG):
        strength = grid[..., :9] + grid[..., 9:18] + grid[..., 18:27]
        picture = mosaic((strength[..., None, None] ** 2 * _edge_bars()).max(axis=2))
    else:
        picture = np.linalg.norm(grid, axis=-1)
    return picture / (picture.max() or 1)


def dictionary(hsc: HSC, ax: Axes | None = None) -> Axes:
    """Draw the atoms of an `HSC`, each at full contrast.

    Parameters
    ----------
    hsc : HSC
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    sheet = contact_sheet(_atom_tiles(hsc), np.nan)
    return show_array(ax, sheet, vmin=-1, vmax=1, interpolation="nearest")


def cells(features: Extractor, image: ImageLike, ax: Axes | None = None) -> Axes:
    """Draw an image's cells: the dominant atom for `HSC`, and edge directions for `HOG`.

    Parameters
    ----------
    features : Extractor
    image : path, PIL.Image.Image or ndarray
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    return show_array(ax, render_cells(features, features(image)), vmin=0, vmax=1)
