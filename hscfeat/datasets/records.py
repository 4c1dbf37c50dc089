"""What loaders give and detectors return."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from pathlib import Path
from typing import Any, Self, overload

import numpy as np

from .. import _checks
from .boxes import as_boxes, sizes
from .images import ImageLike, read_image


@dataclass(frozen=True, eq=False)
class AnnotatedImage:
    """An image, read on demand, and the objects in it.

    Parameters
    ----------
    image : path, PIL.Image.Image or ndarray
    boxes : array-like of shape (n, 4)
        ``(x0, y0, x1, y1)`` in pixels, 0-based, with ``x1`` and ``y1`` exclusive.
    labels : str or sequence of n str
    difficult : array-like of shape (n,), optional
        Objects that count neither as positives nor as mistakes.
    crowd : array-like of shape (n,), optional
        Regions full of unlabelled objects. They are difficult too.
    name : str, optional
        The name in result files; by default the file's stem.
    complete : bool
        Whether every object is labelled. Set it to False for a crop: what lies around its box is
        then never a negative.
    group : str, optional
        Images of one group, such as frames of a video, are held out together.
    size : (width, height), optional
        The size that the annotation was made for. `read` refuses an image of another.
    """

    image: ImageLike = field(repr=False)
    boxes: np.ndarray = field(default_factory=lambda: np.empty((0, 4)))
    labels: Sequence[str] = ()
    _: KW_ONLY
    difficult: np.ndarray = field(default_factory=lambda: np.zeros(0, bool))
    crowd: np.ndarray = field(default_factory=lambda: np.zeros(0, bool), repr=False)
    name: str = ""
    complete: bool = field(default=True, repr=False)
    group: str | None = field(default=None, repr=False)
    size: tuple[int, int] | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        name = self.name or (self.path.stem if self.path else "")
        where = f" of {name}" if name else ""
        boxes = as_boxes(f"the boxes{where}", self.boxes)
        if (sizes(boxes) < 0).any():
            raise ValueError(
                f"the boxes{where} must be (x0, y0, x1, y1) with x0 <= x1 and y0 <= y1, "
                f"but one is {boxes[(sizes(boxes) < 0).any(axis=1)][0].tolist()}"
            )
        labels = [self.labels] * len(boxes) if isinstance(self.labels, str) else self.labels
        if len(labels) != len(boxes):
            raise ValueError(f"there are {len(labels)} labels for the {len(boxes)} boxes{where}")
        difficult, crowd = (
            _checks.frozen_array(what + where, flags, (len(boxes),), bool)
            if flags is not None and np.size(flags)
            else np.zeros(len(boxes), bool)
            for what, flags in (("difficult", self.difficult), ("crowd", self.crowd))
        )
        _checks.settle(
            self,
            name=name,
            boxes=boxes,
            labels=tuple(map(str, labels)),
            difficult=difficult | crowd,
            crowd=crowd,
        )

    @property
    def path(self) -> Path | None:
        """The image's file, if it has one."""
        return Path(self.image) if isinstance(self.image, str | os.PathLike) else None

    @property
    def identity(self) -> Path | int:
        """Equal for records of one file, or of one object in memory."""
        return self.path.resolve() if self.path else id(self.image)

    def read(self) -> np.ndarray:
        """Read the pixels, as `read_image` does."""
        pixels = read_image(self.image)
        height, width = pixels.shape[:2]
        if self.size is not None and tuple(self.size) != (width, height):
            raise ValueError(
                f"{self.path or self.name} is {width}x{height} when upright, but its boxes were "
                f"drawn on an image of {self.size[0]}x{self.size[1]}; it was rotated (by EXIF, "
                f"perhaps) or resized since"
            )
        return pixels

    def has_label(self, label: str) -> np.ndarray:
        """Tell which boxes have `label`, as a mask of shape (n,)."""
        return np.array([own == label for own in self.labels], bool)


def as_annotated(image: AnnotatedImage | ImageLike) -> AnnotatedImage:
    return image if isinstance(image, AnnotatedImage) else AnnotatedImage(image)


def with_distinct_names(images: Sequence[AnnotatedImage], folder: Path) -> list[AnnotatedImage]:
    """Images that share a stem are named by their path from `folder`."""
    counts = Counter(image.name for image in images)
    return [
        replace(image, name=Path(os.path.relpath(image.path, folder)).as_posix())
        if image.path and counts[image.name] > 1
        else image
        for image in images
    ]


