"""The stages that lead from boxes to a model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from ..features import HOG, HSC, Extractor, Projected, Stacked
from . import layout
from .positives import LatentGuide
from .projection import model_projection
from .settings import Settings
from .student import Student

_ROOT_ROUNDS, _PART_ROUNDS = 3, 4
_SHORT_STAGE = 100  # images mined by a stage that only prepares the last


@dataclass(frozen=True)
class Stage:
    """A convex fit, after `prepare` has set each student's layout and features."""

    name: str
    prepare: Callable[[Sequence[Student]], None] = lambda students: None
    max_images: int | None = _SHORT_STAGE
    teaches: bool = True  # its models place the next stage's positives


def _add_parts(n_parts: int, students: Sequence[Student]) -> None:
    for student in students:
        shape = layout.part_shape(student.detector.components)
        anchors = [layout.choose_anchors(c, n_parts, shape) for c in student.detector.components]
        cut = partial(layout.cut_parts, shape=shape)
        detector, *teachers = (
            replace(each, components=list(map(cut, each.components, anchors)))
            for each in (student.detector, *student.teachers)
        )
        student.start_over(detector)
        student.guide = LatentGuide(teachers)


def _shortened(features: Extractor, settings: Settings) -> Extractor | None:
    """The features for a part model, or None if their basis has to be learned first."""
    if settings.part_channels is None or features.n_channels <= settings.part_channels:
        return features
    if isinstance(features, Stacked):
        members = [short for each in features.extractors if (short := _shortened(each, settings))]
        if len(members) == len(features.extractors) and members != list(features.extractors):
            return Stacked(members, features.weights)
    if features == HSC(cell_size=features.cell_size):
        bundled = HSC(cell_size=features.cell_size, projection="bundled")
        if bundled.projection is not None and settings.part_channels <= bundled.n_channels:
            return bundled.with_projection(bundled.projection[: settings.part_channels])
    return None


def _has_parts(students: Sequence[Student], settings: Settings) -> bool:
    return bool(settings.n_parts or students[0].detector.n_parts)


def learns_projection(students: Sequence[Student], features: Extractor, settings: Settings) -> bool:
    return _has_parts(students, settings) and _shortened(features, settings) is None


def plan(
    students: Sequence[Student], features: Extractor, settings: Settings, supervised: bool
) -> list[Stage]:
    """Latent training runs on HOG, which is quick, and then guides the wanted features."""
    first = [student.detector for student in students]
    n_parts = settings.n_parts or 0

    def switch(features: Extractor, students: Sequence[Student], parts: bool = True) -> None:
        for student, enrolled in zip(students, first, strict=True):
            shapes = (enrolled if supervised else [*student.teachers, enrolled][0]).components
            blanks = [layout.blank_copy(c, features.n_channels, parts=parts) for c in shapes]
            blank = replace(enrolled, features=features, components=blanks)
            if (features, blank.n_parts) != (student.detector.features, student.detector.n_parts):
                student.start_over(blank)

    def project(students: Sequence[Student]) -> None:
        assert settings.part_channels is not None
        basis = model_projection([s.detector for s in students], settings.part_channels)
        if isinstance(features, HSC) and features.projection is None:
            switch(features.with_projection(basis), students)
        else:
            switch(Projected(features, basis), students)

    stages = []
    if not supervised and (settings.relabel or n_parts):
        stages += [Stage("warped roots", partial(switch, HOG(features.cell_size)))]
        stages += [Stage("latent roots")] * (_ROOT_ROUNDS - 1) * bool(settings.relabel)
        if n_parts:
            stages += [Stage("new parts", partial(_add_parts, n_parts))]
            stages += [Stage("latent parts")] * (_PART_ROUNDS - 1)
    if final := _shortened(features, settings) if _has_parts(students, settings) else features:
        return [*stages, Stage("final", partial(switch, final), None, teaches=False)]
    roots = partial(switch, features, parts=False)
    return [
        *stages,
        Stage("roots for the projection", roots, 3 * _SHORT_STAGE, teaches=False),
        Stage("final", project, None, teaches=False),
    ]
