"""The shape of a model before it is trained: components, roots and parts."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..datasets import boxes as box_ops
from ..datasets.images import resample
from .component import Component
from .encoding import MIN_SPRING

ROOT_AREA_CELLS = (3000 / 64, 5000 / 64)
PART_SIDE = 6
_MIN_BOX_SIDE, _MAX_BOX_SIDE = 2, 32
_MAX_ZOOM = 4.0


def aspect_groups(boxes: np.ndarray, n_groups: int) -> np.ndarray:
    """Cut boxes into equal groups, from wide to tall."""
    width, height = box_ops.sizes(boxes).T
    groups = np.empty(len(boxes), int)
    groups[np.argsort(height / width, kind="stable")] = (
        np.arange(len(boxes)) * n_groups // len(boxes)
    )
    return groups


def blank_root(
    boxes: np.ndarray, cell: int, context: float, shape: tuple[int, int] | None = None
) -> Component:
    """A root for these boxes, with no channels yet. A given `shape` includes the context."""
    width, height = box_ops.sizes(boxes).T
    logs, grid = np.log(height / width), np.arange(-4, 4.01, 0.02)
    density = np.exp(-0.5 * ((grid[:, None] - np.clip(logs, -4, 4)) / 0.3) ** 2).sum(axis=1)
    near_mode = np.abs(logs - grid[density.argmax()])
    aspect = np.exp(np.median(logs[near_mode <= near_mode.min() + 0.3]))
    proportions = np.array([aspect, 1]) / np.sqrt(aspect)
    if shape is None:
        area = np.clip(np.percentile(width * height, 20) / cell**2, *ROOT_AREA_CELLS)
        box = np.clip(proportions * np.sqrt(area), _MIN_BOX_SIDE, _MAX_BOX_SIDE)
        rows, columns = np.rint(box + 2 * context).astype(int)
    else:
        rows, columns = shape
        if min(shape) <= 2 * context:
            raise ValueError(f"a root_shape of {shape} leaves no room inside context={context}")
        box = proportions * ((np.array(shape) - 2 * context) / proportions).min()
    return Component(
        np.zeros((rows, columns, 1)), margin=tuple((np.array([rows, columns]) - box) / 2)
    )


def box_scales(boxes: np.ndarray, roots: Sequence[Component], cell: int) -> np.ndarray:
    """How many times each box is as large as that of the smallest root, on a side."""
    root_area = min(np.prod(root.box_shape) for root in roots) * cell**2
    return np.sqrt(box_ops.areas(boxes) / root_area)


def choose_zoom(scales: np.ndarray) -> float:
    """Enlarge if many objects are smaller than the roots, and shrink if all are far larger."""
    if (small := np.percentile(scales, 20)) < 0.8:
        return float(min(1 / small, _MAX_ZOOM))
    # Objects of half the smallest one's size stay within reach.
    return float(2 ** -max(np.floor(np.log2(scales.min() / 2)), 0))


def facing(cells: np.ndarray, mirror_permutation: np.ndarray, seed: int) -> np.ndarray:
    """Split examples (n, rows, columns, channels) into left and right, as a mask.

    This is 2-means in which an example and its mirror image fall on different sides, so each
    centre is the other's mirror image and only the asymmetric part of an example counts.
    """
    asymmetry = (cells - cells[:, :, ::-1, mirror_permutation]).reshape(len(cells), -1)
    signs = np.random.default_rng(seed).choice([-1.0, 1.0], (len(cells), 25))
    own = np.square(asymmetry).sum(axis=1, keepdims=True)
    for round_ in range(60):
        pull = asymmetry @ (asymmetry.T @ signs) - own * signs
        # Half at a time, or the two sides could swap for ever.
        signs[round_ % 2 :: 2] = np.where(pull > 0, 1.0, -1.0)[round_ % 2 :: 2]
    return signs[:, np.square(asymmetry.T @ signs).sum(axis=0).argmax()] > 0


def resting_springs(n_parts: int) -> np.ndarray:
    return np.tile([MIN_SPRING, 0], (n_parts, 2))


def part_shape(roots: Sequence[Component]) -> tuple[int, int]:
    rows, columns = np.minimum(PART_SIDE, 2 * np.min([root.shape for root in roots], axis=0))
    return int(rows), int(columns)


def _doubled_root(component: Component) -> np.ndarray:
    planes = np.ascontiguousarray(np.moveaxis(component.root, -1, 0))
    return resample(planes, (2 * component.shape[0], 2 * component.shape[1]), (0.5, 0.5))


def choose_anchors(component: Component, n_parts: int, shape: tuple[int, int]) -> np.ndarray:
    """Where parts cover the most positive energy of the root."""
    energy = np.square(np.maximum(_doubled_root(component)[:-1], 0)).sum(axis=0)
    anchors: list[tuple[int, int]] = []
    for turn in range(4 * n_parts):  # placed greedily, then each lifted and placed anew in turn
        others = anchors[1:] if turn >= n_parts else anchors
        uncovered = energy.copy()
        for y, x in others:
            uncovered[y : y + shape[0], x : x + shape[1]] *= 0.01
        sums = sliding_window_view(uncovered, shape).sum(axis=(2, 3))
        anchors = [*others, divmod(int(sums.argmax()), sums.shape[1])]
    return np.array(anchors)


def cut_parts(component: Component, anchors: np.ndarray, shape: tuple[int, int]) -> Component:
    """Add parts cut from the root at twice its size."""
    doubled = _doubled_root(component)
    parts = np.stack([doubled[:, y : y + shape[0], x : x + shape[1]] for y, x in anchors])
    return replace(
        component,
        parts=np.moveaxis(parts, 1, -1) / 4,  # four part cells stand for one of the root
        anchors=anchors,
        deformations=resting_springs(len(anchors)),
    )


def blank_copy(component: Component, n_channels: int, *, parts: bool = True) -> Component:
    """The same geometry, with zero weights over `n_channels`."""
    n = len(component.parts) if parts else 0
    return Component(
        np.zeros((*component.shape, n_channels + 1)),
        parts=np.zeros((n, *component.parts.shape[1:3], n_channels + 1)),
        anchors=component.anchors[:n],
        deformations=resting_springs(n),
        margin=component.margin,
    )