def count_labels(images: Iterable[AnnotatedImage]) -> Counter[str]:
    return Counter(label for image in images for label in image.labels)


def require_label(images: Iterable[AnnotatedImage], label: str) -> None:
    labels = count_labels(images)
    if label not in labels:
        known = ", ".join(map(repr, sorted(labels))) or "none"
        raise ValueError(f"no box has the label {label!r}; the labels in the data are: {known}")


class ImageSet(Sequence[AnnotatedImage]):
    """A sequence of `AnnotatedImage` whose annotations are parsed on first use.

    Slices and ``+`` give further sets.

    Parameters
    ----------
    entries : iterable of AnnotatedImage, or of functions that return one
    notes : sequence of str
        What the loader noticed, for `summary`.
    """

    def __init__(
        self,
        entries: Iterable[AnnotatedImage | Callable[[], AnnotatedImage]],
        notes: Sequence[str] = (),
    ) -> None:
        self._entries = list(entries)
        self.notes = tuple(notes)

    def __len__(self) -> int:
        return len(self._entries)

    @overload
    def __getitem__(self, index: int) -> AnnotatedImage: ...
    @overload
    def __getitem__(self, index: slice) -> "ImageSet": ...
    def __getitem__(self, index: int | slice) -> "AnnotatedImage | ImageSet":
        if isinstance(index, slice):
            return ImageSet(self._entries[index])
        entry = self._entries[index]
        if not isinstance(entry, AnnotatedImage):
            entry = self._entries[index] = entry()
        return entry

    def __add__(self, other: Iterable[AnnotatedImage]) -> "ImageSet":
        return ImageSet([*self._entries, *other], self.notes)

    def __repr__(self) -> str:
        return f"<ImageSet of {len(self)} images>"

    def summary(self) -> str:
        """Describe the images, the boxes of each label, and what the loader noticed."""
        empty = sum(not image.labels for image in self)
        lines = [f"{len(self)} images, {empty} of them without a box"]
        for label, count in sorted(count_labels(self).items()):
            holders = [(image, image.has_label(label)) for image in self if label in image.labels]
            width, height = np.median(
                sizes(np.concatenate([image.boxes[own] for image, own in holders])), axis=0
            )
            difficult = sum(image.difficult[own].sum() for image, own in holders)
            lines.append(
                f"{label}: {count} boxes ({difficult} difficult) in {len(holders)} images, "
                f"median size {width:.0f}x{height:.0f}"
            )
        return "\n".join([*lines, *self.notes])


@dataclass(frozen=True, eq=False)
class Detections:
    """What a detector found in one image. Detectors list the best first.

    Indexing with a mask, a slice or indices selects some of them.

    Parameters
    ----------
    boxes : array-like of shape (n, 4)
        ``(x0, y0, x1, y1)`` in pixels.
    scores : array-like of shape (n,)
    components : array-like of shape (n,), optional
        Which of the detector's components found each.
    part_boxes : array-like of shape (n, n_parts, 4), optional
    """

    boxes: np.ndarray = field(default_factory=lambda: np.empty((0, 4)))
    scores: np.ndarray = field(default_factory=lambda: np.empty(0))
    components: np.ndarray = field(default_factory=lambda: np.empty(0, np.intp))
    part_boxes: np.ndarray = field(default_factory=lambda: np.empty((0, 0, 4)), repr=False)

    def __post_init__(self) -> None:
        boxes = as_boxes("boxes", self.boxes)
        n = len(boxes)
        components = self.components if len(self.components) else np.zeros(n)
        parts = self.part_boxes if np.shape(self.part_boxes)[:2] != (0, 0) else np.empty((n, 0, 4))
        _checks.settle(
            self,
            boxes=boxes,
            scores=_checks.frozen_array("scores", self.scores, (n,), np.float64),
            components=_checks.frozen_array("components", components, (n,), np.intp),
            part_boxes=_checks.frozen_array("part_boxes", parts, (n, None, 4), np.float64),
        )

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, index: Any) -> Self:
        rows = np.atleast_1d(np.arange(len(self))[index])
        return type(self)(
            self.boxes[rows], self.scores[rows], self.components[rows], self.part_boxes[rows]
        )
