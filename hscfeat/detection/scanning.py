"""Running detectors over whole images."""

import os
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, NoReturn

import numpy as np

from .. import _checks
from .._parallel import count_workers, parallel_map, thread_map
from ..datasets import boxes as box_ops
from ..datasets.images import ImageLike, read_planes
from ..datasets.records import AnnotatedImage, Detections, as_annotated
from ..features.cache import PyramidCache
from ..features.pyramid import Pyramid
from .scoring import LevelScores, SharedTiles
from .shortlist import Hits, Shortlist, best_first, join_hits
from .suppression import VOTING_RANGE, suppress

if TYPE_CHECKING:
    from .model import Detector

_PIXELS_WORTH_THREADS = 100_000


def score_pyramids(
    detectors: Sequence["Detector"],
    planes: np.ndarray,
    visit: Callable[[int, LevelScores], None],
    cache: PyramidCache | None = None,
    exact: bool = False,
    share: tuple[int, int] = (0, 1),
) -> None:
    """Show `visit` each level's scores for each detector, by index. Equal pyramids are shared.

    `share` is this thread's number, and how many split the levels.
    """
    thread, n_threads = share
    turns = thread, 2 * n_threads - 1 - thread  # dealt back and forth, as steps get ever cheaper
    groups: dict[Pyramid, list[int]] = defaultdict(list)
    height, width = planes.shape[1:]
    for d, detector in enumerate(detectors):
        if detector.fits(height, width):
            groups[replace(detector.pyramid, parts=False)].append(d)
    for pyramid, members in groups.items():
        pyramid = replace(pyramid, parts=any(detectors[d].n_parts for d in members), exact=exact)
        scorers = [detectors[d].scorer for d in members]

        def wanted(stride: float, scorers: Sequence = scorers) -> bool:
            return any(s.fits(height / stride + 0.5, width / stride + 0.5) for s in scorers)

        steps = [step for step in range(pyramid.interval) if step % (2 * n_threads) in turns]
        # Every other thread starts at the small end, so the largest levels are not held at once.
        for level in pyramid.levels(planes, steps[:: (-1) ** thread], wanted, cache):
            shared = SharedTiles() if len(scorers) > 1 else None
            for d, scorer in zip(members, scorers, strict=True):
                visit(d, scorer.score(level, shared))
            del level, shared  # before the next is made


@dataclass(frozen=True)
class Search:
    """The settings of `Detector.detect` that a batch shares."""

    threshold: float | None = None
    overlap: float | None = None
    max_candidates: int | None = None
    cache: PyramidCache | None = None
    exact: bool = False
    part_boxes: bool = True

    def __post_init__(self) -> None:
        if self.overlap is not None:
            _checks.number("overlap", self.overlap, 0, 1)
        if self.threshold is not None:
            _checks.number("threshold", self.threshold)
        if self.max_candidates is not None:
            _checks.integer("max_candidates", self.max_candidates)

    def run(
        self, detectors: Sequence["Detector"], image: AnnotatedImage | ImageLike, n_jobs: int | None
    ) -> list[Detections]:
        color = any(detector.features.color for detector in detectors)
        planes = read_planes(image.read() if isinstance(image, AnnotatedImage) else image, color)
        pixels = planes[0].size * max(detector.zoom for detector in detectors) ** 2
        n_threads = count_workers(n_jobs) if pixels > _PIXELS_WORTH_THREADS else 1
        # A search without a threshold is for curves, which a few thousand windows complete.
        limit = self.max_candidates
        if limit is None and self.threshold == -np.inf:
            limit = max(2000, int(pixels / 100))
        shares = [(thread, n_threads) for thread in range(n_threads)]
        scanned = thread_map(partial(self._scan, detectors, planes, limit), shares, n_threads)
        return [
            self._finish(detector, [w for share in scanned for w in share[d]], planes, limit)
            for d, detector in enumerate(detectors)
        ]

    def _threshold(self, detector: "Detector") -> float:
        return detector.threshold if self.threshold is None else self.threshold

    def _scan(
        self,
        detectors: Sequence["Detector"],
        planes: np.ndarray,
        limit: int | None,
        share: tuple[int, int],
    ) -> list[list[Hits]]:
        found: list[list[Hits]] = [[] for _ in detectors]
        # Windows under the threshold vote too, so that a box does not depend on it.
        shortlists = [
            Shortlist(self._threshold(detector) - VOTING_RANGE * detector.box_voting, limit)
            for detector in detectors
        ]
        traced = [
            detector.n_parts > 0
            and (self.part_boxes or any(c.box_regression is not None for c in detector.components))
            for detector in detectors
        ]

        def collect(d: int, scored: LevelScores) -> None:
            for c, scores in scored.maps.items():
                if len(positions := shortlists[d].above_floor(scores)):
                    kept = shortlists[d].admit(values := scores.take(positions))
                    parts = scored.windows(c, positions[kept]).parts if traced[d] else None
                    where = c, scored.level.index, scored.level.stride, scores.shape[1]
                    found[d].append(Hits(*where, positions[kept], values[kept], parts))

        score_pyramids(detectors, planes, collect, self.cache, self.exact, share)
        return found

    def _finish(
        self,
        detector: "Detector",
        found: list[Hits],
        planes: np.ndarray,
        limit: int | None,
    ) -> Detections:
        pieces = defaultdict(list)
        for hits in sorted(found, key=lambda hits: (hits.component, hits.level)):
            pieces[hits.component].append(hits)
        n_parts = detector.n_parts if self.part_boxes else 0
        if not pieces:
            return Detections(part_boxes=np.empty((0, n_parts, 4)))
        joined = [join_hits(detector.components[c], hits) for c, hits in pieces.items()]
        if limit is not None and sum(map(len, joined)) > limit:
            floor = np.partition(np.concatenate([w.scores for w in joined]), -limit)[-limit]
            joined = [windows[np.flatnonzero(windows.scores >= floor)] for windows in joined]
        scores = np.concatenate([windows.scores for windows in joined])
        boxes = np.concatenate([windows.final_boxes(planes.shape[1:]) for windows in joined])
        kept = best_first(scores, limit)
        kept = kept[box_ops.areas(boxes[kept]) > 0]
        overlap = detector.overlap if self.overlap is None else self.overlap
        rule = self._threshold(detector), overlap, detector.box_voting
        winners, boxes = suppress(boxes[kept], scores[kept], *rule)
        kept = kept[winners]
        components = np.repeat(list(pieces), [len(windows) for windows in joined])
        part_boxes = np.concatenate([windows.part_boxes() for windows in joined])
        return Detections(boxes, scores[kept], components[kept], part_boxes[kept, :n_parts])


