"""Pictures of detectors and of what they find."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .. import _checks
from ..datasets.boxes import as_boxes, clip, sizes
from ..datasets.images import ImageLike, read_planes
from ..datasets.matching import FALSE, PrecisionRecall, match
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


def mistakes(
    found_per_image: Sequence[Detections],
    images: Sequence[AnnotatedImage],
    label: str,
    threshold: float | None = None,
    n: int = 6,
) -> Figure:
    """Draw the lowest-scoring missed objects, above the highest-scoring false alarms.

    True boxes are green and false alarms red. A false alarm on a real object is a missing label.

    Parameters
    ----------
    found_per_image : sequence of Detections
        Best found with no threshold, such as ``cross_validate(...).found``.
    images : sequence of AnnotatedImage
    label : str
    threshold : float, optional
        By default, that with the best F1 on these detections.
    n : int
        The most of each kind.

    Returns
    -------
    Figure
    """
    if threshold is None:
        curve = PrecisionRecall.from_detections(found_per_image, images, label)
        threshold = curve.threshold_for() if curve.correct.any() else -np.inf
    misses, alarms = [], []
    for found, image in zip(found_per_image, images, strict=True):
        outcome, reported = match(found, image, label), found.scores > threshold
        for b in np.flatnonzero(image.has_label(label) & ~image.difficult):
            if b not in outcome[reported]:
                misses.append(
                    (found.scores[outcome == b].max(initial=-np.inf), image, image.boxes[b])
                )
        wrong = found[reported & (outcome == FALSE)]
        alarms += [
            (score, image, box) for score, box in zip(wrong.scores, wrong.boxes, strict=True)
        ]
    misses.sort(key=lambda entry: entry[0])
    alarms.sort(key=lambda entry: -entry[0])
    figure, grid = pyplot.subplots(
        2, n, figsize=(2.4 * n, 5.2), squeeze=False, layout="constrained"
    )
    figure.suptitle(f"{plain(label)}: {len(misses)} missed (above), {len(alarms)} false (below)")
    for row, entries in zip(grid, (misses, alarms), strict=True):
        for ax in row:
            ax.set_axis_off()
        for ax, (score, image, box) in zip(row, entries, strict=False):
            pixels, margin = image.read(), sizes(box).max() / 3 + 1
            around = box + np.array([-margin, -margin, margin, margin])
            x0, y0, x1, y1 = clip(around, pixels.shape).astype(int)
            x0, y0 = min(x0, pixels.shape[1] - 1), min(y0, pixels.shape[0] - 1)
            show_image(ax, pixels[y0 : max(y1, y0 + 1), x0 : max(x1, x0 + 1)]).autoscale(False)
            for truth in image.boxes[image.has_label(label)]:
                draw_box(ax, truth - (x0, y0, x0, y0), "lime")
            if entries is alarms:
                draw_box(ax, box - (x0, y0, x0, y0), "red")
            ax.set_title(
                f"{plain(image.name)}: {score:.2f}".replace(": -inf", ": not found"), size=9
            )
    return figure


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
