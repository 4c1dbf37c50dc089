"""What training tells its user."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Self

import numpy as np

from .. import _checks
from .._archive import State
from ..datasets.matching import PrecisionRecall

_SHOWN = 5


@dataclass(frozen=True)
class Remark:
    """A box that deserves a look.

    Attributes
    ----------
    image : str
        The image's name, or ``#`` and its position if it has none.
    box : (x0, y0, x1, y1)
    text : str
    """

    image: str
    box: Sequence[float]
    text: str

    def __str__(self) -> str:
        return f"{self.image} ({', '.join(f'{edge:.0f}' for edge in self.box)}): {self.text}"


@dataclass(frozen=True, eq=False)
class TrainingReport:
    """How training went, and how well the detector does on images that it did not learn from.

    Print it for a summary.

    Attributes
    ----------
    n_boxes : int
        Boxes used as positives.
    skipped : sequence of Remark
        Boxes that could not be used, and why. Difficult ones are not listed.
    held_out : PrecisionRecall or None
        On `n_held_out` images, each scanned by filters fitted without it. None if the boxes come
        from a single image or group, or with ``validate=False``.
    n_held_out : int
    threshold : float
        With the best F1 on those images or, without them, on the training windows.
    suspects : sequence of Remark
        High-scoring places with no box, which may be objects that were not labelled.
    duality_gap : float
        Relative, over the examples in the solver's cache.
    seconds : float
    """

    n_boxes: int
    skipped: Sequence[Remark]
    held_out: PrecisionRecall | None
    n_held_out: int
    threshold: float
    suspects: Sequence[Remark]
    duality_gap: float
    seconds: float

    def __str__(self) -> str:
        lines = [
            f"Trained on {self.n_boxes} boxes in {self.seconds:.0f} s; "
            f"duality gap {self.duality_gap:.1%}."
        ]
        if self.held_out is None:
            lines.append("No images were held out, so the detector's quality is unknown.")
        else:
            precision, recall, _ = self.held_out.at(self.threshold)
            lines.append(
                f"On {self.n_held_out} held-out images with {self.held_out.n_objects} objects: "
                f"AP {self.held_out.ap_area:.2f}; precision {precision:.2f} and "
                f"recall {recall:.2f} at the threshold {self.threshold:.2f}."
            )
        for title, remarks in (("Skipped", self.skipped), ("Missing labels?", self.suspects)):
            if remarks:
                lines.append(f"{title} ({len(remarks)})")
                lines += [f"  {remark}" for remark in remarks[:_SHOWN]]
                lines += ["  ..."] * (len(remarks) > _SHOWN)
        return "\n".join(lines)

    def get_state(self) -> State:
        return asdict(self)

    @classmethod
    def from_state(cls, state: State) -> Self:
        settings: State = state | {
            k: [Remark(**r) for r in state[k]] for k in ("skipped", "suspects")
        }
        if (curve := state["held_out"]) is not None:
            scores = _checks.frozen_array("scores", curve["scores"], (None,), np.float64)
            correct = _checks.frozen_array("correct", curve["correct"], scores.shape, bool)
            settings["held_out"] = PrecisionRecall(
                scores,
                correct,
                _checks.integer("n_objects", curve["n_objects"], int(correct.sum())),
            )
        report = cls(**settings)
        str(report)  # fails now, and not when it is printed, if a field is of the wrong kind
        return report
