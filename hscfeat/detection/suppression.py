"""From overlapping windows to one box for each object."""

import numpy as np

from .. import _kernels
from ..datasets.boxes import paired_iou

VOTING_RANGE = 0.3  # a window has no vote if it scores so much below the one that suppressed it
_MIN_VOTER_IOU = 0.5


def suppress(
    boxes: np.ndarray, scores: np.ndarray, threshold: float, overlap: float, voting: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Of boxes (n, 4), best first, keep those that no better kept one covers by over `overlap`.

    Returns their indices and their boxes. Boxes at or under `threshold` only vote.
    """
    n_eligible, winners = int(np.count_nonzero(scores > threshold)), np.arange(len(boxes))
    if overlap < 1:
        _kernels.suppress(boxes, overlap, n_eligible, winners)
    kept = np.flatnonzero(winners[:n_eligible] == np.arange(n_eligible))
    if not voting:
        return kept, boxes[kept]
    votes = np.square(np.maximum(scores - scores[winners] + VOTING_RANGE, 0), dtype=np.float64)
    votes *= paired_iou(boxes, boxes[winners]) > _MIN_VOTER_IOU
    shifts = (boxes - boxes[winners]).T * votes
    *sums, totals = (np.bincount(winners, each)[kept] for each in (*shifts, votes))
    return kept, boxes[kept] + np.transpose(sums) / totals[:, None]
