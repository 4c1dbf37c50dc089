"""One convex problem: place the positives, then mine negatives until the solver has what it needs.

Each batch of images is scanned against frozen weights and merged in order, so the result does not
depend on the number of workers.
"""

import logging
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from .._parallel import parallel_map, progress, thread_map
from ..datasets import boxes as box_ops
from ..datasets.records import AnnotatedImage
from ..features.cache import PyramidCache
from .corpus import Corpus
from .encoding import Encoding
from .mining import Scene, mine
from .model import Detector
from .positives import Guide, LatentGuide, Positive
from .settings import Settings
from .solver import Examples, LinearSvm
from .student import Student
from .views import Views

logger = logging.getLogger(__name__)

SMALL_POOL = 150
_MINING_INTERVAL = 2
_MINING_GAP, _FINAL_GAP = 0.05, 0.01
_MAX_BATCH = 32
_NEGATIVES_PER_IMAGE = 120
_TEACHERS = 5


def _place_positives(
    encoding: Encoding,
    settings: Settings,
    job: tuple[AnnotatedImage, list[tuple[Detector, Guide, Positive, int]]],
) -> list[tuple[str, Positive, int, Examples, np.ndarray]]:
    """The example of each view of each positive in one image, and its row for box prediction."""
    image, requests = job
    views, placed = Views(image, settings), []
    for student, guide, plain, n_jittered in requests:
        for positive, planes, box in views.of(plain, student, n_jittered):
            if (found := guide.place(student, planes, box, positive)) is None:
                continue
            example = encoding.examples(found.level, found.windows, positive=True)
            example.sources[:], example.windows[:] = positive.source, positive.window
            window = box_ops.clip(found.windows.boxes(), found.image_shape)
            shifts = (found.box - window) / np.tile(box_ops.sizes(window), 2)
            row = np.hstack([found.windows.regression_inputs(window), shifts])
            placed.append((student.label, positive, found.component, example, row))
    return placed


def _box_regression(rows: list[np.ndarray]) -> np.ndarray | None:
    if not rows:
        return None
    inputs, shifts = np.split(np.concatenate(rows), [-4], axis=1)
    centre = np.append(inputs[:, :-1].mean(axis=0), 0)
    inputs = inputs - centre
    weights = np.linalg.solve(inputs.T @ inputs + 0.1 * np.eye(len(centre)), inputs.T @ shifts)
    weights[-1] -= centre @ weights
    return weights


def can_mine(student: Student, corpus: Corpus, source: int, settings: Settings) -> bool:
    allowed = settings.mine_around_boxes or student.label not in corpus.images[source].labels
    return allowed and student.detector.fits(*corpus.shapes[source])


