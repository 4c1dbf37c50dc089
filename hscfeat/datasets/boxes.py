"""Boxes: float (x0, y0, x1, y1), 0-based, with x1 and y1 exclusive."""

import numpy as np
from numpy.typing import ArrayLike

from .. import _checks


def as_boxes(name: str, boxes: ArrayLike) -> np.ndarray:
    given = np.asarray(boxes)
    if given.size == 0 or given.shape == (4,):
        given = given.reshape(-1, 4)
    return _checks.frozen_array(name, given, (None, 4), np.float64)


def sizes(boxes: np.ndarray) -> np.ndarray:
    """Width and height, on the last axis."""
    return boxes[..., 2:] - boxes[..., :2]


def centres(boxes: np.ndarray) -> np.ndarray:
    return (boxes[..., 2:] + boxes[..., :2]) / 2


def areas(boxes: np.ndarray) -> np.ndarray:
    extent = np.maximum(sizes(boxes), 0)
    return extent[..., 0] * extent[..., 1]


def clip(boxes: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return np.minimum(np.maximum(boxes, 0), (shape[1], shape[0]) * 2)


def mirror(boxes: np.ndarray, width: float) -> np.ndarray:
    return boxes[..., [2, 1, 0, 3]] * (-1, 1, -1, 1) + (width, 0, width, 0)


def _intersections(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    low = np.maximum(first[..., :2], second[..., :2])
    high = np.minimum(first[..., 2:], second[..., 2:])
    return areas(np.concatenate([low, high], axis=-1))


def paired_iou(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    common = _intersections(first, second)
    return common / np.maximum(areas(first) + areas(second) - common, 1e-300)


def box_iou(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Intersection over union of every pair of boxes.

    Parameters
    ----------
    first : ndarray of shape (n, 4)
    second : ndarray of shape (m, 4)

    Returns
    -------
    ndarray of shape (n, m)
    """
    return paired_iou(first[:, None], second)


def coverage(boxes: np.ndarray, regions: np.ndarray) -> np.ndarray:
    """The share (n, m) of each box that lies in each region."""
    return _intersections(boxes[:, None], regions) / np.maximum(areas(boxes), 1e-300)[:, None]
