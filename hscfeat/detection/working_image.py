"""Training images as the stages see them: no larger than needed, and decoded once if they fit."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, fields

import numpy as np

from ..datasets.images import read_planes, shrink
from ..datasets.records import AnnotatedImage

_KEPT_BYTES = 2**28


@dataclass(frozen=True, eq=False, kw_only=True)
class WorkingImage(AnnotatedImage):
    """Its pixels and boxes are `factor` times smaller than its file's."""

    factor: int
    kept: list[np.ndarray] | None = field(repr=False)  # None if there is no room for the pixels

    def read(self) -> np.ndarray:
        if self.kept:
            return self.kept[0]
        pixels = super().read()
        if self.factor > 1:
            planes = shrink(read_planes(pixels, color=True), self.factor)
            # 16 bits keep the averages that detection, which shrinks floats, will see.
            pixels = np.rint(257 * np.moveaxis(planes, 0, -1)).clip(0, 65535).astype(np.uint16)
            pixels = pixels[..., 0] if len(planes) == 1 else pixels
        if self.kept is not None:
            self.kept[:] = [pixels]
        return pixels


def working_images(
    images: Iterable[AnnotatedImage], shapes: Iterable[tuple[int, ...]], factor: int
) -> Iterator[WorkingImage]:
    """`shapes` are those of the shrunk images."""
    room = _KEPT_BYTES
    for image, (height, width) in zip(images, shapes, strict=True):
        room -= height * width * (3 if factor == 1 else 6)
        given = {each.name: getattr(image, each.name) for each in fields(AnnotatedImage)}
        given["boxes"] = image.boxes / factor
        yield WorkingImage(**given, factor=factor, kept=[] if room > 0 else None)
