"""One component of a mixture: a root filter, and the parts that hang from it."""

from dataclasses import dataclass, field, fields

import numpy as np

from .. import _checks
from .._archive import State
from ..datasets import boxes as box_ops

MAX_ROOT_SIDE = 128
MAX_PART_SIDE = 12
MAX_WEIGHT = 1e6


@dataclass(frozen=True, eq=False)
class Component:
    """A star model. Its arrays are read-only.

    The last channel of a filter is the truncation weight, scored on cells outside the image.

    Parameters
    ----------
    root : ndarray of shape (height, width, n_channels + 1)
    bias : float
    parts : ndarray of shape (n_parts, part_height, part_width, n_channels + 1), optional
        Filters at twice the root's resolution.
    anchors : ndarray of shape (n_parts, 2), optional
        Where each part rests: (y, x) in part cells from the root's corner, within the root.
    deformations : ndarray of shape (n_parts, 4), optional
        The cost of moving a part, as weights of ``dx**2, dx, dy**2, dy``.
    finest_bias : float
        Added on the levels whose parts see cells of half the size.
    margin : (float, float)
        Cells of context, in y and x, between the root's edge and the box that is reported.
    box_regression : ndarray of shape (2 * n_parts + 3, 4), optional
        Predicts the box's edges from the centres of the root and the parts.
    """

    root: np.ndarray = field(repr=False)
    bias: float = 0.0
    parts: np.ndarray = field(default_factory=lambda: np.empty((0, 0, 0, 0)), repr=False)
    anchors: np.ndarray = field(default_factory=lambda: np.empty((0, 2), int), repr=False)
    deformations: np.ndarray = field(default_factory=lambda: np.empty((0, 4)), repr=False)
    finest_bias: float = 0.0
    margin: tuple[float, float] = (0.0, 0.0)
    box_regression: np.ndarray | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        n = len(self.parts)
        root = _checks.frozen_array("root", self.root, (None, None, None))
        parts = self.parts if n else np.empty((0, 0, 0, root.shape[2]))
        parts = _checks.frozen_array("parts", parts, (n, None, None, root.shape[2]))
        anchors = _checks.frozen_array("anchors", self.anchors, (n, 2), np.int32)
        deformations = _checks.frozen_array("deformations", self.deformations, (n, 4))
        for side, part_side, margin in zip(
            root.shape[:2], parts.shape[1:3], self.margin, strict=True
        ):
            _checks.integer("the side of a root", side, 1, MAX_ROOT_SIDE)
            _checks.integer("the side of a part", part_side, min(n, 1), MAX_PART_SIDE)
            _checks.number("margin", margin, -side, side / 2 - 0.01)
        if (anchors < 0).any() or (
            anchors > np.multiply(root.shape[:2], 2) - parts.shape[1:3]
        ).any():
            raise ValueError("every part must be anchored within its root")
        if (deformations[:, ::2] <= 0).any():
            raise ValueError("the deformation weights of dx**2 and dy**2 must be positive")
        if max(np.abs(a).max(initial=0) for a in (root, parts, deformations)) > MAX_WEIGHT:
            raise ValueError(f"weights must not exceed {MAX_WEIGHT:g}")
        regression = self.box_regression
        if regression is not None:
            regression = _checks.frozen_array("box_regression", regression, (2 * n + 3, 4))
        _checks.settle(
            self,
            root=root,
            bias=_checks.number("bias", self.bias, -MAX_WEIGHT, MAX_WEIGHT),
            parts=parts,
            anchors=anchors,
            deformations=deformations,
            finest_bias=_checks.number("finest_bias", self.finest_bias, -MAX_WEIGHT, MAX_WEIGHT),
            margin=tuple(map(float, self.margin)),
            box_regression=regression,
        )

    @property
    def shape(self) -> tuple[int, int]:
        """The root's height and width, in cells."""
        return self.root.shape[0], self.root.shape[1]

    @property
    def box_shape(self) -> tuple[float, float]:
        """The reported box's height and width, in cells."""
        return self.shape[0] - 2 * self.margin[0], self.shape[1] - 2 * self.margin[1]

    @property
    def padding(self) -> tuple[int, int]:
        """Cells by which the root may hang out of the image on each side, in y and x."""
        return (self.shape[0] + 1) // 2, (self.shape[1] + 1) // 2

    def roots_at(self, positions: np.ndarray, width: int | np.ndarray) -> np.ndarray:
        """The (y, x) of the root's first cell, for flat positions in a score map of this width."""
        roots = np.empty((len(positions), 2), np.int32)
        roots[:, 0], roots[:, 1] = np.divmod(positions, width)
        roots -= self.padding
        return roots

    def get_state(self) -> State:
        return {each.name: getattr(self, each.name) for each in fields(self)}


@dataclass(frozen=True, eq=False)
class Windows:
    """Placements of one component. Positions are (y, x) in cells from the level's first."""

    component: Component
    scores: np.ndarray  # (n,)
    strides: np.ndarray  # (n,)
    roots: np.ndarray  # (n, 2)
    parts: np.ndarray  # (n, n_parts, 2)

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, index: np.ndarray) -> "Windows":
        columns = self.scores, self.strides, self.roots, self.parts
        return Windows(self.component, *(column[index] for column in columns))

    def displacements(self) -> np.ndarray:
        return self.parts - 2 * self.roots[:, None] - self.component.anchors

    def boxes(self) -> np.ndarray:
        return root_boxes(self.component, self.roots) * self.strides[:, None]

    def part_boxes(self) -> np.ndarray:
        corners = np.concatenate([self.parts, self.parts + self.component.parts.shape[1:3]], -1)
        return corners[..., [1, 0, 3, 2]] * self.strides[:, None, None] / 2

    def regression_inputs(self, clipped: np.ndarray) -> np.ndarray:
        """Filter centres, relative to the clipped boxes (n, 4), and a constant."""
        filters = np.concatenate([self.boxes()[:, None], self.part_boxes()], axis=1)
        offsets = box_ops.centres(filters) - box_ops.centres(clipped)[:, None]
        offsets /= np.maximum(box_ops.sizes(clipped), 1e-9)[:, None]
        return np.hstack([offsets.reshape(-1, 2 * filters.shape[1]), np.ones((len(self), 1))])

    def final_boxes(self, image_shape: tuple[int, ...]) -> np.ndarray:
        """Boxes within the image, predicted from the parts if the component can."""
        boxes = box_ops.clip(self.boxes(), image_shape)
        if self.component.box_regression is None:
            return boxes
        shifts = self.regression_inputs(boxes) @ self.component.box_regression
        return box_ops.clip(boxes + shifts * np.tile(box_ops.sizes(boxes), 2), image_shape)


def root_boxes(component: Component, roots: np.ndarray) -> np.ndarray:
    """The reported boxes (n, 4), in cells, of roots at (y, x)."""
    top, left = component.margin
    height, width = component.shape
    return roots[:, [1, 0, 1, 0]] + np.array([left, top, width - left, height - top])
