"""Pictures of VNMF, of person windows, and of action recognition's results."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib import colormaps, pyplot
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .canvas import axes, contact_sheet, draw_box, plain, show_array

if TYPE_CHECKING:
    from ..actions import PersonWindows
    from ..coding.vnmf import VNMF
    from ..evaluation import ActionReport


def _coloured(maps: np.ndarray, peak: np.ndarray | float) -> np.ndarray:
    """Maps (..., channels, h, w) as RGB. Several channels get a hue each."""
    n = maps.shape[-3]
    hues = np.ones((1, 3)) if n == 1 else colormaps["hsv"](np.arange(n) / n)[:, :3]
    return np.clip(np.moveaxis(maps / np.maximum(peak, 1e-12), -3, -1) @ hues, 0, 1)


def patterns(vnmf: "VNMF", ax: Axes | None = None) -> Axes:
    """Draw the patterns of a `VNMF`. Flow is red, green, cyan, violet for right, down, left, up.

    Parameters
    ----------
    vnmf : VNMF
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    weights = vnmf.components_
    tiles = _coloured(weights, weights.max(axis=(1, 2, 3), keepdims=True))
    return show_array(ax, contact_sheet(tiles, 1, min(len(tiles), 8)), interpolation="nearest")


def activations(vnmf: "VNMF", frame: np.ndarray, ax: Axes | None = None) -> Axes:
    """Mark each activation on a map at its pattern's centre, coloured by pattern, sized by value.

    Parameters
    ----------
    vnmf : VNMF
    frame : ndarray of shape (channels, height, width) or (height, width)
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    (coded,) = vnmf.encode(frame[None])
    ax = show_array(ax, frame.reshape(-1, *frame.shape[-2:]).sum(axis=0))
    pattern, y, x = coded.places.T
    to_centre = vnmf.pattern_size / 2 - 1
    colors = colormaps["turbo"]((pattern + 0.5) / vnmf.n_components)
    ax.autoscale(False)
    ax.scatter(x - to_centre, y - to_centre, 40 * coded.values, colors, edgecolors="white", lw=0.4)
    return ax


def reconstruction(vnmf: "VNMF", frame: np.ndarray, ax: Axes | None = None) -> Axes:
    """Draw a map beside its reconstruction from the patterns, on one scale.

    Parameters
    ----------
    vnmf : VNMF
    frame : ndarray of shape (channels, height, width) or (height, width)
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    rebuilt = vnmf.inverse_transform(vnmf.transform(frame[None]))[0]
    pair = _coloured(np.stack([frame.reshape(rebuilt.shape), rebuilt]), frame.max())
    return show_array(ax, contact_sheet(pair, 1, 2))


def windows(located: "PersonWindows", n_frames: int = 6) -> Figure:
    """Preview where a clip's windows lie, above what they show.

    Parameters
    ----------
    located : PersonWindows
        From `person_windows`.
    n_frames : int

    Returns
    -------
    Figure
    """
    shown = np.unique(np.linspace(0, len(located) - 1, n_frames).astype(int))
    figure, grid = pyplot.subplots(
        2, len(shown), figsize=(2 * len(shown), 4.2), squeeze=False, layout="constrained"
    )
    figure.suptitle(f"{plain(located.name)}: located by {located.method}")
    for (whole, close), frame in zip(grid.T, shown, strict=True):
        show_array(whole, located.video.frames[frame], vmin=0, vmax=255)
        draw_box(whole, located.boxes[frame], "lime")
        show_array(close, located.crop(frame), vmin=0, vmax=255)
    return figure


def confusion(report: "ActionReport", ax: Axes | None = None) -> Axes:
    """Draw the confusion matrix of `evaluate_actions`.

    Parameters
    ----------
    report : ActionReport
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    ax, counts, names = axes(ax), report.confusion, [plain(name) for name in report.classes]
    shares = counts / counts.sum(axis=1, keepdims=True)
    ax.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for row, column in np.argwhere(counts):
        color = "white" if shares[row, column] > 0.5 else "black"
        ax.text(column, row, str(counts[row, column]), ha="center", va="center", color=color)
    ax.set_xticks(range(len(names)), names, rotation=90)
    ax.set_yticks(range(len(names)), names)
    ax.set(xlabel="Predicted", ylabel="True", title=f"Accuracy {report.accuracy:.2f}")
    return ax
