"""Matplotlib figures. Each function draws on the axes it is given, or makes its own figure."""

from .actions import activations, confusion, patterns, reconstruction, windows
from .detection import detections, mistakes, model, precision_recall, responses
from .features import cells, dictionary

__all__ = [
    "activations",
    "cells",
    "confusion",
    "detections",
    "dictionary",
    "mistakes",
    "model",
    "patterns",
    "precision_recall",
    "reconstruction",
    "responses",
    "windows",
]
