"""Action recognition: windows, gradients and flow, block descriptors, and the classifier."""

from .classifier import ActionClassifier
from .descriptors import BlockHistograms, VNMFBlocks
from .fields import gradients, rectified_maps, vector_fields
from .windows import PersonWindows, person_windows

__all__ = [
    "ActionClassifier",
    "BlockHistograms",
    "PersonWindows",
    "VNMFBlocks",
    "gradients",
    "person_windows",
    "rectified_maps",
    "vector_fields",
]
