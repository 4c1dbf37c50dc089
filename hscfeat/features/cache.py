"""Pyramids on disk, at one byte a value."""

import contextlib
import os
import threading
import time
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from .. import _archive, _checks
from .._archive import PathLike, State
from .pyramid import Level, Pyramid

_SUFFIX = ".pyramid"
_LOCK = threading.Lock()


def _to_bytes(cells: np.ndarray) -> State:
    low = cells.min(axis=(0, 1))
    step = np.maximum((cells.max(axis=(0, 1)) - low) / 255, 1e-12)
    return {"low": low, "step": step, "bytes": ((cells - (low - step / 2)) / step).astype(np.uint8)}


def _from_bytes(state: State) -> np.ndarray:
    cells = state["bytes"] * state["step"]
    cells += state["low"]
    return cells


class PyramidCache:
    """Keeps pyramids in a folder, for later passes and later runs.

    Entries are keyed by the pixels and by all settings, so a changed image or feature is computed
    anew. Each channel of a level is rounded to 256 steps over its own range, also when it is first
    computed, so results do not depend on what the folder holds.

    Parameters
    ----------
    folder : path
    max_bytes : int
        Past this size, the entries unused for longest are deleted. Other files are never touched.
    """

    def __init__(self, folder: PathLike, max_bytes: int = 10 * 2**30) -> None:
        self.folder, self.max_bytes = Path(folder), _checks.integer("max_bytes", max_bytes)
        self.folder.mkdir(parents=True, exist_ok=True)
        self._evict(self.max_bytes)
        for path in self.folder.glob("." + "[0-9a-f]" * 32 + ".partial"):  # left by a killed writer
            with contextlib.suppress(FileNotFoundError):
                if path.stat().st_mtime < time.time() - 3600:
                    path.unlink()

    def octaves(self, pyramid: Pyramid, planes: np.ndarray, step: int, key: str) -> Iterator[Level]:
        """Yield what ``pyramid.octaves(planes, step)`` does. `key` is a hash of `planes`."""
        settings = vars(pyramid) | {"features": pyramid.features.fingerprint}
        name = _archive.fingerprint(settings | {"of": key, "interval": step / pyramid.interval})
        path = self.folder / f"{name}{_SUFFIX}"
        try:
            with _archive.reading(path, np.inf) as state:
                grids = state["grids"]
            os.utime(path)
        except (OSError, ValueError):  # absent, evicted or damaged
            grids = []
            for level in pyramid.octaves(planes, step):
                finer = level.part_cells if level.finest else None
                grids.append([_to_bytes(level.cells), None if finer is None else _to_bytes(finer)])
            self._store(path, grids)
        finer = None
        for octave, (grid, own_finer) in enumerate(grids):
            finer = _from_bytes(own_finer) if own_finer else finer
            level = pyramid.level(step, octave, _from_bytes(grid), finer)
            yield level
            finer = level.cells if pyramid.parts else None

    def __reduce__(self) -> tuple[Any, ...]:
        return _of_this_process, (self.folder.resolve(), self.max_bytes)

    def _store(self, path: Path, grids: list[list[State | None]]) -> None:
        _archive.write(path, {"grids": grids}, compress=False, durable=False)
        with _LOCK, contextlib.suppress(FileNotFoundError):
            self._room -= path.stat().st_size
            if self._room < 0:
                self._evict(self.max_bytes * 9 // 10)  # so that it is seldom needed

    def _evict(self, max_bytes: int) -> None:
        entries = []
        for path in self.folder.glob("[0-9a-f]" * 64 + _SUFFIX):
            with contextlib.suppress(FileNotFoundError):  # another process shares the folder
                status = path.stat()
                entries.append((status.st_mtime_ns, status.st_size, path))
        used = sum(size for _, size, _ in entries)
        for _, size, path in sorted(entries):
            if used <= max_bytes:
                break
            path.unlink(missing_ok=True)
            used -= size
        # Other processes may be filling the folder too, so look again before long.
        self._room = min(self.max_bytes - used, self.max_bytes // 10)


@lru_cache(8)
def _of_this_process(folder: Path, max_bytes: int) -> PyramidCache:
    """A worker's tasks share one count of what they have written."""
    return PyramidCache(folder, max_bytes)
