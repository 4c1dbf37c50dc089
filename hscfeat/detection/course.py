"""Classes that go through the same stages on the same images, and so can share each pyramid.

A class learns the same in a course of its own, which lets a cluster train the classes apart.
"""

import logging
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from ..features import Extractor, PyramidCache
from .checkpoint import Checkpoint
from .corpus import Corpus
from .fitting import SMALL_POOL, Fit, can_mine
from .holdout import conclude
from .model import Detector
from .settings import Settings
from .stages import learns_projection, plan
from .student import Student

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Course:
    corpus: Corpus
    factor: int  # by which the images may be shrunk
    students: Sequence[Student]
    features: Extractor
    settings: Settings
    supervised: bool

    def split(self) -> list["Course"]:
        """A course for each class, unless they learn a projection together."""
        if learns_projection(self.students, self.features, self.settings):
            return [self]
        return [replace(self, students=[student]) for student in self.students]

    def run(
        self, cache: PyramidCache | None, n_jobs: int | None, progress: Checkpoint | None = None
    ) -> dict[str, Detector]:
        began, progress = time.monotonic(), progress or Checkpoint(None, "", self.features)
        corpus = self.corpus.for_work(self.factor)
        students = [
            replace(each, detector=replace(each.detector, zoom=each.detector.zoom * self.factor))
            for each in self.students
        ]
        stages = plan(students, self.features, self.settings, self.supervised)
        first, mined = progress.restore(students)
        offset = sum(stage.max_images or 0 for stage in stages[:first])
        for number, stage in list(enumerate(stages))[first:]:
            logger.info("stage %d of %d: %s", number + 1, len(stages), stage.name)
            if mined < 0:
                stage.prepare(students)
            fit = Fit(corpus, students, self.settings, cache, n_jobs)
            if mined < 0:
                fit.place_positives(jitter=stage is stages[-1])
            save = partial(progress.save, students, number)
            fit.mine_negatives(stage.max_images, offset, max(mined, 0), save)
            if stage.teaches:
                fit.become_teachers()
            mined, offset = -1, offset + (stage.max_images or 0)

        detectors = {}
        for student in students:
            detector = conclude(fit, student)
            assert detector.report is not None
            report = replace(detector.report, seconds=time.monotonic() - began)
            logger.info("%s: %s", student.label, report)
            zoom = detector.zoom / self.factor
            detectors[student.label] = replace(detector, zoom=zoom, report=report)
        return detectors


def form_courses(
    corpus: Corpus,
    students: Sequence[Student],
    features: Extractor,
    settings: Mapping[str, Settings],
    supervised: bool,
) -> list[Course]:
    groups = defaultdict(list)
    for student in students:
        own = settings[student.label]
        pool = [source for source in corpus.pool if can_mine(student, corpus, source, own)]
        if not pool:
            raise ValueError(
                f"every negative image is smaller than the {student.label!r} model, or holds the "
                f"object while mine_around_boxes is off"
            )
        if len(pool) >= max(SMALL_POOL, len(corpus.pool) / 2):
            pool = list(corpus.pool)  # skipping a few images keeps the classes in step
        stages = own.n_parts, own.relabel, student.detector.n_parts > 0
        groups[tuple(pool), student.detector.pyramid.shrink_factor, stages].append(student)
    return [
        Course(
            replace(corpus, pool=pool),
            factor,
            group,
            features,
            settings[group[0].label],
            supervised,
        )
        for (pool, factor, _), group in groups.items()
    ]
