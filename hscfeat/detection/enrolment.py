"""The first layout of a class's model, and the guide that places its positives."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .._parallel import parallel_map
from ..datasets import boxes as box_ops
from ..datasets.images import MAX_PIXELS, check_size, read_planes
from ..datasets.records import Detections
from ..features import HOG, Extractor
from . import layout
from .component import Component
from .corpus import Corpus
from .model import Detector
from .positives import MIN_POSITIVE_IOU, FixedGuide, LatentGuide, Pose, Positive, part_corners, warp
from .settings import Settings
from .student import Student

_MIN_BOXES_PER_COMPONENT = 2


class Enrolment:
    """Makes the `Student` of one label. The settings must have no gaps but the geometric ones."""

    def __init__(self, corpus: Corpus, label: str, features: Extractor, settings: Settings) -> None:
        self.corpus, self.label, self.features, self.settings = corpus, label, features, settings
        self.positives, self.unusable = corpus.boxes_of(label)
        self.boxes = np.array([corpus.box(positive) for positive in self.positives])

    def from_boxes(self, n_jobs: int | None) -> Student:
        settings = self.settings
        assert settings.n_components is not None
        n_groups = min(settings.n_components, max(len(self.boxes) // _MIN_BOXES_PER_COMPONENT, 1))
        groups = layout.aspect_groups(self.boxes, n_groups)
        roots = [self._root(self.boxes[groups == group]) for group in range(n_groups)]
        n_sides = 2 if settings.left_right else 1
        sides = np.zeros(len(groups), int)
        if settings.left_right:
            cells = self._warped_gradients([roots[group] for group in groups], n_jobs)
            for group in range(n_groups):
                members = np.flatnonzero(groups == group)
                sides[members] = layout.facing(
                    np.stack([cells[m] for m in members]),
                    HOG.mirror_permutation,
                    settings.random_state,
                )
        poses = {
            (p.source, p.index, mirrored): Pose(group * n_sides + (side + mirrored) % n_sides)
            for p, group, side in zip(self.positives, groups, sides, strict=True)
            for mirrored in (False, True)
        }
        return self._student([root for root in roots for _ in range(n_sides)], FixedGuide(poses))

    def from_detector(self, teacher: Detector) -> Student:
        if teacher.features.cell_size != self.features.cell_size:
            raise ValueError(
                f"latent_from has cells of {teacher.features.cell_size} pixels, "
                f"but features has {self.features.cell_size}"
            )
        guide = LatentGuide([replace(teacher, max_displacement=self.settings.max_displacement)])
        return self._student(teacher.components, guide, teacher.zoom)

    def from_placements(self, given: Sequence[Detections]) -> Student:
        if len(given) != self.corpus.n_labelled:
            raise ValueError(
                f"latent_from has {len(given)} entries for {self.corpus.n_labelled} images"
            )
        told = defaultdict(list)
        for positive, box in zip(self.positives, self.boxes, strict=True):
            overlaps = box_ops.box_iou(given[positive.source].boxes, box[None])[:, 0]
            if overlaps.max(initial=0) >= MIN_POSITIVE_IOU:
                found = given[positive.source][overlaps.argmax()]
                root = found.boxes[0]
                centres = (box_ops.centres(found.part_boxes[0]) - root[:2]) / box_ops.sizes(root)
                told[int(found.components[0])].append((positive, root, centres))
        if len({len(entry[2]) for entries in told.values() for entry in entries}) != 1:
            raise ValueError(
                f"latent_from must have boxes that overlap {self.label!r} boxes by "
                f"{MIN_POSITIVE_IOU}, all with one number of parts"
            )
        groups = [told[component] for component in sorted(told)]
        roots = [self._root(np.array([root for _, root, _ in group])) for group in groups]
        shape, poses = layout.part_shape(roots), {}
        components: list[Component] = []
        for mirrored in (False, True)[: 1 + self.settings.mirror]:
            for root, group in zip(roots, groups, strict=True):
                centres = np.array([entry[2] for entry in group])
                if mirrored:
                    centres = centres * (-1, 1) + (1, 0)
                for (p, box, _), own in zip(group, centres, strict=True):
                    true = self.corpus.box(p)
                    shares = (box - np.tile(true[:2], 2)) / np.tile(box_ops.sizes(true), 2)
                    shares = box_ops.mirror(shares, 1) if mirrored else shares
                    poses[p.source, p.index, mirrored] = Pose(len(components), tuple(shares), own)
                components.append(_with_parts(root, centres.mean(axis=0), shape))
        return self._student(components, FixedGuide(poses))

    def _root(self, boxes: np.ndarray) -> Component:
        settings = self.settings
        assert settings.context is not None
        cell = self.features.cell_size
        return layout.blank_root(boxes, cell, settings.context, settings.root_shape)

    def _warped_gradients(self, roots: list[Component], n_jobs: int | None) -> list[np.ndarray]:
        def describe(job: tuple[Positive, np.ndarray, Component]) -> np.ndarray:
            planes = read_planes(self.corpus.images[job[0].source].read(), color=True)
            return HOG().extract(warp(planes, job[1], job[2], 8, 1), [8])[0][1:-1, 1:-1]

        jobs = list(zip(self.positives, self.boxes, roots, strict=True))
        return list(parallel_map(describe, jobs, n_jobs))

    def _student(
        self,
        shapes: Sequence[Component],
        guide: FixedGuide | LatentGuide,
        zoom: float | None = None,
    ) -> Student:
        settings, features = self.settings, self.features
        scales = layout.box_scales(self.boxes, shapes, features.cell_size)
        fitting = layout.choose_zoom(scales)
        height, width = max(self.corpus.shapes, key=np.prod)
        zoom = settings.zoom or zoom or min(fitting, 0.99 * (MAX_PIXELS / height / width) ** 0.5)
        check_size(height * zoom, width * zoom, f"the largest image, at zoom={zoom:g},")
        parts = settings.n_parts != 0
        assert settings.overlap is not None
        detector = Detector(
            features,
            [layout.blank_copy(shape, features.n_channels, parts=parts) for shape in shapes],
            self.label,
            zoom=zoom,
            max_displacement=settings.max_displacement,
            # Parts that learn in the finest octave alone do poorly on the full cells above it.
            half_cells=parts and np.percentile(scales, 90) * zoom < 2,
            overlap=settings.overlap,
            box_voting=bool(settings.box_voting),
        )
        assert settings.C is not None
        n_jittered = settings.jitter or 0
        return Student(self.positives, self.unusable, settings.C, n_jittered, detector, guide)


def _with_parts(root: Component, centres: np.ndarray, shape: tuple[int, int]) -> Component:
    anchors = np.rint(part_corners(root, centres, shape))
    return replace(
        root,
        parts=np.zeros((len(centres), *shape, 1)),
        anchors=np.clip(anchors, 0, np.multiply(root.shape, 2) - shape),
        deformations=layout.resting_springs(len(centres)),
    )
