"""Finding the hard negatives of one image."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..datasets import boxes as box_ops
from ..datasets.images import read_planes
from ..datasets.records import AnnotatedImage
from ..features.cache import PyramidCache
from .component import root_boxes
from .encoding import Encoding
from .model import Detector
from .scanning import score_pyramids
from .scoring import LevelScores
from .shortlist import Shortlist, best_first
from .solver import Examples

MAX_NEGATIVE_IOU = 0.3
_MARGIN = -1.0


@dataclass(frozen=True, eq=False)
class Scene:
    """An image to mine. `doubtful` marks the boxes whose insides are no negatives either."""

    source: int
    image: AnnotatedImage
    mirrored: bool
    detectors: Sequence[Detector]
    doubtful: np.ndarray


def is_background(windows: np.ndarray, boxes: np.ndarray, doubtful: np.ndarray) -> np.ndarray:
    clear = box_ops.box_iou(windows, boxes).max(axis=1, initial=0) < MAX_NEGATIVE_IOU
    return clear & (box_ops.coverage(windows, boxes[doubtful]).max(axis=1, initial=0) < 0.5)


def mine(
    scene: Scene, encoding: Encoding, limit: int, cache: PyramidCache | None
) -> dict[tuple[str, int], Examples]:
    """The hardest windows inside the margin, by label and component: `limit`, or fewer of many."""
    planes = read_planes(scene.image.read(), scene.detectors[0].features.color)
    boxes = scene.image.boxes
    if scene.mirrored:
        planes, boxes = planes[..., ::-1].copy(), box_ops.mirror(boxes, planes.shape[2])
    shortlists = {
        (detector.label, c): Shortlist(_MARGIN, limit // math.isqrt(len(detector.components)))
        for detector in scene.detectors
        for c in range(len(detector.components))
    }
    found: dict[tuple[str, int], list[tuple[np.ndarray, Examples]]] = defaultdict(list)

    def collect(d: int, scored: LevelScores) -> None:
        detector, level = scene.detectors[d], scored.level
        own = scene.image.has_label(detector.label)
        for c, scores in scored.maps.items():
            shortlist = shortlists[detector.label, c]
            if not len(positions := shortlist.above_floor(scores)):
                continue
            if own.any():
                places = root_boxes(detector.components[c], scored.roots(c, positions))
                places = box_ops.clip(places * level.stride, planes.shape[1:])
                positions = positions[is_background(places, boxes[own], scene.doubtful[own])]
            positions = positions[shortlist.admit(scores.ravel()[positions])]
            if len(positions):
                windows = scored.windows(c, positions)
                examples = encoding.examples(level, windows, positive=False)
                examples.sources[:] = scene.source
                view = 2 * scene.source + scene.mirrored
                examples.windows[:] = (view << 40) + (level.index << 30) + positions
                examples.variants[:] = [hash(tuple(p.ravel().tolist())) for p in windows.parts]
                found[detector.label, c].append((windows.scores, examples))

    score_pyramids(scene.detectors, planes, collect, cache)
    hardest = {}
    for key, pieces in found.items():
        scores, examples = zip(*pieces, strict=True)
        best = best_first(np.concatenate(scores), shortlists[key].size)
        hardest[key] = Examples.join(examples)[best]
    return hardest
