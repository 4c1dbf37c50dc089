"""Placing a model on a positive box: where it is told to lie, or where a detector finds it best."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from ..datasets import boxes as box_ops
from ..datasets.images import resample
from ..features.pyramid import Level
from .component import Component, Windows, root_boxes
from .model import Detector
from .scoring import LevelScores

MIN_POSITIVE_IOU = 0.7
_CONTEXT_CELLS = 2  # enough for the features of a warped box not to feel the crop's edge


@dataclass(frozen=True, eq=False)
class Positive:
    """Box number `index` of image `source`. If `mirrored`, the model sees its mirror image."""

    source: int
    index: int
    mirrored: bool = False
    copy: int = 0  # from 1, a jittered one

    @property
    def key(self) -> tuple[int, int, bool]:
        return self.source, self.index, self.mirrored

    @property
    def window(self) -> int:
        """Its name in the solver, where those of negatives are not below 0."""
        return -1 - (self.source << 32) - (self.copy << 26) - 2 * self.index - self.mirrored


@dataclass(frozen=True, eq=False)
class Placement:
    """One window on a level of the student's features, and the true box in that level's pixels."""

    component: int
    level: Level
    windows: Windows
    box: np.ndarray
    image_shape: tuple[int, ...]


class Guide(Protocol):
    def place(
        self, student: Detector, planes: np.ndarray, box: np.ndarray, positive: Positive
    ) -> Placement | None:
        """`planes` and `box` are already mirrored, if the positive is."""


@dataclass(frozen=True, eq=False)
class Pose:
    """A component, its box in shares of the true one, and part centres in shares of its box."""

    component: int
    box: tuple[float, ...] = (0, 0, 1, 1)
    part_centres: np.ndarray | None = None


def warp(
    planes: np.ndarray, box: np.ndarray, layout: Component, cell: int, context: int
) -> np.ndarray:
    """Stretch `box` onto the layout's, with `context` further cells around the root."""
    strides = box_ops.sizes(box)[::-1] / layout.box_shape
    origin = box[1::-1] - (np.array(layout.margin) + context) * strides
    rows, columns = (np.array(layout.shape) + 2 * context) * cell
    return resample(planes, (rows, columns), tuple(strides / cell), tuple(origin))


def part_corners(layout: Component, centres: np.ndarray, part_shape: tuple[int, ...]) -> np.ndarray:
    """Part centres as shares of the box, to corners (y, x) in part cells from the root's."""
    return 2 * (centres[..., ::-1] * layout.box_shape + layout.margin) - np.array(part_shape) / 2


@dataclass(frozen=True, eq=False)
class FixedGuide:
    """Warps each positive onto the component that it was given."""

    poses: Mapping[tuple[int, int, bool], Pose]

    def place(
        self, student: Detector, planes: np.ndarray, box: np.ndarray, positive: Positive
    ) -> Placement | None:
        if (pose := self.poses.get(positive.key)) is None:
            return None
        layout, cell = student.components[pose.component], student.features.cell_size
        told = np.tile(box[:2], 2) + np.tile(box_ops.sizes(box), 2) * pose.box
        strides = box_ops.sizes(told)[::-1] / layout.box_shape
        # Parts see the cells that they would see in a pyramid: full ones, if the object is large.
        large = student.n_parts and strides.min() >= 2 * student.pyramid.first_stride
        size = 2 * cell if large and not student.half_cells else cell
        reach = student.max_displacement if student.max_displacement is not None else 4
        context = _CONTEXT_CELLS + (reach + 1) // 2 * (student.n_parts > 0)
        crop = warp(planes, told, layout, size, context)
        pyramid = replace(student.pyramid, zoom=1.0, extra_octave=False, exact=False)
        level = next(pyramid.octaves(crop, 0, lambda stride: stride == size))
        roots = np.full((1, 2), context, np.int32)
        parts = 2 * roots[:, None] + layout.anchors
        if student.n_parts and pose.part_centres is not None:
            corners = part_corners(layout, pose.part_centres, layout.parts.shape[1:3])
            parts += np.clip(np.rint(corners - layout.anchors), -reach, reach).astype(np.int32)
        windows = Windows(layout, np.zeros(1), np.full(1, level.stride), roots, parts)
        in_crop = windows.boxes()[0] + (box - told) / np.tile(strides[::-1], 2) * size
        return Placement(pose.component, level, windows, in_crop, crop.shape[1:])


