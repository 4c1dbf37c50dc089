"""The detector of one class while it is being trained."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from .._archive import State
from ..features import Extractor
from .encoding import Encoding, count_weights, tail_floors
from .model import Detector
from .positives import Guide, LatentGuide, Positive
from .solver import Examples, LinearSvm

_POSITIVE_WEIGHT = 2.0
_MIN_NEGATIVES = 16
_MAX_NEGATIVES = 2**18


@dataclass(eq=False)
class Student:
    """Components share no weights and no slacks, so each has a solver of its own."""

    boxes: list[Positive]
    unusable: list[Positive]
    C: float
    n_jittered: int
    detector: Detector
    guide: Guide
    solvers: list[LinearSvm] = field(default_factory=list)
    placed: set[tuple[int, int]] = field(default_factory=set)  # (source, index)
    regressions: list[np.ndarray | None] = field(default_factory=list)

    @property
    def label(self) -> str:
        return self.detector.label

    def start_over(self, detector: Detector) -> None:
        """Take a new shape or feature, which the cached examples do not fit."""
        self.detector, self.solvers = detector, []

    def set_positives(self, per_component: Sequence[list[Examples]], cache_bytes: int) -> None:
        """Replace the positives. Negatives mined for the same layout are kept."""
        layouts = self.detector.components
        widths = np.array([count_weights(layout) for layout in layouts])
        counts = np.array([len(pieces) for pieces in per_component])
        needed = int((counts + _MIN_NEGATIVES) @ widths)
        if needed > cache_bytes:
            raise ValueError(
                f"the {counts.sum()} positives of {self.label!r} need {needed} bytes, but "
                f"cache_bytes is {cache_bytes}; raise it to about {3 * needed}"
            )
        spare = min((cache_bytes - int(counts @ widths)) // int(widths.sum()), _MAX_NEGATIVES)
        earlier, self.solvers = self.solvers, []
        for c, (layout, pieces) in enumerate(zip(layouts, per_component, strict=True)):
            costs = self.C, _POSITIVE_WEIGHT * self.C
            solver = LinearSvm(int(widths[c]), tail_floors(layout), len(pieces) + spare, costs)
            for first in range(0, len(pieces), 256):
                solver.add(Examples.join(pieces[first : first + 256]))
            pieces.clear()
            if earlier:
                old = earlier.pop(0)
                solver.add(old.cache[old.live & ~old.cache.positive & (old.alphas > 0)])
            self.solvers.append(solver)

    def decoded(self, encoding: Encoding, solvers: Sequence[LinearSvm]) -> Detector:
        components = [
            encoding.decode(layout, solver.weights, solver.tail_weights)
            for layout, solver in zip(self.detector.components, solvers, strict=True)
        ]
        return replace(self.detector, components=components)

    def finished(self, detector: Detector, box_prediction: bool | None) -> Detector:
        """Without the components that got no positive, and with box prediction if wanted."""
        components = [
            replace(component, box_regression=regression if box_prediction else None)
            for component, regression in zip(detector.components, self.regressions, strict=True)
            if regression is not None
        ]
        return replace(detector, components=components)

    @property
    def teachers(self) -> Sequence[Detector]:
        return self.guide.teachers if isinstance(self.guide, LatentGuide) else ()

    def get_state(self) -> State:
        return {
            "detector": self.detector.get_state(),
            "teachers": [teacher.get_state() for teacher in self.teachers],
            "solvers": [solver.get_state() for solver in self.solvers],
            "placed": np.array(sorted(self.placed)),
            "regressions": self.regressions,
        }

    def restore(self, state: State, features: Extractor) -> None:
        self.detector = Detector.from_state(state["detector"], features)
        if state["teachers"]:
            known = self.teachers[0].features if self.teachers else None
            self.guide = LatentGuide(
                [Detector.from_state(each, known) for each in state["teachers"]]
            )
        self.solvers = [LinearSvm.from_state(each) for each in state["solvers"]]
        self.placed = set(map(tuple, state["placed"].tolist()))
        self.regressions = state["regressions"]
