"""Matplotlib figures. Each function draws on the axes it is given, or makes its own figure."""

from .detection import detections, model, precision_recall, responses
from .features import cells, dictionary

__all__ = ["cells", "detections", "dictionary", "model", "precision_recall", "responses"]
