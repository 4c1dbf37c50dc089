"""The pixels that a positive is learned from: as they are, mirrored, or jittered."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np
from PIL import Image

from ..datasets import boxes as box_ops
from ..datasets.images import read_planes
from ..datasets.records import AnnotatedImage
from .model import Detector
from .positives import Positive, search_region
from .settings import Settings

_DEGREES, _OCTAVES = (2, 7), (0.05, 0.2)  # of the turn, and of the change in aspect


def distort(
    planes: np.ndarray, box: np.ndarray, angle: float, aspect: float
) -> tuple[np.ndarray, np.ndarray]:
    """Multiply width over height by `aspect`, then turn about the box, which stays upright."""
    stretch = np.array([aspect, 1]) / np.sqrt(aspect)
    cos, sin = np.cos(angle), np.sin(angle)
    back = np.array([[cos, sin], [-sin, cos]]) / stretch[:, None]
    size = np.maximum(np.rint(planes.shape[:0:-1] * stretch), 1).astype(int)
    pad_x, pad_y = pad = np.ceil(np.abs(back[[0, 1], [1, 0]]) * size[::-1]).astype(int) + 3
    centre = box_ops.centres(box)
    affine = np.c_[back, centre + pad - back @ (centre * stretch)].ravel().tolist()
    turned = [
        Image.fromarray(plane).transform(
            tuple(size), Image.Transform.AFFINE, affine, Image.Resampling.BICUBIC
        )
        for plane in np.pad(planes, ((0, 0), (pad_y, pad_y), (pad_x, pad_x)), "symmetric")
    ]
    return np.array(turned).clip(0, 255), box_ops.clip(box * np.tile(stretch, 2), size[::-1])


def _surroundings(
    planes: np.ndarray, box: np.ndarray, student: Detector
) -> tuple[np.ndarray, np.ndarray]:
    """As much of the image as a window on the box can see, and the box within it."""
    layout = student.components[0]
    stride = np.sqrt(box_ops.areas(box) / np.prod(layout.box_shape))
    context = (max(layout.margin) + 3) * stride
    x0, y0, x1, y1 = search_region(box, context, planes.shape[1:]).astype(int)
    return planes[:, y0:y1, x0:x1], box - (x0, y0, x0, y0)


class Views:
    """The views of the positives of one image."""

    def __init__(self, image: AnnotatedImage, settings: Settings) -> None:
        self.boxes, self.settings = image.boxes, settings
        self.planes = read_planes(image.read(), color=True)

    @cached_property
    def _mirrored(self) -> np.ndarray:
        return self.planes[..., ::-1].copy()

    def of(
        self, positive: Positive, student: Detector, n_jittered: int
    ) -> Iterator[tuple[Positive, np.ndarray, np.ndarray]]:
        """Each variant of the positive, with its planes and its box in them."""
        planes = self.planes
        box = whole = box_ops.clip(self.boxes[positive.index], planes.shape[1:])
        random = np.random.default_rng([self.settings.random_state, *positive.key])
        for copy in range(1 + n_jittered):
            if copy:
                signs = random.choice([-1, 1], 2)
                degrees, octaves = signs * (random.uniform(*_DEGREES), random.uniform(*_OCTAVES))
                near = _surroundings(self.planes, whole, student)
                planes, box = distort(*near, np.deg2rad(degrees), 2**octaves)
            yield replace(positive, copy=copy), planes, box
            if self.settings.mirror:
                flipped = planes[..., ::-1].copy() if copy else self._mirrored
                variant = replace(positive, mirrored=True, copy=copy)
                yield variant, flipped, box_ops.mirror(box, planes.shape[2])
