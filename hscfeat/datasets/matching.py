"""Matching detections to true boxes, as PASCAL VOC does, and the curve that follows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from .boxes import box_iou, coverage
from .records import AnnotatedImage, Detections

FALSE, IGNORED = -1, -2


def match(found: Detections, truth: AnnotatedImage, label: str, min_iou: float = 0.5) -> np.ndarray:
    """For each detection: the index of the box that it finds, or FALSE, or IGNORED."""
    outcome = np.full(len(found), FALSE if truth.complete else IGNORED)
    own = truth.has_label(label)
    if (crowds := own & truth.crowd).any():
        outcome[coverage(found.boxes, truth.boxes[crowds]).max(axis=1) >= 0.5] = IGNORED
    objects = np.flatnonzero(own & ~truth.crowd)
    if len(objects) and len(found):
        overlaps = box_iou(found.boxes, truth.boxes[objects])
        order = np.argsort(-found.scores, kind="stable")
        hits = order[overlaps.max(axis=1)[order] >= min_iou]
        nearest = objects[overlaps[hits].argmax(axis=1)]
        first = np.unique(nearest, return_index=True)[1]
        outcome[hits] = FALSE
        outcome[hits[first]] = nearest[first]
        outcome[hits[truth.difficult[nearest]]] = IGNORED
    return outcome


@dataclass(frozen=True, eq=False)
class PrecisionRecall:
    """How precision trades against recall, over the detections of one class.

    Attributes
    ----------
    scores : ndarray of shape (n,)
        Of the detections that count, best first.
    correct : ndarray of shape (n,)
        Which of them found an object.
    n_objects : int
        The true boxes, without the difficult ones.
    """

    scores: np.ndarray = field(repr=False)
    correct: np.ndarray = field(repr=False)
    n_objects: int

    @classmethod
    def from_detections(
        cls,
        found_per_image: Iterable[Detections],
        images: Sequence[AnnotatedImage],
        label: str,
        min_iou: float = 0.5,
    ) -> Self:
        """Match each image's detections; see `evaluate_detections`."""
        found_per_image = list(found_per_image)
        if len(found_per_image) != len(images):
            raise ValueError(f"there are {len(found_per_image)} results for {len(images)} images")
        scores, outcomes, n_objects = [np.empty(0)], [np.empty(0, int)], 0
        for found, truth in zip(found_per_image, images, strict=True):
            scores.append(found.scores)
            outcomes.append(match(found, truth, label, min_iou))
            n_objects += int((truth.has_label(label) & ~truth.difficult).sum())
        score, outcome = np.concatenate(scores), np.concatenate(outcomes)
        order = np.argsort(-score, kind="stable")
        order = order[outcome[order] != IGNORED]
        return cls(score[order], outcome[order] >= 0, n_objects)

    @property
    def precision(self) -> np.ndarray:
        """Precision after each detection, of shape (n,)."""
        return np.cumsum(self.correct) / np.arange(1, len(self.correct) + 1)

    @property
    def recall(self) -> np.ndarray:
        """Recall after each detection, of shape (n,)."""
        return np.cumsum(self.correct) / (self.n_objects or np.nan)

    def _best_precision_at_each_hit(self) -> np.ndarray:
        return np.maximum.accumulate(self.precision[::-1])[::-1][self.correct]

    @property
    def ap_voc2007(self) -> float:
        """The mean of the best precision at recalls 0, 0.1, ..., 1. NaN without true boxes."""
        if not self.n_objects:
            return np.nan
        best = self._best_precision_at_each_hit()
        hits_needed = np.maximum(-(-np.arange(11) * self.n_objects // 10), 1)  # exact tenths
        return float(best[hits_needed[hits_needed <= len(best)] - 1].sum() / 11)

    @property
    def ap_area(self) -> float:
        """The area under the curve of best precision, as from VOC2010 on. NaN without boxes."""
        return float(self._best_precision_at_each_hit().sum() / (self.n_objects or np.nan))

    def at(self, threshold: float) -> tuple[float, float, float]:
        """Give the precision, recall and F1 of the detections that score above `threshold`."""
        kept = self.correct[self.scores > threshold]
        hits = int(kept.sum())
        f1 = 2 * hits / max(len(kept) + self.n_objects, 1)
        return hits / (len(kept) or np.nan), hits / (self.n_objects or np.nan), f1

    def threshold_for(self, precision: float | None = None) -> float:
        """Choose the threshold with the best F1, or the lowest that keeps a given precision."""
        hits = np.cumsum(self.correct)
        merit = hits / (np.arange(1, len(hits) + 1) + self.n_objects)
        if precision is not None:
            merit = np.where(
                (self.precision >= precision) & (hits > 0), np.arange(len(hits)) + 1, 0
            )
        merit[:-1][self.scores[:-1] == self.scores[1:]] = 0  # no threshold parts equal scores
        if not merit.any():
            best = self.precision.max(initial=0)
            raise ValueError(f"no threshold reaches that precision; the highest is {best:.2f}")
        last = int(merit.argmax())
        below = self.scores[last + 1] if last + 1 < len(hits) else self.scores[last] - 0.2
        return float(self.scores[last] + below) / 2

    def __repr__(self) -> str:
        return (
            f"<PrecisionRecall of {self.n_objects} objects: "
            f"11-point AP {self.ap_voc2007:.3f}, area AP {self.ap_area:.3f}>"
        )
