"""Models in hscfeat's own format."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from .. import _archive, _checks
from .._archive import PathLike
from ..detection import Detector
from ..features import Extractor, extractor_from_state


def load(
    path: PathLike, *, features: Extractor | None = None, flow: Callable[..., Any] | None = None
) -> Any:
    """Read what a ``save`` method wrote. No code in the file is ever run.

    Parameters
    ----------
    path : path
    features : Extractor, optional
        Needed only if the model was trained on your own subclass of `Extractor`.
    flow : callable, optional
        Needed only if an action classifier was trained with your own optical flow.

    Returns
    -------
    Detector, Extractor, VNMF or ActionClassifier
    """
    with _archive.reading(path) as state:
        if state["kind"] == "Detector":
            return Detector.from_state(state, features)
        # These two load scikit-learn, which detection does without.
        if state["kind"] == "VNMF":
            from ..coding.vnmf import VNMF

            return VNMF.from_state(state)
        if state["kind"] == "ActionClassifier":
            from ..actions import ActionClassifier

            return ActionClassifier.from_state(state, features, flow)
        return extractor_from_state(state, features)


def load_pretrained(name: str) -> Detector:
    """Load a bundled detector.

    Parameters
    ----------
    name : str
        ``"pedestrian"``: upright people, from about 100 pixels high. Or a part model trained on
        PASCAL VOC2007: ``"voc-bicycle"``, ``"voc-bus"``, ``"voc-car"``, ``"voc-cat"``,
        ``"voc-diningtable"``, ``"voc-motorbike"`` or ``"voc-person"``.

    Returns
    -------
    Detector
    """
    bundled = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.npz"))}
    return load(bundled[_checks.choice("name", name, *bundled)])
