"""Timing and reporting that the benchmarks share."""

import statistics
import time
from dataclasses import dataclass
from functools import cache

import numpy as np
import skimage.data
from PIL import Image

REFERENCE_GFLOPS = 270


def milliseconds(*calls, seconds=1.5):
    """The median time of each call. They take turns, so that drift touches all alike."""
    for call in calls:
        call()
    times, deadline = [[] for _ in calls], time.perf_counter() + seconds * len(calls)
    while len(times[0]) < 3 or time.perf_counter() < deadline:
        for call, own in zip(calls, times, strict=True):
            began = time.perf_counter()
            call()
            own.append(1000 * (time.perf_counter() - began))
    return [statistics.median(own) for own in times]


@cache
def gflops():
    """The rate of a large float32 matrix product."""
    matrix = np.ones((1500, 1500), np.float32)
    return 2 * 1500**3 / milliseconds(lambda: matrix @ matrix)[0] / 1e6


def scaled(reference_ms):
    """A time on the reference core, as it stands on this one."""
    return reference_ms * REFERENCE_GFLOPS / gflops()


def photograph(width, height):
    picture = Image.fromarray(skimage.data.stereo_motorcycle()[0])
    return np.asarray(picture.resize((width, height), Image.Resampling.LANCZOS))


@dataclass
class Row:
    """Our time beside a yardstick's, and the least speed-up over it that meets the target."""

    work: str
    ours: float
    yardstick: str
    theirs: float
    target: float | None = None
    as_good: bool = True

    @property
    def missed(self):
        return not self.as_good or self.theirs / self.ours < (self.target or 0)

    def __str__(self):
        target = "" if self.target is None else f"target {self.target:g}x"
        return (
            f"{self.work:<52}{self.ours:>9.2f} ms  {self.yardstick:<34}{self.theirs:>9.2f} ms"
            f"{self.theirs / self.ours:>8.2f}x  {target}{'  MISSED' * self.missed}"
        )
