"""A file from which a stopped training run resumes."""

import math
import time
from collections.abc import Sequence
from pathlib import Path

from .. import _archive
from .._archive import PathLike
from ..features import Extractor
from .student import Student


def pause_after(saving_seconds: float) -> float:
    """Saving takes at most a twentieth of the time."""
    return 20 * max(saving_seconds, 1)


class Checkpoint:
    """`run` identifies the data and the settings. Without a path, nothing is kept."""

    def __init__(self, path: PathLike | None, run: str) -> None:
        self.path, self.run = None if path is None else Path(path), run
        self._due = 0.0

    def restore(self, students: Sequence[Student], features: Extractor) -> tuple[int, int]:
        """The stage to go on with, and how many of its images are mined (-1 if it is not begun)."""
        if not self.path or not self.path.exists():
            return 0, -1
        with _archive.reading(self.path, math.inf) as state:
            if state["kind"] == "Checkpoint" and state["run"] == self.run:
                for student, saved in zip(students, state["students"], strict=True):
                    student.restore(saved, features)
                return state["stage"], state["mined"]
        raise ValueError(
            f"{self.path} is not a checkpoint of a run with these images and settings; "
            f"delete it, or name another file"
        )

    def save(self, students: Sequence[Student], stage: int, mined: int) -> None:
        if not self.path or time.monotonic() < self._due:
            return
        began = time.monotonic()
        state = {"kind": "Checkpoint", "run": self.run, "stage": stage, "mined": mined}
        _archive.write(
            self.path, state | {"students": [s.get_state() for s in students]}, compress=False
        )
        self._due = time.monotonic() + pause_after(time.monotonic() - began)
