"""Object detectors and action descriptors on features learned from data."""

from typing import TYPE_CHECKING

from . import _lazy, datasets, evaluation
from ._kernels import simd_tier
from .coding.omp import batch_omp
from .coding.patches import sample_patches
from .datasets import AnnotatedImage, Clip, Detections
from .detection import (
    Component,
    Detector,
    data_projection,
    detect_many,
    model_projection,
    train_detector,
    train_detectors,
)
from .features import HOG, HSC, Extractor, Projected, Pyramid, PyramidCache, Stacked
from .models import load, load_dpm_release, load_pretrained

if TYPE_CHECKING:
    from . import actions, plot
    from .actions import ActionClassifier, BlockHistograms, VNMFBlocks
    from .coding.ksvd import KSVD, kmeans_dictionary
    from .coding.nnsc import NonNegativeSparseCoding
    from .coding.vnmf import VNMF
else:
    __getattr__ = _lazy.exports(
        __name__,
        {
            "KSVD": ".coding.ksvd",
            "kmeans_dictionary": ".coding.ksvd",
            "VNMF": ".coding.vnmf",
            "NonNegativeSparseCoding": ".coding.nnsc",
            "ActionClassifier": ".actions",
            "BlockHistograms": ".actions",
            "VNMFBlocks": ".actions",
            "actions": ".actions",
            "plot": ".plot",
        },
    )

__version__ = "0.1.0"

__all__ = [
    "HOG",
    "HSC",
    "KSVD",
    "VNMF",
    "ActionClassifier",
    "AnnotatedImage",
    "BlockHistograms",
    "Clip",
    "Component",
    "Detections",
    "Detector",
    "Extractor",
    "NonNegativeSparseCoding",
    "Projected",
    "Pyramid",
    "PyramidCache",
    "Stacked",
    "VNMFBlocks",
    "actions",
    "batch_omp",
    "data_projection",
    "datasets",
    "detect_many",
    "evaluation",
    "kmeans_dictionary",
    "load",
    "load_dpm_release",
    "load_pretrained",
    "model_projection",
    "plot",
    "sample_patches",
    "simd_tier",
    "train_detector",
    "train_detectors",
]


def __dir__() -> list[str]:
    return __all__
