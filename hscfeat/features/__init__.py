"""Features on a grid of cells, and pyramids of them."""

from .. import _archive
from .._archive import State
from .base import Extractor
from .cache import PyramidCache
from .combine import Projected, Stacked
from .hog import HOG
from .hsc import HSC
from .pyramid import Level, Pyramid

__all__ = ["HOG", "HSC", "Extractor", "Level", "Projected", "Pyramid", "PyramidCache", "Stacked"]


def extractor_from_state(state: State, own: Extractor | None = None) -> Extractor:
    """Rebuild an extractor. `own` stands in where the state is that of a user's class."""
    if own is not None and own.fingerprint == _archive.fingerprint(state):
        return own
    settings = dict(state)
    match settings.pop("kind"):
        case "HOG":
            return HOG(**settings)
        case "HSC":
            return HSC(**settings)
        case "Stacked":
            settings["extractors"] = [extractor_from_state(e, own) for e in state["extractors"]]
            return Stacked(**settings)
        case "Projected":
            return Projected(extractor_from_state(state["extractor"], own), state["projection"])
    raise ValueError(
        f"it holds a {state['kind']!r}, which is not built in; if that is your own feature, "
        f"pass one with the same settings as features="
    )
