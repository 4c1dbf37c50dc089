"""Average precision and cross-validation."""

from typing import TYPE_CHECKING

from .. import _lazy
from ..datasets.matching import PrecisionRecall
from .detection import evaluate_detections, evaluate_detector, evaluate_detectors
from .validation import CrossValidation, cross_validate

if TYPE_CHECKING:
    from .actions import ActionReport, compare_actions, evaluate_actions
else:
    __getattr__ = _lazy.exports(
        __name__, dict.fromkeys(["ActionReport", "compare_actions", "evaluate_actions"], ".actions")
    )

__all__ = [
    "ActionReport",
    "CrossValidation",
    "PrecisionRecall",
    "compare_actions",
    "cross_validate",
    "evaluate_actions",
    "evaluate_detections",
    "evaluate_detector",
    "evaluate_detectors",
]
