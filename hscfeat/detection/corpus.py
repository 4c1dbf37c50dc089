"""The images of one training run, read once to find faults before any long work."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from .. import _archive
from .._parallel import parallel_map
from ..datasets import boxes as box_ops
from ..datasets.images import ImageLike, read_planes, resample, shrunk_shape
from ..datasets.records import AnnotatedImage, as_annotated
from ..features import Extractor
from .encoding import Encoding
from .positives import Positive
from .report import Remark
from .working_image import working_images

_MIN_BOX_SIDE = 4
_STATISTICS_IMAGES, _STATISTICS_SIDE = 32, 320


def _inspect(image: AnnotatedImage) -> tuple[tuple[int, ...], str] | str:
    """The image's shape and a hash of a sample of its pixels, or what is wrong with it."""
    try:
        pixels = image.read()
    except (OSError, ValueError) as error:
        return str(error)
    return pixels.shape[:2], _archive.fingerprint({"sample": pixels[::7, ::7]})


@dataclass(frozen=True, eq=False)
class Corpus:
    """The labelled images, then any further negatives. A source is an index into `images`."""

    images: Sequence[AnnotatedImage]
    n_labelled: int
    pool: Sequence[int]  # the sources to mine, shuffled
    shapes: Sequence[tuple[int, ...]]
    fingerprint: str
    factor: int = 1  # how many times smaller than the user's the images and boxes are
    _encodings: dict[Extractor, Encoding] = field(default_factory=dict, init=False)

    @classmethod
    def read(
        cls,
        labelled: Sequence[AnnotatedImage],
        negatives: Iterable[AnnotatedImage | ImageLike] | None,
        seed: int,
        n_jobs: int | None,
    ) -> "Corpus":
        images, pool = list(labelled), list(range(len(labelled)))
        if negatives is not None:
            sources, pool = {image.identity: s for s, image in enumerate(images)}, []
            for image in map(as_annotated, negatives):
                if (source := sources.setdefault(image.identity, len(images))) == len(images):
                    images.append(image)
                pool.append(source)
        pool = [source for source in dict.fromkeys(pool) if images[source].complete]
        if not pool:
            raise ValueError(
                "there are no negatives to learn from: add images without the object, or images "
                "in which every object is labelled (complete=True)"
            )
        results = list(parallel_map(_inspect, images, n_jobs, "Reading"))
        if faults := [result for result in results if isinstance(result, str)]:
            raise ValueError(
                f"{len(faults)} of {len(images)} images cannot be used:\n" + "\n".join(faults[:20])
            )
        shapes, hashes = zip(*results, strict=True)
        pool = np.random.default_rng(seed).permutation(pool).tolist()
        annotations = [[i.boxes, i.labels, i.difficult, i.complete, i.group] for i in images]
        identity = _archive.fingerprint({"of": [hashes, annotations, pool]})
        return cls(images, len(labelled), pool, shapes, identity)

    def for_work(self, factor: int) -> "Corpus":
        shapes = [shrunk_shape(shape, factor) for shape in self.shapes]
        images = list(working_images(self.images, shapes, factor))
        return replace(self, images=images, shapes=shapes, factor=factor)

    def box(self, positive: Positive) -> np.ndarray:
        """The part of a positive's box that lies in its image, before any mirroring."""
        boxes = self.images[positive.source].boxes
        return box_ops.clip(boxes[positive.index], self.shapes[positive.source])

    def remark(self, source: int, box: np.ndarray, text: str) -> Remark:
        return Remark(self.images[source].name or f"#{source}", (box * self.factor).tolist(), text)

    def boxes_of(self, label: str) -> tuple[list[Positive], list[Positive]]:
        """The boxes that are not difficult: those that can be learned from, and the rest."""
        usable: list[Positive] = []
        unusable: list[Positive] = []
        for source, image in enumerate(self.images[: self.n_labelled]):
            for index in np.flatnonzero(image.has_label(label) & ~image.difficult):
                positive = Positive(source, int(index))
                large = box_ops.sizes(self.box(positive)).min() >= _MIN_BOX_SIDE
                (usable if large else unusable).append(positive)
        if not usable:
            raise ValueError(
                f"no {label!r} box can be learned from: each is difficult, outside its image, or "
                f"under {_MIN_BOX_SIDE} pixels on a side (boxes are x0, y0, x1, y1 in pixels)"
            )
        return usable, unusable

    def encoding(self, features: Extractor, n_jobs: int | None) -> Encoding:
        """The mean and the spread of the features, on whole images: first those to mine."""

        def cells(source: int) -> np.ndarray:
            planes = read_planes(self.images[source].read(), features.color)
            step = max(np.sqrt(planes[0].size) / _STATISTICS_SIDE, 1)
            rows, columns = (max(int(side / step), features.cell_size) for side in planes.shape[1:])
            small = resample(planes, (rows, columns), (step, step))
            return features.extract(small, [features.cell_size])[0]

        if features not in self._encodings:
            sources = [*self.pool, *(s for s, image in enumerate(self.images) if image.complete)]
            sample = list(dict.fromkeys(sources))[:_STATISTICS_IMAGES]
            self._encodings[features] = Encoding.fit(list(parallel_map(cells, sample, n_jobs)))
        return self._encodings[features]