def search_region(box: np.ndarray, context: float, shape: tuple[int, ...]) -> np.ndarray:
    """Where the windows that overlap `box` lie, with `context` further pixels, within the image."""
    around = 0.3 * box_ops.sizes(box) + context
    return box_ops.clip(box + np.r_[-around, around], shape)


def _overlaps(scored: LevelScores, c: int, box: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """The IoU of `box` with each clipped window of a map. Those on the diagonal give all sides."""
    component, (rows, columns) = scored.scorer.components[c], scored.maps[c].shape
    diagonal = np.arange(max(rows, columns))[:, None] - component.padding
    places = box_ops.clip(root_boxes(component, diagonal) * scored.level.stride, shape)
    sides = box_ops.sizes(places)
    shared = (np.minimum(places[:, 2:], box[2:]) - np.maximum(places[:, :2], box[:2])).clip(0)
    common = shared[:rows, 1:] * shared[:columns, 0]
    return common / (sides[:rows, 1:] * sides[:columns, 0] + box_ops.areas(box) - common)


@dataclass(frozen=True, eq=False)
class LatentGuide:
    """Takes a teacher's best window among those that overlap the box.

    The teachers share one layout. Each takes the images whose source, modulo their number, is its.
    """

    teachers: Sequence[Detector]

    def place(
        self, student: Detector, planes: np.ndarray, box: np.ndarray, positive: Positive
    ) -> Placement | None:
        teacher = self.teachers[positive.source % len(self.teachers)]
        cell = teacher.features.cell_size
        # A box at the border may be the visible part of a window twice as large.
        cut = (box[:2] < 2).any() or (box[2:] > np.array(planes.shape[:0:-1]) - 2).any()
        matching = np.sqrt([box_ops.areas(box) / np.prod(c.box_shape) for c in teacher.components])
        low = matching.min() * MIN_POSITIVE_IOU**0.5
        high = matching.max() * ((1 + cut) / MIN_POSITIVE_IOU) ** 0.5
        octaves = max(np.floor(np.log2(low * student.zoom / cell)) - 1, 0)
        step = 2**octaves / student.zoom
        context = (max(teacher.components[0].margin) + 2) * high
        region = search_region(box, context, planes.shape[1:])
        region[:2] = np.floor(region[:2])
        columns, rows = np.maximum(np.rint(box_ops.sizes(region) / step), 1).astype(int)
        crop = resample(planes, (rows, columns), (step, step), (region[1], region[0]))
        box = (box - np.tile(region[:2], 2)) / step

        best: tuple[float, int, Level, Windows] | None = None
        pyramid = replace(teacher.pyramid, zoom=1.0, extra_octave=False, exact=False)
        for first in range(pyramid.interval):
            for level in pyramid.octaves(crop, first, lambda stride: low <= stride * step <= high):
                scored = teacher.scorer.score(level)
                for c, scores in scored.maps.items():
                    overlaps = _overlaps(scored, c, box, (rows, columns))
                    allowed = np.where(overlaps >= MIN_POSITIVE_IOU, scores, -np.inf).ravel()
                    if allowed.max() > (best[0] if best else -np.inf):
                        windows = scored.windows(c, allowed.argmax(0, keepdims=True))
                        best = allowed.max(), c, level, windows
        if best is None:
            return None
        _, c, level, windows = best
        own = replace(pyramid, features=student.features, half_cells=student.pyramid.half_cells)
        if own != pyramid:
            own = replace(own, parts=student.n_parts > 0)
            first, stride = level.index % own.interval, level.stride
            level = next(own.octaves(crop, first, lambda each: each == stride))
        parts = windows.parts[:, : student.n_parts]
        windows = replace(windows, component=student.components[c], parts=parts)
        return Placement(c, level, windows, box, (rows, columns))