@dataclass(eq=False)
class Fit:
    """Fits the detectors of several classes, which share a feature, in one pass over the images."""

    corpus: Corpus
    students: Sequence[Student]
    settings: Settings
    cache: PyramidCache | None
    n_jobs: int | None

    def __post_init__(self) -> None:
        self.encoding = self.corpus.encoding(self.students[0].detector.features, self.n_jobs)

    def place_positives(self, jitter: bool) -> None:
        requests = defaultdict(list)
        for student in self.students:
            for box in student.boxes:
                request = student.detector, student.guide, box, student.n_jittered * jitter
                requests[box.source].append(request)
        jobs = [(self.corpus.images[source], each) for source, each in requests.items()]
        examples, rows, used = defaultdict(list), defaultdict(list), defaultdict(set)
        place = partial(_place_positives, self.encoding, self.settings)
        for placed in parallel_map(place, jobs, self.n_jobs, "Positives"):
            for label, positive, c, example, row in placed:
                examples[label, c].append(example)
                rows[label, c].append(row)
                used[label].add((positive.source, positive.index))
        for student in self.students:
            if not used[student.label]:
                raise ValueError(
                    f"no window of the model overlaps a {student.label!r} box; "
                    f"if the objects are small, raise zoom"
                )
            keys = [(student.label, c) for c in range(len(student.detector.components))]
            logger.info("%s: positives %s", student.label, [len(rows[key]) for key in keys])
            student.set_positives([examples[key] for key in keys], self.settings.cache_bytes)
            student.regressions = [_box_regression(rows[key]) for key in keys]
            student.placed = used[student.label]
        self.optimize(_MINING_GAP, 0, exact=False)

    def mine_negatives(
        self, max_images: int | None, offset: int, mined: int, save: Callable[[int], None]
    ) -> None:
        """Go on from `mined` images. A short stage starts `offset` images into the pool."""
        views = [(source, False) for source in self.corpus.pool]
        if self.settings.mirror and len(views) < SMALL_POOL:
            views += [(source, True) for source, _ in views]
        # The first images meet a poor model, so they are seen again; a small pool is, many times.
        passes = self.settings.passes or np.clip(SMALL_POOL / len(views), 1.1, 8)
        total = int(np.ceil(passes * len(views)))
        total = total if max_images is None else min(total, max_images)
        limit = _NEGATIVES_PER_IMAGE * max(_MAX_BATCH // len(views), 1)
        with progress(None, "Mining", total) as bar:
            bar.update(mined)
            while mined < total:
                size = min(max(mined // 2, 2), _MAX_BATCH, len(views), total - mined)
                batch = [views[(offset + mined + i) % len(views)] for i in range(size)]
                self._mine_batch(batch, limit)
                mined += size
                self.optimize(_MINING_GAP, mined, exact=False)
                bar.update(size)
                save(mined)
        self.optimize(_FINAL_GAP, mined + 1)

    def refit_without(self, student: Student, folds: Sequence[np.ndarray]) -> list[Detector]:
        """For each fold of sources, what the cached examples of the other images teach."""
        by_fold = [[solver.without(fold) for solver in student.solvers] for fold in folds]
        self._solve([solver for solvers in by_fold for solver in solvers], 2 * _FINAL_GAP, 0)
        return [student.decoded(self.encoding, solvers) for solvers in by_fold]

    def become_teachers(self) -> None:
        """Let each model place its own positives next, without having learned from them.

        With few examples and many weights, a model scores an example highest where it last lay, so
        relabelling with the whole model would move next to nothing.
        """
        sources = np.arange(self.corpus.n_labelled)
        for student in self.students:
            teachers = [student.detector]
            if len({source % _TEACHERS for source, _ in student.placed}) > 1:
                folds = [sources[first::_TEACHERS] for first in range(_TEACHERS)]
                teachers = self.refit_without(student, folds)
            student.guide = LatentGuide(teachers)

    def _mine_batch(self, batch: list[tuple[int, bool]], limit: int) -> None:
        frozen = {s.label: replace(s.detector, interval=_MINING_INTERVAL) for s in self.students}
        placed = {student.label: student.placed for student in self.students}
        scenes = []
        for source, mirrored in batch:
            image = self.corpus.images[source]
            doubtful = [
                (source, i) not in placed.get(own, ()) for i, own in enumerate(image.labels)
            ]
            miners = [s for s in self.students if can_mine(s, self.corpus, source, self.settings)]
            if detectors := [frozen[student.label] for student in miners]:
                scenes.append(Scene(source, image, mirrored, detectors, np.array(doubtful, bool)))
        found = defaultdict(list)
        scan = partial(mine, encoding=self.encoding, limit=limit, cache=self.cache)
        for hardest in parallel_map(scan, scenes, self.n_jobs):
            for key, examples in hardest.items():
                found[key].append(examples)
        for student in self.students:
            for c, solver in enumerate(student.solvers):
                solver.prune()
                if pieces := found.pop((student.label, c), None):
                    solver.add(Examples.join(pieces))

    def _solve(
        self, solvers: Sequence[LinearSvm], gap: float, seed: int, exact: bool = True
    ) -> None:
        seeds = self.settings.random_state, seed
        thread_map(lambda solver: solver.optimize(gap, seeds, exact=exact), solvers, self.n_jobs)

    def optimize(self, gap: float, seed: int, *, exact: bool = True) -> None:
        self._solve([each for s in self.students for each in s.solvers], gap, seed, exact)
        for student in self.students:
            student.detector = student.decoded(self.encoding, student.solvers)
            logger.debug(
                "%s after %d images: %d examples, %d support vectors",
                student.label,
                seed,
                sum(solver.live.sum() for solver in student.solvers),
                sum(np.count_nonzero(solver.alphas) for solver in student.solvers),
            )
