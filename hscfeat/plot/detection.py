"""Pictures of detectors and of what they find."""

from collections.abc import Mapping

import numpy as np
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .. import _checks
from ..datasets.boxes import as_boxes
from ..datasets.images import ImageLike, read_planes
from ..datasets.matching import PrecisionRecall
from ..datasets.records import AnnotatedImage, Detections, as_annotated
from ..detection import Component, Detector
from ..detection.positives import warp
from .canvas import axes, draw_box, plain, show_array, show_image
from .features import render_cells


def detections(
    image: AnnotatedImage | ImageLike,
    found: Detections,
    ax: Axes | None = None,
    *,
    parts: bool = True,
) -> Axes:
    """Draw detections with their scores on an image.

    Parameters
    ----------
    image : AnnotatedImage, path, PIL.Image.Image or ndarray
    found : Detections
    ax : Axes, optional
    parts : bool
        Draw the part boxes too.

    Returns
    -------
    Axes
    """
    ax = show_image(ax, image)
    backing = {"facecolor": "black", "alpha": 0.6, "pad": 1, "linewidth": 0}
    for box, score, part_boxes in zip(found.boxes, found.scores, found.part_boxes, strict=True):
        for part in part_boxes if parts else ():
            draw_box(ax, part, "deepskyblue", 0.8)
        draw_box(ax, box, "lime")
        ax.text(box[0], box[1], f"{score:.2f}", color="white", size=8, va="bottom", bbox=backing)
    return ax


def responses(
    detector: Detector,
    image: AnnotatedImage | ImageLike,
    box: np.ndarray,
    component: int = 0,
    ax: Axes | None = None,
) -> Axes:
    """Draw what each cell of a root adds to its score on a box: red for, blue against.

    Parameters
    ----------
    detector : Detector
    image : AnnotatedImage, path, PIL.Image.Image or ndarray
    box : array-like of shape (4,)
    component : int
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    features = detector.features
    root = detector.components[
        _checks.integer("component", component, 0, len(detector.components) - 1)
    ]
    planes = read_planes(as_annotated(image).read(), features.color)
    crop = warp(planes, as_boxes("box", box)[0], root, features.cell_size, 2)
    grid = features.extract(crop, [features.cell_size])[0][2:-2, 2:-2]
    # The padding's weight is that of an average cell, so this shows what is out of the ordinary.
    scores = (grid * root.root[..., :-1]).sum(axis=-1) - root.root[..., -1]
    edge, limit = 2 * features.cell_size, np.abs(scores).max() or 1
    window = crop[:, edge:-edge, edge:-edge].mean(axis=0)
    ax = show_array(ax, window)
    extent = 0, window.shape[1], window.shape[0], 0
    return show_array(ax, scores, cmap="bwr", vmin=-limit, vmax=limit, alpha=0.6, extent=extent)


def precision_recall(
    curves: PrecisionRecall | Mapping[str, PrecisionRecall], ax: Axes | None = None
) -> Axes:
    """Draw one precision-recall curve, or several by name.

    Parameters
    ----------
    curves : PrecisionRecall, or mapping from name to PrecisionRecall
    ax : Axes, optional

    Returns
    -------
    Axes
    """
    ax, named = axes(ax), curves if isinstance(curves, Mapping) else {"": curves}
    lines = [ax.plot(curve.recall, curve.precision)[0] for curve in named.values()]
    names = [f"{plain(name)} (11-point AP {c.ap_voc2007:.3f})" for name, c in named.items()]
    ax.legend(lines, names, loc="lower left")
    ax.set(xlabel="Recall", ylabel="Precision", xlim=(0, 1), ylim=(0, 1.02))
    ax.grid(alpha=0.3)
    return ax


def _deformation_costs(component: Component, part: int) -> np.ndarray:
    dy, dx = (np.indices((25, 25)) - 12) / 12 * component.parts.shape[1] / 2
    return np.stack([dx * dx, dx, dy * dy, dy], axis=-1) @ component.deformations[part]


def model(detector: Detector) -> Figure:
    """Draw each component in a column: its root, its parts, and the cost of moving them.

    Parameters
    ----------
    detector : Detector

    Returns
    -------
    Figure
    """
    n_rows, n_columns = 3 if detector.n_parts else 1, len(detector.components)
    figure, grid = pyplot.subplots(
        n_rows,
        n_columns,
        figsize=(2.6 * n_columns, 2.6 * n_rows),
        squeeze=False,
        layout="constrained",
    )
    figure.suptitle(plain(detector.label))
    for column, component in zip(grid.T, detector.components, strict=True):
        picture = render_cells(detector.features, component.root[..., :-1])
        show_array(column[0], picture, vmin=0, vmax=1).set_title("root")
        costs = [_deformation_costs(component, p) for p in range(detector.n_parts)]
        for part, (y, x), cost in zip(component.parts, component.anchors, costs, strict=True):
            extent = x, x + part.shape[1], y + part.shape[0], y
            picture = render_cells(detector.features, part[..., :-1])
            show_array(column[1], picture, extent=extent, vmin=0, vmax=1)
            show_array(column[2], cost, extent=extent, vmin=0, vmax=np.max(costs), cmap="magma")
            for ax in column[1:]:
                draw_box(ax, np.array(extent)[[0, 3, 1, 2]], "deepskyblue", 0.8)
        for ax, title in zip(column[1:], ("parts", "cost of moving"), strict=False):
            ax.set(xlim=(0, 2 * component.shape[1]), ylim=(2 * component.shape[0], 0), title=title)
    return figure