class FailedImage(dict[str, Detections]):
    """Stands for an image that could not be read. It is empty, and looking into it raises.

    Attributes
    ----------
    error : Exception
    """

    def __init__(self, error: Exception) -> None:
        self.error = error

    def __missing__(self, name: str) -> NoReturn:
        raise self.error


def _detect_named(
    search: Search, detectors: Mapping[str, "Detector"], image: AnnotatedImage | ImageLike
) -> dict[str, Detections]:
    try:
        pixels = as_annotated(image).read()
    except (OSError, ValueError) as error:
        return FailedImage(error)
    return dict(zip(detectors, search.run(list(detectors.values()), pixels, 1), strict=True))


def detect_many(
    detectors: Mapping[str, "Detector"],
    images: Iterable[AnnotatedImage | ImageLike],
    *,
    threshold: float | None = None,
    min_size: float | None = None,
    overlap: float | None = None,
    max_candidates: int | None = None,
    cache: PyramidCache | None = None,
    exact: bool = False,
    part_boxes: bool = True,
    n_jobs: int | None = None,
) -> Iterator[dict[str, Detections]]:
    """Run several detectors on many images. Detectors with equal features share one pyramid.

    Parameters
    ----------
    detectors : mapping from name to Detector
    images : iterable of AnnotatedImage, paths or arrays
    threshold, min_size, overlap, max_candidates, cache, exact
        As for `Detector.detect`.
    part_boxes : bool
        False leaves out where the parts lie, which saves time at a low threshold.
    n_jobs : int, optional
        Images at a time; by default, one for each usable core.

    Returns
    -------
    iterator of dict from name to Detections
        One for each image, in order. An unreadable image gives a warning and an empty, false
        `FailedImage`, and the rest go on.
    """
    if not isinstance(detectors, Mapping) or not detectors:
        raise ValueError("detectors must be a dict of one or more, such as {'car': detector}")
    one_array = isinstance(images, np.ndarray) and (
        images.ndim < 3 or (images.ndim == 3 and images.shape[2] <= 4)
    )
    if one_array or isinstance(images, str | os.PathLike | AnnotatedImage):
        raise ValueError("pass a list of images, such as [image], and not a single one")
    search = Search(threshold, overlap, max_candidates, cache, exact, part_boxes)
    sized = {name: detector.with_min_size(min_size) for name, detector in detectors.items()}
    if _are_tiny(images, max(detector.zoom for detector in sized.values())):
        n_jobs = 1
    results = parallel_map(partial(_detect_named, search, sized), images, n_jobs, "Detecting")
    return map(_warn_if_failed, results)


def _are_tiny(images: Iterable[AnnotatedImage | ImageLike], zoom: float) -> bool:
    """Whether all are arrays so small that threads would only wait for each other."""
    return isinstance(images, list | tuple | np.ndarray) and all(
        isinstance(image, np.ndarray)
        and np.prod(image.shape[:2]) * zoom**2 < _PIXELS_WORTH_THREADS / 4
        for image in images
    )


def _warn_if_failed(result: dict[str, Detections]) -> dict[str, Detections]:
    if isinstance(result, FailedImage):
        warnings.warn(f"an image was skipped: {result.error}", RuntimeWarning, stacklevel=2)
    return result
