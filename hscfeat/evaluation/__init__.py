"""Average precision and cross-validation."""

from ..datasets.matching import PrecisionRecall
from .detection import evaluate_detections, evaluate_detector, evaluate_detectors

__all__ = ["PrecisionRecall", "evaluate_detections", "evaluate_detector", "evaluate_detectors"]
