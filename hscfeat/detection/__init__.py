"""Mixtures of star models: inference and training."""

from .component import Component
from .model import Detector
from .projection import data_projection, model_projection
from .report import Remark, TrainingReport
from .scanning import FailedImage, detect_many
from .training import train_detector, train_detectors

__all__ = [
    "Component",
    "Detector",
    "FailedImage",
    "Remark",
    "TrainingReport",
    "data_projection",
    "detect_many",
    "model_projection",
    "train_detector",
    "train_detectors",
]
