"""The settings that the user left open: from the recipe, and from the data."""

from dataclasses import replace
from typing import Any

from ..features import HOG, HSC, Extractor, Stacked
from .corpus import Corpus
from .settings import Settings

_HOG_WEIGHT = 3  # gives HOG about a quarter of a cell's variance
_MAX_VIEWS, _MAX_JITTER = 2000, 3  # boxes and their copies in all, and copies of one box
_CACHE_PER_VIEW = 900_000  # bytes for a box, its mirror image and the negatives that balance them


def default_features(settings: Settings) -> Extractor:
    return HSC() if settings.recipe == "paper" else Stacked([HSC(), HOG()], [1, _HOG_WEIGHT])


def with_defaults(
    settings: Settings, corpus: Corpus, label: str, features: Extractor, supervised: bool
) -> Settings:
    """Fill in what the user left open, for one label."""
    positives, _ = corpus.boxes_of(label)
    crops = not any(corpus.images[positive.source].complete for positive in positives)
    n_boxes = len(positives)
    n_components = settings.n_components or (1 if crops else min(1 + n_boxes // 100, 3))
    n_views = min(_MAX_VIEWS, settings.cache_bytes // _CACHE_PER_VIEW)
    paper = settings.recipe == "paper"
    defaults: dict[str, Any] = {
        "n_components": n_components,
        "n_parts": None if supervised else 0 if crops or features.cell_size % 2 else 8,
        "C": 0.006,
        "context": 0.0,
        "left_right": settings.mirror and n_components > 1,
        "relabel": not crops,
        "zoom": 1.0 if crops else None,
        "jitter": 0 if paper or crops else min(max(n_views // n_boxes - 1, 0), _MAX_JITTER),
        "box_prediction": not paper,
        "box_voting": not paper,
        "overlap": 0.5 if paper else 0.4,
    }
    return replace(
        settings,
        **{name: value for name, value in defaults.items() if getattr(settings, name) is None},
    )
