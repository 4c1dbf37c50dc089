"""The defaults that depend on the data, and the stages that lead from boxes to a model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from ..features import HOG, HSC, Extractor, Projected
from . import layout
from .corpus import Corpus
from .model import Detector
from .positives import LatentGuide
from .projection import model_projection
from .settings import Settings
from .student import Student

_ROOT_ROUNDS, _PART_ROUNDS = 3, 4
_SHORT_STAGE = 100  # images mined by a stage that only prepares the last


def with_defaults(settings: Settings, corpus: Corpus, label: str, supervised: bool) -> Settings:
    """Fill in what the user left open, for one label."""
    positives, _ = corpus.boxes_of(label)
    crops = not any(corpus.images[positive.source].complete for positive in positives)
    n_boxes = len(positives)
    n_components = settings.n_components or (1 if crops else min(1 + n_boxes // 100, 3))
    defaults: dict[str, Any] = {
        "n_components": n_components,
        "n_parts": None if supervised else 0,
        "C": 0.005,
        "context": 0.0,
        "left_right": settings.mirror and n_components > 1,
        "relabel": not crops,
        "zoom": 1.0 if crops else None,
    }
    return replace(
        settings,
        **{name: value for name, value in defaults.items() if getattr(settings, name) is None},
    )


@dataclass(frozen=True)
class Stage:
    """`prepare` sets each student's layout and guide; a convex fit follows."""

    name: str
    prepare: Callable[[Sequence[Student]], None]
    max_images: int | None = _SHORT_STAGE


def _blank(detector: Detector, features: Extractor, parts: bool = True) -> Detector:
    shapes = [layout.blank_copy(c, features.n_channels, parts=parts) for c in detector.components]
    return replace(detector, features=features, components=shapes)


def _switch_to(features: Extractor, students: Sequence[Student]) -> None:
    for student in students:
        student.start_over(_blank(student.detector, features))


def _relabel(students: Sequence[Student]) -> None:
    for student in students:
        student.guide = LatentGuide(student.detector)


def _add_parts(n_parts: int, students: Sequence[Student]) -> None:
    for student in students:
        shape = layout.part_shape(student.detector.components)
        components = [layout.add_parts(c, n_parts, shape) for c in student.detector.components]
        student.start_over(replace(student.detector, components=components))
    _relabel(students)


def _shortened(features: Extractor, settings: Settings) -> Extractor | None:
    """The features for a part model, or None if their basis has to be learned first."""
    if settings.part_channels is None or features.n_channels <= settings.part_channels:
        return features
    if features == HSC(cell_size=features.cell_size):
        bundled = HSC(cell_size=features.cell_size, projection="bundled")
        if bundled.projection is not None and settings.part_channels <= bundled.n_channels:
            return bundled.with_projection(bundled.projection[: settings.part_channels])
    return None


def plan(
    students: Sequence[Student], features: Extractor, settings: Settings, supervised: bool
) -> list[Stage]:
    """Latent training runs on HOG, which is quick, and then guides the wanted features."""
    stages = []
    n_parts = settings.n_parts or 0
    given = [student.detector for student in students]
    latent = not supervised and bool(settings.relabel or n_parts)
    if latent:
        stages += [Stage("warped roots", partial(_switch_to, HOG(features.cell_size)))]
        stages += [Stage("latent roots", _relabel)] * (_ROOT_ROUNDS - 1) * bool(settings.relabel)
        if n_parts:
            stages += [Stage("new parts", partial(_add_parts, n_parts))]
            stages += [Stage("latent parts", _relabel)] * (_PART_ROUNDS - 1)

    def layouts(students: Sequence[Student]) -> list[Detector]:
        guides = [student.guide for student in students]
        return [g.teacher for g in guides if isinstance(g, LatentGuide)] if latent else given

    def begin(students: Sequence[Student], features: Extractor, parts: bool = True) -> None:
        for student, detector in zip(students, layouts(students), strict=True):
            blank = _blank(detector, features, parts)
            if (features, blank.n_parts) != (student.detector.features, student.detector.n_parts):
                student.start_over(blank)

    def begin_after_hog(students: Sequence[Student], features: Extractor, parts: bool) -> None:
        if latent:
            _relabel(students)
        begin(students, features, parts)

    def begin_projected(students: Sequence[Student]) -> None:
        assert settings.part_channels is not None
        basis = model_projection([s.detector for s in students], settings.part_channels)
        if isinstance(features, HSC) and features.projection is None:
            begin(students, features.with_projection(basis))
        else:
            begin(students, Projected(features, basis))

    has_parts = n_parts or any(detector.n_parts for detector in given)
    if final := _shortened(features, settings) if has_parts else features:
        return [*stages, Stage("final", partial(begin_after_hog, features=final, parts=True), None)]
    roots = partial(begin_after_hog, features=features, parts=False)
    return [
        *stages,
        Stage("roots for the projection", roots, 3 * _SHORT_STAGE),
        Stage("final", begin_projected, None),
    ]
