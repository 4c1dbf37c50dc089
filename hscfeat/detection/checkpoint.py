"""A file from which a stopped training run resumes."""

import math
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from .. import _archive
from .._archive import PathLike, State
from ..features import Extractor
from .model import Detector
from .student import Student


def pause_after(saving_seconds: float) -> float:
    """Saving takes at most a twentieth of the time."""
    return 20 * max(saving_seconds, 1)


class Checkpoint:
    """The finished detectors, and the course under way. Without a path, nothing is kept.

    `run` identifies the data and the settings.
    """

    def __init__(self, path: PathLike | None, run: str, features: Extractor) -> None:
        self.path, self.run, self.features = None if path is None else Path(path), run, features
        self.finished: dict[str, Detector] = {}
        self._under_way: State | None = None
        self._due = 0.0
        if not self.path or not self.path.exists():
            return
        with _archive.reading(self.path, math.inf) as state:
            if state["kind"] == "Checkpoint" and state["run"] == run:
                detectors = (Detector.from_state(each, features) for each in state["finished"])
                self.finished = {detector.label: detector for detector in detectors}
                self._under_way = state["under_way"]
                return
        raise ValueError(
            f"{self.path} is not a checkpoint of a run with these images and settings; "
            f"delete it, or name another file"
        )

    def restore(self, students: Sequence[Student]) -> tuple[int, int]:
        """The stage to go on with, and how many of its images are mined (-1 if it is not begun)."""
        state, self._under_way = self._under_way, None
        if state is None or state["labels"] != [student.label for student in students]:
            return 0, -1
        for student in students:  # popped, so that the examples are never all held twice
            student.restore(state["students"].pop(0), self.features)
        return state["stage"], state["mined"]

    def save(self, students: Sequence[Student], stage: int, mined: int) -> None:
        if self.path and time.monotonic() >= self._due:
            labels, states = [s.label for s in students], [s.get_state() for s in students]
            self._write({"labels": labels, "stage": stage, "mined": mined, "students": states})

    def finish(self, detectors: Mapping[str, Detector]) -> None:
        self.finished.update(detectors)
        self._write(None)

    def _write(self, under_way: State | None) -> None:
        if self.path:
            began, finished = time.monotonic(), [d.get_state() for d in self.finished.values()]
            state = {"kind": "Checkpoint", "run": self.run, "finished": finished}
            _archive.write(self.path, state | {"under_way": under_way}, compress=False)
            self._due = time.monotonic() + pause_after(time.monotonic() - began)
