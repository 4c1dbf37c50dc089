"""Training detectors from boxes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from functools import partial
from typing import Any, TypeAlias

from .. import _archive
from .._archive import PathLike
from .._parallel import parallel_map, uses_other_processes
from ..datasets.images import ImageLike
from ..datasets.records import AnnotatedImage, Detections, count_labels, require_label
from ..features import Extractor, Pyramid, PyramidCache
from .checkpoint import Checkpoint
from .corpus import Corpus
from .course import Course, form_courses
from .defaults import default_features, with_defaults
from .enrolment import Enrolment
from .model import Detector
from .settings import Settings
from .student import Student

Supervision: TypeAlias = Detector | Sequence[Detections]


def train_detector(
    images: Iterable[AnnotatedImage],
    label: str | None = None,
    features: Extractor | None = None,
    *,
    latent_from: Supervision | None = None,
    **options: Any,
) -> Detector:
    """Train a detector for one label. Every setting has a default fitted to the data.

    Parameters
    ----------
    images : iterable of AnnotatedImage
        Every object of the label should have a box. Images without one serve as background.
    label : str, optional
        May be left out if the data have only one.
    features : Extractor, optional
        By default, HSC stacked with HOG.
    recipe : {"tuned", "paper"}, default "tuned"
        "paper" changes five defaults to those of the HSC paper: ``features=HSC()``, no jitter, no
        box prediction, no box voting, and an `overlap` of 0.5.
    latent_from : Detector or sequence of Detections, optional
        Supervised training: components, roots and parts are placed where this detector finds them
        on each box, or as given for each image. Only the weights are learned.
    n_components : int, optional
        Groups of boxes by aspect, each with its own root; twice as many with `left_right`.
    n_parts : int, optional
        Deformable parts for each root. With `latent_from`, 0 takes the roots alone.
    C : float, optional
        The SVM's cost of a slack, for cells scaled to unit variance.
    root_shape : (rows, columns), optional
        In cells, with the context.
    context : float, optional
        Cells that the root sees on each side of the box.
    zoom : float, optional
        The scale at which images are first scanned; above 1 for small objects.
    mirror : bool, default True
        Learn from mirror images too. Turn it off for text, signs and the like.
    jitter : int, optional
        Also learn from so many slightly turned and stretched copies of each box: by default 3,
        fewer where they would crowd `cache_bytes`, and none for crops.
    left_right : bool, optional
        Learn objects that face left apart from those that face right.
    relabel : bool, optional
        Let the model shift each positive to where it fits best. Crops stay fixed by default.
    negatives : iterable of AnnotatedImage, paths or arrays, optional
        Mine these images for negatives, instead of `images`.
    mine_around_boxes : bool, default True
        Take negatives from images that hold the object too, away from its boxes.
    max_displacement : int or None, default 4
        Cells that a part may move.
    part_channels : int or None, default 100
        A part model projects longer features to so many channels: with the bundled basis for the
        default HSC, and otherwise with that of root filters trained first. None keeps them whole.
        In a stack of the default HSC and short features, only the HSC is projected.
    box_prediction : bool, default True
        Predict each box from where its parts lie.
    box_voting : bool, default True
    overlap : float, default 0.4
        How the `Detector` turns overlapping windows into one box.
    passes : float, optional
        Passes over the negatives: by default 1.1, and more for few images.
    validate : bool, default True
        Hold out images to choose the threshold and to fill the report.
    cache_bytes : int, default 2**30
        The bound on the examples that the solver keeps, for each label.
    cache : PyramidCache, optional
    checkpoint : path, optional
        Progress is kept in this file, and the same call resumes from it.
    random_state : int, default 0
    n_jobs : int, optional
        By default, every usable core. It does not change the result.

    Returns
    -------
    Detector
        Print its ``report`` to see how well it works.
    """
    images = _as_list(images)
    if label is None:
        if len(labels := sorted(count_labels(images))) != 1:
            raise ValueError(f"name the label to train; the data have {labels or 'no boxes'}")
        label = labels[0]
    teachers = None if latent_from is None else {label: latent_from}
    return train_detectors(images, [label], features, latent_from=teachers, **options)[label]


def train_detectors(
    images: Iterable[AnnotatedImage],
    labels: Sequence[str] | None = None,
    features: Extractor | None = None,
    *,
    latent_from: Mapping[str, Supervision] | None = None,
    negatives: Iterable[AnnotatedImage | ImageLike] | None = None,
    cache: PyramidCache | None = None,
    checkpoint: PathLike | None = None,
    n_jobs: int | None = None,
    **options: Any,
) -> dict[str, Detector]:
    """Train detectors for several labels in one pass, with one pyramid for each image.

    Under a joblib backend of processes, such as Dask, each class is a job of its own instead.

    Parameters
    ----------
    images : iterable of AnnotatedImage
    labels : sequence of str, optional
        By default, all in the data.
    features : Extractor, optional
    latent_from : mapping from label to Detector or sequence of Detections, optional
    negatives, cache, checkpoint, n_jobs, **options
        As for `train_detector`.

    Returns
    -------
    dict from label to Detector
    """
    settings, images = Settings(**options), _as_list(images)
    features = default_features(settings) if features is None else features
    Pyramid(features, parts=bool(settings.n_parts))  # refuses what cannot be scanned
    if labels is None:
        labels = sorted(count_labels(images))
    labels = [labels] if isinstance(labels, str) else list(dict.fromkeys(labels))
    if not labels:
        raise ValueError("there is no label to train")
    for label in labels:
        require_label(images, label)
        if latent_from is not None and label not in latent_from:
            raise ValueError(f"latent_from has no entry for {label!r}")

    corpus = Corpus.read(images, negatives, settings.random_state, n_jobs)
    supervised = latent_from is not None
    own = {label: with_defaults(settings, corpus, label, features, supervised) for label in labels}
    students = [
        _enrol(Enrolment(corpus, label, features, own[label]), latent_from, n_jobs)
        for label in labels
    ]
    run = [corpus.fingerprint, asdict(settings), [student.get_state() for student in students]]
    progress = Checkpoint(checkpoint, _archive.fingerprint({"run": run}), features)
    students = [student for student in students if student.label not in progress.finished]
    courses = form_courses(corpus, students, features, own, supervised)
    apart = [part for course in courses for part in course.split()]
    if len(apart) > 1 and uses_other_processes(n_jobs):
        results = parallel_map(partial(Course.run, cache=cache, n_jobs=1), apart, n_jobs, "Classes")
    else:
        results = (course.run(cache, n_jobs, progress) for course in courses)
    for detectors in results:
        progress.finish(detectors)
    return {label: progress.finished[label] for label in labels}


def _as_list(images: Iterable[AnnotatedImage]) -> list[AnnotatedImage]:
    listed = list(images)
    for image in listed:
        if not isinstance(image, AnnotatedImage):
            raise TypeError(
                f"images must be AnnotatedImage records, such as a loader of hscfeat.datasets "
                f"gives, not {type(image).__name__}"
            )
    return listed


def _enrol(
    enrolment: Enrolment, latent_from: Mapping[str, Supervision] | None, n_jobs: int | None
) -> Student:
    if latent_from is None:
        return enrolment.from_boxes(n_jobs)
    source = latent_from[enrolment.label]
    if isinstance(source, Detector):
        student = enrolment.from_detector(source)
    else:
        student = enrolment.from_placements(source)
    if (wanted := enrolment.settings.n_parts) and wanted != student.detector.n_parts:
        raise ValueError(f"n_parts is {wanted}, but latent_from has {student.detector.n_parts}")
    return student
